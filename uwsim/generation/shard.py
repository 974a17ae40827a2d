"""One file of a set, written so that other runs may be writing it too."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from ..dataset.shards import Run, read_place
from ..dataset.writer import write_dataset
from ..errors import InputError, UwsimError
from ..simulation.simulator import Block, Simulator

_HEADER_BYTES = 50e3
_OPTIONS = {
    "fingerprint": "scenario, seed, engine or version",
    "set_size": "--n",
    "shard_size": "--shard-size",
    "store": "--store",
}


@dataclass(frozen=True)
class Shard:
    path: Path
    simulator: Simulator
    run: Run
    index: int
    sample_bytes: int

    @property
    def size(self) -> int:
        return len(self.run.samples(self.index))

    @property
    def bytes(self) -> float:
        return self.size * self.sample_bytes + _HEADER_BYTES

    def spans(self) -> Iterator[tuple[int, int]]:
        """Its samples, in blocks of the size that the simulator prefers."""
        samples, step = self.run.samples(self.index), self.simulator.block_size
        return ((first, min(first + step, samples.stop)) for first in samples[::step])

    def is_written(self) -> bool:
        """Whether the file is there. Other data under its name is refused."""
        if written := self.path.exists():
            check_own(self.path, self.simulator.set, self.run)
        return written

    def write(self, blocks: Iterable[Block]) -> None:
        """Write the blocks of `spans`. If another run makes the same file meanwhile, that one stays."""

        def watched() -> Iterator[Block]:
            for block in blocks:
                yield block
                if self.path.exists():
                    raise FileExistsError(self.path)

        simulator = self.simulator
        attributes = simulator.attributes | asdict(self.run) | {"shard_index": self.index}
        try:
            write_dataset(
                self.path, self.size, simulator.coordinates, watched(), attributes, simulator.variables
            )
        except (OSError, UwsimError):  # a run that finishes first also clears our temporary file away
            if not self.is_written():
                raise


def check_own(path: Path, name: str, run: Run) -> None:
    """Refuse a file that is not a shard of this run of the set `name`."""
    try:
        found, index = read_place(path)
    except InputError as error:
        raise InputError(f"{error}. Move it away to have it made again, or use --force.") from None
    if found != run or path.name != run.file_name(name, index):
        other = [option for key, option in _OPTIONS.items() if getattr(found, key) != getattr(run, key)]
        raise InputError(
            f"{path} holds other data, made with another {next(iter(other), 'name')}. "
            "Choose another --out, or replace it with --force."
        )
