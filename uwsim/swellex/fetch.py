"""Downloading an event from the experiment's archive."""

import gzip
import logging
import os
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from types import SimpleNamespace

import platformdirs

from ..console import progress
from ..errors import InputError, UwsimError
from ..files import PathLike, written_whole
from ..recordings.sio import open_sio
from .experiment import ARCHIVE, Event, find_event

log = logging.getLogger(__name__)

TERMS = (
    "SWellEx-96 data: Marine Physical Laboratory, Scripps Institution of Oceanography. Copyright the Regents of "
    "the University of California. It is offered for research, teaching and private study. Any use beyond fair "
    "use, or beyond a licence that comes with it, needs their written permission."
)
_RANGE_ARCHIVE = "range.tar"
_LARGEST_TABLE = 1 << 20  # bytes


def fetched_folder() -> Path:
    return Path(os.environ.get("UWSIM_CACHE") or platformdirs.user_cache_dir("uwsim")) / "swellex96"


def fetch_swellex(event: str = "S5", out: PathLike | None = None, *, url: str = ARCHIVE) -> list[Path]:
    """Download an event's recording and range table to the folder `out`, by default the cache, and return them.

    A file takes its name only when it is whole and checked, and one that has its name is not fetched again.
    """
    chosen, folder = find_event(event), Path(out) if out else fetched_folder()
    recording, table = folder / chosen.recording, folder / chosen.range_table
    log.warning(TERMS)
    if not recording.exists():
        with written_whole(recording) as temporary:
            _download(url, chosen.recording, temporary, chosen.download_bytes)
            _check_recording(temporary, chosen)
    if not table.exists():
        try:
            _fetch_table(url, table)
        except UwsimError as error:
            log.warning("%s The recording is whole; give its range table to convert with --track.", error)
            return [recording]
    return [recording, table]


def _download(url: str, name: str, path: Path, expected_bytes: float = 0) -> None:
    import pooch

    address = f"{url.rstrip('/')}/{name}"
    log.info("Downloading %s", address)
    try:
        with progress(name, expected_bytes) as advance:
            bar = SimpleNamespace(update=advance, reset=lambda: None, close=lambda: None)
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 20)(address, str(path), None)
    except (OSError, ValueError) as error:
        raise UwsimError(
            f"cannot download {address}: {error}. Try again, or fetch it by other means."
        ) from None


def _check_recording(path: Path, event: Event) -> None:
    """The archive publishes no checksums, but gzip holds one of its own."""
    try:
        sio = open_sio(path)
        for _ in sio.pieces([0], sio.length - 1, sio.length):
            pass
    except InputError as error:
        raise UwsimError(str(error).replace(str(path), f"the download of {event.recording}")) from None


def _fetch_table(url: str, table: Path) -> None:
    with written_whole(table) as temporary:
        _download(url, _RANGE_ARCHIVE, temporary)
        try:
            with tarfile.open(temporary) as archive:
                # Only the one member's bytes are taken, so that the archive chooses no path.
                member = next(
                    each for each in archive if PurePosixPath(each.name).name == table.name and each.isfile()
                )
                content = archive.extractfile(member).read(_LARGEST_TABLE)  # type: ignore[union-attr]
        except (tarfile.TarError, StopIteration, EOFError, gzip.BadGzipFile, zlib.error):
            raise UwsimError(f"the archive's {_RANGE_ARCHIVE} does not hold {table.name}.") from None
        temporary.write_bytes(content)
