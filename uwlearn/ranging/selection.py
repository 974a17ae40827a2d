"""Zhu's preprocessing: scaling to 0..1, and choosing frequencies by principal component regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.linalg import svds

COMPONENTS = 3
THRESHOLD = 0.02


@dataclass(frozen=True)
class MinMax:
    """Takes each column from its least and greatest values to 0 and 1."""

    low: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        span = np.ptp(values, axis=0, keepdims=True)
        return cls(values.min(axis=0, keepdims=True), np.where(span > 0, span, 1))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.low) / self.span).astype(np.float32)

    def restored(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.span + self.low


def principal_components(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores [row, component] and loadings [feature, component], strongest first, each loading summing above 0."""
    centred = features - features.mean(axis=0, dtype=float)
    _, strengths, loadings = svds(centred, COMPONENTS, v0=np.linspace(1, 2, min(centred.shape)))
    loadings = loadings[np.argsort(-strengths)].T
    loadings *= np.where(loadings.sum(axis=0) < 0, -1, 1)
    return centred @ loadings, loadings


def regression_coefficients(features: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each feature's weight in a regression on the principal components: equations 5 and 6."""
    scores, loadings = principal_components(features)
    return loadings @ np.linalg.lstsq(scores, targets)[0]


def select(coefficients: np.ndarray, at_least: int, threshold: float = THRESHOLD) -> np.ndarray:
    """The features above the threshold, in order, and the next strongest where those are too few."""
    count = max(at_least, int((abs(coefficients) > threshold).sum()))
    return np.sort(np.argsort(-abs(coefficients), kind="stable")[:count])


def correlation_loadings(features: np.ndarray) -> np.ndarray:
    """The correlation of each feature with each principal component's scores, as [feature, component]."""
    return np.corrcoef(features, principal_components(features)[0], rowvar=False)[:-COMPONENTS, -COMPONENTS:]
