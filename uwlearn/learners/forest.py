"""A random forest, with Choi's search over the number of trees and of features to a split."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import uwsim

from . import Learner
from .examples import Examples


class Forest(Learner):
    """A small forest is the start of a larger one, so only the largest of `trees` is grown."""

    def __init__(
        self,
        classes: int,
        seed: int,
        trees: Sequence[int] = (2, 4, 8, 16, 32, 64, 128, 256),
        max_features: Sequence[str] = ("log2", "sqrt"),
    ) -> None:
        super().__init__(classes, seed)
        self.trees, self.max_features = trees, max_features

    def fit(self, train: Examples, validation: Examples) -> None:
        (features, labels), (held_features, held_labels) = train.arrays(), validation.arrays()
        # Trees read one feature of many samples at a time.
        features = np.asfortranarray(features)
        best = np.inf
        with uwsim.progress("Growing forests", len(self.max_features)) as advance:
            for rule in self.max_features:
                forest = RandomForestClassifier(
                    max(self.trees), max_features=rule, random_state=self.seed, n_jobs=-1
                )
                trees = forest.fit(features, labels).estimators_
                votes = np.zeros((len(held_labels), forest.n_classes_))
                for count, tree in enumerate(trees, 1):
                    votes += tree.predict_proba(held_features, check_input=False)
                    if count in self.trees:
                        errors = np.mean(forest.classes_[votes.argmax(axis=1)] != held_labels)
                        if errors < best:
                            best, self.forest, self.chosen = (
                                errors,
                                forest,
                                {"trees": count, "max_features": rule},
                            )
                advance(1)
        del self.forest.estimators_[self.chosen["trees"] :]
        self.forest.set_params(n_estimators=self.chosen["trees"], n_jobs=None)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(features), self.classes))
        probabilities[:, self.forest.classes_] = self.forest.predict_proba(features)
        return probabilities

    def state(self) -> dict[str, Any]:
        return {"forest": self.forest, "chosen": self.chosen}

    def restore(self, state: dict[str, Any]) -> None:
        self.forest, self.chosen = state["forest"], state["chosen"]
        # scikit-learn follows a tree's indices without checking them.
        for tree in (estimator.tree_ for estimator in self.forest.estimators_):
            forks = np.flatnonzero(tree.children_left != -1)
            children, used = (
                np.stack([tree.children_left, tree.children_right])[:, forks],
                tree.feature[forks],
            )
            sound = (
                (children > forks)
                & (children < tree.node_count)
                & (used >= 0)
                & (used < self.forest.n_features_in_)
            )
            if not sound.all():
                raise ValueError("a tree points outside itself")
