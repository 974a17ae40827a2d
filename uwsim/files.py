"""Reading text, and writing files so that they appear whole or not at all."""

import os
import secrets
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


@contextmanager
def written_whole(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` only if the block succeeds."""
    path = Path(path)
    temporary = aside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}. Choose another place.") from None
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
