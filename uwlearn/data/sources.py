"""What a model fits from: batches that can be read again, out of files or the simulator."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import uwsim

from ..registry import SPLITS
from .budget import Budget
from .history import History
from .reader import BLOCK_BYTES, LABELS, Batch, Data, Reader, as_list
from .sensors import Sensors, match_frequencies, match_phones

# Blocks that are shuffled together. With BLOCK_BYTES, this bounds the memory that streaming takes.
MIXED_BLOCKS = 16
# Where the data sets no samples aside for tuning, one in this many is used for it.
TUNING_STRIDE = 7
MOST_TUNING_SAMPLES = 8_000  # when they are simulated
THREADS = min(8, uwsim.usable_cores())


def joined(batches: Sequence[Batch]) -> Batch:
    """The variables that all of `batches` have, end to end."""
    names = [name for name in batches[0] if all(name in batch for batch in batches)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in names}


def taken(batch: Batch, rows: np.ndarray | slice) -> Batch:
    return {name: values[rows] for name, values in batch.items()}


class Samples(ABC):
    """Samples that can be read any number of times. The same epoch always gives the same batches."""

    size: int
    # Whether each epoch brings new noise or new samples, so that keeping one epoch would waste them.
    fresh: bool

    @abstractmethod
    def batches(self, epoch: int | None = None) -> Iterator[Batch]:
        """All the samples, a few megabytes at a time: in order, or shuffled anew for each `epoch`."""

    def load(self) -> Batch:
        """All the samples at once, in order."""
        return joined(list(self.batches()))


class StoredSamples(Samples):
    """Chosen rows of some data sets."""

    def __init__(self, parts: list[tuple[Reader, np.ndarray]], seed: int, labelled: bool = True) -> None:
        self.blocks = [(reader, block) for reader, rows in parts for block in reader.blocks(rows)]
        self.size = sum(len(rows) for _, rows in parts)
        self.fresh = any(reader.stored == "pressure" for reader, _ in parts)
        self.seed, self.hidden = seed, () if labelled else LABELS
        self.keys: dict[int, np.ndarray] = {}

    def batches(self, epoch: int | None = None) -> Iterator[Batch]:
        if epoch is None:
            yield from (self._read(index, 0) for index in range(len(self.blocks)))
            return
        random = np.random.default_rng([self.seed, epoch])
        order, noise_seed = random.permutation(len(self.blocks)), int(random.integers(1, 2**63))
        for start in range(0, len(order), MIXED_BLOCKS):
            group = order[start : start + MIXED_BLOCKS]
            mixed = joined([self._read(index, noise_seed) for index in group])
            for rows in np.array_split(random.permutation(len(mixed["sample"])), len(group)):
                yield taken(mixed, rows)

    def _read(self, index: int, noise_seed: int) -> Batch:
        reader, rows = self.blocks[index]
        batch = reader.read(rows, noise_seed)
        self.keys[index] = batch.pop("key")
        return {name: values for name, values in batch.items() if name not in self.hidden}


class SimulatedSamples(Samples):
    """A stretch of the simulator's training stream. Each epoch takes the next stretch."""

    fresh = True

    def __init__(self, simulator: "uwsim.Simulator", start: int, size: int) -> None:
        self.simulator, self.start, self.size = simulator, start, size
        self.frequencies = np.argsort(simulator.coordinates["frequency"])
        self.phones = np.argsort(simulator.coordinates["phone_depth"])

    def batches(self, epoch: int | None = None) -> Iterator[Batch]:
        first = self.start + (epoch or 0) * self.size
        step = max(2, BLOCK_BYTES // (16 * len(self.frequencies) * len(self.phones) ** 2) * 2)
        # The simulator releases the GIL, so the next batches are made while the caller works on this one.
        ahead: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for start in range(first, first + self.size, step):
                ahead.append(pool.submit(self.read, start, min(start + step, first + self.size)))
                if len(ahead) > THREADS:
                    yield ahead.popleft().result()
            yield from (job.result() for job in ahead)

    def read(self, start: int, stop: int) -> Batch:
        batch = self.simulator(start, stop) | {"sample": np.arange(start, stop)}
        pcsdm = batch["pcsdm"]
        if (np.diff(self.frequencies) < 0).any() or (np.diff(self.phones) < 0).any():
            pcsdm = pcsdm.take(self.frequencies, 1).take(self.phones, 2).take(self.phones, 3)
        power = np.einsum("sfii->sfi", pcsdm).real
        pcsdm.view(np.float32)[...] /= power.mean(axis=(1, 2))[:, None, None, None]
        return batch | {"pcsdm": pcsdm, "live": np.ones(power.shape, bool)}


@dataclass
class Source:
    """All that a model may learn from.

    `others` holds the rest of the files' rows, unlabelled or kept for testing, with their labels removed:
    a semi-supervised model may look at them. `scenario` is the one given, or else the files' own.
    """

    sensors: Sensors
    train: Samples
    validation: Samples
    others: Samples
    scenario: "uwsim.Scenario | None"
    engine: str = "builtin"
    readers: list[Reader] = field(default_factory=list)

    @property
    def simulated(self) -> bool:
        """Whether the user asked to learn from the scenario itself, and gave no files."""
        return not self.readers

    def mode_filter(self) -> np.ndarray:
        """H[frequency, mode, phone] in the order of `sensors`: the first file's, or else the scenario's."""
        if self.readers and (stored := self.readers[0].mode_filter()) is not None:
            return stored
        scenario = self.required_scenario("a mode filter")
        frequencies = match_frequencies(
            self.sensors.frequency, np.array(scenario.frequencies), "--env", False
        )
        phones = match_phones(self.sensors.phone_depth, np.array(scenario.phone_depths), "--env", False)
        return uwsim.mode_filter(scenario)[frequencies][..., phones].astype(np.complex64)

    def required_scenario(self, purpose: str) -> "uwsim.Scenario":
        if self.scenario is None:
            raise uwsim.InputError(
                f"{purpose} needs the ocean, and {self.readers[0].name} does not describe it. Give --env too."
            )
        return self.scenario

    def history(self) -> History:
        """What has been read from `train` and `validation` so far."""
        stored = [samples for samples in (self.train, self.validation) if isinstance(samples, StoredSamples)]
        keys = [block for samples in stored for block in samples.keys.values()]
        sets = sorted({reader.identity for reader in self.readers if reader.identity})
        return History(sets, np.unique(np.concatenate([np.empty(0, np.int64), *keys])))


def stored_source(
    data: Data,
    input: str,
    labels: Sequence[str],
    scenario: "uwsim.Scenario | None",
    phone: int | None,
    seed: int,
    engine: str,
) -> Source:
    """Learn from split 0 and tune on split 1. Data with no `split` is used whole."""
    readers = _matching_readers(data, input, phone)
    roles = [
        np.where(reader.labelled(labels), reader.columns.get("split", SPLITS["train"]), -1)
        for reader in readers
    ]
    if not any((role == SPLITS["validation"]).any() for role in roles):
        for role in roles:
            shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(role == SPLITS["train"]))
            role[shuffled[1::TUNING_STRIDE]] = SPLITS["validation"]

    def samples(chosen: Iterable[np.ndarray], labelled: bool = True) -> StoredSamples:
        return StoredSamples(list(zip(readers, map(np.flatnonzero, chosen), strict=True)), seed, labelled)

    train, validation = (samples(role == SPLITS[name] for role in roles) for name in ("train", "validation"))
    others = samples((~np.isin(role, (SPLITS["train"], SPLITS["validation"])) for role in roles), False)
    names = ", ".join(reader.name for reader in readers)
    if not train.size or not validation.size:
        raise uwsim.InputError(
            f"{names} has too few labelled samples in the train split (split = 0) to learn from"
        )
    if "submerged" in labels:
        classes = [
            reader.columns["submerged"][role == SPLITS["train"]]
            for reader, role in zip(readers, roles, strict=True)
        ]
        if len(present := np.unique(np.concatenate(classes))) < 2:
            raise uwsim.InputError(
                f"{names} has only one class to learn from: every source is "
                f"{'submerged' if present[0] else 'at the surface'}. Add samples of the other class."
            )
    scenario = scenario or readers[0].scenario
    return Source(readers[0].sensors, train, validation, others, scenario, engine, readers)


def simulated_source(
    scenario: "uwsim.Scenario",
    input: str,
    labels: Sequence[str],
    size: int,
    seed: int,
    engine: str,
    budget: Budget | None = None,
) -> Source:
    """`size` new samples in every epoch, from a stream that `uwsim generate` never uses."""
    if input != "pcsdm":
        raise uwsim.InputError(f"a scenario gives no {input}. Train on a recording from uwsim ingest.")
    if "submerged" in labels and scenario.source.reference_depth is None:
        raise uwsim.InputError("the scenario has no classes. Set source.reference_depth, in m.")

    def samples(start: int, count: int) -> SimulatedSamples:
        shared = budget.sharing_oceans(count) if budget else scenario
        return SimulatedSamples(
            uwsim.Simulator(shared, seed=seed, store="pcsdm", engine=engine, training=True), start, count
        )

    train = samples(0, size)
    # Far from the training stretches, so that the two share no ocean.
    validation = samples(10**10, int(np.clip(size // 4, 2, MOST_TUNING_SAMPLES)))
    coordinates = train.simulator.coordinates
    sensors = Sensors.of(coordinates["frequency"], coordinates["phone_depth"])
    return Source(sensors, train, validation, StoredSamples([], seed), scenario, engine)


def whole_source(data: Data, env: Any = None) -> Source:
    """Every row of some arrays' data as `train`, whatever its split or label."""
    readers = _matching_readers(data, "pcsdm", None)
    everything = StoredSamples([(reader, np.arange(reader.size)) for reader in readers], 0)
    scenario = readers[0].scenario if env is None else uwsim.load_scenario(env)
    nothing = StoredSamples([], 0)
    return Source(readers[0].sensors, everything, nothing, nothing, scenario, readers=readers)


def _matching_readers(data: Data, input: str, phone: int | None) -> list[Reader]:
    first, *rest = as_list(data)
    reader = Reader(first, input, phone=phone)
    return [reader, *(Reader(item, input, reader.sensors, phone) for item in rest)]
