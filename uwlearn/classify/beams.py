"""The default classifier: learned beams on the leading eigenvector, and a small network on their levels."""

from typing import Any, ClassVar

import numpy as np

from ..data.reader import Batch
from ..data.sources import Source
from ..matrices import leading_vectors
from ..model import Model
from .beam_network import as_parts, logits, signal_part


class BeamClassifier(Model):
    """Only training imports torch, so a prediction starts quickly."""

    defaults: ClassVar = {"epochs": None}
    simulated_size = 1_000_000

    def fit(self, source: Source) -> None:
        from ..learners.calibration import fitted_sharpness
        from .beam_training import BeamTraining

        training = BeamTraining(source, self.seed)
        self.basis, self.weights = training.basis, training.run(self.options["epochs"])
        vectors, labels = training.held_out
        odds = self._log_odds(vectors)
        self.sharpness = fitted_sharpness(np.stack([0 * odds, odds], 1), labels[:, 0].astype(int), doubt=0.3)

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        odds = self.sharpness * self._log_odds(leading_vectors(batch["pcsdm"])).astype(float)
        return {"p_submerged": np.exp(-np.logaddexp(0, -odds))}

    def state(self) -> dict[str, Any]:
        return {"basis": self.basis, "weights": self.weights, "sharpness": self.sharpness}

    def restore(self, state: dict[str, Any]) -> None:
        self.basis, self.weights, self.sharpness = state["basis"], state["weights"], state["sharpness"]

    def _log_odds(self, vectors: np.ndarray) -> np.ndarray:
        return logits(self.weights, *signal_part(self.basis, as_parts(vectors)), np.log, _silu)[:, 0]


def _silu(values: np.ndarray) -> np.ndarray:
    half = values / 2
    return half + half * np.tanh(half)
