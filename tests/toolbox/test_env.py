"""Reading and writing .env files."""

import random

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

import uwsim
from uwsim import InputError
from uwsim.toolbox.env import env_text, write_env
from uwsim.toolbox.env_reader import read_env
from uwsim.toolbox.flp import FieldPlan, flp_text, read_flp
from uwsim.toolbox.oceans import profile_oceans

WATER = "  0.0 1500.0 0.0 1.0 0.0 0.0 /\n  100.0 1500.0 /\n"
CURVED = "0 1530 0 1 0 0 /\n10 1528 /\n25 1490 /\n45 1484 /\n70 1486 /\n100 1495 /\n"
SEABED = "100.0 1800.0 0.0 1.8 0.0 0.0 /"
LOSSY = "100.0 1800.0 0.0 1.8 {} 0.0 /"


def meaning(path):
    return [env_text(profile).partition("\n")[2] for profile in read_env(path)]


@pytest.mark.parametrize(
    "changes",
    [
        {"100.0\n1\n": "1.0D2 ! Hz\n\n\n1, one medium\n"},
        {"100.0\n1\n": "1+2\n! a comment of its own\n1\n"},
        {"'Base case'": "Baie de l'Église / 1996"},
        {"'Base case'": '\ufeff"It\'s ""quoted"", with / and !"'},
        {"'CVW'": "cvw"},
        {WATER: "0.0,1500.0,0.0,1.0,0.0,0.0\n100,,,,,,\n"},
        {WATER: "0;1500;0;1;0;0\n100\t1.5e3 ! no slash\n"},
        {WATER: "0 /\n100/\n"},
        {SEABED: "100 1800\n 0 1.8\n 2*0"},
        {SEABED: ", 1800 1* 1.8 /"},
        {"9\n10.0 90.0 /": "9\n90 80 70 60 50\n40 30 20 10"},
        {"10.0 90.0 /\n": "10.0 90.0 /\n101\n0 10 /\n'R'\nnotes to self\n"},
    ],
)
def test_list_directed_forms_mean_the_same(env_file, changes):
    assert meaning(env_file(changes, name="a b é.env")) == meaning(env_file())


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_other_line_ends(env_file, ending):
    text = env_file().read_text().replace("\n", ending)
    assert meaning(env_file(text=text, name="other.env")) == meaning(env_file())


def test_values_carry_over_between_media_and_reset_between_profiles(env_file):
    first = env_file({SEABED: "100 1800 /", "0.0 1500.0 0.0 1.0 0.0": "0 1490 0 1.02 0.1"}).read_text()
    one, two = read_env(env_file(text=first + env_file({WATER: "0 /\n100 /\n"}).read_text()))
    assert one.media[-1].points.tolist() == [[100, 1800, 0, 1020, 0.1, 0]]
    assert two.media[1].points[0].tolist() == [0, 1500, 0, 1000, 0, 0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"100.0\n1\n": "fast\n1\n"}, "line 2: expected the frequency, but found fast"),
        ({"100.0\n1\n": "nan\n1\n"}, "line 2"),
        ({"100.0\n1\n": "100\n99999999\n"}, "line 3: .* more than the limit"),
        ({"'CVW'": "'CVX'"}, "line 4: 'X' is no attenuation unit"),
        ({"'CVW'": "'QVW'"}, "line 4: .*BELLHOP"),
        ({"'CVW'": "'cvm'"}, "line 4: M and m differ"),
        ({"  100.0 1500.0 /": "  120.0 1500.0 /"}, "line 7: the profile passes"),
        ({"  100.0 1500.0 /": "  100.0 1500.0"}, "line 7: .*must end in /"),
        ({WATER: "0 /\n50 /\n50 /\n100 /\n"}, "line 8: each point must be deeper"),
        ({"1.8 0.0 0.0": "1800 0.0 0.0"}, "line 9: .*g/cm³"),
        ({"'A' 0.0\n  " + SEABED: "'F' 0.0"}, "needs the reflection table .*case.brc"),
        ({"0.0 1800.0\n": "1800 1400\n"}, "line 10: cLow"),
        ({"10.0 90.0 /": "10 20 30 /"}, "line 15: expected 9 receiver depths but found 3"),
        ({"9\n10.0": "2000000000\n10.0"}, "line 14: .* more than the limit"),
    ],
)
def test_errors_name_the_line(env_file, changes, message):
    with pytest.raises(InputError, match=f"case.env, .*{message}" if "line" not in message else message):
        read_env(env_file(changes))


def test_a_file_cut_anywhere_is_refused(env_file):
    lines = (2 * env_file().read_text()).splitlines(keepends=True)
    for kept in set(range(len(lines))) - {len(lines) // 2}:
        with pytest.raises(InputError, match=r"cut\.env, line \d+: the file ends"):
            read_env(env_file(text="".join(lines[:kept]), name="cut.env"))


@pytest.mark.parametrize(
    ("unit", "value"),
    # 0.5 dB in a wavelength of 18 m
    [("W", 0.5), ("M", 0.027778), ("N", 0.0031980), ("F", 0.27778), ("Q", 54.575), ("L", 0.0091617)],
)
def test_attenuation_units(env_file, unit, value):
    (profile,) = read_env(env_file({"'CVW'": f"'CV{unit}'", SEABED: LOSSY.format(value)}))
    assert profile_oceans(profile).attenuation[0, -1] == pytest.approx(0.5, rel=1e-4)


def test_a_power_law_turns_linear_at_its_transition(env_file):
    changes = {"'CVW'": "'CVm  B'", "0 0.0 100.0": "0 0 100 1 1e6", "'A' 0.0": "'A' 0 2 200"}
    changes |= {SEABED: LOSSY.format(0.01), "90.0 /\n": "90 /\n3\n50 200 400 /\n"}
    oceans = profile_oceans(read_env(env_file(changes))[0])
    assert oceans.attenuation[:, -1] * oceans.frequency / 1800 == pytest.approx([0.0025, 0.04, 0.08])


OPTIONS = {
    "n2": {"'CVW'": "'NVW'", WATER: CURVED},
    "spline": {"'CVW'": "'SVW'", WATER: CURVED},
    "pchip": {"'CVW'": "'PVW'", WATER: CURVED},
    "lossy spline": {
        "'CVW'": "'SVF'",
        WATER: "0 1500 0 1 0.002 /\n60 1480 0 1 0.01 /\n100 1490 0 1 0.02 /\n",
    },
    "analytic": {"'CVW'": "'AVW'", WATER: "", "0 0.0 100.0": "0 0 100"},
    "thorp": {"'CVW'": "'CVWT'"},
    "francois-garrison": {"'CVW'": "'CVWF'\n8 34 7.9 50"},
    "fish": {"'CVW'": "'CVWB'\n1\n10 45 120 4 0.5", WATER: CURVED},
    "rigid top": {"'CVW'": "'CRW'"},
    "fluid above": {"'CVW'": "'CAW'\n0 1900 0 1.3 0.2 /"},
    "density in a fluid": {"  100.0 1500.0 /": "100 1510 0 1.4 /"},
    "surface below 0 m": {"  0.0 1500.0 0.0": "  4.0 1500.0 0.0"},
    "slow limit": {"0.0 1800.0\n": "1520 1700\n"},
}


@pytest.mark.parametrize("changes", OPTIONS.values(), ids=OPTIONS)
def test_options_mean_what_they_mean_to_krakenc(env_file, toolbox, changes):
    path = env_file(changes)
    path.write_text(
        path.read_text().replace("\n0 0.0 100", "\n2000 0 100").replace("\n0 0 100", "\n2000 0 100")
    )
    ours = uwsim.solve_modes(path)
    toolbox("kraken", path)
    assert ours.mode_count == uwsim.read_mod(path.with_suffix(".mod")).mode_count
    toolbox("kraken" if "0.0 1800.0\n" in changes else "krakenc", path)
    # KRAKENC stops before the last modes of several of these.
    theirs, ours = uwsim.read_mod(path.with_suffix(".mod")).head(mode=5), ours.head(mode=5)
    assert ours.wavenumber.real.values == pytest.approx(theirs.wavenumber.real.values, rel=3e-7)
    assert ours.wavenumber.imag.values == pytest.approx(theirs.wavenumber.imag.values, rel=2e-3, abs=1e-10)
    assert np.abs(ours["shape"].values - theirs["shape"].values).max() < 1e-4


@pytest.mark.parametrize("frequency", [30, 300, 2000])
def test_straight_pieces_give_the_field_of_the_curve(env_file, error, frequency):
    depth, speed = np.array([line.split()[:2] for line in CURVED.splitlines()], float).T
    fine = np.linspace(0, 100, 4001)
    dense = "".join(f"{z} {c} /\n" for z, c in zip(fine, CubicSpline(depth, speed)(fine), strict=True))
    common = {"100.0\n1\n": f"{frequency}\n1\n", "0.0 1800.0\n": "0 1600\n"}
    curved = env_file(common | {"'CVW'": "'SVW'", WATER: CURVED})
    exact = uwsim.pressure_field(env_file(common | {WATER: dense}, name="dense.env"), 20e3)
    assert error(uwsim.pressure_field(curved, 20e3), exact) < 2e-3


def test_bellhop_file_gives_its_own_ranges(env_file):
    ending = {"0.0 1800.0\n10.0\n": "", "90.0 /\n": "90 /\n3\n1 5 /\n'C'\n0\n-80 80 /\n0 101 5.1\n"}
    found = uwsim.pressure_field(env_file(ending, name="rays.env"))
    assert found.equals(uwsim.pressure_field(env_file(), [1e3, 3e3, 5e3]))


def test_written_file_reads_back_with_its_title_as_text(env_file, tmp_path):
    changes = {"'CVW'": "'NAmF B'\n8 34 7.9 50\n0 340 0 0.0012 /", "0 0.0 100.0": "50 0.2 100 1.8 1000"}
    changes |= {"'A' 0.0": "'A' 0.1 1.5 900", "90.0 /\n": "90 /\n2\n50 75\n", "'Base case'": "'It''s / odd'"}
    profiles = read_env(env_file(changes))
    write_env(2 * profiles, tmp_path / "again.env")
    assert meaning(tmp_path / "again.env") == 2 * meaning(tmp_path / "case.env")
    assert read_env(tmp_path / "again.env")[1].title == "It's / odd"


def test_flp_round_trip_and_refusals(tmp_path):
    path, pair = tmp_path / "a.flp", np.array([5.0, 20.0])
    text = flp_text(FieldPlan(1e3 * pair, pair[:1], pair, pair / 10, np.array([0, 4e3]), "X", False, 12))
    path.write_text(text)
    assert flp_text(read_flp(path)) == text
    for option, message in {
        "RC": "line 4: .*adiabatic|line 5: .*adiabatic",
        "RA*": "line 2: .*beam pattern",
    }.items():
        path.write_text(text.replace("XA I", option))
        with pytest.raises(InputError, match=message):
            read_flp(path)


@pytest.mark.filterwarnings("error")
def test_damaged_text_gives_a_result_or_our_error(env_file):
    env = env_file({"'CVW'": "'PVmB B'\n1\n10 45 120 4 0.5", WATER: CURVED, "0 0.0 100.0": "0 0 100 1 1e6"})
    env = env.read_text().replace("'A' 0.0", "'A' 0 2 200") + "2\n50 75\n"
    flp = flp_text(FieldPlan(np.array([1e3, 2e3]), np.array([5.0]), np.array([5.0, 9.0])))
    junk = [
        *"'\"/,;!*\n\0é0",
        "-1",
        "1e999",
        "1e-300",
        "1e29",
        "inf",
        "nan",
        "999999999*",
        "9" * 400,
        "'SAQF'",
        "",
    ]
    rng, outcomes = random.Random(0), set()
    for trial in range(900):
        tokens = (flp if trial % 3 == 0 else env).replace("\n", " \n ").split(" ")
        for _ in range(rng.randint(1, 2)):
            tokens[rng.randrange(len(tokens))] = rng.choice(junk)
        path = env_file(text=" ".join(tokens))
        try:
            if trial % 3 == 0:
                read_flp(path)
            else:
                oceans = profile_oceans(read_env(path)[0])
                assert np.isfinite([oceans.speed, oceans.attenuation]).all(), path.read_text()
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
