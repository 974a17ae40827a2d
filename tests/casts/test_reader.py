import random

import numpy as np
import pytest

from uwsim import InputError, read_casts

DEPTH, SPEED = [0, 10, 20, 50], [1510, 1505, 1495, 1490]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "my cast [é].txt").write_bytes(text.encode())
        return read_casts(tmp_path / "my cast [é].txt", **options)

    return read


def table(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def mackenzie(t, s, z):
    """Mackenzie (1981), good to a few tenths of a m/s, and independent of TEOS-10."""
    return (
        1448.96 + 4.591 * t - 5.304e-2 * t**2 + 2.374e-4 * t**3 + 1.340 * (s - 35)
        + 1.630e-2 * z + 1.675e-7 * z**2 - 1.025e-2 * t * (s - 35) - 7.139e-13 * t * z**3
    )  # fmt: skip


def cnv(names, scans, notes=""):
    head = "".join(f"# name {i} = {name}\n" for i, name in enumerate(names))
    body = "".join("".join(f"{value:>11}" for value in scan) + "\n" for scan in scans)
    return f"* Sea-Bird SBE 9 Data File:\n{notes}{head}# bad_flag = -9.990e-29\n*END*\n{body}"


CNV_NAMES = [
    "avgsvCM: Average Sound Velocity [Chen-Millero, m/s], minP = 0",
    "depSM: Depth [salt water, m], lat = 37.5",
    "svCM: Sound Velocity [Chen-Millero, m/s]",
    "flag:  0.000e+00",
]
SCANS = [(1400, depth, speed, "0.000e+00") for depth, speed in zip(DEPTH, SPEED, strict=True)]
BAD = "-9.990e-29"
SAME_CAST = {
    "plain": table("depth,speed", DEPTH, SPEED),
    "no header": table("", DEPTH, SPEED),
    "a comment and no header": table("# off Donghae", DEPTH, SPEED).replace(",", " "),
    "speed first": table("", SPEED, DEPTH),
    "symbols": table("z,c", DEPTH, SPEED),
    "feet": table("Depth (ft),Sound Velocity (ft/s)", np.divide(DEPTH, 0.3048), np.divide(SPEED, 0.3048)),
    "km": table("depth_km,sound_speed_km_s", np.divide(DEPTH, 1000), np.divide(SPEED, 1000)),
    "heights": table("z,c", np.negative(DEPTH), SPEED),
    "deepest first": table("depth,speed", DEPTH[::-1], SPEED[::-1]),
    "unsorted": table("depth,speed", [20, 0, 50, 10], [1495, 1510, 1490, 1505]),
    "repeats": table("depth,speed", [0, 10, 10, 20, 50], [1510, 1504.9, 1505.1, 1495, 1490]),
    "gaps": table("depth,speed", [0, 5, 7, 10, 20, 50], [1510, "", -999, 1505, 1495, 1490]),
    "down and up": table("depth,speed", [*DEPTH, 25, 10, 1], [*SPEED, 1499, 1509, 1514]),
    "a time on each row": table("time,depth,speed", ["9:00", "9:01", "9:02", "9:03"], DEPTH, SPEED),
    "over midnight": table("date,depth,speed", ["2005-04-21"] * 2 + ["2005-04-22"] * 2, DEPTH, SPEED),
    "row numbers": table("id,depth,speed", range(4), DEPTH, SPEED),
    "five columns": table("", DEPTH, [15] * 4, [33.5] * 4, SPEED, [25] * 4).replace(",", "  "),
    "castaway": table(
        "% Device,CC1\n% Start latitude,37.5\n% \nPressure (Decibar),Depth (Meter),Temperature (Celsius),"
        "Salinity (Practical Salinity Scale),Sound velocity (Meters per Second)",
        *(np.multiply(DEPTH, 1.01), DEPTH, [15] * 4, [33.5] * 4, SPEED),
    ),
    "cnv": cnv(CNV_NAMES, SCANS),
    "cnv from the ENDEAVOUR": cnv(CNV_NAMES, SCANS, "** Ship: ENDEAVOUR\n").replace("\n", "\r\n"),
    "cnv with bad scans": cnv(CNV_NAMES, [SCANS[0], (1400, 3, BAD, 0), (1400, 5, 1550, BAD), *SCANS[1:]]),
    "cnv with touching fields": cnv(CNV_NAMES, [(*scan[:2], f"{scan[2]:.6f}", 0) for scan in SCANS]),
    "cnv with an upcast": cnv(CNV_NAMES, [*SCANS, (1400, 15, 1520, 0)]),
    "cnv of an upcast alone": cnv(CNV_NAMES, SCANS[::-1]),
}


@pytest.mark.parametrize("text", SAME_CAST.values(), ids=SAME_CAST)
def test_every_form_gives_the_same_cast(read, text):
    [cast] = read(text)
    np.testing.assert_allclose([cast.depth, cast.speed], [DEPTH, SPEED], rtol=1e-12)


Z, T, S = np.array([0, 100, 1000.0]), np.array([20, 12, 4.0]), np.array([33, 34, 35.0])


@pytest.mark.parametrize(
    "text",
    [
        table("depth_m,temperature_c,salinity_psu", Z, T, S),
        table("", Z, T, S),
        table("Salinity,Temp (°F),Depth", S, T * 1.8 + 32, Z),
        table("depth,temperature [K],salinity", Z, T + 273.15, S),
        table("depth,temperature,salinity,sound speed", Z, T, S, [""] * 3),
    ],
)
def test_temperature_and_salinity_agree_with_another_equation(read, text):
    np.testing.assert_allclose(read(text)[0].speed, mackenzie(T, S, Z), atol=0.3)


def test_pressure_gives_unescos_check_value_for_depth(read):
    names = ["prDM: Pressure, Digiquartz [db]", "svCM: Sound Velocity [Chen-Millero, m/s]"]
    [cast] = read(cnv(names, [(0, 1500), (10000, 1650)], "* NMEA Latitude = 30 00.00 S\n"))
    assert cast.depth[1] == pytest.approx(9712.653, abs=1)  # taking no latitude would move it by 13 m


def test_conductivity_of_standard_seawater_gives_a_salinity_of_35(read):
    [cast] = read(table("depth,temperature,Conductivity (S/m)", [0, 1], [15, 15], [4.2914] * 2))
    [assumed] = read(table("depth,temperature", [0, 1], [15, 15]), salinity=35)
    np.testing.assert_allclose(cast.speed, assumed.speed, atol=0.01)


def test_raw_scans_give_the_downcast_without_deck_soak_loops_or_spikes(read):
    def water(depth):
        return 1510 - 0.2 * depth

    time = np.linspace(0, 100, 2400)
    soak = np.interp(time, [0, 10, 30, 70, 100], [-0.2, -0.2, 10, 10, 1])
    down = 1 + time + 2 * np.sin(time)
    depth = np.concatenate([soak, down, down[::-1]])
    speed = np.concatenate([water(soak) - 30, water(down), water(down[::-1]) + 2])
    speed[[3000, 3500]] = 0, 1560
    [cast] = read(cnv(CNV_NAMES[1:3], zip(depth.round(3), speed.round(3), strict=True)))
    assert cast.depth[0] < 2 and cast.depth[-1] > 99.5
    np.testing.assert_allclose(cast.speed, water(cast.depth), atol=0.02)


@pytest.mark.parametrize(
    "text",
    [
        table("cast,depth,speed", "AABB", [0, 50, 0, 40], [1510, 1490, 1500, 1480]),
        table("cast,depth,speed", "ABAB", [0, 0, 50, 40], [1510, 1500, 1490, 1480]),
        table("Station,depth,speed", ["A", "", "B", ""], [0, 50, 0, 40], [1510, 1490, 1500, 1480]),
        table("station,year,z,c", "AAAA", [1999, 1999, 2005, 2005], [0, 50, 0, 40], [1510, 1490, 1500, 1480]),
        table("depth,April,June", [0, 40, 50], [1510, "", 1490], [1500, 1480, ""]),
    ],
)
def test_a_file_may_hold_many_casts(read, text):
    casts = [(cast.depth.tolist(), cast.speed.tolist()) for cast in read(text)]
    assert casts == [([0, 50], [1510, 1490]), ([0, 40], [1500, 1480])]


def test_patterns_folders_and_lists_give_each_file_once_in_order(tmp_path):
    for name in "ba":
        (tmp_path / f"{name}.csv").write_text(SAME_CAST["plain"])
    for source in (tmp_path, tmp_path / "*.csv", [tmp_path / "a.csv", str(tmp_path / "?.csv")]):
        assert [cast.name for cast in read_casts(source)] == ["a", "b"]
    with pytest.raises(InputError, match=r"no cast file is named .*\*\.cnv"):
        read_casts(tmp_path / "*.cnv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("title\ndepth,oxygen", DEPTH, DEPTH), "line 2: no column of sound speed"),
        (table("depth,temperature", Z, T), "no column of salinity"),
        (table("temperature,salinity", T, S), "no column of depth or pressure"),
        (
            table("depth,speed", DEPTH, np.divide(SPEED, 1000)),
            "line 2: 'speed' is 1.51, outside 1350 to 1750",
        ),
        (table("depth,speed", DEPTH, [1510, 1505, 149.5, 1490]), "line 4: 'speed' is 149.5"),
        (table("depth,temperature,salinity", Z, T + 273, S), "line 2: 'temperature' is 293.0, outside"),
        (table("depth,temperature,salinity", Z, T, S / 1000), "line 2: .* salinity is a fraction"),
        (table("depth,temperature,conductivity", Z, T, S), "name the unit of 'conductivity'"),
        (table("pressure,speed", np.multiply(DEPTH, 1e4), SPEED), "line 3: 'pressure' is 100000"),
        (table("depth,speed", np.divide(DEPTH, 1000), SPEED), "line 5: .* as if depths were in km"),
        (table("depth,speed", [-5, 10, 20, 50], SPEED), "line 2: 'depth' is -5"),
        (
            table("depth,speed", [0, 10, 10, 50], SPEED),
            "line 4: 10 m has 1495.0 m/s here and 1505.0 .* line 3",
        ),
        (table("depth,speed", [*DEPTH, 1, 11, 21, 51], SPEED * 2), "line 6: the depths start again"),
        (table("depth,speed", [5], [1500]), "line 2: .* two depths or more"),
        (table("", range(4), DEPTH, SPEED), "line 2: cannot tell what the columns hold"),
        (table("In feet and m/s", DEPTH, SPEED), "cannot tell what the columns hold"),
        (cnv(CNV_NAMES, [*SCANS, (1400, 60)]), "line 12: the header names 4 columns, but this scan has 2"),
        (cnv(CNV_NAMES, SCANS, "# file_type = binary\n"), "binary"),
    ],
)
def test_a_bad_cast_is_refused_with_its_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.filterwarnings("error")
def test_damaged_casts_give_possible_water_or_our_error(read):
    rng = random.Random(0)
    casts = []
    for _ in range(2000):
        text = list(rng.choice(list(SAME_CAST.values())))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 6)] = rng.choice([*",; \n#*.-e09", "nan", ""])
        try:
            casts += read("".join(text))
        except InputError:
            continue
    assert len(casts) > 200
    assert all((np.diff(cast.depth) > 0).all() and (abs(cast.speed - 1550) <= 200).all() for cast in casts)


def test_real_casts_and_their_own_speeds_agree_with_teos10(shared_data, read):
    path = shared_data / "swellex96" / "ctd" / "i9605.prn"
    [cast] = read_casts(path)
    assert (len(cast.depth), cast.depth[-1], cast.speed[0]) == (329, 164, 1521.95)
    [computed] = read(table("depth,temperature,salinity", *np.loadtxt(path).T[:3]))
    np.testing.assert_allclose(computed.speed, cast.speed, atol=0.3)
    assert len(read_casts(shared_data / "east-sea")) == 327
