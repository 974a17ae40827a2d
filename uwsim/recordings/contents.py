"""A data set that is ready to be computed, on its way to a file or to memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..console import progress
from ..dataset.writer import write_dataset
from ..errors import InputError
from ..files import PathLike
from ..outputs import check_replaceable

if TYPE_CHECKING:
    import xarray as xr

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Contents:
    coordinates: Arrays
    labels: Arrays  # one value for each sample
    blocks: Iterable[Arrays]  # the large variables, a few samples at a time; it can be read once
    attributes: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.labels["source_range"])

    def write(self, out: PathLike) -> None:
        check_out(out)
        write_dataset(out, self.size, self.coordinates, self._labelled_blocks(), self.attributes)

    def to_dataset(self, out: PathLike | None = None) -> "xr.Dataset":
        """Written to `out` and opened lazily, or else held in memory."""
        from ..dataset.memory import to_dataset
        from ..dataset.reader import open_dataset

        if out is not None:
            self.write(out)
            return open_dataset(out)
        arrays: Arrays = {}
        for block in self._labelled_blocks():
            for name, values in block.items():
                if name not in arrays:
                    arrays[name] = np.empty((self.size, *values.shape[1:]), values.dtype)
                arrays[name][block["sample"]] = values
        return to_dataset(self.coordinates | arrays, self.attributes)

    def _labelled_blocks(self) -> Iterator[Arrays]:
        done = 0
        with progress("Ingesting", self.size) as advance:
            for block in self.blocks:
                rows = done + np.arange(len(next(iter(block.values()))))
                yield {
                    "sample": rows,
                    **block,
                    **{name: values[rows] for name, values in self.labels.items()},
                }
                done += len(rows)
                advance(len(rows))


def check_out(out: PathLike) -> None:
    """Also keeps a slip such as `--out *.wav` from overwriting a recording."""
    if Path(out).suffix.lower() != ".nc":
        raise InputError(f"cannot write the data set {out}: its name must end in .nc")
    check_replaceable(out, recording=True)
