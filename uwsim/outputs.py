"""What `--out` may replace without being forced: an earlier result of the same kind, and nothing else."""

from contextlib import suppress
from pathlib import Path

from .errors import InputError
from .files import PathLike, read_text, written_whole


def check_replaceable(path: PathLike, *, recording: bool) -> None:
    """Refuse a .nc file that is there, unless we wrote it: from a `recording`, or else of modes or a field."""
    path = Path(path)
    if not path.is_file() or not path.stat().st_size:
        return
    from .dataset.netcdf import reading

    with suppress(InputError), reading(path) as file:
        modelled = "format_version" in file.ncattrs() and "sample" not in file.dimensions
        if "recording" in file.ncattrs() if recording else modelled:
            return
    raise InputError(f"{path} holds other data. Choose another --out, or delete it first.")


def write_new_text(path: PathLike, text: str, force: bool) -> None:
    """Write a file of the kind that people edit, but not over one that says something else."""
    if not force and Path(path).is_file() and read_text(path) not in ("", text):
        raise InputError(f"{path} exists, and differs. Choose another --out, or replace it with --force.")
    with written_whole(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
