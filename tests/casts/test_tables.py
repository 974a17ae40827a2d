import random

import numpy as np
import pytest

from uwsim import InputError
from uwsim.tables import METRES, read_table


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "é table.csv").write_bytes(text.encode())
        return read_table(tmp_path / "é table.csv")

    return read


SAVED = {
    "clean": "depth,speed\n0,1500.5\n2.5,1490\n10,1480.25\n",
    "windows": "\ufeffDEPTH,SPEED\r\n0,1500.5\r\n\r\n2.5,1490\r\n,\r\n10,1480.25",
    "semicolons": "sep=;\nDepth (m);Speed [m/s]\n0;1500,5\n2,5;1490\n10;1480,25\n",
    "tabs": "Depth (m)\tSpeed (m/s)\n0\t1500,5\n2,5\t1490\n10\t1480,25\n",
    "aligning tabs": "depth\tspeed\n0\t\t1500.5\n2.5\t1490\n10\t\t1480.25\n",
    "spaces": " Depth (m) Speed (m/s)\n 0    1500.5\n 2.5  1490\n 10\t1480.25\n",
    "spaces and decimal commas": "depth speed\n0 1500,5\n2,5 1490\n10 1480,25\n",
    "comma and space": "depth_m, speed_m_s\n0, 1500.5\n2.5, 1490\n10, 1480.25\n",
    "quoted": '"depth","speed","note"\n"0","1,500.5","a, b"\n"2.5","1,490",""\n"10","1,480.25","c"\n',
    "grouped": "depth;speed\n0;1.500,5\n2,5;1.490\n10;1 480,25\n",
    "title": 'Cast 4, 21" CTD\n2005 survey\nLatitude,37.5\n\ndepth,speed\n0,1500.5\n2.5,1490\n10,1480.25\n',
    "comments": "# a\ndepth,speed\n# b, c\n0,1500.5\n2.5,1490\n% c\n10,1480.25\nEnd of cast\n",
    "savetxt": "# depth speed\n0.0e+00 1.5005e+03\n2.5e+00 1.49e+03\n1e1 1480.25\n",
    "units row": "depth,speed\nkm,m/s\n0,1500.5\n.0025,1490\n0.01,1480.25\n",
    "units twice": "depth (m),speed\nm,-\n0,1500.5\n2.5,1490\n10,1480.25\n",
    "index and trailing": ",depth,speed,\n0,0,1500.5,\n1,2.5,1490,\n2,10,1480.25,\n",
    "full width": "depth（m）,speed（㎧）\n0,１５００．５\n2.5,1490\n10,1480.25\n",
    "header again": "depth,speed\n0,1500.5\ndepth,speed\n2.5,1490\n10,1480.25\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_numbers(table, text):
    read = table(text)
    np.testing.assert_allclose(read.find("z", "depth").numbers(METRES), [0, 2.5, 10], rtol=1e-15)
    assert read.find("speed").numbers().tolist() == [1500.5, 1490, 1480.25]


def test_a_table_without_a_header_keeps_its_first_row(table):
    read = table("Station 4\n 0 1500\n\n .5 1490\n")
    assert (read.labels, read.lines, read.preamble) == ([], [2, 4], ["Station 4"])
    assert read.columns[0].numbers().tolist() == [0, 0.5]


def test_text_and_gaps_are_kept(table):
    read = table("Time (UTC),Range_km,Ship\n1996-05-10 23:15,,R V Sproul\n1996-05-10 23:16,8.648,\n")
    assert read.find("time").text == ("1996-05-10 23:15", "1996-05-10 23:16")
    np.testing.assert_array_equal(read.find("range").numbers(METRES), [np.nan, 8648])
    assert read.find("latitude") is None


def test_a_grouped_number_beside_a_time_does_not_hide_the_separator(table):
    assert table("time;range\n2024-05-13T23:59:58Z;1 000,5\n").find("range").numbers().tolist() == [1000.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth,speed\n0,1500\n\n5,15OO\n9,1500\n", "line 4: '15OO' in column 'speed' is not a number"),
        ("depth,speed\n0,1500\n2,5,1490\n9,1500\n", "line 3: 3 cells in a table of 2 columns"),
        ("depth t speed\n0 9 1500\n5 1490\n9 9 1500\n", "line 3: 2 cells in a table of 3 columns"),
        ("depth\tspeed\n0\t1,500\n", "line 2: '1,500' may mean 1.500 or 1500"),
        ("speed,depth\nfast,0\n1490,5\n", "line 2: 'fast'"),
        ("speed,depth\n1500,0\n#DIV/0!,5\n", "line 3: '#DIV/0!'"),
        ("depth,speed\n0,1e999\n", "line 2: 'speed' is infinite"),
        ("depth,speed,speed\n0,1500,1501\n", "two columns are named 'speed'"),
        ("depth,speed (knots)\n0,1500\n", "unit of column 'speed \\(knots\\)' is unknown"),
        ("depth,speed\n", "holds no table"),
        ("d\0e\0", "not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named(table, text, message):
    with pytest.raises(InputError, match=message):
        table(text).find("speed").numbers({"ms": 1})


def test_damaged_tables_give_a_result_or_our_error(table):
    rng = random.Random(0)
    read = 0
    for _ in range(2000):
        text = list(rng.choice(list(SAVED.values())))
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 4)] = rng.choice([*',;\t "\n\r#.-e(1', "nan", "−"])
        try:
            columns = table("".join(text)).columns
            read += all(len(column.numbers()) == len(columns[0].text) for column in columns)
        except InputError:
            pass
    assert read > 100
