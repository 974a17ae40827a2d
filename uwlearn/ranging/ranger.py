"""The default ranger, `cues`: a range from what holds at any depth, refined where a known pattern is heard."""

import itertools
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from ..data.reader import Batch
from ..data.sources import Source
from ..model import Model
from .cues import TINY, Cues
from .patterns import Patterns
from .regression import Regression

_TRUST = (0.0, 0.5, 1.0)  # weights that validation may give to each kind of pattern
_PATTERN_ODDS = -5.0  # logarithm, before listening: a pattern must be clear, as the phone may be another one
_NEAREST = 1.0  # m, which keeps logarithms finite
_MOST_TUNING_ROWS = 2000


class CueRanger(Model):
    """Ranges each spectrum by itself, within the ranges that it was trained on."""

    input = "spectrum"

    def fit(self, source: Source) -> None:
        self.fit_rows(source.train.load(), source.validation.load())

    def fit_rows(self, train: Batch, validation: Batch) -> None:
        self.scale = float(train["spectrum"].mean(dtype=float)) or 1.0
        spectra, ranges = self._scaled(train["spectrum"]), train["source_range"].clip(min=_NEAREST)
        bins = self.sensors.frequency
        self.cues = Cues.learn(spectra, ranges, bins[0] * (len(bins) - 1) / (bins[-1] - bins[0] or 1))
        measured = self.cues.measure(spectra)
        self.regression = Regression.learn(measured, ranges, self.seed)
        self.patterns = Patterns.learn(self.cues, spectra, measured, ranges)

        rows = slice(None, None, -(-len(validation["spectrum"]) // _MOST_TUNING_ROWS))
        truth = validation["source_range"][rows].clip(min=_NEAREST)
        rough, evidence = self._listen(validation["spectrum"][rows])
        self.error = max(0.01, float(np.sqrt(np.mean(np.log(rough / truth) ** 2))))
        self.trust = min(
            itertools.product(_TRUST, repeat=2),
            key=lambda trust: np.mean((self._refined(rough, evidence, trust) - truth) ** 2),
        )

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        return {"range_m": self._refined(*self._listen(batch["spectrum"]), self.trust)}

    def state(self) -> dict[str, Any]:
        parts = {name: asdict(getattr(self, name)) for name in ("cues", "regression", "patterns")}
        return parts | {"scale": self.scale, "error": self.error, "trust": self.trust}

    def restore(self, state: dict[str, Any]) -> None:
        self.cues, self.regression = Cues(**state["cues"]), Regression(**state["regression"])
        self.patterns = Patterns(**state["patterns"])
        self.scale, self.error, self.trust = state["scale"], state["error"], state["trust"]

    def _scaled(self, spectra: np.ndarray) -> np.ndarray:
        return np.maximum(spectra / self.scale, TINY)

    def _listen(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ranges that the cues give, and the patterns' evidence."""
        spectra = self._scaled(spectra)
        measured = self.cues.measure(spectra)
        rough = self.regression.ranges(measured).clip(*self.patterns.ranges[[0, -1]])
        return rough, self.patterns.evidence(self.cues, spectra, measured)

    def _refined(self, rough: np.ndarray, evidence: np.ndarray, trust: tuple[float, ...]) -> np.ndarray:
        """The posterior mean over the patterns near the rough range, and over hearing none of them."""
        grid = self.patterns.ranges
        distance = np.log(grid, dtype=np.float32) - np.log(rough[:, None], dtype=np.float32)
        # Each range stands for a stretch in proportion to itself.
        prior = log_softmax(distance - (distance / self.error) ** 2 / 2, axis=1)
        odds = prior + trust[0] * evidence[0] + trust[1] * evidence[1] + _PATTERN_ODDS
        weights = softmax(np.pad(odds, ((0, 0), (1, 0))), axis=1)
        return weights[:, 0] * rough + weights[:, 1:] @ grid
