"""Fortran's list-directed input, in which .env and .flp files are written."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice, repeat

import numpy as np

from ..errors import InputError
from ..files import PathLike, read_text
from ..limits import check_limit
from ..oceans import Floats

QUOTES = "'\""
_TOKEN = re.compile(r"""'(?:[^']|'')*'?|"(?:[^"]|"")*"?|[,;/!]|[^\s,;/!]+""")
_REPEATED = re.compile(r"([0-9]{1,9})\*(.*)")
# The exponent's letter may be D or Q, and may be left out before a sign.
_REAL = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:(?:[deq]|(?=[+-]))([+-]?[0-9]+))?", re.I)
# No quantity comes near this or its inverse, and products of a few such numbers still fit in a float.
_LARGEST = 1e30


def real(text: str) -> float | None:
    """The number that Fortran reads from `text`, if it is one."""
    if text.lower() in ("inf", "infinity"):
        return math.inf
    match = _REAL.fullmatch(text)
    return float(f"{match[1]}e{match[2] or 0}") if match else None


def quoted(text: str) -> str:
    """A title as one Fortran string, on one line, that fits the Toolbox's 72 characters."""
    plain = re.sub(r"[^ -~]", "?", " ".join(text.split()))
    return "'" + plain[:72].replace("'", "''") + "'"


class ListReader:
    """Reads records in turn. Each starts on a new line, and runs on until it is full or meets a slash."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        numbered = enumerate(map(_TOKEN.findall, read_text(path).split("\n")), start=1)
        self._lines = [(number, tokens) for number, tokens in numbered if tokens and tokens[0] != "!"]
        self._next = 0
        self._start = 1

    @property
    def where(self) -> str:
        """The file, and the line on which the last record started."""
        return f"{self.path}, line {self._start}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def require(self, condition: object, cause: str) -> None:
        if not condition:
            raise self.error(cause)

    def peek(self, count: int) -> list[list[str]]:
        """The tokens of the next lines, comments included, without reading them."""
        return [tokens for _, tokens in self._lines[self._next : self._next + count]]

    def items(self, what: str, count: int) -> list[str | None]:
        """The next record's values as text, with None for those left out."""
        found = list(islice(self._values(what), count))
        return found + [None] * (count - len(found))

    def text(self, what: str) -> str:
        return unquoted(self.items(what, 1)[0])

    def numbers(self, what: str, defaults: Sequence[float | None]) -> list[float]:
        """A record of numbers. One that is left out takes its default, if it has one."""
        items = self.items(what, len(defaults))
        return [self.number(what, item, default) for item, default in zip(items, defaults, strict=True)]

    def number(self, what: str, item: str | None, default: float | None) -> float:
        value = default if item is None else real(item)
        if value is None:
            found = "a value is missing" if item is None else f"found {item[:40]}"
            raise self.error(f"expected {what}, but {found}. A line that leaves values out must end in /.")
        self.require(abs(value) <= _LARGEST or "cHigh" in what, f"{item} is too large for {what}")
        return value if abs(value) * _LARGEST > 1 else 0.0

    def count(self, what: str, limit: str) -> int:
        """A record that says how many of `what` follow. `limit` is a key of LIMITS."""
        (value,) = self.numbers(f"the number of {what}", [None])
        self.require(value >= 1 and value % 1 == 0, f"the number of {what} must be 1 or more, not {value:g}")
        check_limit(limit, value, self.where)
        return int(value)

    def vector(self, what: str, limit: str) -> Floats:
        """A count, then that many values; or only the first and last of an even grid, and a slash."""
        count = self.count(what, limit)
        values = [self.number(f"the {what}", item, None) for item in self.items(f"the {what}", count) if item]
        self.require(
            len(values) == count or len(values) in (1, 2),
            f"expected {count} {what} but found {len(values)}. Give them all, or the first and last and a /.",
        )
        return np.array(values) if len(values) == count else np.linspace(values[0], values[-1], count)

    def _values(self, what: str) -> Iterator[str | None]:
        if self._next < len(self._lines):
            self._start = self._lines[self._next][0]
        after_value = False
        while self._next < len(self._lines):
            self._next += 1
            for token in self._lines[self._next - 1][1]:
                if token in ("/", "!"):
                    return
                if token in (",", ";"):
                    if not after_value:
                        yield None
                elif repeated := _REPEATED.fullmatch(token):
                    yield from repeat(repeated[2] or None, int(repeated[1]))
                else:
                    yield token
                after_value = token not in (",", ";")
        raise self.error(f"the file ends where {what} should be. Is it cut short?")


def unquoted(item: str | None) -> str:
    if item and item[0] in QUOTES:
        return item[1:].removesuffix(item[0]).replace(2 * item[0], item[0])
    return item or ""
