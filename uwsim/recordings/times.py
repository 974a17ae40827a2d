"""Dates and times, from options, tracks and file names. One that names no zone is in UTC."""

import re
from datetime import UTC, datetime
from pathlib import Path

from ..errors import InputError

_STAMP_PATTERNS = {
    **dict.fromkeys("ymdHMS", r"\d\d"),
    "Y": r"\d{4}",
    "j": r"\d{3}",
    "f": r"\d{1,6}",
    "b": "[A-Za-z]{3}",
    "z": r"(?:Z|[-+]\d\d:?\d\d)",
}


def as_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def parse_time(text: str) -> datetime:
    """A date and time in any spelling that has one reading. Raises ValueError with the cure otherwise."""
    try:
        return as_utc(datetime.fromisoformat(text))
    except (ValueError, OverflowError):
        from dateutil import parser
    try:
        # What the text leaves open comes out differently in the two readings.
        readings = {
            as_utc(parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone))
            for default, day_first in (
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), not re.match(r"\d{4}", text)),
            )
        }
    except (ValueError, ArithmeticError):
        readings = set()
    if len(readings) != 1:
        fault = "may mean more than one time" if readings else "is not a date and time"
        raise ValueError(f"{text!r} {fault}. Write it as in 2024-05-13T11:45:00Z or 2024-05-13 13:45+02:00.")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> int | None:
    if name not in (None, "UTC", "GMT", "Z"):  # abbreviations such as CST stand for several zones
        raise ValueError(name)
    return offset


def time_in_name(path: Path, time_format: str) -> datetime:
    """The time that a strptime format finds anywhere in a file's name."""
    parts = re.split("%(.)", time_format)
    if (
        len(parts) == 1
        or not set(parts[1::2]) <= set(_STAMP_PATTERNS)
        or len(set(parts[1::2])) < len(parts) // 2
    ):
        codes = " ".join(f"%{code}" for code in _STAMP_PATTERNS)
        raise InputError(f"--time-format {time_format!r} must be made of text and of {codes}, once each.")
    pattern = "".join(_STAMP_PATTERNS[part] if i % 2 else re.escape(part) for i, part in enumerate(parts))
    times = set()
    for stamp in re.findall(rf"(?<!\d)(?=({pattern})(?!\d))", path.name):
        try:
            times.add(as_utc(datetime.strptime(stamp, time_format)))
        except ValueError:
            continue  # a serial number of the same length
    if len(times) != 1:
        raise InputError(
            f"{path}: --time-format {time_format!r} finds {len(times) or 'no'} times in its name. "
            "Give the stamp with the text around it, as in 'rec_%Y%m%d_%H%M%S'."
        )
    return times.pop()
