"""KRAKEN's .mod files: for each profile a header, then for each frequency the shapes and wavenumbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files import PathLike
from ..limits import check_limit
from ..oceans import REFERENCE_DENSITY, Complexes, Floats, Modes, Oceans
from .env import BOUNDARY_LETTERS, DENSITY, DEPTH, SHEAR_SPEED
from .oceans import complex_speeds, ocean_media
from .records import RecordReader, title_bytes, title_text, write_records

_HEADER = np.dtype([("words", "<i4"), ("title", "S80"), ("counts", "<i4", 4)])
_MATERIAL = np.dtype([("mesh", "<i4"), ("material", "S8")])
_HALFSPACE = np.dtype([("boundary", "S1"), ("speeds", "<c8", 2), ("density", "<f4"), ("depth", "<f4")])
_FEWEST_WORDS = 32


@dataclass(frozen=True)
class ModeSet:
    """The modes of one profile at one frequency."""

    title: str
    frequency: float
    depth: Floats
    wavenumber: Complexes
    shape: Complexes  # [depth, mode]


def read_mode_sets(path: PathLike) -> list[list[ModeSet]]:
    """The file's modes, by profile and then by frequency."""
    reader = RecordReader(path, ".mod", _FEWEST_WORDS)
    profiles = [_read_profile(reader)]
    # Where a finer mesh finds fewer modes, KRAKEN leaves the spare shapes behind the last profile.
    while reader.next_word() == reader.words:
        profiles.append(_read_profile(reader))
    return profiles


def _read_profile(reader: RecordReader) -> list[ModeSet]:
    (header,) = reader.values(_HEADER, 1)
    frequency_count, media, depth_count, value_count = header["counts"]
    reader.require(min(header["counts"]) > 0, "the header's counts must be above 0")
    reader.require(depth_count == value_count, "it holds the displacements of solids, which are not read")
    reader.rows(2, _MATERIAL, media)
    frequencies = reader.values("<f8", frequency_count)
    depth = reader.values("<f4", depth_count)
    reader.require(np.isfinite(depth).all() and (frequencies > 0).all(), "a depth or frequency is impossible")
    sets = []
    for frequency in frequencies.tolist():
        count = int(reader.values("<i4", 1)[0])
        boundaries = reader.values(_HALFSPACE, 2)["boundary"]
        reader.require(np.isin(boundaries, list(map(str.encode, "VRAFPW"))).all(), "it names no boundaries")
        shape = reader.rows(count, "<c8", depth_count)
        check_limit("modes", count, reader.where)
        wavenumber = reader.rows(_folds(count, reader.words), "<c8", reader.words // 2).ravel()[:count]
        sound = len(wavenumber) == count and np.isfinite(wavenumber).all() and (wavenumber.real > 0).all()
        reader.require(sound and np.isfinite(shape).all(), "a wavenumber or a shape is impossible")
        arrays = depth.astype(float), wavenumber.astype(complex), shape.T.astype(complex)
        sets.append(ModeSet(title_text(header["title"]), frequency, *arrays))
    return sets


def _folds(count: int, words: int) -> int:
    """How many records the wavenumbers take: one even where there are none."""
    return 1 + max(2 * count - 1, 0) // words


def write_mod(path: PathLike, title: str, depth: Floats, profiles: Sequence[tuple[Oceans, Modes]]) -> None:
    """Write each profile's modes, which were solved at `depth` with one ocean for each frequency."""
    media = max(len(ocean_media(oceans, 0)) for oceans, _ in profiles)
    words = 2 * max(_FEWEST_WORDS // 2, len(profiles[0][0]), len(depth), 2 * media)
    blocks = (block for oceans, modes in profiles for block in _blocks(words, title, depth, oceans, modes))
    write_records(path, words, blocks)


def _blocks(words: int, title: str, depth: Floats, oceans: Oceans, modes: Modes) -> Iterator[NDArray[Any]]:
    tops = np.array([layer.points[0] for layer in ocean_media(oceans, 0)[1:-1]])
    fluids = tops[tops[:, SHEAR_SPEED] == 0]
    # FIELD continues shapes into a half-space with their complex wavenumbers only under KRAKENC's name.
    counts = len(oceans), len(fluids), len(depth), len(depth)
    yield np.array([(words, title_bytes(f"KRAKENC-{title}"), counts)], _HEADER)
    yield np.array([(len(depth), b"ACOUSTIC")] * len(fluids), _MATERIAL)
    yield (fluids[:, [DEPTH, DENSITY]] / [1, REFERENCE_DENSITY]).astype("<f4").ravel()
    yield oceans.frequency.astype("<f8")
    yield depth.astype("<f4")
    for row, count in enumerate(modes.count):
        yield np.array([count], "<i4")
        above, *_, below = ocean_media(oceans, row)
        ends = (
            (BOUNDARY_LETTERS[oceans.top], above.points[0]),
            (BOUNDARY_LETTERS[oceans.bottom], below.points[0]),
        )
        yield np.array([_halfspace(*end) for end in ends], _HALFSPACE)
        yield modes.shape[row, :, :count].T.astype("<c8")
        folded = np.zeros((_folds(count, words), words // 2), "<c8")
        folded.flat[:count] = modes.wavenumber[row, :count]
        yield folded


def _halfspace(letter: str, point: Floats) -> tuple[object, ...]:
    speeds = complex_speeds(point[None])[0]
    present = letter == "A"
    return letter, present * speeds, present * point[DENSITY] / REFERENCE_DENSITY, point[DEPTH]
