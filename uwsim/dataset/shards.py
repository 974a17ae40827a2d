"""How a set is spread over files, and whether those files make a whole set."""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import PathLike
from .netcdf import reading

# What all the shards of a set have in common.
IDENTITY = ("fingerprint", "set_size", "shard_size", "store")
_FILE_NAME = re.compile(r"(?P<set>[^.].*?)(-\d{5,})?\.nc")


def shard_names(name: str, size: int, shard_size: int) -> list[str]:
    count = -(-size // shard_size)
    return [f"{name}.nc"] if count == 1 else [f"{name}-{index:05d}.nc" for index in range(count)]


def files_by_set(folder: Path) -> dict[str, list[Path]]:
    """The netCDF files in a folder, under the names of their sets."""
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if match := _FILE_NAME.fullmatch(path.name):
            found.setdefault(match["set"], []).append(path)
    return found


def read_header(path: Path) -> dict[str, Any]:
    """The attributes that place a file in its set; None for those that it lacks."""
    with reading(path) as file:
        return {name: getattr(file, name, None) for name in (*IDENTITY, "shard_index")}


def find_files(path: PathLike) -> list[Path]:
    """The files of the set that a path names: one file, DIR/NAME, or a folder with one set. It must be whole."""
    path = Path(path)
    if path.is_file():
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


def _check_whole(path: Path, files: list[Path]) -> None:
    first = read_header(files[0])
    if None in first.values():
        raise InputError(f"{files[0]} is not a shard that uwsim wrote. Name the file itself to open it.")
    expected = {
        name: index
        for index, name in enumerate(shard_names(path.name, first["set_size"], first["shard_size"]))
    }
    for file in files:
        if read_header(file) != first | {"shard_index": expected.get(file.name)}:
            raise InputError(
                f"{file} does not belong with {files[0].name}: it is from another run, or was renamed"
            )
    if missing := sorted(expected.keys() - {file.name for file in files}):
        raise InputError(
            f"{path} is incomplete: {len(missing)} of {len(expected)} shards are missing, from {missing[0]} on. "
            "Run the same generate command again to finish it."
        )
