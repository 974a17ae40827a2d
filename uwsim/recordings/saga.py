"""SAGA's covariance files.

Each matrix has a title line, a line that starts with the frequency in Hz, the number of phones, a depth a line,
and a line `row column (real,imag)` for each element. A frequency that comes again starts the next sample.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..files import read_text
from ..limits import check_limit

_TO_PLAIN_NUMBERS = str.maketrans("(),dD", "   ee")  # Fortran may write 1.0D-03
_FREQUENCY = re.compile(r"\s*\d*\.?\d+\.?(?:[eEdD][-+]?\d+)?(?:[\s!]|$)")


@dataclass(frozen=True)
class Covariances:
    frequencies: np.ndarray  # Hz
    phone_depths: np.ndarray  # m, in the file's order
    matrices: np.ndarray  # [sample, frequency, phone, phone2]
    title: str


class _Lines:
    """A file's lines that are not blank, taken in order."""

    def __init__(self, path: Path) -> None:
        self.path = path
        numbered = enumerate(read_text(path).split("\n"), 1)
        self.lines = [(number, line) for number, line in numbered if line.strip()]
        self.taken = 0

    def title(self) -> str:
        """The lines before the next frequency, which is followed by a whole number. There may be none."""
        first = self.taken
        while self.taken + 1 < len(self.lines) and not (
            _FREQUENCY.match(self.lines[self.taken][1]) and self.lines[self.taken + 1][1].split()[0].isdigit()
        ):
            self.taken += 1
        if self.taken + 1 >= len(self.lines) or any(map(_is_element, self.lines[first : self.taken])):
            self.taken = first
            raise self.error(
                "expected a SAGA covariance matrix: a title, a frequency and the number of phones. "
                "The names of sound files must end in .sio, .sio.gz, .wav or .flac"
            )
        return " ".join(line.strip() for _, line in self.lines[first : self.taken])

    def numbers(self, rows: int, width: int, what: str) -> np.ndarray:
        """The first `width` numbers on each of the next lines."""
        if self.taken + rows > len(self.lines):
            raise InputError(
                f"{self.path} is truncated: it ends at line {self.lines[-1][0]}, where {what} should follow. "
                "Copy it again."
            )
        values = np.empty((rows, width))
        for row in values:
            cells = self.lines[self.taken][1].partition("!")[0].translate(_TO_PLAIN_NUMBERS).split()
            try:
                row[:] = [float(cells[column]) for column in range(width)]
            except (ValueError, IndexError):
                raise self.error(f"expected {what}") from None
            self.taken += 1
        self.require((abs(values) < np.finfo(np.float32).max).all(axis=1), f"expected {what}, all finite")
        return values

    def require(self, good: ArrayLike, cause: str) -> None:
        """Refuse the first of the lines just taken that is not `good`."""
        if not (good := np.atleast_1d(good)).all():
            self.taken += int(good.argmin()) - len(good)
            raise self.error(cause)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[self.taken][0] if self.lines else 1}: {cause}.")


def _is_element(line: tuple[int, str]) -> bool:
    return re.match(r"\s*\d+\s+\d+\s*\(", line[1]) is not None


def read_saga(path: Path) -> Covariances:
    """Read every matrix. Their phase follows exp(-ikr), as that of the simulations does."""
    lines = _Lines(path)
    titles: list[str] = []
    depths = []
    matrices = defaultdict(list)
    while not titles or lines.taken < len(lines.lines):
        titles.append(lines.title())
        frequency = lines.numbers(1, 1, "a frequency")[0]
        lines.require(frequency > 0, "the frequency must be positive")
        phones = lines.numbers(1, 1, "the number of phones")[0]
        lines.require(phones > 0, "there must be at least one phone")
        check_limit("phones", phones[0], str(path))
        depths.append(lines.numbers(int(phones[0]), 1, "a phone's depth")[:, 0])
        lines.require(np.array_equal(depths[-1], depths[0]), "the phones differ from the first matrix's")
        matrices[frequency[0]].append(_matrix(lines, int(phones[0])))
    check_limit("frequencies", len(matrices), str(path))
    if len({len(each) for each in matrices.values()}) > 1:
        raise InputError(f"{path}: its frequencies have different numbers of matrices. Is it truncated?")
    return Covariances(
        np.array(list(matrices)), depths[0], np.stack(list(matrices.values()), axis=1), titles[0]
    )


def _matrix(lines: _Lines, phones: int) -> np.ndarray:
    elements = lines.numbers(phones**2, 4, "an element, as in 1 2 (0.5,-0.1)")
    closed = [
        ")" in line or "(" not in line for _, line in lines.lines[lines.taken - phones**2 : lines.taken]
    ]
    lines.require(np.array(closed), "the element is cut short")
    lines.require(
        np.isin(elements[:, :2], np.arange(1, phones + 1)).all(axis=1),
        f"rows and columns run from 1 to {phones}",
    )
    rows, columns = elements[:, :2].T.astype(int) - 1
    lines.require(
        np.bincount(rows * phones + columns)[rows * phones + columns] == 1, "this element comes twice"
    )
    matrix = np.empty((phones, phones), np.complex64)
    matrix[rows, columns] = elements[:, 2] + 1j * elements[:, 3]
    return matrix
