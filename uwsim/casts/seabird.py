"""Sea-Bird's .cnv files: a header that names the columns, the line *END*, then a scan on each line."""

import re
from pathlib import Path

from ..errors import InputError
from ..tables import Table

FIELD_WIDTH = 11
# "# name 3 = t090C: Temperature [ITS-90, deg C]". The unit is the last item in the brackets.
_NAME = re.compile(r"#\s*name\s+\d+\s*=\s*([^:]*):([^,\[]*)[^\[]*(?:\[(?:[^\]]*,)?([^\],]*)\])?", re.I)
_WANTED = ("depth", "pressure", "sound velocity", "temperature", "salinity", "conductivity", "latitude")
_END = re.compile(r"^\*END\*.*", re.I | re.M)


def is_cnv(text: str) -> bool:
    return bool(_END.search(text) and _NAME.search(text))


def cnv_table(path: Path, text: str) -> Table:
    """The first sensor of each useful kind. Bad values are blank, and scans flagged as bad are left out."""
    head, data = _END.split(text, maxsplit=1)
    header = head.splitlines()
    if re.search(r"file_type\s*=\s*binary", head, re.I):
        raise InputError(f"{path} is a binary .cnv file. Convert it to ASCII with Sea-Bird's Translate.")
    fields = [match.groups("") for line in header if (match := _NAME.match(line))]
    kinds = [kind.strip().lower() for _, kind, _ in fields]
    places = [kinds.index(kind) for kind in _WANTED if kind in kinds]
    flags = [i for i, (code, _, _) in enumerate(fields) if code.strip().lower() == "flag"]
    stated = re.search(r"bad_flag\s*=\s*(\S+)", head, re.I)
    bad = stated[1] if stated else "-9.990e-29"

    rows, lines = [], []
    for number, line in enumerate(data.split("\n"), head.count("\n") + 1):
        if not re.search(r"\d", line):
            continue
        cells = line.split()
        if len(cells) != len(fields):  # a value that fills its field touches the one before it
            line = line.rstrip()
            if len(line) != FIELD_WIDTH * len(fields):
                raise InputError(
                    f"{path}, line {number}: the header names {len(fields)} columns, but this scan has "
                    f"{len(cells)}. Export the file again."
                )
            cells = [line[at : at + FIELD_WIDTH].strip() for at in range(0, len(line), FIELD_WIDTH)]
        if not any(cells[i] == bad for i in flags):
            rows.append(["" if cells[i] == bad else cells[i] for i in places])
            lines.append(number)
    if not rows:
        raise InputError(f"{path} has no good scans after *END*")
    labels = [f"{kinds[i]} ({fields[i][2].strip()})" for i in places]
    return Table(path, header, labels, rows, lines, " ")
