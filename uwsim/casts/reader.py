"""Finding cast files, and the casts in each."""

import glob
import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import PathLike, read_text
from ..tables import Table, parse_table
from .cast import Cast, from_list, from_trace, is_trace
from .columns import DEPTH, Readings
from .seabird import cnv_table, is_cnv

log = logging.getLogger(__name__)

_NAMES = "cruise station stn stationid site cast castid castno castnumber castname profile profileid filename"
# These tell casts apart in some files, and change from scan to scan in others.
_STAMPS = "id name file year month day date datetime time timestamp casttimeutc latitude lat longitude lon"


def read_casts(source: PathLike | Sequence[PathLike], *, salinity: float | None = None) -> list[Cast]:
    """Read the casts in a file, a folder, a pattern such as "ctd/*.cnv", or a list of those.

    A file is a Sea-Bird .cnv or a text table, with depth or pressure, and with sound speed or what TEOS-10
    needs to compute it. `salinity` stands in where a file has temperature alone.
    """
    return [cast for path in find_files(source, Path()) for cast in _casts_in(path, salinity)]


def find_files(source: PathLike | Sequence[PathLike], folder: Path) -> list[Path]:
    """Each file that `source` names from `folder`, once, in an order that does not depend on the disk."""
    files: dict[Path, Path] = {}
    for item in [source] if isinstance(source, str | os.PathLike) else source:
        pattern = os.fspath(Path(item).expanduser() if str(item).startswith("~/") else item)
        if os.path.exists(folder / pattern):  # noqa: PTH110, which unlike Path.exists takes any name
            pattern = glob.escape(pattern) + ("/*" if (folder / pattern).is_dir() else "")
        names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207, for absolute patterns
        found = sorted(folder / name for name in names if (folder / name).is_file())
        if not found:
            raise InputError(f"no cast file is named {folder / item}")
        files |= {path.resolve(): path for path in found}
    return list(files.values())


def _casts_in(path: Path, salinity: float | None) -> Iterator[Cast]:
    text = read_text(path)
    from_instrument = is_cnv(text)
    readings = Readings(cnv_table(path, text) if from_instrument else parse_table(path, text), salinity)
    for name, rows in _groups(readings.table, readings.depth).items():
        for label, speeds in readings.speeds.items():
            title = " ".join(filter(None, [name, label])) or path.stem
            yield _cast(title, readings, speeds, rows, from_instrument)


def _cast(name: str, readings: Readings, speeds: np.ndarray, rows: np.ndarray, from_instrument: bool) -> Cast:
    table, depths = readings.table, readings.depth
    good = rows[(depths[rows] >= 0) & np.isfinite(speeds[rows])]
    traced = from_instrument or is_trace(depths[good])
    # An instrument reads nonsense in air, and now and then under water. In a short list it is a mistake.
    faulty = [
        row for row in rows.tolist() if row in readings.faults and not (len(good) > 50 and depths[row] < 1)
    ]
    if len(faulty) > (0.02 * len(rows) if traced else 0):
        raise table.error(faulty[0], readings.faults[faulty[0]])
    if faulty:
        log.info(
            "%s: left out %d impossible scans, from line %d", table.path, len(faulty), table.lines[faulty[0]]
        )

    depth, speed = depths[good], speeds[good]
    if len(good) > 1:
        depth, speed = from_trace(depth, speed) if traced else from_list(depth, speed, table, good)
    if len(depth) < 2:
        raise table.error(rows[0], f"cast {name!r} needs values at two depths or more")
    column = DEPTH.column(table)
    if column and not column.unit and depth[-1] <= 6 and np.ptp(speed) > 8 * np.ptp(depth):
        raise table.error(
            good[-1],
            f"the speed changes by {np.ptp(speed):.0f} m/s in {np.ptp(depth):g} m, as if depths were in km. "
            "Name their unit in the header: 'depth (km)' or 'depth (m)'.",
        )
    return Cast(name, depth, speed)


def _groups(table: Table, depth: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of each cast, by its name. A table of one cast has the name ""."""
    names = [""] * len(depth)
    for key in (*_NAMES.split(), *_STAMPS.split()):
        if not (column := table.find(key)):
            continue
        finer, cell = [], ""
        for name, text in zip(names, column.text, strict=True):
            cell = text or cell  # a spreadsheet may name a cast on its first row alone
            finer.append(f"{name} {cell}".strip())
        if key in _NAMES.split() or (len(set(finer)) > len(set(names)) and _whole_casts(finer, depth)):
            names = finer
    return _rows_by_name(names)


def _rows_by_name(names: Sequence[str]) -> dict[str, np.ndarray]:
    rows = defaultdict(list)
    for row, name in enumerate(names):
        rows[name].append(row)
    return {name: np.array(members) for name, members in rows.items()}


def _whole_casts(names: Sequence[str], depth: np.ndarray) -> bool:
    """Whether most groups span the same depths, as casts do and pieces of one cast do not."""
    groups = [depth[rows] for rows in _rows_by_name(names).values()]
    tops, bottoms = np.sort([(np.fmin.reduce(group), np.fmax.reduce(group)) for group in groups], axis=0).T
    quarter = len(groups) // 4
    return bool(tops[-1 - quarter] < 0.5 * bottoms[quarter])
