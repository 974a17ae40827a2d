"""How a set is spread over files, and whether those files make a whole set."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import PathLike
from ..limits import LIMITS
from .netcdf import reading_shard

_FILE_NAME = re.compile(r"(?P<set>[^.].*?)(-(?P<index>\d{5}))?\.nc")


@dataclass(frozen=True)
class Run:
    """The attributes that all the shards of a set have in common. Each has its `shard_index` too."""

    fingerprint: str
    set_size: int
    shard_size: int
    store: str

    @property
    def count(self) -> int:
        return -(-self.set_size // self.shard_size)

    def file_name(self, name: str, index: int) -> str:
        return f"{name}.nc" if self.count == 1 else f"{name}-{index:05d}.nc"

    def samples(self, index: int) -> range:
        return range(index * self.shard_size, min((index + 1) * self.shard_size, self.set_size))


def read_place(path: Path) -> tuple[Run, int]:
    """The run that wrote a shard, and its index. A file that is unreadable or is no shard is refused."""
    with reading_shard(path) as file:
        try:
            fingerprint, store = (file.attrs[name].decode() for name in ("fingerprint", "store"))
            size, shard_size, index = (
                int(file.attrs[name].item()) for name in ("set_size", "shard_size", "shard_index")
            )
            rows = len(file["sample"])
        except (KeyError, AttributeError, TypeError, ValueError):
            raise InputError(f"{path} is not a shard that uwsim wrote") from None
    run = Run(fingerprint, size, shard_size, store)
    if shard_size < 1 or run.count > LIMITS["shards"] or not 0 < rows == len(run.samples(index)):
        raise InputError(f"{path} is damaged: its {rows:,} samples are not those that its header claims")
    return run, index


def files_by_set(folder: Path) -> dict[str, list[Path]]:
    """The netCDF files in a folder, under the names of their sets."""
    found: dict[str, list[Path]] = {}
    for name in sorted(path.name for path in folder.iterdir()) if folder.is_dir() else ():
        if match := _FILE_NAME.fullmatch(name):
            found.setdefault(match["set"], []).append(folder / name)
    return found


def find_files(path: PathLike) -> list[Path]:
    """The files that a path names: one file, DIR/NAME, or a folder with one set. The set must be whole."""
    path = Path(path)
    if path.is_file():
        _check_siblings(path)
        return [path]
    if path.is_dir():
        if len(sets := files_by_set(path)) != 1:
            choices = ", ".join(str(path / name) for name in sets)
            raise InputError(
                f"{path} holds several sets. Name one: {choices}" if sets else f"{path} holds no .nc file"
            )
        path /= next(iter(sets))
    name = path.name.removesuffix(".nc")
    if not (files := files_by_set(path.parent).get(name)):
        raise InputError(f"there is no data set {path}")
    if files != [path.with_name(f"{name}.nc")]:
        _check_whole(path.with_name(name), files)
    return files


def listed(faults: Sequence[str], most: int = 10) -> str:
    """Faults as indented lines, or the first few of them."""
    rest = [f"and {len(faults) - most:,} more"] if len(faults) > most else []
    return "".join(f"\n  {fault}" for fault in [*faults[:most], *rest])


def _check_whole(path: Path, files: list[Path]) -> None:
    places, faults = {}, []
    for file in files:
        try:
            places[file] = read_place(file)
        except InputError as error:
            faults.append(str(error))
    # The odd one out is to blame, even if it comes first.
    for run, _ in Counter(run for run, _ in places.values()).most_common(1):
        for file, (own, index) in places.items():
            if own != run or file.name != run.file_name(path.name, index):
                faults.append(f"{file} is from another run than the rest, or was renamed")
        if missing := _missing(path, run, {file.name for file in files}):
            raise InputError(missing + (f" Delete these first:{listed(faults)}" if faults else ""))
    if faults:
        raise InputError(
            f"{path} has files that it cannot use. Move them away, and run its generate command again:"
            + listed(faults)
        )


def _check_siblings(file: Path) -> None:
    """Refuse a shard of an unfinished set, which a pattern such as test1-*.nc would pick up unnoticed."""
    match = _FILE_NAME.fullmatch(file.name)
    if not (match and match["index"]):
        return
    try:
        run, _ = read_place(file)
    except InputError:
        return  # a user's own file may have such a name
    if missing := _missing(file.with_name(match["set"]), run, {path.name for path in file.parent.iterdir()}):
        raise InputError(f"{missing} To use {file.name} alone, give it a name without the number.")


def _missing(path: Path, run: Run, present: set[str]) -> str:
    """What to say of a set's missing shards, if there are any."""
    names = (run.file_name(path.name, index) for index in range(run.count))
    if not (missing := [name for name in names if name not in present]):
        return ""
    return (
        f"{path} is incomplete: {len(missing):,} of {run.count:,} shards are missing "
        f"({', '.join(missing[:3])}{', ...' * (len(missing) > 3)}). "
        "Run the same generate command again to finish it."
    )
