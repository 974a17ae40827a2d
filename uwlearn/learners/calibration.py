"""Scaling scores so that their softmax is an honest probability."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fitted_sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor on held-out `scores[sample, class]` that makes their `labels` most likely.

    As in Platt's method, one imagined error keeps the factor finite when every label is right.
    """
    scores = scores.astype(float)
    doubt = 1 / (len(labels) + 2)
    margin = np.diff(np.sort(scores)[:, -2:]).mean()

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * scores, axis=1)
        right = np.take_along_axis(logs, labels[:, None], 1).mean()
        return -right + doubt * np.exp(log_sharpness) * margin

    return float(np.exp(minimize_scalar(loss, bounds=(-7, 4), method="bounded").x))
