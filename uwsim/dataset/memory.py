"""Data sets as xarray objects: making, cutting and saving them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..errors import InputError
from ..files import PathLike, written_whole
from .layout import FORMAT_VERSION, VARIABLES, Variable
from .netcdf import LOCK
from .writer import write_dataset

_BLOCK_BYTES = 32e6


def to_dataset(
    arrays: Mapping[str, np.ndarray],
    attributes: Mapping[str, Any],
    variables: Mapping[str, Variable] = VARIABLES,
) -> xr.Dataset:
    """Arrays under the layout's names, as `open_dataset` would give them."""
    labelled = {
        name: (variables[name].dimensions, values, variables[name].attributes)
        for name, values in arrays.items()
    }
    coordinates = [name for name in arrays if "sample" not in variables[name].dimensions]
    return xr.Dataset(labelled, attrs={**attributes, "format_version": FORMAT_VERSION}).set_coords(
        coordinates
    )


def select_phones(dataset: xr.Dataset, indices: ArrayLike | slice) -> xr.Dataset:
    """Keep or reorder phones, by their indices from 0 or a mask, in the rows and the columns of each matrix.

    If any is dropped, so are `mcsdm` and `mode_filter`, which were made from all of them.
    """
    phones = dataset.sizes["phone"]
    try:
        chosen = np.atleast_1d(np.arange(phones)[indices])  # type: ignore[index]
    except IndexError:
        raise InputError(
            f"phones are chosen by whole numbers from 0 to {phones - 1}, not {indices!r}"
        ) from None
    if sorted(chosen) != list(range(phones)):
        dataset = dataset.drop_vars(["mcsdm", "mode_filter"], errors="ignore")
    return dataset.isel(phone=chosen, phone2=chosen, missing_dims="ignore")


def save_dataset(dataset: xr.Dataset | xr.DataArray, path: PathLike) -> None:
    """Write any data set as one netCDF file, complex arrays as real and imaginary parts, a block at a time."""
    if isinstance(dataset, xr.DataArray):
        dataset = dataset.to_dataset(name=dataset.name or "data")
    # What is saved may be a part of a set, so it no longer claims a place in one.
    attributes = {
        name: value for name, value in dataset.attrs.items() if not name.startswith(("shard_", "set_size"))
    }
    if not dataset.sizes.get("sample") or any(
        array.dtype.kind not in "ifuc" for array in dataset.variables.values()
    ):
        return _save_at_once(dataset.drop_attrs(deep=False).assign_attrs(attributes), path)
    dataset = dataset.transpose("sample", ...)
    variables = {str(name): _describe(str(name), array) for name, array in dataset.variables.items()}
    by_sample = [name for name, variable in variables.items() if "sample" in variable.dimensions]
    size = dataset.sizes["sample"]
    step = math.ceil(_BLOCK_BYTES * size / max(1, dataset.nbytes))

    def blocks() -> Iterator[dict[str, np.ndarray]]:
        for first in range(0, size, step):
            yield {name: dataset.variables[name][first : first + step].values for name in by_sample}

    coordinates = {name: dataset[name].values for name in variables if name not in by_sample}
    return write_dataset(path, size, coordinates, blocks(), attributes, VARIABLES | variables)


def _describe(name: str, array: xr.Variable) -> Variable:
    known = VARIABLES.get(name, Variable((), "", "1", name))
    units, long_name = array.attrs.get("units", known.units), array.attrs.get("long_name", known.long_name)
    return Variable(tuple(map(str, array.dims)), array.dtype.str, units, long_name, known.flags)


def _save_at_once(dataset: xr.Dataset, path: PathLike) -> None:
    """For what is not a stream of numbers by sample: modes, fields, or samples with text or dates."""
    dataset = dataset.compute()
    for name, array in dataset.variables.items():
        if array.dtype.kind == "c":
            parts = np.stack([array.values.real, array.values.imag], axis=-1)
            dataset = dataset.assign({name: ((*array.dims, "ri"), parts, array.attrs)})
    with written_whole(path) as temporary, LOCK:
        dataset.assign_attrs(format_version=FORMAT_VERSION).to_netcdf(temporary, engine="netcdf4")
