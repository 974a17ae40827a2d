"""A recording's files, put in order and joined into runs of unbroken sound."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import PathLike
from .sio import open_sio
from .sound import SoundFile, Stream
from .times import time_in_name

SIO_SUFFIXES = (".sio", ".gz")
AUDIO_SUFFIXES = (".wav", ".flac", ".w64", ".rf64", ".aif", ".aiff")
_JITTER = 2.0  # s by which a name may miss the end of the file before it, if that lasts ten times as long


@dataclass(frozen=True)
class Run:
    """Files with no gap between them."""

    files: list[SoundFile]
    starts: list[float]  # s from the recording's start

    @property
    def length(self) -> int:
        return sum(file.length for file in self.files)

    def times(self, positions: np.ndarray, sample_rate: float) -> np.ndarray:
        """When the samples at `positions` were taken."""
        firsts = np.cumsum([0] + [file.length for file in self.files[:-1]])
        file = np.searchsorted(firsts, positions, side="right") - 1
        return np.array(self.starts)[file] + (positions - firsts[file]) / sample_rate

    def stream(self, channels: Sequence[int]) -> Stream:
        return Stream(
            itertools.chain.from_iterable(file.pieces(channels, 0, file.length) for file in self.files)
        )


@dataclass(frozen=True)
class Deployment:
    runs: list[Run]
    sample_rate: float
    start: datetime | None

    @property
    def first(self) -> SoundFile:
        return self.runs[0].files[0]

    def digest(self) -> str:
        """Identifies the sound by its lengths and its opening samples, whatever its files are called."""
        opening = np.empty((self.first.channels, min(self.first.length, 8192)), np.float32)
        self.runs[0].stream(range(self.first.channels)).fill(opening)
        return hashlib.sha256(
            opening.tobytes() + repr([run.length for run in self.runs]).encode()
        ).hexdigest()


def open_sound(path: Path) -> SoundFile:
    if path.suffix.lower() in SIO_SUFFIXES:
        return open_sio(path)
    from .audio import open_audio

    return open_audio(path)


def read_sound(
    path: PathLike, start: int = 0, stop: int | None = None, channels: Sequence[int] | None = None
) -> np.ndarray:
    """Samples `start` to `stop` of an SIO, WAV or FLAC file as float64 [channel, sample], reading no others.

    Samples count from 0, as in a slice, and channels from 1, as in `ingest`.
    """
    file = open_sound(Path(path))
    stop = file.length if stop is None else stop
    if not 0 <= start <= stop <= file.length:
        raise InputError(f"{path} holds samples 0 to {file.length:,}, not {start:,} to {stop:,}.")
    chosen = channel_indices(channels, file.channels, file.path)
    stream = Stream(file.pieces(chosen, start, stop))
    sound = stream.fill(np.empty((len(chosen), stop - start)))
    stream.finish()
    return sound


def channel_indices(channels: Sequence[int] | None, count: int, path: PathLike) -> list[int]:
    """Channels counted from 1, as indices. None stands for all `count` of them."""
    if channels is None:
        return list(range(count))
    if (
        not len(channels)
        or not set(channels) <= set(range(1, count + 1))
        or len(set(channels)) < len(channels)
    ):
        raise InputError(f"--channels: {path} has channels 1 to {count}. Name some of those, once each.")
    return [int(channel) - 1 for channel in channels]


def open_deployment(
    paths: Sequence[Path], sample_rate: float | None, start: datetime | None, time_format: str | None
) -> Deployment:
    """Order files by the times in their names or, given `start`, take them as they come, back to back."""
    if start and time_format:
        raise InputError("Give --start or --time-format, not both.")
    if len(paths) > 1 and not (start or time_format):
        raise InputError(
            "Several files need --time-format, as in %Y%m%d_%H%M%S, to read each one's start from its name. "
            "If they follow one another without gaps, give the first one's --start instead."
        )
    files = [open_sound(path) for path in paths]
    sample_rate = _common_rate(files, sample_rate)
    if time_format:
        stamps = [time_in_name(path, time_format) for path in paths]
        start = min(stamps)
        starts = [(stamp - start).total_seconds() for stamp in stamps]
    else:
        starts = list(np.cumsum([0] + [file.length for file in files[:-1]]) / sample_rate)
    timed = sorted(zip(starts, files, strict=True), key=lambda pair: pair[0])
    return Deployment(_runs(timed, sample_rate), sample_rate, start)


def _common_rate(files: Sequence[SoundFile], given: float | None) -> float:
    rate = given or files[0].sample_rate
    if rate is None:
        raise InputError(f"{files[0].path} does not hold its sample rate. Give --sample-rate in Hz.")
    for file in files:
        # An audio header holds whole hertz, so the given rate may refine it, as in 3276.8.
        if file.sample_rate is not None and abs(file.sample_rate - rate) >= 1:
            other = "--sample-rate is" if given else f"{files[0].path} has"
            raise InputError(
                f"{file.path} has a sample rate of {file.sample_rate:g} Hz, but {other} {rate:g} Hz."
            )
        if file.channels != files[0].channels:
            raise InputError(
                f"{file.path} has {file.channels} channels, but {files[0].path} has {files[0].channels}. "
                "Ingest them apart."
            )
    return float(rate)


def _runs(timed: Sequence[tuple[float, SoundFile]], sample_rate: float) -> list[Run]:
    runs = [Run([timed[0][1]], [0.0])]
    for (earlier, previous), (stamp, file) in itertools.pairwise(timed):
        duration = previous.length / sample_rate
        gap, jitter = stamp - earlier - duration, min(_JITTER, duration / 10)
        if gap < -jitter:
            raise InputError(
                f"{file.path} starts {-gap:g} s before {previous.path} ends. "
                "Leave out copies, and check --time-format and the sample rate."
            )
        if gap > jitter:
            runs.append(Run([file], [stamp]))
            continue
        # Time runs on by the count of samples, until that has drifted from the names by more than their jitter.
        counted = runs[-1].starts[-1] + duration
        runs[-1].files.append(file)
        runs[-1].starts.append(counted if abs(counted - stamp) <= jitter else stamp)
    return runs
