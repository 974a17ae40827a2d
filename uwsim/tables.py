"""Text tables as people save them: casts, tracks and range tables.

Cells are separated by commas, semicolons, tabs or spaces, and may be quoted or use a decimal comma.
Titles, comments and blank rows are skipped, and the header is optional. Every row keeps its line number.
"""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile, zip_longest

import numpy as np

from .errors import InputError
from .files import PathLike, read_text

METRES = {
    **dict.fromkeys(["m", "meter", "meters", "metre", "metres"], 1.0),
    **dict.fromkeys(["km", "kilometer", "kilometers", "kilometre", "kilometres"], 1000.0),
    **dict.fromkeys(["ft", "foot", "feet"], 0.3048),
    **dict.fromkeys(["yd", "yards"], 0.9144),
    **dict.fromkeys(["fathom", "fathoms"], 1.8288),
    **dict.fromkeys(["nmi", "nm"], 1852.0),
    "cm": 0.01,
}

_COMMENT = re.compile(r"(?!#[A-Z/0]+[!?])[#%*!]|//")  # but #DIV/0! is a spreadsheet's cell
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"}
_UNITS = "|".join(
    [
        *METRES,
        r"(?:k?m|ft)[/_ ]?(?:per[_ ])?s(?:ec)?(?:-1)?|[mf]ps|d?bar|db|decibars?|[km]?pa|psi|psu|ppt|g[/_]kg",
        r"(?:deg(?:rees?)?[_ ]?|\W)?[cfk]|celsius|deg(?:rees?)?|s|sec|seconds|min|minutes|h|hours|utc|gmt",
    ]
)
_LABEL = re.compile(rf"(.+?)(?:[(\[](.*)[)\]].*|[ _/,-](?:in[ _])?({_UNITS}))?")
_VALUE = re.compile(r"[-+−]?[.,]?\d")  # how a number, a date or a time starts
_NUMBER = re.compile(r"[-+−]?(?:\d+|\d{1,3}(?:[.,]\d{3})+|(?=[.,]))(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,500 and 1.500 each have two readings
_GROUP_GAP = re.compile(r"[\s'](?=\d{3}\b)")  # as in 1 500,5
# Where a header that is separated by spaces may break: "Depth (m)  Sound speed (m/s)" has two names.
_NAME_BREAKS = (r"\s+(?![(\[])", r"\s{2,}|\t", r"(?<=[)\]])\s+", r"(?i)(?<!sound)\s+(?![(\[])")


@dataclass(frozen=True)
class Column:
    """One column. `name` and `unit` are its label's parts, in lower-case letters and digits alone."""

    table: "Table"
    label: str
    name: str
    unit: str
    text: Sequence[str]

    def numbers(self, units: Mapping[str, float] | None = None) -> np.ndarray:
        """The cells as floats, NaN where empty. `units` gives a factor for each unit the label may name."""
        factor = self.factor(units) if units else 1.0
        try:
            values = np.array(self.text, float) if "," not in self.table.decimal_marks else None
        except ValueError:
            values = None
        if values is None:
            values = np.array([self._number(row, cell) for row, cell in enumerate(self.text)])
        if np.isinf(values).any():
            raise self.table.error(int(np.isinf(values).argmax()), f"{self.label!r} is infinite")
        return values * factor

    def factor(self, units: Mapping[str, float]) -> float:
        """What `units` gives for the label's unit, or 1 if it names none."""
        if self.unit and self.unit not in units:
            raise InputError(
                f"{self.table.path}: the unit of column {self.label!r} is unknown. "
                f"Use one of {', '.join(units)}."
            )
        return units.get(self.unit, 1.0)

    def _number(self, row: int, cell: str) -> float:
        if _GROUPED.fullmatch(cell):
            return self._grouped(row, cell)
        try:
            return float(cell)
        except ValueError:
            if cell.lower() in _MISSING:
                return np.nan
        cell = _GROUP_GAP.sub("", cell).replace("−", "-")
        whole, decimals = re.split(r"[.,](?=[^.,]*$)", cell) if re.search("[.,]", cell) else (cell, "")
        if not _NUMBER.fullmatch(cell) or cell.count(cell[len(whole) :][:1] or ".") > 1:
            raise self.table.error(row, f"{self.text[row]!r} in column {self.label!r} is not a number")
        return float(re.sub("[.,]", "", whole) + (f".{decimals}" if decimals else ""))

    def _grouped(self, row: int, cell: str) -> float:
        mark, used = cell[-4], self.table.decimal_marks
        if mark in used or (not used and (mark == "." or self.table.separator == ";")):
            return float(cell.replace(",", "."))
        if used:
            return float(cell.replace(mark, ""))
        readings = f"{cell.replace(',', '.')} or {cell.replace(',', '')}"
        raise self.table.error(row, f"{cell!r} may mean {readings}. Write it one of those ways.")


@dataclass(frozen=True)
class Table:
    """Rows of equal width. `labels` is empty without a header, and `preamble` is the text above the table."""

    path: PathLike
    preamble: Sequence[str]
    labels: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    separator: str

    @cached_property
    def columns(self) -> list[Column]:
        labels = self.labels or [f"column {i + 1}" for i in range(len(self.rows[0]))]
        cells = zip(*self.rows, strict=True)
        return [Column(self, label, *_name_and_unit(label), next(cells)) for label in labels]

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell can only be using for decimals."""
        cells = {cell for row in self.rows[:: len(self.rows) // 200 + 1] for cell in row}
        plain = (cell for cell in cells if _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell))
        return {mark for cell in plain for mark in re.findall("[.,]", cell)[-1:]}

    def find(self, *names: str) -> Column | None:
        """The column with the first of `names` that the header has, whatever its case, spacing or unit."""
        for name in map(_plain, names):
            found = [column for column in self.columns if column.name == name]
            if any(other.unit == found[0].unit and other.text != found[0].text for other in found):
                raise InputError(f"{self.path}: two columns are named {found[0].label!r}. Remove one.")
            if found:
                return found[0]
        return None

    def error(self, row: int, cause: str) -> InputError:
        """An error to raise about a row, counted from 0, which names the file and line."""
        return InputError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_table(path: PathLike) -> Table:
    """Read a table of at least two columns and one row."""
    return parse_table(path, read_text(path))


def parse_table(path: PathLike, text: str) -> Table:
    """The table in a file's text. `path` is for messages."""
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV (UTF-8).")
    # East Asian keyboards type ℃, and digits and brackets of full width. Spanish ones type º for degrees.
    lines = unicodedata.normalize("NFKC", text.replace("º", "°")).split("\n")
    content = {
        number: line
        for number, line in enumerate(lines, 1)
        if (start := line.lstrip(' \t,;"')).strip() and not _COMMENT.match(start)
    }
    sample = list(content.values())[:: len(content) // 200 + 1]
    separator = max(";\t, ", key=lambda separator: _numeric_share(sample, separator))
    rows = {number: _split(line, separator) for number, line in content.items()}
    while rows and not _has_value(rows[next(reversed(rows))]):
        rows.popitem()  # a footer
    if not any(len(row) > 1 for row in rows.values()):
        raise InputError(f"{path} holds no table. It needs rows of numbers in at least two columns.")

    first, width = _first_row(rows, separator)
    labels, top = _header(lines[: first - 1], separator, width)
    repeated = rows.get(top) if labels else None  # as where files were joined
    body = {number: row for number, row in rows.items() if number >= first and row != repeated}
    cells = _squared(path, body, len(labels) or width, separator)
    return Table(path, lines[: top - 1], labels, cells, list(body), separator)


def _split(line: str, separator: str) -> list[str]:
    """A line's cells, less any empty ones at its end."""
    if separator == " ":
        line = " ".join(line.split())
    quoted = '"' in line and len(line) < csv.field_size_limit()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else None
    cells = [cell.strip() for cell in cells or line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _has_value(cells: Sequence[str]) -> bool:
    return any(map(_VALUE.match, cells))


def _numeric_share(lines: Sequence[str], separator: str) -> float:
    """How well a separator cuts lines into numbers. A date or a time counts for half."""
    rows = [[cell for cell in _split(line, separator) if cell] for line in lines]
    return sum(
        (1.0 if _NUMBER.fullmatch(_GROUP_GAP.sub("", cell)) else 0.5 if _VALUE.match(cell) else 0.0)
        / len(row)
        for row in rows
        # Spaces also stand inside names and dates, so they separate only where nothing else does.
        if len(row) > 1 and not (separator == " " and _holds_separator(row))
        for cell in row
    )


def _holds_separator(cells: Sequence[str]) -> bool:
    return any(re.search("[,;]", cell) and not _NUMBER.fullmatch(cell) for cell in cells)


def _first_row(rows: Mapping[int, list[str]], separator: str) -> tuple[int, int]:
    """The line where the data start, and their usual width. Notes such as "Latitude,37.5" are not data."""
    valued = {number: row for number, row in rows.items() if _has_value(row)}
    last = list(valued.values())[-200:]
    width = Counter(map(len, reversed(last))).most_common(1)[0][0]
    typical = next(row for row in reversed(last) if len(row) == width)
    places = [i for i, cell in enumerate(typical) if _VALUE.match(cell)]
    first = next(
        number
        for number, row in valued.items()
        if 2 * sum(_has_value(row[i : i + 1]) for i in places) > len(places)
    )
    # Faulty or gapped rows before it are data too, if they reach up to a header or start with a value.
    above = [number for number in reversed(list(rows)) if number < first]
    run = list(takewhile(valued.__contains__, above))
    if len(run) == len(above) or not _labels(separator.join(rows[above[len(run)]]), separator, width):
        run = list(takewhile(lambda number: _has_value(rows[number][:1]) and len(rows[number]) <= width, run))
    return min([first, *run]), width


def _header(above: Sequence[str], separator: str, width: int) -> tuple[list[str], int]:
    """The labels in the lines above the data, and their line. Without any, the line of the data."""
    filled = [(number, line.strip()) for number, line in enumerate(above, 1) if re.search(r"\w", line)]
    plain = [(number, line) for number, line in filled if not _COMMENT.match(line.lstrip('"'))]
    # numpy.savetxt writes its header as a comment.
    for lines in (plain, filled):
        found = [(number, _labels(above[number - 1], separator, width)) for number, _ in lines[-2:]]
        if not found or not found[-1][1]:
            continue
        (top, names), (number, labels) = found[0], found[-1]
        if (
            top < number
            and names
            and any(_plain(label) in ("m", "ms", "km", "ft", "dbar") for label in labels)
        ):
            return [_with_unit(*pair) for pair in zip_longest(names, labels, fillvalue="")], top
        if lines is plain or len(labels) == width:
            return labels, number
    return [], len(above) + 1


def _with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit.strip('()[]')})" if _plain(unit) and not _name_and_unit(name)[1] else name


def _labels(line: str, separator: str, width: int) -> list[str]:
    """The line's cells, if it can be a header."""
    line = line.lstrip("#%*!/ ")
    labels = _split(line, separator)
    if separator == "\t" and len(labels) != width:
        labels = [label for label in labels if label]
    if separator == " ":
        ways = [labels] if '"' in line else [re.split(pattern, line.strip()) for pattern in _NAME_BREAKS]
        labels = next((way for way in ways if len(way) == width), [])
    return labels if sum(map(bool, labels)) > 1 and not _has_value(labels) else []


def _squared(path: PathLike, rows: Mapping[int, list[str]], width: int, separator: str) -> list[list[str]]:
    """The rows, all of one width. A short row is padded only where separators show which cells it lacks."""
    aligned = separator == " " or (separator == "\t" and any(len(row) > width for row in rows.values()))
    cells = [[cell for cell in row if cell] for row in rows.values()] if aligned else list(rows.values())
    for number, row in zip(rows, cells, strict=True):
        if len(row) > width or (aligned and len(row) < width):
            raise InputError(
                f"{path}, line {number}: {len(row)} cells in a table of {width} columns. "
                "Give every row one cell for each column, and quote a cell that holds the separator."
            )
        row += [""] * (width - len(row))
    return cells


def _name_and_unit(label: str) -> tuple[str, str]:
    match = _LABEL.fullmatch(label.lower()[:200])
    return (_plain(match[1]), _plain(match[2] or match[3] or "")) if match else ("", "")


def _plain(text: str) -> str:
    return re.sub("[^a-z0-9]", "", re.sub("[µμ]", "u", text.lower()))
