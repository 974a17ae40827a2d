"""The default classifier's arithmetic, written once for numpy, which predicts, and torch, which trains."""

from collections.abc import Callable
from typing import Any

import numpy as np

# Added to a beam's power, whose mean is about 1, so that a null does not swamp the logarithm.
FLOOR = 0.01


def as_parts(vectors: np.ndarray) -> np.ndarray:
    """Complex [sample, frequency, phone] as real [frequency, part, sample, phone]."""
    return np.stack([vectors.real, vectors.imag]).transpose(2, 0, 1, 3)


def signal_part(basis: Any, parts: Any) -> tuple[Any, Any]:
    """Unit vectors' coordinates in `basis[frequency, phone, channel]`, and the power outside it: noise."""
    coordinates = parts @ basis[:, None]
    return coordinates, 1 - (coordinates**2).sum((1, 3))


def logits(weights: dict[str, Any], coordinates: Any, noise: Any, log: Callable, activation: Callable) -> Any:
    """[sample, output]. Output 0 is the log odds that the source is submerged.

    The beams are real, as a waveguide's mode shapes are, so each can learn to be a mode filter. It also makes
    the answer the same for a field and its conjugate: data may follow either convention for the sign of phase.
    """
    frequencies, _, samples, channels = coordinates.shape
    heard = (coordinates.reshape(frequencies, -1, channels) @ (weights["beams"] * channels**0.5)).reshape(
        frequencies, 2, samples, -1
    )
    levels = log((heard * heard).sum(1) + FLOOR)
    hidden = (levels @ weights["from_beams"]).sum(0) + log(noise.T + FLOOR) @ weights["from_noise"]
    hidden = activation(hidden + weights["first_bias"])
    for layer, bias in zip(weights["layers"], weights["biases"], strict=True):
        hidden = hidden + activation(hidden @ layer + bias)
    return hidden @ weights["output"] + weights["output_bias"]
