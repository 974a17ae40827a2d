"""Between scenarios, .env files and arlpy's dictionaries."""

import numpy as np
import pandas as pd
import pytest

import uwsim
from uwsim import InputError
from uwsim.toolbox.env_reader import read_env

LAYERED = """\
'Two media of water, one of mud'
150
3
'{}'
0 0 40
0 1520 0 1.02 0.001 /
15 1515 /
40 1490 /
0 0 100
40 1488 /
100 1495 /
0 0 115
100 1520 0 1.5 0.1 /
106 1560 0 1.5 0.12 /
115 1600 0 1.5 0.15 /
'A' 0
115 1800 0 2 0.05 /
1495 1750
8
2
20 60 /
11
0 110 /
"""
PROFILE = [[0, 1540], [10, 1530], [20, 1532], [25, 1533], [30, 1535]]
ARLPY = {"frequency": 400, "soundspeed": np.array(PROFILE), "depth": 30, "rx_depth": np.array([5, 10, 22])}


@pytest.mark.parametrize("option", ["CVW", "NVF", "SRWT", "PVM"])
def test_a_converted_file_is_the_same_ocean(env_file, command, error, option):
    path = env_file(text=LAYERED.format(option))
    command("convert", path, "--out", path.with_suffix(".toml"))
    scenario = uwsim.load_scenario(path.with_suffix(".toml"))
    assert scenario == uwsim.load_scenario(path)
    assert scenario.phone_depths == pytest.approx(np.arange(11, 100, 11))
    assert "# cHigh" in path.with_suffix(".toml").read_text()
    geometry = 5e3, [10, 50, 105], 20
    assert error(uwsim.pressure_field(scenario, *geometry), uwsim.pressure_field(path, *geometry)) < 3e-4


@pytest.mark.parametrize(
    ("overrides", "tolerance"),
    [
        ((), 1e-6),
        (("frequency=[100,250]", "attenuation_unit=dB/(m kHz)", "water.surface=rigid", "name=it's\né"), 1e-6),
        (("water.absorption={temperature=9}", "layer.1.density_increase=300"), 2e-3),
    ],
)
def test_a_scenario_as_a_toolbox_file(command, tmp_path, error, overrides, tolerance):
    options = [part for override in overrides for part in ("-D", override)]
    command("convert", "maple4", *options, "--out", tmp_path / "m.env")
    for env, extra, out in (("maple4", options, "a.shd"), (tmp_path / "m.env", [], "b.shd")):
        command("field", env, *extra, "--ranges", "2e4", "--depths", "5:165:9", "--out", tmp_path / out)
    assert error(uwsim.read_shd(tmp_path / "b.shd"), uwsim.read_shd(tmp_path / "a.shd")) < tolerance


def test_kraken_runs_a_converted_scenario(command, toolbox, references, tmp_path):
    command("convert", "maple4", "--out", tmp_path / "m.env")
    toolbox("kraken", tmp_path / "m.env")
    found, fine = (
        uwsim.read_mod(path).wavenumber.values for path in (tmp_path / "m.mod", references / "maple4.mod")
    )
    assert found.real == pytest.approx(fine.real, rel=3e-6)


def test_shear_and_roughness_survive_both_ways(command, tmp_path):
    keys = {"layer.1.shear_speed": 300, "layer.1.shear_speed_increase": 50, "layer.1.shear_attenuation": 1.5}
    keys |= {"halfspace.shear_speed": 700, "water.roughness": 0.3}
    command(
        "convert", "maple4", *(f"-D{key}={value}" for key, value in keys.items()), "--out", tmp_path / "m.env"
    )
    before, after = uwsim.load_scenario("maple4", keys), uwsim.load_scenario(tmp_path / "m.env")
    assert (after.water, after.layer, after.halfspace) == (before.water, before.layer, before.halfspace)


def test_what_no_scenario_holds_is_refused(env_file, command, tmp_path):
    with pytest.raises(InputError, match=r"a half-space above the water.*uwsim modes"):
        uwsim.load_scenario(env_file({"'CVW'": "'CAW'\n0 340 0 0.0012 /"}))
    text = env_file().read_text()
    path, out = env_file(text=text + text.replace("1800.0 0.0", "1700.0 0.0")), tmp_path / "a.toml"
    assert "--profile" in command("convert", path, "--out", out, fails=True)
    assert "the file to convert" in command("convert", path, "--profile", 1, "--out", path, fails=True)
    command("convert", path, "--profile", 2, "--out", out)
    assert uwsim.load_scenario(out).halfspace.speed == 1700


def test_every_public_file_is_read(shared_data):
    paths = sorted(shared_data.glob("*/*.env"))
    assert len(paths) >= 16
    for path in paths:
        profiles = read_env(path)
        if len(profiles) == 1 and path.stem != "ice":
            assert uwsim.load_scenario(path).frequency == tuple(profiles[0].frequencies)


def test_simulating_a_toolbox_file(env_file, error):
    sample = uwsim.simulate(env_file(), 1, store=["pressure"]).isel(sample=0, frequency=0)
    assert error(sample.pressure, uwsim.pressure_field(env_file(), sample.source_range)[:, 0]) < 1e-6


@pytest.mark.parametrize("interpolation", ["spline", "linear"])
def test_arlpy_means_the_file_that_it_writes(env_file, error, interpolation):
    points = "".join(f"{depth} {speed} /\n" for depth, speed in PROFILE)
    text = f"'arlpy'\n400\n1\n'{'S' if interpolation == 'spline' else 'C'}VWT'\n1 0.0 30\n{points}'A' 0\n"
    text += "30 1600 0.0 1.6 0.1 /\n1\n5 /\n3\n5 10 22 /\n1\n1 /\n'C'\n0\n-80 80 /\n0 30.3 1.01\n"
    env = ARLPY | {"soundspeed_interp": interpolation}
    found = uwsim.pressure_field(env)
    assert error(found, uwsim.pressure_field(env_file(text=text))) < 1e-5
    assert error(uwsim.simulate(env, 1, store=["pressure"]).pressure[0, 0], found[:, 0]) < 1e-5
    frame = pd.DataFrame({0: [speed for _, speed in PROFILE]}, index=[depth for depth, _ in PROFILE])
    assert uwsim.pressure_field(env | {"soundspeed": frame}).equals(found)


def test_arlpy_bathymetry_runs_from_the_transmitter(error):
    env = ARLPY | {"depth": np.array([[0, 30], [300, 28], [1500, 20]]), "tx_depth": 27}
    assert uwsim.load_scenario(env).water.depth == pytest.approx(28 - 8 * 7 / 12)
    assert (
        error(uwsim.simulate(env, 1, store=["pressure"]).pressure[0, 0], uwsim.pressure_field(env)[:, 0])
        < 5e-3
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bottom_density": 1.6}, "kg/m³"),
        ({"bottom_speed": 1700}, "nearest known one is 'bottom_soundspeed'"),
        ({"surface": np.array([[0, 0], [1e3, 1]])}, "flat surface"),
        ({"tx_directionality": np.array([[0, 0], [90, -9]])}, "omnidirectional"),
        (
            {"soundspeed": pd.DataFrame({0: [1500, 1510], 100: [1505, 1510]}, index=[0, 30])},
            "changes with range",
        ),
        ({"depth": 40}, "must reach"),
        ({"soundspeed": [1500, 1510, 1520]}, "rows of two"),
        ({"frequency": None}, "frequency must be one finite number"),
    ],
)
def test_arlpy_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        uwsim.pressure_field(ARLPY | changes)
