"""Fortran's direct-access files: records of one length, which the first four bytes give in words."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import InputError
from ..files import PathLike, written_whole

WORD = 4


class RecordReader:
    """Hands out a file's records in turn, and refuses a request for more than it holds."""

    def __init__(self, path: PathLike, kind: str, fewest_words: int) -> None:
        self.path, self.kind, self.position = path, kind, 0
        try:
            data = np.frombuffer(Path(path).read_bytes(), np.uint8)
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        self.words = int.from_bytes(data[:WORD], "little")
        self.require(fewest_words <= self.words <= len(data) // WORD, "its record length is impossible")
        whole, rest = divmod(len(data), WORD * self.words)
        if rest:
            self.position = whole + 1
            self.require(False, "the file ends inside this record")
        self._records = data.reshape(whole, -1)

    @property
    def where(self) -> str:
        return f"{self.path}, record {max(self.position, 1)}"

    def require(self, condition: object, cause: str) -> None:
        if not condition:
            raise InputError(
                f"{self.where}: {cause}. It is damaged, or not a {self.kind} file: make it again."
            )

    def next_word(self) -> int | None:
        """The integer that starts the next record, if there is one."""
        at_end = self.position == len(self._records)
        return None if at_end else int.from_bytes(self._records[self.position, :WORD], "little")

    def rows(self, rows: int, dtype: DTypeLike, count: int) -> NDArray[Any]:
        """[row, count] from the starts of the next `rows` records."""
        size = int(count) * np.dtype(dtype).itemsize
        self.require(rows >= 0 and 0 <= size <= WORD * self.words, "a count does not fit the records")
        start, self.position = self.position, self.position + int(rows)
        self.require(self.position <= len(self._records), f"the file ends after record {len(self._records)}")
        return self._records[start : self.position, :size].copy().view(dtype)

    def values(self, dtype: DTypeLike, count: int) -> NDArray[Any]:
        return self.rows(1, dtype, count)[0]


def write_records(path: PathLike, words: int, blocks: Iterable[NDArray[Any]]) -> None:
    """Write each row of each block as a record of `words` words. A flat block is one row."""
    with written_whole(path) as temporary, temporary.open("wb") as file:
        for block in blocks:
            rows = np.ascontiguousarray(np.atleast_2d(block)).view(np.uint8)
            padding = WORD * words - rows.shape[1]
            file.write(np.pad(rows, ((0, 0), (0, padding))).data if padding else rows.data)


def title_bytes(title: str) -> bytes:
    return " ".join(title.split()).encode("ascii", "replace")[:80].ljust(80)


def title_text(title: bytes) -> str:
    return title.decode("ascii", "replace").strip()
