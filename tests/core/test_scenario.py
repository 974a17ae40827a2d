import pickle

import numpy as np
import pytest

import uwsim
from uwsim.scenario.load import BUNDLED
from uwsim.scenario.oceans import nominal_oceans


@pytest.mark.parametrize("name", BUNDLED)
def test_a_scenario_survives_its_table_and_pickling(name):
    scenario = uwsim.load_scenario(name)
    assert uwsim.load_scenario(scenario.to_dict()) == scenario == pickle.loads(pickle.dumps(scenario))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"water.dpeth": 100}, "water: unknown key 'dpeth'; the nearest known one is 'depth'"),
        ({"Frequency": 100}, "nearest known one is 'frequency'"),
        ({"snr": 3}, r"unknown key 'snr'.*It is a key under \[signal\]"),
        ({"water.max_phase_speed": 1700}, "It is a key above the first heading"),
        ({"source.range": [1e3, 5e3]}, "source.range: give one number, or a distribution"),
        ({"frequency": "100,200"}, r"a list as \[1, 2\]"),
        ({"water": 3}, "water must be a table"),
        ({"water.absorption": "Thorpe"}, 'water.absorption: give "thorp"'),
        ({"signal.snapshots": 2.5}, "signal.snapshots"),
        ({"water.depth": -5}, "water.depth: -5 is impossible"),
        ({"water.depth": float("nan")}, "not a finite number"),
        ({"water.depth": True}, "not a finite number"),
        ({"water.depth": "deep"}, "not a finite number"),
        ({"halfspace.density": 1.8}, r"halfspace.density.*1 g/cm³ is 1000 kg/m³"),
        ({"halfspace.density": {"uniform": [1.6, 1.9]}}, "kg/m³"),
        ({"halfspace.speed": {"uniform": [1900, 1800]}}, "low, high"),
        ({"halfspace.speed": {"gauss": [1900, 10]}}, "a distribution is one of"),
        ({"halfspace.boundary": "rigid"}, "has no speed"),
        ({"water.profile": [[-5, 1500], [100, 1500]]}, "water.profile.depth.1: -5 is impossible"),
        ({"water.profile": [[0, 1.5], [100, 1.5]]}, "m/s"),
        ({"water.profile": [[50, 1500], [0, 1500]]}, "must increase"),
        ({"water.profile": [[0, 1500, 3]]}, "depth, speed"),
        ({"water.bathymetry": [[0, 100], [5000, 80]]}, "the change must be 0"),
        ({"water.bathymetry": [[0, 0], [5000, -120]]}, "reaches the surface"),
        ({"array.depths": [10, 101]}, "a phone is under the seabed"),
        ({"array.depths.count": 10**9}, "more than the limit"),
        ({"array.gain_error": [0, 1]}, "2 values for 9 phones"),
        ({"array.offset": -10}, "at or above the surface"),
        ({"layer.2.speed": 1600}, "no number 2"),
        ({"layer.1.speed": 1600}, "layer.1.thickness is missing"),
        ({"layer": {"speed": 1600}}, r"\[\[layer\]\]"),
        ({"source.depth": 0}, "source.depth: 0 is impossible"),
        ({"source.depth": 101}, "no room above the seabed"),
        ({"source.range": {"uniform": [10, 50]}}, "were these km"),
        ({"frequency": 5}, "below the first cutoff"),
        ({"frequency": [100, 100]}, "twice"),
        ({"signal.snapshots": 10**7}, "signal.snapshots"),
        ({"signal.surface_noise": 0.5}, "lossless"),
        ({"halfspace.attenuation": 2, "attenuation_unit": "dB/m"}, "attenuation_unit"),
        ({"mode_filter.rcond": 0, "mode_filter.modes": 7, "array.depths": [20, 40]}, "cannot resolve"),
        ({"sets": {"../up": {}}}, "cannot name a file"),
        ({"sets": {"a": {"signal": {"snrr": 1}}}}, "set a: signal: unknown key 'snrr'"),
        ({"water.depth": {"uniform": [80, 110]}}, r"in 3\d% of the drawn oceans.*under the seabed"),
    ],
)
def test_bad_input_names_its_cause(overrides, message):
    with pytest.raises(uwsim.InputError, match=message):
        uwsim.simulate("pekeris", 1, overrides=overrides)


def test_any_value_under_any_key_gives_a_result_or_our_own_error():
    def keys(table, prefix=""):
        for name, value in table.items() if isinstance(table, dict) else enumerate(table[:2], 1):
            yield f"{prefix}{name}"
            if isinstance(value, dict | list):
                yield from keys(value, f"{prefix}{name}.")

    extras = {
        "water.bathymetry": [[0, 0], [3000, -5]],
        "water.speed_error": {"sd": 1, "correlation_depth": 30},
    }
    scenario = uwsim.load_scenario("maple4", extras | {"frequency": 40})
    values = [
        "x",
        -1,
        0,
        1e-30,
        1e30,
        10**400,
        [],
        [[1], 2],
        [1, [2]],
        {},
        {"a": 1},
        {"choice": [0, 1e9]},
        None,
    ]
    outcomes, faults = set(), []
    for key in keys(scenario.to_dict()):
        for value in values:
            try:
                assert np.isfinite(uwsim.simulate(scenario, 2, overrides={key: value}).pcsdm).all()
                outcomes.add("result")
            except uwsim.UwsimError:
                outcomes.add("error")
            except Exception as error:
                faults.append(f"{key} = {value!r:.30}: {error!r}")
    assert not faults, "\n".join(faults)
    assert outcomes == {"result", "error"}


def test_a_file_saved_on_windows_under_an_accented_name_is_the_same(tmp_path):
    path = tmp_path / "mon océan.TOML"
    path.write_text(BUNDLED["maple4"].read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert uwsim.load_scenario(path) == uwsim.load_scenario("maple4")


def test_utf16_is_named(tmp_path):
    (tmp_path / "wide.toml").write_text(BUNDLED["maple4"].read_text(encoding="utf-8"), encoding="utf-16")
    with pytest.raises(uwsim.InputError, match="save it as UTF-8"):
        uwsim.load_scenario(tmp_path / "wide.toml")


def test_a_count_may_be_written_as_a_float():
    scenario = uwsim.load_scenario("pekeris", {"sets.a.size": 1e6, "samples_per_environment": 4.0})
    assert (scenario.sets["a"].size, scenario.samples_per_environment) == (1_000_000, 4)


def test_a_profile_is_held_up_to_the_surface_cut_at_the_seabed_and_continued_as_isothermal():
    def water(profile):
        oceans = nominal_oceans(uwsim.load_scenario("pekeris", {"water.profile": profile}))
        return np.c_[oceans.depth[0, 1:-1], oceans.speed[0, 1:-1]]

    np.testing.assert_allclose(water([[2, 1510], [202, 1490]]), [[0, 1510], [2, 1510], [100, 1500.2]])
    np.testing.assert_allclose(water([[0, 1510], [50, 1490]]), [[0, 1510], [50, 1490], [100, 1490.815]])


@pytest.mark.parametrize(
    ("unit", "value"), [("dB/(m kHz)", 0.5 / 1.8), ("dB/m", 0.5 / 18), ("Np/m", 0.5 / 156.346)]
)
def test_attenuation_units(unit, value):
    scenario = uwsim.load_scenario("pekeris", {"attenuation_unit": unit, "halfspace.attenuation": value})
    assert nominal_oceans(scenario).attenuation[0, -1] == pytest.approx(0.5, rel=1e-5)


def test_a_set_overrides_one_key_and_keeps_its_neighbours():
    changes = {"array": {"depths": {"count": 4}}, "layer": {"1": {"speed": {"normal": [1550, 5]}}}}
    chosen = uwsim.load_scenario("maple4", {"sets.odd": changes}).for_set("odd")
    assert list(chosen.phone_depths) == [50, 52.5, 55, 57.5]
    assert (chosen.nominal().layer[0].speed, chosen.layer[0].thickness) == (1550, 20)
