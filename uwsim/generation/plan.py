"""Which files a run has to write, checked before any long work."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..dataset.shards import IDENTITY, files_by_set, read_header, shard_names
from ..dataset.writer import write_dataset
from ..errors import InputError
from ..files import check_writable
from ..limits import check_limit
from ..scenario.scenario import Scenario
from ..simulation.simulator import Simulator

SHARD_SAMPLES, SHARD_BYTES = 100_000, 2e9
_HEADER_BYTES = 50e3


@dataclass(frozen=True)
class Shard:
    """One file of a set."""

    path: Path
    simulator: Simulator
    start: int
    stop: int
    header: dict[str, Any]
    bytes: float

    def spans(self) -> Iterator[tuple[int, int]]:
        """Its samples, in blocks of the size that the simulator prefers."""
        step = self.simulator.block_size
        return ((first, min(first + step, self.stop)) for first in range(self.start, self.stop, step))

    def write(self, blocks: Iterable[Mapping[str, np.ndarray]]) -> None:
        simulator = self.simulator
        attributes = simulator.attributes | self.header
        write_dataset(
            self.path, self.stop - self.start, simulator.coordinates, blocks, attributes, simulator.variables
        )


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
    shard_size = min(shard_size, size)
    check_limit("shards", size / shard_size, "raise --shard-size or lower --n")
    shards = []
    for index, name in enumerate(shard_names(simulator.set, size, shard_size)):
        start, stop = index * shard_size, min((index + 1) * shard_size, size)
        header = {
            "fingerprint": simulator.attributes["fingerprint"],
            "set_size": size,
            "shard_size": shard_size,
        }
        header |= {"store": ",".join(simulator.store), "shard_index": index}
        shards.append(
            Shard(
                folder / name, simulator, start, stop, header, (stop - start) * sample_bytes + _HEADER_BYTES
            )
        )
    return shards


def existing_files(shards: list[Shard]) -> list[Path]:
    """The files in the folder that go by the names of these shards' sets."""
    found = files_by_set(shards[0].path.parent)
    return [path for name in {shard.simulator.set for shard in shards} for path in found.get(name, [])]


def missing_shards(shards: list[Shard]) -> list[Shard]:
    """The shards still to write. Files of other data under the same names are refused."""
    planned = {shard.path: shard for shard in shards}
    words = dict(
        zip(IDENTITY, ("scenario, seed, engine or version", "--n", "--shard-size", "--store"), strict=True)
    )
    cure = "Choose another --out, or replace it with --force."
    for path in existing_files(shards):
        try:
            header = read_header(path)
        except InputError as error:
            raise InputError(f"{error}. Delete it to have it made again.") from None
        shard = planned.pop(path, None)
        if shard is None or header != shard.header:
            other = [
                word for name, word in words.items() if shard is None or header[name] != shard.header[name]
            ]
            raise InputError(
                f"{path} holds other data, made with another {' or '.join(other) or 'name'}. {cure}"
            )
    return list(planned.values())


def check_room(folder: Path, needed: float) -> None:
    """Refuse a folder that cannot be written, or that has too little space."""
    check_writable(folder)
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise InputError(
            f"the run needs {needed / 1e9:,.2f} GB, and {folder} has {free / 1e9:,.2f} GB free. "
            "Choose another --out, lower --n, or use --store pressure."
        )
