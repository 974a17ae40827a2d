"""A support vector machine with a Gaussian kernel, and Choi's search over C and γ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

import uwsim

from . import Learner
from .calibration import fitted_sharpness
from .examples import Examples

# The kernel matrix grows as the square of this.
MOST_SAMPLES = 8_000
# Features are scaled to this total variance, which puts the usual choice of γ at the paper's 0.1.
VARIANCE = 10.0


class Svm(Learner):
    """The distances are computed once, as one matrix product, for the whole search."""

    def __init__(
        self,
        classes: int,
        seed: int,
        costs: Sequence[float] = (1e-3, 1e-2, 1e-1, 1, 10, 100),
        gammas: Sequence[float] = (1e-4, 1e-3, 1e-2, 1e-1, 1, 10),
    ) -> None:
        super().__init__(classes, seed)
        self.costs, self.gammas = costs, gammas

    def fit(self, train: Examples, validation: Examples) -> None:
        features, labels = train.arrays(MOST_SAMPLES)
        held_features, held_labels = validation.some(MOST_SAMPLES)
        self.scale = VARIANCE / (float(features.var(axis=0).sum()) or 1.0)
        distances, held_distances = (self._distances(rows, features) for rows in (features, held_features))
        best = np.inf
        with uwsim.progress("Searching C and γ", len(self.gammas) * len(self.costs)) as advance:
            for gamma in self.gammas:
                kernel, held_kernel = (np.exp(-gamma * x, dtype=float) for x in (distances, held_distances))
                for cost in self.costs:
                    machine = SVC(C=cost, kernel="precomputed").fit(kernel, labels)
                    errors = np.mean(machine.predict(held_kernel) != held_labels)
                    if errors < best:
                        best, self.machine, self.chosen = errors, machine, {"C": cost, "gamma": gamma}
                    advance(1)
        self.support = features[self.machine.support_]
        known = np.isin(held_labels, self.machine.classes_)
        positions = np.searchsorted(self.machine.classes_, held_labels[known])
        # The scores' size follows C, and says nothing of how sure they are.
        scores = self._scores(held_features)
        spread = float(scores.std()) or 1.0
        self.sharpness = fitted_sharpness(scores[known] / spread, positions, doubt=2) / spread

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(features), self.classes))
        probabilities[:, self.machine.classes_] = softmax(self.sharpness * self._scores(features), axis=1)
        return probabilities

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("machine", "support", "scale", "sharpness", "chosen")}

    def restore(self, state: dict[str, Any]) -> None:
        self.machine, self.support, self.chosen = state["machine"], state["support"], state["chosen"]
        self.scale, self.sharpness = state["scale"], state["sharpness"]

    def _distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.scale * euclidean_distances(rows, columns, squared=True)

    def _scores(self, features: np.ndarray) -> np.ndarray:
        # The machine wants a column for every training sample, and reads only its support vectors'.
        kernel = np.zeros((len(features), self.machine.shape_fit_[0]))
        kernel[:, self.machine.support_] = np.exp(
            -self.chosen["gamma"] * self._distances(features, self.support)
        )
        scores = self.machine.decision_function(kernel)
        return np.stack([-scores, scores], 1) / 2 if scores.ndim == 1 else scores
