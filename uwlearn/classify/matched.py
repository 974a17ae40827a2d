"""Matched-field processing as a classifier: is the best match below the reference depth, or above it?"""

from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

import uwsim

from ..data.reader import Batch
from ..data.sources import Source
from ..learners.calibration import fitted_sharpness
from ..localize.cores import in_parallel
from ..localize.ensemble import Ensemble
from ..localize.localizer import HELD_OUT, first_batches
from ..localize.matchers import Bartlett, Mvdr
from ..matrices import leading_vectors
from ..model import Model


class BartlettClassifier(Model):
    """It matches in the nominal ocean. Samples only set how sure of a margin it is."""

    matcher_class: ClassVar[type[Bartlett]] = Bartlett
    simulated_size = 4 * HELD_OUT

    def fit(self, source: Source) -> None:
        self.reference_depth = source.required_scenario("matched-field processing").source.reference_depth
        if self.reference_depth is None:
            raise uwsim.InputError("the scenario has no classes. Set source.reference_depth, in m.")
        self.matcher = self.matcher_class(self.matcher_class.draw(source, 1, self.seed))
        held_out = first_batches(source.validation, HELD_OUT)
        margins = np.concatenate([self._margin(batch) for batch in held_out])
        labels = np.concatenate([batch["submerged"] for batch in held_out]).astype(int)
        scale = 1 / (margins.std() + 1e-9)
        self.sharpness = scale * fitted_sharpness(np.stack([0 * margins, scale * margins], axis=1), labels)

    def predict_batch(self, batch: Batch) -> dict[str, np.ndarray]:
        return {"p_submerged": expit(self.sharpness * self._margin(batch))}

    def state(self) -> dict[str, Any]:
        ensemble = self.matcher.ensemble.state()
        return {"ensemble": ensemble, "reference_depth": self.reference_depth, "sharpness": self.sharpness}

    def restore(self, state: dict[str, Any]) -> None:
        self.matcher = self.matcher_class(Ensemble.restored(state["ensemble"]))
        self.reference_depth, self.sharpness = state["reference_depth"], state["sharpness"]

    def _margin(self, batch: Batch) -> np.ndarray:
        assert self.reference_depth is not None
        depth = self.reference_depth

        def margins(part: Batch) -> np.ndarray:
            heard = self.matcher.heard(part["pcsdm"], leading_vectors(part["pcsdm"]), part["live"])
            return self.matcher.margin(heard, depth)

        return np.concatenate(in_parallel(margins, batch))


class MvdrClassifier(BartlettClassifier):
    matcher_class = Mvdr
