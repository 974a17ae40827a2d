"""The Toolbox's .shd files of complex pressure, whose sign is the opposite of ours."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..files import PathLike
from ..oceans import Floats
from .records import RecordReader, title_bytes, title_text, write_records

_TITLE = np.dtype([("words", "<i4"), ("title", "S80")])
# The counts are of frequencies, bearings, source x, y and z, receiver depths and ranges.
_SIZES = np.dtype([("counts", "<i4", 7), ("nominal_frequency", "<f8"), ("stabilizer", "<f8")])
_FEWEST_WORDS = 41
_CACHED_BYTES = 1 << 18


@dataclass(frozen=True)
class Field:
    """Pressure on a grid, with the sign used everywhere but in the file."""

    title: str
    frequency: Floats
    source_depth: Floats
    depth: Floats
    range: Floats
    pressure: NDArray[Any]  # [frequency, source_depth, depth, range]


def read_field(path: PathLike) -> Field:
    reader = RecordReader(path, ".shd", _FEWEST_WORDS)
    title = title_text(reader.values(_TITLE, 1)[0]["title"])
    layout = reader.values("S10", 1)[0]
    counts = reader.values(_SIZES, 1)[0]["counts"].tolist()
    reader.require(min(counts) > 0, "the counts must be above 0")
    frequencies, *horizontal, sources, depths, ranges = counts
    if horizontal != [1, 1, 1] or layout.startswith(b"irregular"):
        raise InputError(f"{reader.where}: only fields on one bearing, and on a grid, can be read")
    frequency = reader.values("<f8", frequencies)
    reader.rows(3, "<f8", 1)
    axes = (
        frequency,
        reader.values("<f4", sources),
        reader.values("<f4", depths),
        reader.values("<f8", ranges),
    )
    reader.require(all(np.isfinite(axis).all() for axis in axes), "a frequency, depth or range is impossible")
    pressure = reader.rows(frequencies * sources * depths, "<c8", ranges)
    reader.require(reader.next_word() is None, "the file goes on past the grid in its header")
    np.negative(pressure, out=pressure)
    frequency, source_depth, depth, distance = (axis.astype(float) for axis in axes)
    return Field(title, frequency, source_depth, depth, distance, pressure.reshape(*map(len, axes)))


def write_field(field: Field, path: PathLike) -> None:
    frequencies, sources, depths, ranges = field.pressure.shape
    words = max(_FEWEST_WORDS, 2 * frequencies, sources, depths, 2 * ranges)
    counts = frequencies, 1, 1, 1, sources, depths, ranges
    header = [
        np.array([(words, title_bytes(field.title))], _TITLE),
        np.array([b"rectilin  "]),
        np.array([(counts, field.frequency[0], 0)], _SIZES),
        field.frequency.astype("<f8"),
        np.zeros((3, 1), "<f8"),  # the bearing, and the source's x and y
        field.source_depth.astype("<f4"),
        field.depth.astype("<f4"),
        field.range.astype("<f8"),
    ]
    write_records(path, words, chain(header, _negated(field.pressure.reshape(-1, ranges))))


def _negated(rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """A few rows at a time, since a negated copy of a whole field costs more than writing it."""
    step = max(1, _CACHED_BYTES // rows[0].nbytes)
    for start in range(0, len(rows), step):
        yield -np.ascontiguousarray(rows[start : start + step], "<c8").view("<f4")
