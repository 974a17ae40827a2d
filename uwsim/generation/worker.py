"""What runs on a dask worker. It imports little, as the scheduler loads it too."""

import pickle
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..engines import find_engine
from ..errors import UwsimError
from ..version import VERSION

if TYPE_CHECKING:
    from ..simulation.simulator import Block, Simulator

_stopped_runs: set[str] = set()
_this_thread = threading.local()


class _StoppedError(Exception):
    pass


def check(version: str, engine: str, seen: Path) -> None:
    """Refuse to work with another version than the client's, without the engine, or without `seen`."""
    if version != VERSION:
        raise UwsimError(f"it has uwsim {VERSION}, and the client has {version}. Install the same on both.")
    if not seen.exists():
        raise UwsimError(
            f"it does not see {seen}. Choose an --out on a disk that all machines share under the same path."
        )
    find_engine(engine)


def write_shard(pickled: bytes, run: str, version: str, engine: str, folder: Path) -> None:
    """Compute and write one shard. It comes pickled, so that nothing opens it before the check."""
    check(version, engine, folder)  # workers from a queue join long after the start
    shard = pickle.loads(pickled)
    _use_one_thread(shard.simulator)

    def blocks() -> Iterator["Block"]:
        for span in shard.spans():
            if run in _stopped_runs:
                raise _StoppedError
            yield shard.simulator(*span)

    try:
        if not shard.is_written():
            shard.write(blocks())
    except _StoppedError:
        return


def stop(run: str) -> None:
    """Have the run's tasks drop their unfinished shards. dask itself cannot interrupt a task."""
    _stopped_runs.add(run)


def _use_one_thread(simulator: "Simulator") -> None:
    """dask fills the cores. The limits are never lifted, as other tasks of the process may rely on them."""
    if not vars(_this_thread):
        import numba
        from threadpoolctl import threadpool_limits

        simulator(0, 1)  # loads the libraries that are to be limited
        numba.set_num_threads(1)
        _this_thread.limits = threadpool_limits(1)
