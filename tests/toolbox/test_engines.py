"""The external engines, beside exact answers and the built-in one."""

import os
import pickle
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.optimize import brentq

import uwsim
from uwsim import EngineError
from uwsim.engines import ENGINES, builtin, find_engine, kraken, pelagic
from uwsim.engines.external import ExternalEngine
from uwsim.engines.external.posing import refined
from uwsim.engines.external.sweeping import sweep
from uwsim.scenario.oceans import nominal_oceans
from uwsim.toolbox.env import write_env
from uwsim.toolbox.env_reader import read_env

COMPLEX = ["krakenc", "pelagic"]
TWO_DUCTS = {"frequency": 1000, "water.profile": [[0, 1500], [25, 1480], [50, 1500], [75, 1480], [100, 1500]]}
FLUID = ["MunkK", "atten", "calibK", "double", "pekeris", "gulf_rd"]
NOT_FLUID = ["elsed", "flused", "ice", "kuperb", "kupert", "normal", "scholte"]


@pytest.fixture
def stub(tmp_path, monkeypatch):
    """Put a shell script in KRAKEN's place."""
    if os.name != "posix":
        pytest.skip("the stub is a shell script")

    def install(script, name="kraken.exe"):
        (tmp_path / "bin").mkdir(exist_ok=True)
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
        monkeypatch.setenv("KRAKEN_BIN", str(tmp_path / "bin"))

    return install


def test_a_missing_program_is_named_with_where_it_was_sought(monkeypatch, tmp_path):
    monkeypatch.setenv("KRAKEN_BIN", str(tmp_path / "here"))
    monkeypatch.setenv("PATH", str(tmp_path / "there"))
    with pytest.raises(EngineError, match=r"krakenc\.exe.*KRAKEN_BIN \(.*here\).*PATH \(.*there\)"):
        uwsim.solve_modes("pekeris", engine="krakenc")


def test_a_worker_looks_for_the_program_itself(stub, monkeypatch, tmp_path):
    stub("", "kraken")
    monkeypatch.delenv("KRAKEN_BIN")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert kraken.find_program("kraken") == tmp_path / "bin/kraken"
    with monkeypatch.context() as client:
        client.setitem(ENGINES, "kraken", ENGINES["builtin"])  # the stub solves nothing
        sent = pickle.dumps(uwsim.Simulator("pekeris", engine="kraken", store=["pressure"]))
    monkeypatch.setenv("PATH", str(tmp_path / "worker"))
    with pytest.raises(EngineError, match=r"kraken\.exe.*PATH \(.*worker\)"):
        pickle.loads(sent)(0, 2)


def test_a_missing_pelagic_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pelagic", None)
    with pytest.raises(EngineError, match=r"\.\[pelagic\]"):
        find_engine("pelagic")


@pytest.mark.parametrize("name", ["kraken", "krakenc"])
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ('printf " *** FATAL ERROR ***\\n Mesh is too coarse\\n" > "$1.prt"', "Mesh is too coarse"),
        ("echo out of stack >&2; exit 3", "status 3: out of stack"),
        ("true", "wrote no modes"),
        ('echo junk > "$1.mod"', "record 1"),
        ("exec sleep 20", "took over 1 s"),
    ],
)
def test_a_hidden_failure_is_passed_on(stub, monkeypatch, name, script, message):
    stub(script, f"{name}.exe")
    monkeypatch.setattr(kraken, "TIME_LIMIT", 0.5 if "sleep" in script else 60)
    with pytest.raises(EngineError, match=message):
        uwsim.solve_modes("pekeris", engine=name)


def test_runs_at_once_keep_apart_and_leave_nothing(needs, stub, monkeypatch, tmp_path):
    needs("kraken")
    stub(f'grep -q "^107 " "$1.env" && exit 1\nexec "{kraken.find_program("kraken")}" "$1"')
    (tmp_path / "scratch").mkdir()
    monkeypatch.chdir(tmp_path / "scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))

    def solve(frequency):
        try:
            return uwsim.solve_modes("pekeris", 30, engine="kraken", overrides={"frequency": frequency})
        except EngineError:
            return None

    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(solve, range(100, 116)))
    assert [modes is None for modes in together] == [frequency == 107 for frequency in range(100, 116)]
    assert all(modes is None or modes.identical(solve(float(modes.frequency))) for modes in together)
    assert not list((tmp_path / "scratch").iterdir())


def test_phase_turns_backward_with_range(engine):
    near, far = uwsim.pressure_field(
        "pekeris", [5000, 5010], 50, 30, engine=engine, overrides={"frequency": 10}
    )[0]
    assert -0.42 < np.angle(far / near).item() < -0.35


def test_loss_sets_the_decay(engine):
    options = {"engine": engine, "overrides": {"frequency": 10, "halfspace.attenuation": 0.5}}
    near, far = abs(uwsim.pressure_field("pekeris", [5e3, 10e3], 50, 30, **options).values[0])
    (wavenumber,) = uwsim.solve_modes("pekeris", **options).wavenumber.values
    assert wavenumber.imag < -5e-5
    assert far * np.sqrt(2) / near == pytest.approx(np.exp(5e3 * wavenumber.imag), rel=1e-5)


def test_zero_one_or_two_modes(engine):
    modes = uwsim.solve_modes("pekeris", 30, engine=engine, overrides={"frequency": [5, 10, 20.3, 20.5]})
    assert modes.mode_count.values.tolist() == [0, 1, 1, 2]


def test_two_ducts_have_krakens_count_on_any_step(needs):
    needs("kraken")
    oceans = nominal_oceans(uwsim.load_scenario("pekeris", TWO_DUCTS))
    counts = [builtin.solve(oceans, np.zeros((1, 1)), refinement).count[0] for refinement in (1, 2)]
    assert counts == 2 * [find_engine("kraken")(oceans, np.zeros((1, 1))).count[0]]


@pytest.mark.parametrize("name", ["kraken", *COMPLEX])
def test_signs_are_ours_below_another_duct(needs, name):
    needs(name)
    ducts = {"frequency": 900, "water.profile": [[0, 1500], [15, 1484], [50, 1540], [85, 1480], [100, 1500]]}
    ours, theirs = (
        uwsim.solve_modes("pekeris", engine=e, overrides=ducts)["shape"] for e in ("builtin", name)
    )
    assert abs(ours - theirs).max() < 0.01


@pytest.mark.parametrize("name", COMPLEX)
@pytest.mark.parametrize("ocean", ["maple4", "summer", "rough_cast", "few_modes"])
def test_complex_engines_give_the_exact_field(needs, references, error, name, ocean):
    needs(name)
    table = np.loadtxt(references / f"{ocean}_pressure.csv", delimiter=",", skiprows=1)
    (ranges, at_range), (sources, at_source), (depths, at_depth) = (
        np.unique(column, return_inverse=True) for column in table.T[:3]
    )
    found = uwsim.pressure_field(references / f"{ocean}.env", ranges, depths, sources, engine=name).values
    assert error(found[at_source, at_depth, at_range], table[:, 3] + 1j * table[:, 4]) < 2.5e-3


@pytest.mark.parametrize("name", ["kraken", *COMPLEX])
def test_a_result_is_the_same_whatever_else_is_asked(needs, name):
    needs(name)
    oceans = nominal_oceans(uwsim.load_scenario("maple4", {"frequency": [60, 90]}))
    many = find_engine(name)(oceans, np.array([[200, 42.1, 7, 42.1], [1, 190, 42.1, 42.10001]]))
    one = find_engine(name)(oceans[1:], np.array([[42.1]]))
    assert np.array_equal(many.wavenumber[1], one.wavenumber[0])
    assert np.array_equal(many.shape[1, 2], one.shape[0, 0])


@pytest.mark.parametrize("name", COMPLEX)
@pytest.mark.parametrize(
    "overrides",
    [
        {"layer.1.density_increase": 400, "layer.1.attenuation_increase": 0.2, "water.absorption": "thorp"},
        {"water.surface": "rigid"},
        {"halfspace": {"boundary": "rigid"}, "max_phase_speed": 2500},
        {"min_phase_speed": 1480, "max_phase_speed": 1600},
    ],
)
def test_engines_agree_in_and_below_the_water(needs, error, name, overrides):
    needs(name)
    geometry, overrides = ([2e3, 9e3], [20, 169, 180, 195], [30, 175]), overrides | {"frequency": 80}
    ours, theirs = (
        uwsim.pressure_field("maple4", *geometry, engine=e, overrides=overrides) for e in ("builtin", name)
    )
    assert error(theirs, ours) < 4e-3


@pytest.mark.parametrize("name", ["kraken", *COMPLEX])
def test_shear_carries_a_scholte_wave(needs, name):
    needs(name)
    rock = {"frequency": 150, "halfspace": {"speed": 4000, "shear_speed": 2000, "density": 2000}}

    def mismatch(speed):
        water, pressure, shear = np.sqrt(1 - (speed / np.array([1500, 4000, 2000])) ** 2)
        return 4 * pressure * shear - (1 + shear**2) ** 2 - 0.5 * (speed / 2000) ** 4 * pressure / water

    slowest = uwsim.solve_modes("pekeris", engine=name, overrides=rock).wavenumber.values[0]
    assert 2 * np.pi * 150 / slowest == pytest.approx(brentq(mismatch, 1000, 1499.9), rel=2e-6)
    with pytest.raises(EngineError, match=r"shear.*krakenc"):
        uwsim.solve_modes("pekeris", overrides=rock)


def test_soft_shear_is_refused_by_kraken_and_damps_the_others(needs):
    needs("kraken", *COMPLEX)
    soft = {"halfspace.shear_speed": 400}
    with pytest.raises(EngineError, match="krakenc"):
        uwsim.solve_modes("pekeris", engine="kraken", overrides=soft)
    one, other = (
        uwsim.solve_modes("pekeris", engine=name, overrides=soft).wavenumber.values for name in COMPLEX
    )
    assert one == pytest.approx(other, rel=1e-6)
    assert len(one) >= 7
    assert (one[-7:].imag < -1e-7).all()


@pytest.mark.parametrize("name", COMPLEX)
def test_a_reflection_table_stands_for_its_seabed(needs, env_file, name):
    needs(name)
    grazing = np.radians(np.linspace(0, 90, 1801))
    water, below = np.sin(grazing) / 1500, np.sqrt(1800**-2 - (np.cos(grazing) / 1500) ** 2 + 0j).conj()
    reflection = 0.9999 * (1.8 * water - below) / (1.8 * water + below)
    table = np.column_stack([np.degrees(grazing), abs(reflection), np.degrees(np.angle(reflection)) % 360])
    path = env_file({"'A' 0.0\n  100.0 1800.0 0.0 1.8 0.0 0.0 /": "'F' 0", "0.0 1800.0\n": "1500.5 1700\n"})
    np.savetxt(path.with_suffix(".brc"), table, header=str(len(table)), comments="")
    exact = uwsim.solve_modes("pekeris", overrides={"max_phase_speed": 1700}).wavenumber.values
    assert uwsim.solve_modes(path, engine=name).wavenumber.values == pytest.approx(exact, rel=1e-5)


def test_leaky_modes_are_announced_or_found(needs, caplog):
    needs("pelagic")
    leaky = {"max_phase_speed": 2500}
    assert uwsim.solve_modes("pekeris", overrides=leaky).mode_count == 7
    assert "leaky" in caplog.text
    wavenumber = uwsim.solve_modes("pekeris", engine="pelagic", overrides=leaky).wavenumber.values
    water, below = (np.sqrt((2 * np.pi * 100 / speed) ** 2 - wavenumber[7:] ** 2) for speed in (1500, 1800))
    assert len(water) == 4
    assert np.tan(100 * water) == pytest.approx(1.8j * water / below, rel=2e-3)


@pytest.mark.parametrize("overrides", [{}, {"halfspace.shear_speed": 400}])
def test_dropped_modes_are_sought_again_or_reported(needs, overrides):
    needs("pelagic")
    import pelagic as package

    oceans = nominal_oceans(uwsim.load_scenario("pekeris", overrides))

    def solve(keep):
        def run(profile):
            found = pelagic._run(package, profile)
            return found[keep(found.wavenumber)]

        return ExternalEngine(lambda *posed: sweep("it", run, *posed))(oceans, np.ones((1, 1))).wavenumber[0]

    whole = solve(lambda k: k.real > 0)
    assert solve(lambda k: np.arange(len(k)) < 2)[-7:] == pytest.approx(whole[-7:], rel=1e-7)
    with pytest.raises(EngineError, match="it dropped at least"):
        solve(lambda k: abs(k - whole[-4]) > 1e-3)


def test_generated_on_kraken_with_the_same_labels(needs, error):
    needs("kraken")
    ours, theirs = (uwsim.simulate("maple4", 40, store=["pressure"], engine=e) for e in ("builtin", "kraken"))
    assert ours.drop_vars("pressure").equals(theirs.drop_vars("pressure"))
    assert 1e-3 < error(theirs.pressure, ours.pressure) < 0.067


@pytest.mark.parametrize("name", FLUID)
def test_public_fluid_files_agree_with_kraken(needs, shared_data, name):
    needs("kraken")
    path = shared_data / f"toolbox/{name}.env"
    limit = {"max_phase_speed": 1590} if name == "calibK" else {}
    ours, theirs = (uwsim.solve_modes(path, 50, engine=e, overrides=limit) for e in ("builtin", "kraken"))
    assert ours.mode_count.equals(theirs.mode_count)
    # KRAKEN's first-order loss moves the modes that are near cutoff.
    assert abs(ours.wavenumber - theirs.wavenumber).max() < (2e-4 if name == "calibK" else 2e-6)


@pytest.mark.parametrize("name", NOT_FLUID)
def test_other_public_files_agree_with_krakenc_run_by_hand(needs, shared_data, tmp_path, toolbox, name):
    needs("pelagic")
    original, path = shared_data / f"toolbox/{name}.env", tmp_path / "fine.env"
    write_env([refined(profile, 4) for profile in read_env(original)], path)
    toolbox("krakenc", path)
    theirs, ours = uwsim.read_mod(path.with_suffix(".mod")), uwsim.solve_modes(original, engine="pelagic")
    assert ours.wavenumber.values == pytest.approx(theirs.wavenumber.values, rel=2e-6)
    assert abs(ours["shape"] - theirs["shape"]).max() < 0.02 * abs(theirs["shape"]).max()
    with pytest.raises(EngineError, match="krakenc or pelagic"):
        uwsim.solve_modes(path)
