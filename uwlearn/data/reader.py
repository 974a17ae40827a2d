"""Reading rows of one data set as a model wants them: checked, scaled, and in its order of phones."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

import uwsim

from ..registry import SPLITS
from .checks import MatrixChecker, refuse
from .history import sample_keys
from .sensors import Sensors, listed, match_frequencies, match_phones

if TYPE_CHECKING:
    from ..model import Model

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]
Data = PathLike | xr.Dataset | Sequence[PathLike | xr.Dataset]
Batch = dict[str, np.ndarray]

BLOCK_BYTES = 8 << 20
LABELS = ("submerged", "source_range", "source_depth")
DIMENSIONS = {
    "pcsdm": ("sample", "frequency", "phone", "phone2"),
    "snapshots": ("sample", "frequency", "snapshot", "phone"),
    "pressure": ("sample", "frequency", "phone"),
    "spectrum": ("sample", "phone", "bin"),
}


class Reader:
    """One data set. With no `sensors`, its own phones and frequencies are taken, in ascending order."""

    def __init__(
        self,
        data: PathLike | xr.Dataset,
        input: str = "pcsdm",
        sensors: Sensors | None = None,
        phone: int | None = None,
        gaps: bool = False,
    ) -> None:
        self.name = "the data" if isinstance(data, xr.Dataset) else os.fspath(data)
        self.dataset = data if isinstance(data, xr.Dataset) else uwsim.open_dataset(data)
        self.input, self.gaps = input, gaps
        self.stored = self._stored_variable()
        self.size = self.dataset.sizes["sample"]
        if not self.size:
            raise uwsim.InputError(f"{self.name} holds no samples")
        if input == "spectrum":
            frequency = self._coordinate("bin")
            self.phone = self._chosen_phone(phone, sensors)
            self.sensors = sensors or Sensors.of(frequency, phone=self.phone)
        else:
            if phone is not None:
                raise uwsim.InputError("--phone is for the task range. This model uses the whole array.")
            frequency, depth = self._coordinate("frequency"), self._coordinate("phone_depth")
            self.sensors = sensors or Sensors.of(frequency, depth)
            self.phones = match_phones(self.sensors.phone_depth, depth, self.name, gaps)
        self.frequencies = match_frequencies(self.sensors.frequency, frequency, self.name, gaps)

    @cached_property
    def columns(self) -> Batch:
        """The small variables, whole. `submerged` is -1 where unknown, and the other labels NaN."""
        names = [name for name in (*LABELS, "snr", "split", "time", "environment") if name in self.dataset]
        columns = {name: self._column(name) for name in names}
        if "submerged" in columns:
            classes = np.nan_to_num(columns["submerged"].astype(float), nan=-1)
            if (other := np.setdiff1d(classes, (-1, 0, 1))).size:
                raise uwsim.InputError(f"{self.name}: submerged must be 0, 1 or -1, not {listed(other)}")
            columns["submerged"] = classes.astype(np.int64)
        return columns | {"sample": self.dataset["sample"].values}

    @cached_property
    def scenario(self) -> "uwsim.Scenario | None":
        text = str(self.dataset.attrs.get("scenario"))
        return uwsim.load_scenario(json.loads(text)) if text.startswith("{") else None

    @property
    def identity(self) -> str | None:
        return self.dataset.attrs.get("fingerprint")

    @property
    def simulated(self) -> bool:
        return self.dataset.attrs.get("origin") == "simulated"

    @property
    def block_size(self) -> int:
        """How many rows to read at once."""
        values = len(self.sensors.frequency) * max(len(self.sensors.phone_depth), 1) ** 2
        stored = self.dataset[self.stored].size // self.size if self.input == "pcsdm" else 0
        return int(np.clip(BLOCK_BYTES // (8 * max(values, stored)), 1, 4096))

    def labelled(self, labels: Sequence[str]) -> np.ndarray:
        """Which rows have all of `labels`."""
        known = np.ones(self.size, bool)
        for label in labels:
            if label not in self.columns:
                cure = " Set source.reference_depth in the scenario." if label == "submerged" else ""
                raise uwsim.InputError(f"{self.name} has no labels: it lacks the variable {label}.{cure}")
            values = self.columns[label]
            known &= values >= 0 if label == "submerged" else np.isfinite(values)
        return known

    def in_split(self, split: str | None) -> np.ndarray:
        """Which rows are in the named split. None and "all" take every row."""
        if split is None or split == "all":
            return np.ones(self.size, bool)
        if split not in SPLITS:
            raise uwsim.InputError(f"there is no split {split!r}. Choose from: {', '.join(SPLITS)}, all")
        if "split" not in self.columns or not (rows := self.columns["split"] == SPLITS[split]).any():
            raise uwsim.InputError(f"{self.name} has no {split} split. Name another, or none.")
        return rows

    def blocks(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        """Ascending `rows`, in groups that lie close together in the file."""
        if len(rows):
            yield from np.split(rows, np.flatnonzero(np.diff(rows // self.block_size)) + 1)

    def read(self, rows: np.ndarray, noise_seed: int = 0) -> Batch:
        """Ascending `rows`: the model's input, the small variables, and each sample's `key`."""
        batch = {name: values[rows] for name, values in self.columns.items()}
        values = self._values(rows)
        if self.input == "spectrum":
            values = values[:, self.frequencies].astype(np.float32)
            refuse(~np.isfinite(values).all(axis=1), self.name, batch["sample"], "has NaN or infinite values")
            return batch | {"spectrum": values, "key": sample_keys(values)}
        if self.stored == "pressure":
            keys = sample_keys(values.real)
            seed = np.random.SeedSequence([noise_seed, int(keys[0]) % 2**63]).generate_state(1)[0]
            snapshots = self._snapshots
            values = uwsim.noisy_snapshots(values, batch["snr"], snapshots, int(seed))
        pcsdm = self._ordered(values if self.stored == "pcsdm" else uwsim.csdm(values))
        batch["key"] = keys if self.stored == "pressure" else sample_keys(pcsdm[:, :, 0].real)
        batch["pcsdm"], batch["live"] = self._checker.checked(pcsdm, batch["sample"])
        return batch

    def mode_filter(self) -> np.ndarray | None:
        """The set's own H[frequency, mode, phone], if it has one, in the order of `sensors`."""
        if "mode_filter" not in self.dataset.variables:
            return None
        values = _complex(self.dataset["mode_filter"].variable, ("frequency", "mode", "phone"))
        return values[self.frequencies][..., self.phones].astype(np.complex64)

    def _stored_variable(self) -> str:
        choices = ("spectrum",) if self.input == "spectrum" else ("pcsdm", "snapshots", "pressure")
        stored = next((name for name in choices if name in self.dataset), None)
        if stored is None:
            raise uwsim.InputError(
                f"{self.name} has no {self.input}. Make it again with --store {self.input}."
            )
        variable, sizes = self.dataset[stored], self.dataset.sizes
        if set(variable.dims) - {"ri"} != set(DIMENSIONS[stored]) or variable.sizes.get("ri", 2) != 2:
            parts = "" if stored == "spectrum" else " and ri (real, imaginary)"
            raise uwsim.InputError(
                f"{self.name}: {stored} has the dimensions {dict(variable.sizes)}, and needs "
                f"{', '.join(DIMENSIONS[stored])}{parts}. "
                "To keep a dimension of length one, select with a list, as in isel(sample=[0])."
            )
        if stored == "pcsdm" and sizes["phone"] != sizes["phone2"]:
            raise uwsim.InputError(
                f"{self.name}: pcsdm has {sizes['phone']} rows and {sizes['phone2']} columns. "
                "Choose phones with uwsim.select_phones."
            )
        return stored

    def _coordinate(self, name: str) -> np.ndarray:
        if name not in self.dataset.variables:
            raise uwsim.InputError(f"{self.name} has no {name}. Add it as a coordinate.")
        variable = self.dataset[name]
        dimension = name.removesuffix("_depth")
        if variable.dims != (dimension,) or variable.dtype.kind not in "fiu" or not variable.size:
            raise uwsim.InputError(f"{self.name}: {name} must be one number for each {dimension}")
        if not np.isfinite(variable.values).all():
            raise uwsim.InputError(f"{self.name}: {name} has NaN or infinite values")
        return variable.values.astype(float)

    def _column(self, name: str) -> np.ndarray:
        variable = self.dataset[name].variable
        if variable.dims not in ((), ("sample",)) or (name != "time" and variable.dtype.kind not in "fiub"):
            raise uwsim.InputError(f"{self.name}: {name} must be one number for each sample")
        return np.broadcast_to(variable.values, self.size)

    def _chosen_phone(self, phone: int | None, sensors: Sensors | None) -> int:
        count = self.dataset.sizes["phone"]
        if phone is None:
            phone = sensors.phone if sensors and sensors.phone and count > 1 else 1
        if not 1 <= phone <= count:
            raise uwsim.InputError(f"{self.name} has no phone {phone}. Give --phone from 1 to {count}.")
        return phone

    def _values(self, rows: np.ndarray) -> np.ndarray:
        # One stretch of a file reads faster than its rows one by one, unless most of it is not wanted.
        close = rows[-1] - rows[0] < 8 * len(rows)
        part = self.dataset.variables[self.stored].isel(
            sample=slice(rows[0], rows[-1] + 1) if close else rows
        )
        if self.input == "spectrum":
            values = part.isel(phone=self.phone - 1).load().transpose("sample", "bin").values
        else:
            values = _complex(part, DIMENSIONS[self.stored])
        return values if len(values) == len(rows) else values[rows - rows[0]]

    @cached_property
    def _checker(self) -> MatrixChecker:
        present = (self.frequencies >= 0)[:, None] & (self.phones >= 0)
        return MatrixChecker(self.name, self.sensors.phone_depth, present, self.gaps)

    @cached_property
    def _snapshots(self) -> int:
        """How many snapshots the scenario would have made of the stored pressure."""
        if self.scenario is None or "snr" not in self.columns:
            reason = "without the snr and the scenario that adding noise needs"
        else:
            scenario = self.scenario.for_set(self.dataset.attrs.get("set", next(iter(self.scenario.sets))))
            if not (scenario.interferer or scenario.signal.surface_noise):
                return scenario.signal.snapshots
            reason = "from which its scenario's interferer or surface noise cannot be made"
        raise uwsim.InputError(f"{self.name} has only pressure, {reason}. Make it again with --store pcsdm.")

    def _ordered(self, pcsdm: np.ndarray) -> np.ndarray:
        """The matrices in the model's order, with zeros for what the data lacks."""
        for axis, index in ((1, self.frequencies), (2, self.phones), (3, self.phones)):
            if not np.array_equal(index, np.arange(pcsdm.shape[axis])):
                pcsdm = pcsdm.take(index, axis)
                np.moveaxis(pcsdm, axis, 0)[index < 0] = 0
        return pcsdm


def _complex(variable: xr.Variable, dimensions: tuple[str, ...]) -> np.ndarray:
    values = variable.load().transpose(*dimensions, ...).values
    kind = np.result_type(values, np.complex64)
    if "ri" in variable.dims:
        return np.ascontiguousarray(values, np.finfo(kind).dtype).view(kind)[..., 0]
    return values.astype(kind, copy=False)


def as_list(data: Data) -> list[PathLike | xr.Dataset]:
    items = [data] if isinstance(data, str | os.PathLike | xr.Dataset) else list(data)
    if not items:
        raise uwsim.InputError("no data was given")
    return items


def open_sets(data: Data, model: "Model", phone: int | None) -> list[Reader]:
    """Readers that serve a trained model."""
    readers = [Reader(item, model.input, model.sensors, phone, model.accepts_gaps) for item in as_list(data)]
    for reader in readers:
        if reader.simulated and "time" in reader.dataset:  # it could pass for a recording
            log.info("%s is simulated, not measured.", reader.name)
    return readers
