"""The field's usual learned baselines: one classifier over range bins and another over depth bins."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from ..data.reader import Batch
from ..data.sources import Source
from ..learners import Learner
from ..learners.examples import Examples, Pair
from ..matrices import Features
from .bins import Bins


class BinnedMapper:
    def __init__(self, bins: Bins, features: str, learners: list[Learner]) -> None:
        self.bins, self.features, self.learners = bins, Features(features), learners

    def fit(self, source: Source) -> None:
        def examples(axis: int, batch: Batch) -> Pair:
            bins = self.bins.index(batch["source_range"], batch["source_depth"])
            return self.features.vectors(batch["pcsdm"]), bins[axis]

        self.features = Features.for_source(self.features.name, source)
        for axis, learner in enumerate(self.learners):
            learner.fit(
                *(Examples(samples, partial(examples, axis)) for samples in (source.train, source.validation))
            )

    def map(self, matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        features = self.features.vectors(matrices)
        by_range, by_depth = (learner.probabilities(features) for learner in self.learners)
        return by_range[:, :, None] * by_depth[:, None]

    def state(self) -> dict[str, Any]:
        return {"features": asdict(self.features), "learners": [learner.state() for learner in self.learners]}

    def restore(self, state: dict[str, Any]) -> None:
        self.features = Features(**state["features"])
        for learner, saved in zip(self.learners, state["learners"], strict=True):
            learner.restore(saved)
