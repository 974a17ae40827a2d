"""Running a model over a data set, and writing what it says."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

import uwsim

from .data.reader import Data, PathLike, Reader
from .data.sources import joined

if TYPE_CHECKING:
    from .model import Model

COLUMNS = {
    "time": ("s", "time from the start of the recording"),
    "p_submerged": ("1", "probability that the source is below the reference depth"),
    "range_m": ("m", "source range"),
    "depth_m": ("m", "source depth"),
    "range_low_m": ("m", "lower end of the 90% interval of range"),
    "range_high_m": ("m", "upper end of the 90% interval of range"),
    "depth_low_m": ("m", "lower end of the 90% interval of depth"),
    "depth_high_m": ("m", "upper end of the 90% interval of depth"),
    "fit": ("1", "how well the best simulated field fits the sample"),
    "flag": ("1", "set where the model cannot explain the sample"),
}


def predict(
    model: "Model | PathLike", data: Data, *, phone: int | None = None, out: PathLike | None = None
) -> xr.Dataset:
    """A row for every sample, which is also written to `out`, a .csv or .nc file, if that is given."""
    from .storage import as_model

    suffix = None if out is None else Path(out).suffix.lower()
    if suffix not in (None, ".csv", ".nc"):
        raise uwsim.InputError(f"cannot write {out}: its name must end in .csv or .nc")
    if out is not None and suffix == ".nc" and _holds_other_data(Path(out)):
        raise uwsim.InputError(f"{out} holds other data, which would be overwritten. Choose another name.")
    predictions = as_model(model).predict(data, phone=phone)
    if out is not None:
        with uwsim.written_whole(out) as path:
            if suffix == ".csv":
                predictions.to_dataframe().to_csv(path)
            else:
                predictions.to_netcdf(path, engine="netcdf4")
    return predictions


def _holds_other_data(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and "task" not in uwsim.open_dataset(path).attrs


def predict_rows(
    model: "Model", reader: Reader, rows: np.ndarray | None = None, beside: Sequence[str] = ()
) -> xr.Dataset:
    """Predictions for `rows`, by default all, then those of the variables `beside` that the set has."""
    rows = np.arange(reader.size) if rows is None else rows
    parts = []
    with uwsim.progress(f"Predicting {reader.name}", len(rows)) as advance:
        for block in reader.blocks(rows):
            batch = reader.read(block)
            predicted = model.predict_batch(
                {name: batch[name] for name in (model.input, "live") if name in batch}
            )
            before, after = (
                {name: batch[name] for name in names if name in batch}
                for names in (("sample", "time"), beside)
            )
            parts.append(before | predicted | after)
            advance(len(block))
    table = xr.Dataset({name: ("sample", values) for name, values in joined(parts).items()})
    for name, (units, long_name) in COLUMNS.items():
        if name in table and table[name].dtype.kind not in "mM":
            table[name].attrs.update(units=units, long_name=long_name)
    return table.assign_attrs(model=model.name, task=model.task)
