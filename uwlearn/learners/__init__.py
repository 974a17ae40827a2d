"""Learners that turn features into the probabilities of any number of classes. They know no acoustics."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from .examples import Examples


class Learner(ABC):
    """Classes are numbered from 0. One that the training data lacks gets a probability near 0."""

    # The settings that the search over the validation set chose.
    chosen: dict[str, Any]

    def __init__(self, classes: int, seed: int) -> None:
        self.classes, self.seed = classes, seed

    @abstractmethod
    def fit(self, train: Examples, validation: Examples) -> None: ...

    @abstractmethod
    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """[sample, class]"""

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @abstractmethod
    def restore(self, state: dict[str, Any]) -> None: ...
