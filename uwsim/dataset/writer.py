"""Streaming a data set to a netCDF file."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UwsimError
from ..files import PathLike, written_whole
from .layout import FILL_VALUES, FORMAT_VERSION, VARIABLES, Variable
from .netcdf import LOCK, create

_CACHED_BYTES = 8e6


def write_dataset(
    path: PathLike,
    size: int,
    coordinates: Mapping[str, np.ndarray],
    blocks: Iterable[Mapping[str, np.ndarray]],
    attributes: Mapping[str, Any],
    variables: Mapping[str, Variable] = VARIABLES,
) -> None:
    """Write `size` samples, a block at a time. The file appears under its name only when it is whole.

    `coordinates` are the variables without a sample dimension. Blocks without `sample` are numbered from 0.
    """
    with written_whole(path) as temporary:
        with _writing(path):
            file = create(temporary)
        try:
            with _writing(path):
                file.setncatts({**attributes, "format_version": FORMAT_VERSION})
                file.createDimension("sample", size)
                for name, values in coordinates.items():
                    _put(file, name, variables[name], slice(None), values)
                # Named here, plain xarray takes them as coordinates, and does not repeat them for each shard.
                if auxiliary := [name for name in coordinates if variables[name].dimensions != (name,)]:
                    file.setncattr("coordinates", " ".join(auxiliary))
            written = cached = 0
            for block in blocks:
                rows = slice(written, written + len(next(iter(block.values()))))
                with _writing(path):
                    for name, values in {"sample": np.arange(rows.start, rows.stop), **block}.items():
                        _put(file, name, variables[name], rows, values)
                written, cached = rows.stop, cached + sum(values.nbytes for values in block.values())
                if cached > _CACHED_BYTES:
                    _uncache(temporary)
                    cached = 0
            assert written == size, f"{written} samples were given for a file of {size}"
        except BaseException:
            with LOCK, suppress(OSError, RuntimeError):
                file.close()
            raise
        with _writing(path):
            file.close()


def _uncache(path: Path) -> None:
    """Start a file's new pages on their way to disk, and free those that have arrived.

    A long stream then reuses a little memory. Filling all of it is several times slower on a virtual machine.
    """
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _writing(path: PathLike) -> Iterator[None]:
    try:
        with LOCK:
            yield
    except (OSError, RuntimeError) as error:  # HDF5 does not pass on the system's own error
        free = shutil.disk_usage(Path(path).parent).free
        raise UwsimError(
            f"cannot write {path} ({error}). Is the disk or your quota full? It shows {free / 1e6:,.0f} MB free."
        ) from None


def _put(file: Any, name: str, variable: Variable, rows: slice, values: np.ndarray) -> None:
    values, dimensions = np.asarray(values, variable.dtype, order="C"), variable.dimensions
    if values.dtype.kind == "c":
        values, dimensions = values[..., None].view(values.real.dtype), (*dimensions, "ri")
    if name not in file.variables:
        for dimension, length in zip(dimensions, values.shape, strict=True):
            if dimension not in file.dimensions:
                file.createDimension(dimension, length)
        created = file.createVariable(name, values.dtype, dimensions, fill_value=FILL_VALUES.get(name))
        created.setncatts(variable.attributes)
        created.set_auto_maskandscale(False)
    file.variables[name][rows] = values
