"""Which files a run has to write, checked before any long work."""

import re
import shutil
from pathlib import Path

from ..dataset.shards import Run, files_by_set
from ..errors import InputError
from ..files import check_writable
from ..limits import check_limit
from ..scenario.scenario import Scenario
from ..simulation.simulator import Simulator
from .shard import Shard, check_own

SHARD_SAMPLES, SHARD_BYTES = 100_000, 2e9


def set_sizes(scenario: Scenario, n: int | None, only: str | None) -> dict[str, int]:
    """The size of each set to make: `n` for the first or the only one, and the others in proportion."""
    sets = scenario.sets if only is None else scenario.for_set(only).sets
    first = next(iter(sets.values())).size
    if n is not None and n < 1:
        raise InputError(f"--n must be at least 1, not {n}")
    sizes = {}
    for name, chosen in sets.items():
        size = (
            chosen.size
            if n is None
            else max(1, round(n * chosen.size / first))
            if chosen.size and first
            else n
        )
        if size is None:
            raise InputError(
                f"{scenario.name} gives no size for the set {name}. Say how many samples with --n."
            )
        check_limit("samples", size, "--n")
        sizes[name] = size
    return sizes


def plan_set(simulator: Simulator, size: int, folder: Path, shard_size: int | None) -> list[Shard]:
    sample_bytes = sum(values.nbytes for values in simulator(0, 1).values())
    if shard_size is None:
        shard_size = max(1, min(SHARD_SAMPLES, int(SHARD_BYTES / sample_bytes)))
    if shard_size < 1:
        raise InputError(f"--shard-size must be at least 1, not {shard_size}")
    fingerprint = str(simulator.attributes["fingerprint"])
    run = Run(fingerprint, size, min(shard_size, size), ",".join(simulator.store))
    check_limit("shards", run.count, "raise --shard-size or lower --n")
    return [
        Shard(folder / run.file_name(simulator.set, index), simulator, run, index, sample_bytes)
        for index in range(run.count)
    ]


def parse_part(part: str) -> slice:
    """The shards of part "K/N": every Nth, from the Kth."""
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", str(part))
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"--part must be K/N with K from 1 to N, as in 3/16, not {part!r}")
    return slice(int(match[1]) - 1, None, int(match[2]))


def existing_files(shards: list[Shard]) -> dict[Path, Shard]:
    """The files that go by the names of these shards' sets, each with some shard of its set."""
    found = files_by_set(shards[0].path.parent)
    by_set = {shard.simulator.set: shard for shard in shards}
    return {path: shard for name, shard in by_set.items() for path in found.get(name, [])}


def missing_shards(shards: list[Shard]) -> list[Shard]:
    """The shards still to write. Files of other data under their sets' names are refused."""
    existing = existing_files(shards)
    for path, shard in existing.items():
        check_own(path, shard.simulator.set, shard.run)
    return [shard for shard in shards if shard.path not in existing]


def check_room(folder: Path, needed: float) -> None:
    """Refuse a folder that cannot be written, or that has too little space."""
    check_writable(folder)
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"the run needs {needed / 1e9:,.2f} GB, and {folder} has {free / 1e9:,.2f} GB free. "
            "Choose another --out, lower --n, or use --store pressure."
        )
