"""Torch Datasets, for people who write their own training loops.

An item depends on its index and the epoch alone, and no file is held open. So any number of loader workers,
forked or spawned, and any number of ranks behind a DistributedSampler, see the same data.
"""

import operator
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

import uwsim

from .data.reader import LABELS, Batch, Data
from .data.sources import SimulatedSamples, Source, joined, simulated_source, whole_source
from .matrices import Features

Item = tuple[torch.Tensor, torch.Tensor]


class _Items(torch.utils.data.Dataset[Item]):
    """Pairs of float32 features and labels."""

    def __init__(
        self, source: Source, size: int, features: str, labels: str | Sequence[str], images: bool
    ) -> None:
        self.size, self.labels, self.images = size, labels, images
        self.features = Features.for_source(features, source)
        # In shared memory, so that persistent workers see it change.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Call this before each epoch, to get new simulated samples, or new noise on stored `pressure`."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Item:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Sequence[int]) -> list[Item]:
        """A DataLoader asks for a whole batch at once, which is several times faster."""
        everything = range(self.size)
        wanted, places = np.unique(
            [everything[operator.index(index)] for index in indices], return_inverse=True
        )
        batch = joined(list(self._read(wanted, int(self._epoch))))
        inputs = (self.features.images if self.images else self.features.vectors)(batch["pcsdm"])
        labels = (
            batch[self.labels]
            if isinstance(self.labels, str)
            else np.column_stack([batch[name] for name in self.labels])
        )
        labels = labels.astype(np.int64 if self.labels == "submerged" else np.float32)
        return list(zip(torch.from_numpy(inputs[places]), torch.from_numpy(labels[places]), strict=True))

    @abstractmethod
    def _read(self, indices: np.ndarray, epoch: int) -> Iterator[Batch]:
        """The samples at these ascending indices."""


class TorchDataset(_Items):
    """The labelled samples of netCDF files or sets, read as they are asked for.

    `split` is train, validation, test or None for all. `features` is as for `uwlearn.features`, and with
    `images` comes as [channel, row, column]. `labels` is submerged (as int64), or any of source_range and
    source_depth (as float32, in m).
    """

    def __init__(
        self,
        data: Data,
        features: str = "pcsdm",
        *,
        split: str | None = None,
        labels: str | Sequence[str] = "submerged",
        images: bool = False,
        env: Any = None,
    ) -> None:
        source = whole_source(data, env)
        self.readers = source.readers
        self.rows = [
            np.flatnonzero(reader.labelled(_names(labels)) & reader.in_split(split))
            for reader in self.readers
        ]
        super().__init__(source, sum(map(len, self.rows)), features, labels, images)

    def _read(self, indices: np.ndarray, epoch: int) -> Iterator[Batch]:
        for reader, rows in zip(self.readers, self.rows, strict=True):
            own = rows[indices[(indices >= 0) & (indices < len(rows))]]
            indices = indices - len(rows)
            # Noise is drawn for a whole read, so read `pressure` a row at a time to make it the item's own.
            reads = own[:, None] if reader.stored == "pressure" else [own]
            yield from (reader.read(part, epoch) for part in reads if len(part))


class SimulatedDataset(_Items):
    """`size` samples of the scenario `env` in each epoch, from a stream that `uwsim generate` never uses.

    They are independent already, and load fastest unshuffled. The other arguments are TorchDataset's.
    """

    def __init__(
        self,
        env: Any,
        size: int,
        features: str = "pcsdm",
        *,
        labels: str | Sequence[str] = "submerged",
        images: bool = False,
        seed: int = 0,
    ) -> None:
        source = simulated_source(uwsim.load_scenario(env), "pcsdm", _names(labels), size, seed, "builtin")
        assert isinstance(source.train, SimulatedSamples)
        self.samples = source.train
        super().__init__(source, size, features, labels, images)

    def _read(self, indices: np.ndarray, epoch: int) -> Iterator[Batch]:
        for run in np.split(indices + epoch * self.size, np.flatnonzero(np.diff(indices) > 1) + 1):
            yield self.samples.read(int(run[0]), int(run[-1]) + 1)


def _names(labels: str | Sequence[str]) -> Sequence[str]:
    names = [labels] if isinstance(labels, str) else labels
    if unknown := set(names) - set(LABELS):
        raise uwsim.InputError(f"there is no label {unknown.pop()!r}. Choose from: {', '.join(LABELS)}")
    return names
