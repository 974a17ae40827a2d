"""The SIO format of the Marine Physical Laboratory, gzipped or not.

A file is a header record and then records of equal length. Each holds consecutive samples of one channel, and
the channels take turns. It gives no sample rate, start time or calibration.
"""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from isal import igzip, isal_zlib

from ..errors import InputError
from ..files import PathLike, written_whole
from ..limits import check_limit
from .sound import PIECE_BYTES, SoundFile

_HEADER = "8i24s72s"
_HEADER_BYTES = 128
_BYTE_ORDER_MARK = 32677
_SAMPLE_TYPES = {(2, 0): "i2", (4, 0): "i4", (4, 1): "f4"}  # by bytes per sample and the "real" flag
_GREATEST_COMPRESSION = 1032  # of the deflate format


@dataclass(frozen=True)
class SioFile(SoundFile):
    sample_type: np.dtype
    record_bytes: int
    records: int

    def pieces(self, channels: Sequence[int], start: int, stop: int) -> Iterator[np.ndarray]:
        per_record = self.record_bytes // self.sample_type.itemsize
        turn_bytes = self.record_bytes * self.channels  # one record of every channel
        step = max(1, PIECE_BYTES // turn_bytes)
        first, last = start // per_record, -(-stop // per_record)
        with _opened(self.path) as file:
            file.seek(self.record_bytes + first * turn_bytes)
            for turn in range(first, last, step):
                wanted = min(step, last - turn) * turn_bytes
                raw = file.read(wanted)
                if len(raw) < wanted:
                    raise self.size_error(file.tell())
                records = np.frombuffer(raw, self.sample_type).reshape(-1, self.channels, per_record)
                piece = records.transpose(1, 0, 2)[list(channels)].reshape(len(channels), -1)
                yield piece[:, max(0, start - turn * per_record) : stop - turn * per_record]
            if stop == self.length:
                while file.read(PIECE_BYTES):
                    pass
                if file.tell() != self.size:
                    raise self.size_error(file.tell())

    @property
    def size(self) -> int:
        """The bytes that the header claims, unpacked."""
        return self.record_bytes * (self.records + 1)

    def size_error(self, size: int) -> InputError:
        cause = "is truncated" if size < self.size else "disagrees with its header"
        return InputError(
            f"{self.path} {cause}: the header describes {self.size:,} bytes and the file holds {size:,}. "
            "Copy or download it again."
        )


def open_sio(path: PathLike) -> SioFile:
    """Read a file's header, and check it against itself and the file's size."""
    path = Path(path)
    with _opened(path) as file:
        header = file.read(_HEADER_BYTES)
    orders = [order for order in "><" if header[28:32] == struct.pack(f"{order}i", _BYTE_ORDER_MARK)]
    if not orders or len(header) < _HEADER_BYTES:
        raise InputError(f"{path} is not an SIO file, or is truncated: it has no whole SIO header.")
    _, records, record_bytes, channels, width, real, length, _, _, comment = struct.unpack(
        orders[0] + _HEADER, header
    )
    if (width, real) not in _SAMPLE_TYPES:
        raise InputError(
            f"{path}: the header gives {width}-byte samples with real flag {real}. "
            "SIO samples are int16, int32 or float32."
        )
    if channels < 1 or length < 1 or record_bytes < _HEADER_BYTES or record_bytes % width:
        raise InputError(
            f"{path}: the header is damaged. It gives {channels} channels of {length} samples, "
            f"in records of {record_bytes} bytes. Copy or download the file again."
        )
    check_limit("phones", channels, str(path))
    check_limit("bytes in a record of every channel", channels * record_bytes, str(path))
    if records < channels * -(-length * width // record_bytes):
        raise InputError(
            f"{path}: the header is damaged. Its {records:,} records cannot hold {channels} channels of "
            f"{length:,} samples. Copy or download the file again."
        )
    sio = SioFile(
        path,
        channels,
        length,
        sample_rate=None,
        comment=comment.partition(b"\0")[0].decode(errors="replace").strip(),
        sample_type=np.dtype(orders[0] + _SAMPLE_TYPES[width, real]),
        record_bytes=record_bytes,
        records=records,
    )
    size = path.stat().st_size
    if sio.size > size * _GREATEST_COMPRESSION if _gzipped(path) else sio.size != size:
        raise sio.size_error(size)
    return sio


def write_sio(path: PathLike, sound: np.ndarray, *, comment: str = "", record_bytes: int = 8192) -> None:
    """Write `sound` [channel, sample] in its own type and byte order: int16, int32 or float32."""
    order, name = sound.dtype.str[0], sound.dtype.str[1:]
    if name not in _SAMPLE_TYPES.values() or sound.ndim != 2:
        raise InputError(f"cannot write {path}: give an array [channel, sample] of int16, int32 or float32")
    channels, length = sound.shape
    per_record = record_bytes // sound.itemsize
    records = channels * -(-length // per_record)
    fields = (0, records, record_bytes, channels, sound.itemsize, name == "f4", length, _BYTE_ORDER_MARK)
    header = struct.pack(order + _HEADER, *fields, b"", comment.encode())
    opener = igzip.open if Path(path).suffix.lower() == ".gz" else open
    with written_whole(path) as temporary, opener(temporary, "wb") as file:
        file.write(header.ljust(record_bytes, b"\0"))
        for start in range(0, length, per_record):
            piece = sound[:, start : start + per_record]
            turn = np.zeros((channels, per_record), sound.dtype)
            turn[:, : piece.shape[1]] = piece
            file.write(turn.tobytes())


def _gzipped(path: Path) -> bool:
    """By content, because browsers unpack downloads and keep their names."""
    with path.open("rb") as file:
        return file.read(3) == b"\x1f\x8b\x08"


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with igzip.open(path) if _gzipped(path) else path.open("rb") as file:
            yield file
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(f"{path} is truncated or damaged ({error}). Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
