"""Opening netCDF files safely."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A file has one writer and is renamed into place when whole, so it needs no lock, and cluster disks often
# have none. HDF5 reads this when it loads.
os.environ.setdefault("HDF5_USE_FILE_LOCKING", "FALSE")

import netCDF4

from ..errors import InputError
from .layout import FORMAT_VERSION

# HDF5 is not thread-safe, even across different files. A forked child must not inherit it held.
LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK._at_fork_reinit
    )  # type: ignore[attr-defined]


def create(path: Path) -> netCDF4.Dataset:
    """A new file. Hold LOCK for this and for every use of it."""
    file = netCDF4.Dataset(path, "w")
    file.set_fill_off()
    return file


@contextmanager
def reading(path: Path) -> Iterator[netCDF4.Dataset]:
    """The file, open and to this thread alone. A damaged one, or one of a later format, is refused by name."""
    try:
        with LOCK, netCDF4.Dataset(path) as file:
            version = getattr(file, "format_version", FORMAT_VERSION)
            if str(version).isdecimal() and int(version) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this uwsim reads up to {FORMAT_VERSION}. Upgrade uwsim."
                )
            yield file
    except (OSError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or is not netCDF: {getattr(error, 'strerror', error)}") from None
