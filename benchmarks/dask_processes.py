"""A real `dask scheduler` and its `dask worker` processes, on loopback, for benchmarks and tests."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from distributed import Client

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_PATIENCE = 120  # seconds, for a process to start on a busy machine


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.processes: list[subprocess.Popen] = []
        self.workers: list[subprocess.Popen] = []

    def start(self) -> None:
        file = self.folder / "scheduler.json"
        self.scheduler = self._run("scheduler", "--port", "0", "--scheduler-file", str(file))
        self.client = Client(scheduler_file=str(file), timeout=_PATIENCE, set_as_default=False)
        self.address = json.loads(file.read_text())["address"]

    def add_workers(self, count: int = 1, threads: int = 1, env: Mapping[str, str] | None = None) -> None:
        """Start workers with no nanny and no thread variables, and wait until they have joined."""
        for _ in range(count):
            options = ("--no-nanny", "--nthreads", str(threads), "--local-directory", str(self.folder))
            self.workers.append(self._run("worker", self.address, *options, env=env))
        self._wait_for_workers()

    def kill_worker(self, index: int = 0) -> None:
        self.workers.pop(index).kill()
        self._wait_for_workers()

    def _wait_for_workers(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        while len(self.client.nthreads()) != len(self.workers):
            assert time.monotonic() < deadline, f"see the logs in {self.folder}"
            time.sleep(0.02)

    def _run(self, command: str, *options: str, env: Mapping[str, str] | None = None) -> subprocess.Popen:
        plain = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
        with (self.folder / f"{command}-{len(self.processes)}.log").open("w") as log:
            arguments = [sys.executable, "-P", "-m", "dask", command, *options, *_LOOPBACK]
            self.processes.append(subprocess.Popen(arguments, env={**plain, **(env or {})}, stderr=log))
        return self.processes[-1]


@contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    """A scheduler with no workers yet, which keeps its logs in `folder`."""
    cluster = Cluster(folder)
    try:
        cluster.start()
        with cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
