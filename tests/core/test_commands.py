import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
import xarray as xr

import uwsim
from uwsim.commands import main

RUN_AND_LIST_MODULES = """
import sys
from uwsim.commands import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules, file=sys.stderr)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(uwsim.__file__).parents[1]))


def imported_by(*arguments):
    command = [sys.executable, "-c", RUN_AND_LIST_MODULES, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & {"numba", "numpy", "pydantic", "xarray", "netCDF4"}


def test_a_local_generate_imports_neither_xarray_nor_dask():
    modules = imported_by("generate", "--env", "maple4", "--n", "8")
    assert "netCDF4" in modules and Path("data/maple4/test2.nc").is_file()
    assert not modules & {"xarray", "dask", "distributed", "pandas", "matplotlib", "torch", "uwlearn"}


def test_no_part_of_uwsim_imports_the_learning_libraries():
    sources = "\n".join(path.read_text("utf-8") for path in Path(uwsim.__file__).parent.rglob("*.py"))
    imported = {
        line.split()[1].partition(".")[0]
        for line in map(str.strip, sources.splitlines())
        if line.startswith(("import ", "from "))
    }
    assert "numpy" in imported and not imported & {"uwlearn", "torch", "sklearn"}


def test_every_public_name_exists():
    assert all(getattr(uwsim, name) for name in uwsim.__all__)


@pytest.mark.parametrize("name", main.commands)
def test_each_command_says_what_it_needs(command, name):
    assert "Usage:" in command(name, fails=True)


def test_generate_writes_the_papers_sets_as_python_draws_them(command):
    printed = command("generate", "--env", "maple4", "--n", 6010).split()
    assert printed[-2:] == ["data/maple4/test1.nc", "data/maple4/test2.nc"]
    with xr.open_dataset(printed[-2]) as first, xr.open_dataset(printed[-1]) as second:
        assert list(np.bincount(first.split)) == [4058, 1078, 874]
        assert second.sizes["sample"] == 965 and -1 <= second.snr.min() < second.snr.max() <= 0
    last = uwsim.open_dataset("data/maple4/test1").isel(sample=slice(6000, None))
    xr.testing.assert_equal(last, uwsim.simulate("maple4", 10, start=6000))


def test_overrides_are_toml_or_else_text(command):
    pairs = ["frequency=[50, 100]", "name = my sea=1", "array.anchor=seabed", "signal.snr={uniform=[0,1]}"]
    command("generate", "--env", "pekeris", "--n", 2, "--out", "o", *(f"-D{pair}" for pair in pairs))
    scenario = json.loads(uwsim.open_dataset("o").scenario)
    assert (scenario["frequency"], scenario["name"]) == ([50, 100], "my sea=1")
    assert (scenario["array"]["anchor"], scenario["signal"]["snr"]) == ("seabed", {"uniform": [0, 1]})


def test_a_scenarios_name_stays_text(command):
    name = "../../$(a) $\\frac$ [red]\x1b[2J'\n'"
    [path] = uwsim.generate("pekeris", 2, overrides={"name": name})
    assert path.parent.parent == Path("data")
    assert "\x1b" not in uwsim.describe_dataset(path)
    assert (
        uwsim.plot("pekeris", "a.png", overrides={"name": name.replace("\x1b", "")}).get_suptitle()[:10]
        == name[:10]
    )
    command("convert", "pekeris", "-D", f"name={name}", "--out", "a.env")
    assert uwsim.solve_modes("a.env").mode_count == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--env peker", "neither a file nor a bundled scenario"),
        ("--env pekeris -D depth", "is not KEY=VALUE"),
        ("--env pekeris -D water.dept=90", "the nearest known one is 'depth'"),
        ("--env pekeris -D water.depth=-90", "water.depth: -90 is impossible"),
        ("--env pekeris -D water.depth=80", "a phone is under the seabed"),
        ("--env pekeris -D halfspace.density=1.8", "kg/m³"),
        ("--env pekeris -D frequency=5", "below the first cutoff"),
        ("--env pekeris -D water.profile=none.csv", "none.csv"),
        ("--env pekeris --store pcdsm", "Choose from pcsdm"),
        ("--env maple4 --set test3", "It has test1, test2"),
        ("--env broken.toml", "broken.toml is not valid TOML: Invalid value (at line 2"),
        ("--env pekeris --out broken.toml/inside", "cannot write in broken.toml"),
    ],
)
def test_bad_input_ends_with_a_short_message_and_writes_nothing(command, tmp_path, arguments, message):
    (tmp_path / "broken.toml").write_text("frequency = 100\nname = mine\n")
    said = command("generate", "--n", 4, *arguments.split(), fails=True)
    assert message in said and len(said) < 300
    assert [path.name for path in tmp_path.iterdir()] == ["broken.toml"]


@pytest.mark.parametrize(
    "overrides",
    [
        {"array.depths.count": 10**9},
        {"frequency": list(range(100, 5000))},
        {"frequency": list(range(100, 200)), "array.depths": {"first": 1, "spacing": 0.04, "count": 2048}},
        {"frequency": 5e6},
        {"layer": [{"thickness": 1, "speed": 1600, "density": 1500}] * 501},
        {"signal.snapshots": 10**9},
        {"mode_filter.modes": 10**9},
        {"water.speed_error": {"sd": 1, "correlation_depth": 1e-7}},
        {"sets.data.size": 10**12},
    ],
    ids=lambda overrides: " ".join(overrides),
)
def test_a_job_past_a_limit_is_refused_without_allocating(overrides):
    uwsim.simulate("pekeris", 1)  # what is imported or compiled must not count
    tracemalloc.start()
    try:
        with pytest.raises(uwsim.InputError, match=r"limit|at most|less than"):
            uwsim.generate("pekeris", 1, overrides=overrides)
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("job", ["modes pekeris", "field pekeris --depths 50", "ingest a.wav"])
def test_a_result_replaces_its_own_kind_and_no_other_data(command, job):
    soundfile.write("a.wav", np.sin(np.arange(300)), 100)
    [generated] = uwsim.generate("pekeris", 2, out=".")
    xr.Dataset({"depth": ("x", [1.0])}).to_netcdf("users.nc")
    for path in (generated, Path("users.nc")):
        before = path.read_bytes()
        assert "holds other data" in command(*job.split(), "--out", path, fails=True)
        assert path.read_bytes() == before
    for _ in range(2):
        command(*job.split(), "--out", "result.nc")


@pytest.mark.parametrize(("source", "out"), [("pekeris", "b.env"), ("a.env", "b.toml")])
def test_convert_keeps_a_file_that_was_edited(command, source, out):
    command("convert", "pekeris", "--out", "a.env")
    for _ in range(2):
        command("convert", source, "--out", out)
    converted = Path(out).read_bytes()
    Path(out).write_text("my own work")
    assert "--force" in command("convert", source, "--out", out, fails=True)
    assert Path(out).read_text() == "my own work"
    command("convert", source, "--out", out, "--force")
    assert Path(out).read_bytes() == converted
