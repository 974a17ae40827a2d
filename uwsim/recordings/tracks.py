"""Where the source was: a table of ranges, or a GPS track, by time."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from ..errors import InputError
from ..files import PathLike
from ..tables import METRES, Column, Table, read_table
from .times import parse_time

_SECONDS = {
    **dict.fromkeys(["s", "sec", "seconds", "utc", "gmt"], 1.0),
    **dict.fromkeys(["min", "minutes"], 60.0),
    **dict.fromkeys(["h", "hours"], 3600.0),
    "ms": 0.001,
}
_UNIX_TIMES_FROM = 3e8  # s; no recording lasts ten years
_WGS84_RADIUS, _WGS84_ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3
_SAME_PLACE = 100.0  # m; fast receivers give several fixes for one whole second
_LONGEST_DROPOUT = 600.0  # s, or ten of the track's usual steps where that is more


@dataclass(frozen=True)
class Track:
    """The source's place relative to the array, in straight legs between its rows."""

    times: np.ndarray  # s from the recording's start, rising
    offsets: np.ndarray  # [row, axis], m; a table of ranges has one axis

    def ranges(self, times: np.ndarray) -> np.ndarray:
        """Ranges in m. They are NaN before and after the track, and within its long dropouts."""
        offsets = [np.interp(times, self.times, axis, left=np.nan, right=np.nan) for axis in self.offsets.T]
        steps = np.diff(self.times)
        leg = np.clip(np.searchsorted(self.times, times) - 1, 0, len(steps) - 1)
        dropout = steps[leg] > max(_LONGEST_DROPOUT, 10 * float(np.median(steps)))
        return np.where(dropout & ~np.isin(times, self.times), np.nan, np.linalg.norm(offsets, axis=0))


def read_track(path: PathLike, start: datetime | None, array_position: tuple[float, float] | None) -> Track:
    """Read a table with a time, and a range or a latitude and longitude. `start` is the recording's."""
    table = read_table(path)
    times, offsets = _times(table, start), _offsets(table, array_position)
    rows = np.flatnonzero(~np.isnan(times) & ~np.isnan(offsets).any(axis=1))
    rows = rows[np.argsort(times[rows], kind="stable")]
    repeated = np.diff(times[rows], prepend=-np.inf) == 0
    moved = np.linalg.norm(offsets[rows] - offsets[np.roll(rows, 1)], axis=1) > _SAME_PLACE
    if (repeated & moved).any():
        raise table.error(rows[(repeated & moved).argmax()], "this time comes twice, at different places.")
    rows = rows[~repeated]
    if len(rows) < 2:
        raise InputError(f"{path}: a track needs at least two rows with a time and a place.")
    return Track(times[rows], offsets[rows])


def _times(table: Table, start: datetime | None) -> np.ndarray:
    names = ("datetime", "timestamp", "time", "utc", "gmt", "utctime", "seconds", "elapsed", "t", "date")
    column = table.find(*names) if table.labels else table.columns[0]
    if column is None:
        raise InputError(f"{table.path} has no column of times. Name one 'time'.")
    if not any(":" in cell or "T" in cell for cell in column.text):
        if _day_column(table, column):
            raise InputError(f"{table.path}: write the times of day in {column.label!r} as HH:MM:SS.")
        seconds = column.numbers(_SECONDS)
        if not (seconds > _UNIX_TIMES_FROM).any():
            return seconds
        return seconds - _known(start, table).timestamp()
    if column.unit not in ("", "utc", "gmt", "z", "iso", "hhmm", "hhmmss"):
        raise InputError(
            f"{table.path}: the zone of column {column.label!r} is unknown. "
            "Name it 'time', and end each time that is not UTC with its offset, as in +02:00."
        )
    start = _known(start, table)
    seconds = np.full(len(column.text), np.nan)
    for row, (day, time) in enumerate(zip(_days(table, column, start), column.text, strict=True)):
        try:
            if time:
                seconds[row] = (parse_time(f"{day} {time}".strip()) - start).total_seconds()
        except ValueError as error:
            raise table.error(row, str(error)) from None
    return seconds


def _known(start: datetime | None, table: Table) -> datetime:
    if start is None:
        raise InputError(
            f"{table.path} gives dates and times, but the recording's start is unknown. "
            "Give --start or --time-format."
        )
    return start


def _day_column(table: Table, times: Column) -> Column | None:
    column = table.find("date", "jday", "yearday", "doy")
    return None if column is times else column


def _days(table: Table, times: Column, start: datetime) -> list[str]:
    """Each row's date, where it has a column of its own. A day of the year is in the year nearest `start`."""
    column = _day_column(table, times)
    if column is None or column.name == "date":
        return list(column.text) if column else [""] * len(times.text)
    days = column.numbers()
    if not (valid := np.isin(days, np.arange(1, 367))).all():
        raise table.error(int(valid.argmin()), f"{column.label!r} must be a day of the year, from 1 to 366.")
    years = start.year + np.rint((start.timetuple().tm_yday - days) / 365).astype(int)
    return [
        f"{datetime(year, 1, 1, tzinfo=UTC) + timedelta(day - 1):%Y-%m-%d}"
        for year, day in zip(years, days, strict=True)
    ]


def _offsets(table: Table, array_position: tuple[float, float] | None) -> np.ndarray:
    ranges = table.find("range", "source range", "distance")
    latitude, longitude = table.find("latitude", "lat"), table.find("longitude", "lon", "long", "lng")
    if not table.labels and len(table.columns) == 2:
        ranges = table.columns[1]
    if latitude and longitude and array_position is not None:
        north, east = _degrees(latitude, 90, "s"), _degrees(longitude, 360, "w")
        north[(north == 0) & (east == 0)] = np.nan  # what a receiver logs while it has no fix
        # A chord is within a metre of the distance along the surface, out to 100 km.
        return _earth_centred(north, east) - _earth_centred(*np.array(array_position)[:, None])
    if ranges is None:
        cure = "Give --array-position LAT,LON." if latitude and longitude else "Name its columns so."
        raise InputError(
            f"{table.path} needs a range, or a latitude, a longitude and the array's place. {cure}"
        )
    metres = ranges.numbers(METRES)
    if (metres < 0).any():
        raise table.error(int((metres < 0).argmax()), "the range is negative. Leave an unknown one empty.")
    if not ranges.unit and not (metres >= 100).any():
        raise InputError(f"{table.path}: the ranges may be in km. Name the column 'range_km' or 'range_m'.")
    return metres[:, None]


def _degrees(column: Column, limit: float, negative: str) -> np.ndarray:
    """Degrees north or east. The label may say that they count the other way, as in "Longitude (°W)"."""
    degrees = column.numbers()
    if (outside := abs(degrees) > limit).any():
        raise column.table.error(int(outside.argmax()), f"{column.label!r} must be in decimal degrees.")
    direction = column.unit.removeprefix("degrees").removeprefix("deg")
    return -degrees if direction.startswith(negative) else degrees


def _earth_centred(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    radius = _WGS84_RADIUS / np.sqrt(1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    from_axis, height = radius * np.cos(north), radius * (1 - _WGS84_ECCENTRICITY_SQUARED) * np.sin(north)
    return np.stack([from_axis * np.cos(east), from_axis * np.sin(east), height], axis=1)
