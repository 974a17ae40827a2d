"""Cutting sound into segments and transforming them, a block at a time."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import scipy.fft

from ..errors import InputError
from .deployment import Deployment, Run
from .tones import ToneFollower

Item = TypeVar("Item")

_BLOCK_VALUES = 1 << 21  # of sound, transformed at a time


@dataclass(frozen=True)
class Segmenter:
    """Makes a sample of every `snapshots` segments of `length` points. No sample spans a gap."""

    deployment: Deployment
    channels: Sequence[int]
    length: int
    snapshots: int

    @property
    def duration(self) -> float:
        """Of a sample, in s."""
        return self.length * self.snapshots / self.deployment.sample_rate

    @property
    def bins(self) -> np.ndarray:
        """The spectrum's frequencies, which leave out 0 Hz."""
        return np.arange(1, self.length // 2 + 1) * self.deployment.sample_rate / self.length

    def times(self) -> np.ndarray:
        """When each sample starts, in s from the recording's start."""
        step, rate = self.length * self.snapshots, self.deployment.sample_rate
        return np.concatenate(
            [run.times(step * np.arange(self._count(run)), rate) for run in self.deployment.runs]
        )

    def blocks(self, follower: ToneFollower | None, spectrum: bool) -> Iterator[dict[str, np.ndarray]]:
        """Consecutive samples' `snapshots`, given a follower, and their `spectrum`, if asked for.

        Reading, transforming and whatever the caller does with a block each have a thread.
        """
        return _ahead(self._analysed(follower, spectrum))

    def _analysed(self, follower: ToneFollower | None, spectrum: bool) -> Iterator[dict[str, np.ndarray]]:
        near, magnitude, snapshots = [], None, 0
        for run, sound in _ahead(self._sounds()):
            fft = scipy.fft.rfft(sound.swapaxes(0, 1))
            self._check_finite(fft[..., 0], run)
            if follower:
                near.append(follower.near_tones(fft))
            if spectrum:
                part = abs(fft[..., 1:])
                part = part.sum(axis=2) / self.snapshots if self.snapshots > 1 else part[:, :, 0]
                magnitude = part if magnitude is None else magnitude + part
            snapshots += fft.shape[2]
            if snapshots == self.snapshots:
                block = {"snapshots": follower.follow(np.concatenate(near, axis=2))} if follower else {}
                yield block if magnitude is None else block | {"spectrum": magnitude}
                near, magnitude, snapshots = [], None, 0

    def _sounds(self) -> Iterator[tuple[Run, np.ndarray]]:
        """Sound [phone, sample, snapshot, point]: some whole samples, or a part of one that is too long."""
        phones = len(self.channels)
        segments = max(1, _BLOCK_VALUES // (self.length * phones))
        step = max(1, segments // self.snapshots)
        for run in self.deployment.runs:
            stream, count = run.stream(self.channels), self._count(run)
            for first, done in itertools.product(range(0, count, step), range(0, self.snapshots, segments)):
                shape = (phones, min(step, count - first), min(segments, self.snapshots - done), self.length)
                sound = np.empty(shape, np.float32)
                stream.fill(sound.reshape(phones, -1))
                yield run, sound
            stream.finish()

    def _count(self, run: Run) -> int:
        return run.length // (self.length * self.snapshots)

    def _check_finite(self, sums: np.ndarray, run: Run) -> None:
        if not np.isfinite(sums).all():
            where = f"{run.files[0].path}" + (", or a file that follows it," if len(run.files) > 1 else "")
            channel = self.channels[np.nonzero(~np.isfinite(sums))[1][0]] + 1
            raise InputError(
                f"{where} has NaN or infinite values in channel {channel}. Leave that channel out with --channels."
            )


def _ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
