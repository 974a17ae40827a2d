"""The acoustician's baseline: a source near the surface excites the low modes little."""

from typing import Any

import numpy as np
from scipy.special import expit

import uwsim

from ..data.reader import Batch
from ..data.sources import Source
from ..learners.examples import Examples
from ..model import Model


class ModeRatioClassifier(Model):
    """Thresholds the log of the energy in the low modes over that in the rest.

    The threshold is a logistic fit, and the number of low modes is the one that does best in validation.
    With several frequencies, each has the same share of its modes counted as low, and the logs are averaged.
    """

    def fit(self, source: Source) -> None:
        from sklearn.linear_model import LogisticRegression

        self.mode_filter = source.mode_filter()
        if self.mode_filter.shape[1] < 2:
            raise uwsim.InputError(
                "mode-ratio needs two modes or more. Raise mode_filter.modes or the frequency."
            )
        (ratios, labels), (held_ratios, held_labels) = (
            Examples(samples, lambda batch: (self._log_ratios(batch["pcsdm"]), batch["submerged"])).some(
                100_000
            )
            for samples in (source.train, source.validation)
        )
        fits = [LogisticRegression().fit(ratio[:, None], labels) for ratio in ratios.T]
        scores = [
            fit.score(ratio[:, None], held_labels) for fit, ratio in zip(fits, held_ratios.T, strict=True)
        ]
        best = int(np.argmax(scores))
        self.low_modes, self.slope, self.offset = (
            best + 1,
            fits[best].coef_.item(),
            fits[best].intercept_.item(),
        )

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        ratio = self._log_ratios(batch["pcsdm"])[:, self.low_modes - 1]
        return {"p_submerged": expit(self.slope * ratio + self.offset)}

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("mode_filter", "low_modes", "slope", "offset")}

    def restore(self, state: dict[str, Any]) -> None:
        self.mode_filter, self.low_modes = state["mode_filter"], state["low_modes"]
        self.slope, self.offset = state["slope"], state["offset"]

    def _log_ratios(self, pcsdm: np.ndarray) -> np.ndarray:
        """[sample, cut], with 1, 2 and so on of the richest frequency's modes counted as low."""
        energy = np.vecdot(self.mode_filter, self.mode_filter @ pcsdm).real.astype(float)
        low = energy.cumsum(axis=2) / energy.sum(axis=2, keepdims=True)
        counts, most = self.mode_filter.any(axis=2).sum(axis=1), self.mode_filter.shape[1]
        cuts = np.maximum(np.outer(counts, np.arange(1, most)) // most, 1)
        share = np.take_along_axis(low, cuts[None] - 1, 2).clip(1e-9, 1 - 1e-9)
        return np.log(share / (1 - share)).mean(axis=1)
