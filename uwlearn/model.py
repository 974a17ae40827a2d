"""The interface that every model shares."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import xarray as xr

import uwsim

from .data.history import History
from .data.reader import Batch, Data, PathLike, open_sets
from .data.sensors import Sensors
from .data.sources import Source
from .prediction import predict_rows


class Model(ABC):
    """A classifier, localizer or ranger. Get one from `uwlearn.train` or `uwlearn.load_model`.

    A subclass writes `fit`, `predict_batch`, `state` and `restore`, and has a line in `registry.MODELS`.
    """

    # "pcsdm" arrives as [sample, frequency, phone, phone2], in the order of `sensors` and with a mean
    # phone power of 1. "spectrum" arrives as [sample, bin], from one phone.
    input: ClassVar[str] = "pcsdm"
    # If true, `predict_batch` gets zeros for dead or missing phones and frequencies, in place of an
    # error, and batch["live"][sample, frequency, phone] says which are real.
    accepts_gaps: ClassVar[bool] = False
    # The options that `train` accepts for this model.
    defaults: ClassVar[dict[str, Any]] = {}
    # Training samples in an epoch, when they are simulated. A costly scenario gets fewer.
    simulated_size: ClassVar[int] = 4_000

    def __init__(self, task: str, name: str, sensors: Sensors, seed: int, options: dict[str, Any]) -> None:
        if unknown := sorted(options.keys() - self.defaults.keys()):
            known = f"It takes: {', '.join(self.defaults)}" if self.defaults else "Leave it out."
            raise uwsim.InputError(f"the model {name} has no option {unknown[0]!r}. {known}")
        self.task, self.name, self.sensors, self.seed = task, name, sensors, seed
        self.options = self.defaults | options
        self.history = History()
        self.scenario: dict[str, Any] | None = None  # the one that it was trained for, as a table

    @abstractmethod
    def fit(self, source: Source) -> None:
        """Learn from `source.train` and tune on `source.validation`, with `self.seed` for all chance."""

    @abstractmethod
    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        """The columns of the prediction, in their order, each with one value a sample."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What `fit` learned: nested dictionaries of JSON values, arrays, tensors and sklearn estimators."""

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None:
        """Take up what `state` returned, in a model that has just been constructed."""

    def predict(self, data: Data, *, phone: int | None = None) -> xr.Dataset:
        """A row for every sample of a file, a set or a Dataset. `phone` counts from 1, for spectra."""
        parts = [predict_rows(self, reader) for reader in open_sets(data, self, phone)]
        return xr.concat(parts, "sample")

    def save(self, path: PathLike) -> None:
        """Write one self-contained file, for `uwlearn.load_model`."""
        from .storage import save_model

        save_model(self, path)

    def __repr__(self) -> str:
        return f"<{self.name} model to {self.task}, for {self.sensors}>"
