"""The spectra and ranges that the reproduction works on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import uwsim

from ..data.reader import Batch, PathLike, Reader
from ..data.sensors import Sensors
from ..data.sources import taken
from .plan import PHONES


@dataclass(frozen=True)
class Recording:
    spectra: np.ndarray  # [row, phone, bin]
    sensors: Sensors
    times: np.ndarray
    ranges: np.ndarray  # NaN where unknown
    simulated: bool
    name: str

    def rows(self, phone: int, stride: int = 1) -> Batch:
        return taken(
            {"spectrum": self.spectra[:, phone - 1], "time": self.times, "source_range": self.ranges},
            slice(None, None, stride),
        )


def load_recording(data: PathLike | None) -> Recording:
    if data is None:
        dataset = uwsim.simulate_swellex(store="spectrum")
    elif Path(data).suffix.lower() == ".nc":
        dataset = uwsim.open_dataset(data)
    else:
        dataset = uwsim.convert_swellex(data, store="spectrum")
    reader = Reader(dataset, "spectrum")
    reader.name = str(data)
    if (
        not reader.labelled(["source_range"]).any()
        or "time" not in reader.columns
        or dataset.sizes["phone"] < PHONES[-1]
    ):
        raise uwsim.InputError(
            f"{data} needs {PHONES[-1]} phones, times and ranges. Put the range table beside the recording, "
            "or make a data set with uwsim swellex convert --track."
        )
    spectra = dataset["spectrum"].transpose("sample", "phone", "bin").values
    simulated = dataset.attrs.get("origin") == "simulated"
    columns = reader.columns
    return Recording(
        spectra, reader.sensors, columns["time"], columns["source_range"], simulated, Path(data or "").name
    )
