"""Reading text, and writing files so that they appear whole or not at all."""

import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """The file's text. Bytes that are not UTF-8, as in an old comment, become U+FFFD."""
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def aside(path: Path) -> Path:
    """A hidden, unique name beside `path`, for work in progress."""
    return path.with_name(f".{path.name}.{secrets.token_hex(6)}.part")


def check_writable(folder: Path) -> None:
    """Make the folder if need be, and refuse one in which no file can be made."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}. Choose another place.") from None


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` only if the block succeeds."""
    path = Path(path)
    temporary = aside(path)
    check_writable(path.parent)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
