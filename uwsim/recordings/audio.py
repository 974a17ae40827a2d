"""WAV, FLAC and the other formats of libsndfile. Integer samples are scaled to ±1."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from ..errors import InputError
from ..limits import check_limit
from .sound import PIECE_BYTES, SoundFile

# libsndfile reads what there is of a file that was cut short, and mentions the loss only in its log.
_SIZE_IN_LOG = re.compile(r"^ *(?:data|SSND|riff|Riff size) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_SIZE_UNKNOWN = (0x7FFFFFFF, 0xFFFFFFFF)  # what programs that write to a pipe put in the header


class AudioFile(SoundFile):
    def pieces(self, channels: Sequence[int], start: int, stop: int) -> Iterator[np.ndarray]:
        step = max(1, PIECE_BYTES // (4 * self.channels))
        with _opened(self.path) as file:
            file.seek(start)
            for first in range(start, stop, step):
                wanted = min(step, stop - first)
                piece = file.read(wanted, "float32", always_2d=True)
                if len(piece) < wanted:
                    raise _truncated(self.path, f"it ends after {first + len(piece):,} samples")
                yield piece.T[list(channels)]


def open_audio(path: Path) -> AudioFile:
    """Read a file's header, and check that the samples it promises are there."""
    with _opened(path) as file:
        for claimed, held in _SIZE_IN_LOG.findall(file.extra_info):
            if int(claimed) > int(held) and int(claimed) not in _SIZE_UNKNOWN:
                raise _truncated(
                    path, f"its header describes {int(claimed):,} bytes and it holds {int(held):,}"
                )
        if not file.frames:
            raise InputError(f"{path} holds no sound. Leave it out.")
        check_limit("phones", file.channels, str(path))
        file.seek(file.frames - 1)  # fails in a FLAC file that was cut short
        return AudioFile(path, file.channels, file.frames, file.samplerate, file.comment)


def _truncated(path: Path, evidence: str) -> InputError:
    return InputError(f"{path} is truncated or damaged: {evidence}. Copy it again, or leave it out.")


@contextmanager
def _opened(path: Path) -> Iterator[soundfile.SoundFile]:
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise _truncated(path, error.error_string.rstrip(".") or "it cannot be decoded") from None
