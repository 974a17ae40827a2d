"""Timing rivals beside each other, and printing the result."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# A child starts with its parent's peak memory, so a small process stands between this one and the one measured.
_MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
sys.exit(status != 0)
"""
_FLOOR = """
import sys
block = bytearray(2**20)
for path in sys.argv[2:]:
    with open(path, "rb") as file:
        while file.readinto(block):
            pass
with open("bytes", "wb") as file:
    for left in range(int(sys.argv[1]), 0, -len(block)):
        file.write(memoryview(block)[:left])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory
    written: int  # bytes left in its folder

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Python(NamedTuple):
    """A Python process. It runs in a new folder, which is deleted afterwards, off the clock."""

    arguments: Sequence[object]
    cores: int | None = None  # by default, all
    env: Mapping[str, str] = {}

    def run(self) -> Cost:
        with tempfile.TemporaryDirectory() as folder:
            ended = subprocess.run(
                [sys.executable, "-S", "-c", _MEASURE, *map(str, self.arguments)],
                cwd=folder,
                env={**os.environ, "PYTHONPATH": str(ROOT), **self.env},
                preexec_fn=self._pin if self.cores else None,
                capture_output=True,
                text=True,
            )
            written = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
        assert ended.returncode == 0, f"{self.arguments} failed:\n{ended.stderr}"
        return Cost(*map(float, ended.stdout.split()[-2:]), written)

    def _pin(self) -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-self.cores :])


def command(*arguments: object, **options: object) -> Python:
    """The `uwsim` command."""
    return Python(["-m", "uwsim", *arguments], **options)


def floor(libraries: str, written: int, inputs: Sequence[Path] = ()) -> Python:
    """A process that only imports libraries, reads files or folders of them, and writes so many bytes."""
    files = [file for path in inputs for file in (path.iterdir() if path.is_dir() else [path])]
    return Python(["-c", f"import {libraries}\n{_FLOOR}", written, *files])


def least_costs(*rivals: Python, rounds: int = 3) -> list[Cost]:
    """Each process's shortest time and largest memory. They take turns, as in `best_of`."""
    costs = zip(*([rival.run() for rival in rivals] for _ in range(rounds)), strict=True)
    return [min(own)._replace(megabytes=max(cost.megabytes for cost in own)) for own in costs]


def best_of(
    rivals: dict[str, Callable[[], object]], rounds: int = 5, before: Callable[[], object] = tuple
) -> dict[str, float]:
    """Each rival's shortest wall time in seconds. They take turns, so a busy spell slows them alike.

    `before` runs ahead of each round, off the clock.
    """
    best = dict.fromkeys(rivals, float("inf"))
    for _ in range(rounds):
        before()
        for name, run in rivals.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def duration(seconds: float) -> str:
    """To three figures, in the unit that suits it."""
    scale, unit = (1, "s") if seconds > 0.9995 else (1e3, "ms") if seconds > 0.9995e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as it comes."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
