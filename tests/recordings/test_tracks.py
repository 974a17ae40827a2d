import numpy as np
import pytest

import uwsim
from uwsim import InputError

START = "2024-05-13T23:59:58Z"


@pytest.fixture
def ranges(sio_file, tmp_path):
    """The labels that a track gives to six samples of a second."""
    path = sio_file(np.ones((1, 600)))

    def labelled(text, **options):
        (tmp_path / "track.csv").write_bytes(text.encode())
        data = uwsim.ingest(path, sample_rate=100, track=tmp_path / "track.csv", **{"start": START} | options)
        return data["source_range"].values

    return labelled


@pytest.mark.parametrize(
    "text",
    [
        "time,range\n0,1000\n4,1400\n",
        "0 1000\n4 1400\n",
        "\ufeffTow 3\r\n\r\nTime (s);Range (km)\r\n4;1,4\r\n;\r\n2;\r\n0;1,0\r\n",
        "time,range_m\n2024-05-13T23:59:58Z,1000\n2024-05-14T00:00:02Z,1400\n",
        "time,range_m\n2024-05-14T01:59:58+02:00,1000\n2024-05-14 02:00:02+02:00,1400\n",
        "Date,Time (UTC),Distance\n13.05.2024,23:59:58,1000\n14.05.2024,00:00:02,1400\n",
        "time,range\n5/13/2024 11:59:58 PM,1000\n5/14/2024 12:00:02 AM,1400\n",
        "Jday Time Range(km)\n134 23:59:58 1.0\n135 00:00:02 1.4\n",
        "timestamp,range\n1715644798,1000\n1715644802,1400\n",
    ],
)
def test_each_sample_is_labelled_at_its_middle_and_never_past_the_end(ranges, text):
    assert np.allclose(ranges(text), [1050, 1150, 1250, 1350, np.nan, np.nan], equal_nan=True)


def test_a_long_dropout_is_not_bridged(ranges):
    rows = "".join(f"{time},1000\n" for time in (-2, -1, 0, 1, 2, 5000, 5001))
    assert np.isnan(ranges("time,range\n" + rows)).tolist() == [False, False, True, True, True, True]


def test_gps_distances_are_on_the_ellipsoid(ranges):
    # At 45° a degree is 111,132 m northward and 78,847 m eastward.
    north = ranges("time,lat,lon\n0,45.05,10\n3,0,0\n6,45.05,10\n", array_position=(44.95, 10))
    east = ranges("time,Latitude,Longitude (°W)\n0,45,179.95\n6,45,179.95\n", array_position=(45, 179.95))
    assert np.allclose(north, 11113.2, atol=0.2) and np.allclose(east, 7884.7, atol=0.2)


def test_positions_are_interpolated_and_not_ranges(ranges):
    passing = ranges("time,lat,lon\n0,45,9.99\n5,45,10.01\n", array_position=(45, 10))
    assert passing[2] < 1


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,range\n0,1.2\n4,1.4\n", {}, "may be in km"),
        ("time,range\n0,1000\n0,2000\n4,1400\n", {}, "line 3: this time comes twice"),
        ("time,range\n0,1000\n4,-999\n", {}, "line 3: the range is negative"),
        ("time,range\n100,1000\n104,1400\n", {}, "labels none"),
        ("time,range\n0,1000\n", {}, "two rows"),
        ("time,lat,lon\n0,45,10\n4,45,10\n", {}, "--array-position"),
        ("time,lat,lon\n0,4503.2,10\n4,45,10\n", {"array_position": (45, 10)}, "decimal degrees"),
        ("time,range\n01/02/2024 10:00,1000\n01/02/2024 10:01,1400\n", {}, "line 2: .* more than one time"),
        ("time,range\n23:59:58,1000\n00:00:02,1400\n", {}, "line 2"),
        ("time,range\n2024-05-13 23:59 CST,1000\n2024-05-14 00:01 CST,1400\n", {}, "line 2"),
        ("time (local),range\n2024-05-13 23:59,1000\n2024-05-14 00:01,1400\n", {}, "zone"),
        ("time,range\n2024-05-13 23:59,1000\n2024-05-14 00:01,1400\n", {"start": None}, "Give --start"),
    ],
)
def test_bad_tracks(ranges, text, options, message):
    with pytest.raises(InputError, match=message):
        ranges(text, **options)
