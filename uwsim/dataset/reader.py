"""Opening a data set lazily, with its shards joined and its complex arrays complex."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from ..errors import InputError
from ..files import PathLike
from .damage import SOUNDS, damage, spoiled
from .layout import FILL_VALUES
from .netcdf import reading, reading_shard
from .shards import find_files

_ENCODING = ("_FillValue", "missing_value", "scale_factor", "add_offset", "coordinates")


def open_dataset(path: PathLike) -> xr.Dataset:
    """Open a file, or a whole set named as DIR/NAME. Samples are read when they are used.

    A set with a shard missing, unreadable or from another run is refused, and so are simulated samples
    that turn out to be zero or not finite when they are read.
    """
    paths = [file.resolve() for file in find_files(path)]
    files = [(file, _stamp(file)) for file in paths]
    with reading(paths[0]) as first:
        attributes = {name: first.getncattr(name) for name in first.ncattrs()}
        sharded = len(paths) > 1
        rows = len(first.dimensions["sample"]) if "sample" in first.dimensions else 0
        size = int(attributes["set_size"]) if sharded else rows
        variables, coordinates = {}, set(str(attributes.pop("coordinates", "")).split())
        for name, stored in first.variables.items():
            own = {key: stored.getncattr(key) for key in stored.ncattrs()}
            coordinates.update(str(own.get("coordinates", "")).split())
            array = _Stored(files, stored, rows, size)
            data = np.arange(size) if name == "sample" and sharded else indexing.LazilyIndexedArray(array)
            own = {key: value for key, value in own.items() if key not in _ENCODING}
            variables[name] = xr.Variable(stored.dimensions[: len(array.shape)], data, own)
    variables.pop("ri", None)
    if sharded:
        del attributes["shard_index"]
    return xr.Dataset(variables, attrs=attributes).set_coords(coordinates & variables.keys())


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


class _Stored(BackendArray):
    """One variable across the shards. It holds no file open, so it can be pickled and forked."""

    def __init__(self, files: list[tuple[Path, tuple[int, int]]], stored: Any, rows: int, size: int) -> None:
        self.name, self.rows = stored.name, rows
        self.joined = len(files) > 1 and stored.dimensions[:1] == ("sample",)
        self.files = files if self.joined else files[:1]
        self.is_complex = stored.dimensions[-1:] == ("ri",) and stored.name != "ri"
        shape = stored.shape[:-1] if self.is_complex else stored.shape
        self.shape = (size, *shape[1:]) if self.joined else shape
        self.encoded = self.name not in FILL_VALUES and any(key in stored.ncattrs() for key in _ENCODING[:-1])
        self.dtype: Any = np.dtype(object if stored.dtype is str else stored.dtype)
        if self.is_complex or self.encoded:
            self.dtype = np.result_type(self.dtype, np.complex64 if self.is_complex else np.float32)
        file = stored.group()
        simulated = getattr(file, "origin", None) == "simulated"
        self.is_checked = (
            simulated and self.is_complex and self.name in SOUNDS and stored.dimensions[0] == "sample"
        )
        self.is_plain = (self.joined or self.is_checked) and file.disk_format == "HDF5" and not self.encoded

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.OUTER_1VECTOR, self._read
        )

    def _read(self, key: tuple[Any, ...]) -> np.ndarray:
        if not self.joined:
            return self._read_file(0, key)
        if isinstance(key[0], int | np.integer):
            return self._read_file(int(key[0]) // self.rows, (key[0] % self.rows, *key[1:]))
        wanted = np.arange(*key[0].indices(self.shape[0])) if isinstance(key[0], slice) else key[0]
        parts = []  # xarray asks for rising indices
        for group in np.split(wanted, np.flatnonzero(np.diff(wanted // self.rows)) + 1):
            shard = group[0] // self.rows if len(group) else 0
            parts.append(self._read_file(shard, (group - shard * self.rows, *key[1:])))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _read_file(self, shard: int, key: tuple[Any, ...]) -> np.ndarray:
        path, stamp = self.files[shard]
        key = tuple(slice(0, 0) if isinstance(k, np.ndarray) and not k.size else k for k in key)
        with reading_shard(path) if self.is_plain else reading(path) as file:
            if _stamp(path) != stamp:
                raise InputError(f"{path} was replaced while it was being read. Open it again.")
            stored = file[self.name]
            if not self.is_plain:
                stored.set_auto_maskandscale(self.encoded)
            values = stored[key or ...]
        if self.is_checked:
            self._check(path, key, np.asarray(values))
        if self.encoded:
            values = np.ma.filled(values.astype(np.finfo(self.dtype).dtype), np.nan)
        if self.is_complex:
            return np.ascontiguousarray(values, np.finfo(self.dtype).dtype).view(self.dtype)[..., 0]
        return np.asarray(values, self.dtype)

    def _check(self, path: Path, key: tuple[Any, ...], parts: np.ndarray) -> None:
        rows = np.atleast_1d(np.arange(self.rows)[key[0]])
        if parts.size:
            parts = parts.reshape(len(rows), -1)
            wrong = spoiled(parts)
            if parts.shape[1] < 2 * math.prod(self.shape[1:]):  # a piece of a sample may well be zero
                wrong &= parts.any(axis=1)
            if wrong.any():
                raise damage(path, self.name, rows[wrong.argmax()])
