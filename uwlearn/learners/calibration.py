"""Scaling scores so that their softmax is an honest probability."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fitted_sharpness(scores: np.ndarray, labels: np.ndarray, doubt: float = 1.0) -> float:
    """The factor on held-out `scores[sample, class]` that makes their `labels` most likely.

    A validation set may hold few errors or none, so the factor's logarithm has a prior: 0 ± `doubt`.
    """

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * scores.astype(float), axis=1)
        return (log_sharpness / doubt) ** 2 / 2 - np.take_along_axis(logs, labels[:, None], 1).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 4), method="bounded").x))
