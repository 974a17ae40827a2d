"""What the readers of sound files have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PIECE_BYTES = 1 << 18  # read at a time, so that a piece is still in the processor's cache when it is used


@dataclass(frozen=True)
class SoundFile:
    """A file whose header has been read and checked."""

    path: Path
    channels: int
    length: int  # samples in each channel
    sample_rate: float | None  # Hz, where the format holds it
    comment: str

    def pieces(self, channels: Sequence[int], start: int, stop: int) -> Iterator[np.ndarray]:
        """Samples `start` to `stop` as consecutive arrays [channel, sample]. All count from 0."""
        raise NotImplementedError


class Stream:
    """Hands out any number of samples at a time from pieces of other lengths."""

    def __init__(self, pieces: Iterator[np.ndarray]) -> None:
        self._pieces = pieces
        self._rest = np.empty((0, 0))

    def fill(self, sound: np.ndarray) -> np.ndarray:
        """Overwrite `sound` [channel, sample] with the next samples, and return it."""
        done = 0
        while done < sound.shape[1]:
            piece = self._rest if self._rest.size else next(self._pieces)
            count = min(piece.shape[1], sound.shape[1] - done)
            sound[:, done : done + count] = piece[:, :count]
            self._rest = piece[:, count:]
            done += count
        return sound

    def finish(self) -> None:
        """Read what is left, since a compressed file's checksum stands at its end."""
        for _ in self._pieces:
            pass
