"""Opening netCDF files safely."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# A file has one writer and is renamed into place when whole, so it needs no lock, and cluster disks often
# have none. HDF5 reads this when it loads.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

import netCDF4
import numpy as np

from ..errors import InputError
from .layout import FORMAT_VERSION

# HDF5 is not thread-safe, even across different files. A forked child must not inherit it held.
LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    _renew = LOCK._at_fork_reinit  # type: ignore[attr-defined]
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=_renew)


def create(path: Path) -> netCDF4.Dataset:
    """A new file. Hold LOCK for this and for every use of it."""
    file = netCDF4.Dataset(path, "w")
    file.set_fill_off()
    return file


@contextmanager
def reading(path: Path) -> Iterator[netCDF4.Dataset]:
    """The file, open and to this thread alone. A damaged one, or one of a later format, is refused by name."""
    with _guarded(path), netCDF4.Dataset(path) as file:
        _check_version(path, getattr(file, "format_version", FORMAT_VERSION))
        yield file


@contextmanager
def reading_shard(path: Path) -> Iterator[Any]:
    """As `reading`, for a file that we wrote, as plain HDF5. That opens over ten times faster."""
    import h5py

    with _guarded(path), h5py.File(path) as file:
        _check_version(path, np.squeeze(file.attrs.get("format_version", FORMAT_VERSION)))
        yield file


@contextmanager
def _guarded(path: Path) -> Iterator[None]:
    try:
        with LOCK:
            yield
    except (OSError, RuntimeError, KeyError) as error:  # h5py raises the last for a variable it cannot open
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} is damaged or is not netCDF: {cause}") from None


def _check_version(path: Path, version: object) -> None:
    if str(version).isdecimal() and int(str(version)) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this uwsim reads up to {FORMAT_VERSION}. Upgrade uwsim."
        )
