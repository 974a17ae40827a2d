"""What a data set holds, in words, after a check of its files."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..console import progress
from ..errors import InputError
from ..files import PathLike
from .damage import SOUNDS, damage, spoiled
from .layout import VARIABLES
from .netcdf import reading, reading_shard
from .shards import files_by_set, find_files, listed

CHECKED_BYTES = 4e9  # of a larger set, this much is read unless all of it is asked for
_BLOCK_BYTES = 2e6
_COUNTED = {"split": "splits", "submerged": "classes"}
_RANGED = ("source_range", "source_depth", "snr", "time")


def sets_in(path: PathLike) -> list[Path]:
    """The sets in a folder, or else the path itself."""
    return [Path(path, name) for name in files_by_set(Path(path))] or [Path(path)]


def describe_dataset(path: PathLike, *, check_all: bool = False) -> str:
    """A summary of a file or set. One that is incomplete or damaged is refused, with the files to blame.

    Of a set over 4 GB, samples spread over every shard are checked, and with `check_all` every sample.
    """
    files = find_files(path)
    size = sum(file.stat().st_size for file in files)
    with reading(files[0]) as first:
        attributes = {name: first.getncattr(name) for name in first.ncattrs()}
        dimensions = {name: len(axis) for name, axis in first.dimensions.items() if name != "ri"}
        variables = {name: stored.dimensions for name, stored in first.variables.items()}
        facts = dict(_origin(attributes)) | dict(_array(first))
    title = f"{len(files):,} file{'s' * (len(files) > 1)}, {_bytes(size)}"

    if "sample" in dimensions:
        names = [name for name, axes in variables.items() if axes[:1] == ("sample",) and name != "sample"]
        share = 1.0 if check_all else min(1.0, CHECKED_BYTES / size)
        survey = _Survey(names, share, simulated=attributes.get("origin") == "simulated")
        survey.read(path, files)
        samples = int(attributes["set_size"]) if len(files) > 1 else dimensions["sample"]
        title = f"{samples:,} sample{'s' * (samples != 1)} in {title}"
        shapes = {
            name: [str(dimensions[axis]) for axis in variables[name][1:] if axis != "ri"] for name in names
        }
        shown = (name + (f" ({' x '.join(shape)})" if shape else "") for name, shape in shapes.items())
        facts |= dict(survey.facts(samples)) | {"variables": ", ".join(shown)}
    else:
        facts["dimensions"] = ", ".join(f"{name} {length:,}" for name, length in dimensions.items())
        facts["variables"] = ", ".join(variables)
    return "\n".join(
        [f"{path}: {title}", *(f"  {key:<13} {_printable(text)}" for key, text in facts.items())]
    )


class _Survey:
    """One pass over a set's files, which tallies the labels and checks a `share` of the sound."""

    def __init__(self, names: list[str], share: float, simulated: bool) -> None:
        self.names, self.share, self.simulated = set(names), share, simulated
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.extremes: dict[str, list[float]] = defaultdict(list)
        self.checked: Counter[str] = Counter()
        self.silent: Counter[str] = Counter()

    def read(self, path: PathLike, files: list[Path]) -> None:
        faults = []
        with progress("checking", len(files)) as advance:
            for file in files:
                try:
                    with reading_shard(file) if len(files) > 1 else reading(file) as contents:
                        self._tally(contents)
                        for name in filter(self.names.__contains__, SOUNDS):
                            self._check(file, name, contents[name])
                except InputError as error:
                    faults.append(str(error))
                advance(1)
        if faults:
            raise InputError(faults[0] if len(faults) == 1 else f"{path} has damaged shards:{listed(faults)}")

    def _tally(self, contents: Any) -> None:
        for name in self.names & {*_COUNTED, *_RANGED}:
            values = contents[name][:]
            if values.dtype.kind not in "iuf":
                continue
            values = np.ma.compressed(values)
            self.counts[name].update(
                {flag: np.count_nonzero(values == code) for code, flag in enumerate(VARIABLES[name].flags)}
            )
            if (known := values[np.isfinite(values)]).size:
                self.extremes[name] += [known.min(), known.max()]

    def _check(self, file: Path, name: str, stored: Any) -> None:
        rows, row_bytes = stored.shape[0], 4 * math.prod(stored.shape[1:])
        step = math.ceil(_BLOCK_BYTES / max(row_bytes, 1))
        for first in range(0, rows, math.ceil(step / self.share)):
            wrong = spoiled(np.ma.filled(stored[first : first + step], 0))
            if wrong.any() and self.simulated:
                raise damage(file, name, first + int(wrong.argmax()))
            self.checked[name] += len(wrong)
            self.silent[name] += int(wrong.sum())

    def facts(self, samples: int) -> Iterator[tuple[str, str]]:
        for name, title in _COUNTED.items():
            if known := self.counts[name].total():
                counts = {**self.counts[name], "unknown": samples - known}
                yield title, ", ".join(f"{flag} {count:,}" for flag, count in counts.items() if count)
        for name in _RANGED:
            if values := self.extremes[name]:
                yield name, _span(np.array(values), VARIABLES[name].units)
        if checked := min(self.checked.values(), default=0):
            which = "every sample" if checked == samples else f"{checked:,} samples (--check-all reads all)"
            silent = max(self.silent.values())
            yield "checked", f"{which}: {f'{silent:,}' if silent else 'none'} zero or not finite"


def _origin(attributes: dict[str, Any]) -> Iterator[tuple[str, str]]:
    keys = ("recording", "set", "seed", "engine", "package_version")
    told = {key: attributes[key] for key in keys if key in attributes}
    with suppress(KeyError, TypeError, ValueError):  # a user's own file may use the name for anything
        told = {"scenario": json.loads(attributes["scenario"])["name"]} | told
    yield from ((key, str(attributes[key])) for key in ("origin", "comment") if key in attributes)
    if told:
        yield "made from", ", ".join(f"{key.replace('package_', '')} {value}" for key, value in told.items())


def _array(file: Any) -> Iterator[tuple[str, str]]:
    for name, title in (("frequency", "frequencies"), ("phone_depth", "phones")):
        values = np.ma.compressed(file[name][:]) if name in file.variables else np.array([])
        if values.size and values.dtype.kind in "iuf":
            yield title, f"{values.size:,}, at {_span(values, VARIABLES[name].units)}"


def _span(values: np.ndarray, unit: str) -> str:
    low, high = (f"{round(float(value), 2) + 0:,.10g}" for value in (values.min(), values.max()))
    return f"{low} {unit}" if low == high else f"{low} to {high} {unit}"


def _bytes(size: int) -> str:
    power = min(int(math.log(size, 1000)), 4)
    return f"{size / 1000**power:,.1f} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def _printable(text: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
