"""The classifiers of Choi, Choo and Lee (2019): one of four features, given to one of four learners."""

from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from ..data.reader import Batch
from ..data.sources import Source
from ..learners import Learner
from ..learners.examples import Examples, Pair
from ..learners.forest import Forest
from ..learners.networks import Fnn, Vgg16
from ..learners.svm import Svm
from ..matrices import Features
from ..model import Model


class PaperClassifier(Model):
    """Every option but `features` goes to the learner."""

    learner_class: ClassVar[type[Learner]]

    def fit(self, source: Source) -> None:
        def examples(batch: Batch) -> Pair:
            return self.inputs(batch), batch["submerged"].astype(np.int64)

        self.features = Features.for_source(self.options["features"], source)
        self.learner = self._new_learner()
        self.learner.fit(Examples(source.train, examples), Examples(source.validation, examples))

    def inputs(self, batch: Batch) -> np.ndarray:
        return self.features.vectors(batch["pcsdm"])

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        return {"p_submerged": self.learner.probabilities(self.inputs(batch))[:, 1]}

    def state(self) -> dict[str, Any]:
        return {"features": asdict(self.features), "learner": self.learner.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.features = Features(**state["features"])
        self.learner = self._new_learner()
        self.learner.restore(state["learner"])

    def _new_learner(self) -> Learner:
        options = {
            name: value for name, value in self.options.items() if name != "features" and value is not None
        }
        return self.learner_class(2, self.seed, **options)


class ForestClassifier(PaperClassifier):
    learner_class = Forest
    defaults: ClassVar = {"features": "pcsdm", "trees": None, "max_features": None}


class SvmClassifier(PaperClassifier):
    learner_class = Svm
    defaults: ClassVar = {"features": "pcsdm", "costs": None, "gammas": None}


class FnnClassifier(PaperClassifier):
    learner_class = Fnn
    defaults: ClassVar = {"features": "pcsdm", "epochs": None}


class VggClassifier(PaperClassifier):
    learner_class = Vgg16
    defaults: ClassVar = {"features": "pcsdm", "epochs": 12}

    def inputs(self, batch: Batch) -> np.ndarray:
        return self.features.images(batch["pcsdm"])
