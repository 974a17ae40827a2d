"""Cutting sound into segments and transforming them, a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from ..errors import InputError
from .deployment import Deployment, Run
from .sound import Stream
from .tones import ToneFollower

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
        """Consecutive samples' `snapshots`, given a follower, and their `spectrum`, if asked for."""
        segments = max(1, _BLOCK_VALUES // (self.length * len(self.channels)))
        step = max(1, segments // self.snapshots)
        buffer = np.empty(len(self.channels) * segments * self.length, np.float32)
        for run in self.deployment.runs:
            stream = run.stream(self.channels)
            for first in range(0, self._count(run), step):
                samples = min(step, self._count(run) - first)
                near, magnitude = [], None
                for done in range(
                    0, self.snapshots, segments
                ):  # once, unless one sample overfills the buffer
                    fft = self._transform(stream, buffer, samples, min(segments, self.snapshots - done), run)
                    if follower:
                        near.append(follower.near_tones(fft))
                    if spectrum:
                        part = (
                            abs(fft).sum(axis=2) / self.snapshots if self.snapshots > 1 else abs(fft[:, :, 0])
                        )
                        magnitude = part if magnitude is None else magnitude + part
                block = {"snapshots": follower.follow(np.concatenate(near, axis=2))} if follower else {}
                yield block if magnitude is None else block | {"spectrum": magnitude[..., 1:].swapaxes(0, 1)}
            stream.finish()

    def _count(self, run: Run) -> int:
        return run.length // (self.length * self.snapshots)

    def _transform(
        self, stream: Stream, buffer: np.ndarray, samples: int, snapshots: int, run: Run
    ) -> np.ndarray:
        """The next segments' FFTs [phone, sample, snapshot, bin]."""
        sound = buffer[: len(self.channels) * samples * snapshots * self.length].reshape(
            len(self.channels), -1
        )
        fft = scipy.fft.rfft(stream.fill(sound).reshape(len(self.channels), samples, snapshots, self.length))
        finite = np.isfinite(fft[..., 0]).all(axis=(1, 2))
        if not finite.all():
            where = f"{run.files[0].path}" + (", or a file that follows it," if len(run.files) > 1 else "")
            raise InputError(
                f"{where} has NaN or infinite values in channel {self.channels[finite.argmin()] + 1}. "
                "Leave that channel out with --channels."
            )
        return fft
