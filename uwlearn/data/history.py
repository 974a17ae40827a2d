"""Remembering which samples a model learned from, so that it is never scored on them."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class History:
    """The identities of the sets trained on, and the sorted keys of the samples learned from.

    The keys recognise a sample in a copy or a subset that has lost its attributes.
    """

    sets: list[str] = field(default_factory=list)
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))


def sample_keys(values: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of real `values`, whatever the order within the row."""
    bits = values.astype(np.float64).reshape(len(values), -1).view(np.uint64)
    bits ^= bits >> np.uint64(29)
    bits *= np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(29)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    return bits.sum(axis=1).view(np.int64)
