"""Features and labels for a learner: kept in memory when they fit, and streamed when they do not."""

import logging
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from ..data.reader import Batch
from ..data.sources import Samples

log = logging.getLogger(__name__)

MEMORY_BYTES = 1 << 30
Pair = tuple[np.ndarray, np.ndarray]


class Examples:
    """`transform` turns a batch of `samples` into features[sample, ...] and labels[sample, ...].

    With `reuse`, the first epoch is kept for the later ones even where they would be fresh.
    """

    def __init__(self, samples: Samples, transform: Callable[[Batch], Pair], reuse: bool = False) -> None:
        self.samples, self.transform, self.size = samples, transform, samples.size
        self.fresh = samples.fresh and not reuse

    @cached_property
    def first(self) -> Pair:
        """A few examples, to take shapes and scales from."""
        return self.transform(next(self.samples.batches(0)))

    @property
    def capacity(self) -> int:
        """How many examples may be held in memory."""
        return MEMORY_BYTES // self.first[0][0].nbytes

    def arrays(self, most: int | None = None) -> Pair:
        """All the examples, or a random choice of as many as `most` and the memory allow."""
        count = min(self.size, self.capacity, most or self.size)
        if count < self.size:
            log.warning("This model holds its data in memory, so it uses %d of %d samples.", count, self.size)
        return self.some(count)

    def some(self, count: int) -> Pair:
        """Up to `count` examples: a random choice if there are more."""
        count = min(count, self.size, self.capacity)
        features, labels = (np.empty((count, *part.shape[1:]), part.dtype) for part in self.first)
        done = 0
        for batch in self.samples.batches(0 if count < self.size else None):
            some, their_labels = self.transform(batch)
            stop = min(count, done + len(some))
            features[done:stop], labels[done:stop] = some[: stop - done], their_labels[: stop - done]
            if (done := stop) == count:
                break
        return features, labels

    def minibatches(self, size: int, epoch: int, random: np.random.Generator) -> Iterator[Pair]:
        """One shuffled pass, in groups of about `size`."""
        streamed = self.fresh or self.size > self.capacity
        for features, labels in (
            map(self.transform, self.samples.batches(epoch)) if streamed else [self._kept]
        ):
            for rows in np.array_split(random.permutation(len(labels)), max(1, round(len(labels) / size))):
                yield features[rows], labels[rows]

    @cached_property
    def _kept(self) -> Pair:
        return self.arrays()
