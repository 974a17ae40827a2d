"""Changing what an output folder holds: swapping in a new set, and clearing up after killed runs."""

import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..files import aside
from .shard import Shard

_STAGING = "new sets"
_ABANDONED_AFTER = 24 * 3600  # seconds in which a staging folder has not changed


def replace_files(old: Iterable[Path], shards: list[Shard], write: Callable[[list[Shard]], None]) -> None:
    """Write the shards aside, and only then put them in the place of the old files."""
    folder = shards[0].path.parent
    staging = aside(folder / _STAGING)
    obsolete = set(old) - {shard.path for shard in shards}

    def swap() -> None:
        # Readers refuse a mix of two runs, so a kill in here cannot pass unnoticed.
        for shard in shards:
            with suppress(FileNotFoundError):
                (staging / shard.path.name).replace(shard.path)
        for path in obsolete:
            path.unlink(missing_ok=True)

    try:
        write([replace(shard, path=staging / shard.path.name) for shard in shards])
        try:
            swap()
        except KeyboardInterrupt:  # too late to keep the old set
            swap()
            raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def clear_leftovers(folder: Path, whole: Iterable[Path]) -> None:
    """Delete what killed runs left of the files that are now whole. Other work in progress may be alive."""
    names = {path.name for path in whole}
    for path in folder.glob(".*.*.part"):
        name = path.name[1:].rsplit(".", 2)[0]
        with suppress(OSError):  # another run got there first, or the folder is read-only
            if name in names:
                path.unlink()
            elif name == _STAGING and time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(path)
