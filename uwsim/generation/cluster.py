"""Running on a dask cluster. Workers write their own shards, so no sample passes through the client."""

import asyncio
import logging
import pickle
import pkgutil
import secrets
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, Future, KilledWorker

from ..dataset.shards import listed
from ..errors import InputError, UwsimError
from ..files import aside
from ..version import VERSION
from . import worker
from .shard import Shard

log = logging.getLogger(__name__)

CONNECT_SECONDS = STOP_SECONDS = 5
TASKS_PER_THREAD = 3  # enough that no thread waits for the client
FEWEST_TASKS = 16  # a cluster that adapts starts workers only for tasks that it can see
ROUNDS = 3  # for a shard that dask has given up on, after several workers died while writing it
_RESUME = "Whole shards are kept: run the same command again to finish."


@contextmanager
def connected(client: Client | str) -> Iterator[Client]:
    """The caller's own client, or one to the scheduler at an address."""
    if isinstance(client, Client):
        yield client
        return
    if not isinstance(client, str) or not client.strip():  # for which dask would start a cluster
        raise InputError(
            f"give a dask Client or a scheduler's address, as in tcp://host:8786, not {client!r}"
        )
    try:
        own = Client(client, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"cannot reach a dask scheduler at {client}: {error}. "
            "Check that `dask scheduler` is running, and use the address that it prints."
        ) from None
    logging.getLogger("distributed.client").addFilter(_is_not_a_cancellation)
    with own:
        yield own


def _is_not_a_cancellation(record: logging.LogRecord) -> bool:
    """A client that is closed while it seeks a lost scheduler logs that as an error, with three tracebacks."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def write_on_cluster(client: Client, shards: list[Shard], advance: Callable[[float], None]) -> None:
    """Have the workers write the shards. After any failure they drop those that are unfinished."""
    job = _Job(client, shards)
    try:
        job.check_workers()
        job.finish(advance)
    except (CancelledError, OSError) as error:
        if client.status == "running" and not isinstance(error, CancelledError):
            raise
        raise UwsimError(f"lost the dask scheduler, or it cancelled the run. {_RESUME}") from None
    finally:
        job.stop()


class _Job:
    def __init__(self, client: Client, shards: list[Shard]) -> None:
        self.client, self.waiting = client, deque(shards)
        self.running: dict[Future, Shard] = {}
        self.ended: SimpleQueue[Future] = SimpleQueue()
        self.failures: Counter[Path] = Counter()
        self.name = secrets.token_hex(8)
        self.engine, self.folder = shards[0].simulator.engine, shards[0].path.parent

    def check_workers(self) -> None:
        """Refuse workers that lack the package, its version, the engine or the folder."""
        # A function of the standard library reaches even a worker that has no uwsim.
        versions = self.client.run(pkgutil.resolve_name, "uwsim.version:VERSION", on_error="return")
        faults = {
            address: f"it cannot import uwsim ({found}). Install the same version on every machine."
            for address, found in versions.items()
            if isinstance(found, ImportError)
        }
        # A folder of the same name on a worker's own disk would not hold this file.
        probe = aside(self.folder / "probe")
        probe.touch()
        try:
            results = (
                {}
                if faults
                else self.client.run(worker.check, VERSION, self.engine, probe, on_error="return")
            )
        finally:
            probe.unlink()
        # Any other error is from a worker that has just died, which is no reason to stop.
        for address, result in results.items():
            if isinstance(result, UwsimError):
                faults[address] = str(result).replace(str(probe), str(self.folder))
        if faults:
            causes = [f"{address}: {cause}" for address, cause in faults.items()]
            raise UwsimError(
                f"{len(faults)} of {len(versions)} workers cannot do the work:{listed(causes, 3)}"
            )
        if not versions:
            log.info("Waiting for workers to join the scheduler.")
        elif len(self.waiting) < len(versions):
            log.info("Only %d of %d workers have a shard to write.", len(self.waiting), len(versions))

    def finish(self, advance: Callable[[float], None]) -> None:
        most, counted = 0, -float("inf")
        while self.waiting or self.running:
            if time.monotonic() > counted + 1:
                threads, counted = sum(self.client.nthreads().values()), time.monotonic()
                most = max(FEWEST_TASKS, TASKS_PER_THREAD * threads)
            self._submit(min(most - len(self.running), len(self.waiting)))
            with suppress(Empty):
                advance(self._collect(self.ended.get(timeout=1)))
            while not self.ended.empty():
                advance(self._collect(self.ended.get()))

    def stop(self) -> None:
        """Wait a little for the workers to drop what they are writing."""
        if self.running and self.client.status == "running":
            with suppress(OSError, CancelledError, Empty):
                if self.client.run(worker.stop, self.name, on_error="ignore"):
                    for _ in self.running:
                        self.ended.get(timeout=STOP_SECONDS)
        self.running.clear()  # which releases the tasks

    def _submit(self, count: int) -> None:
        if shards := [self.waiting.popleft() for _ in range(count)]:
            keys = [f"uwsim-{self.name}-{shard.path.name}-{self.failures[shard.path]}" for shard in shards]
            shared: dict[str, Any] = {"run": self.name, "version": VERSION, "engine": self.engine}
            futures = self.client.map(
                worker.write_shard, list(map(pickle.dumps, shards)), key=keys, folder=self.folder, **shared
            )
            self.running.update(zip(futures, shards, strict=True))
            for future in futures:
                future.add_done_callback(self.ended.put)

    def _collect(self, future: Future) -> int:
        """How many samples a task that has ended added."""
        shard = self.running.pop(future)
        if future.cancelled():
            raise CancelledError
        # Asking for the result would fetch it, and wait for it again if its worker has since died.
        error = future.exception() if future.status == "error" else None
        if isinstance(error, KilledWorker):
            self.failures[shard.path] += 1
            if self.failures[shard.path] < ROUNDS:
                self.waiting.append(shard)
                return 0
            raise UwsimError(
                f"workers keep dying while they write {shard.path.name}. Give them more memory or time. {_RESUME}"
            )
        if isinstance(error, UwsimError | ImportError | OSError):
            kind = type(error) if isinstance(error, UwsimError) else UwsimError
            raise kind(f"a worker could not write {shard.path.name}: {error}")
        if error:
            raise error
        if not shard.path.exists():
            raise UwsimError(
                f"a worker wrote {shard.path}, but it is not there on this machine. "
                "Choose an --out on a disk that all machines share under the same path."
            )
        return shard.size
