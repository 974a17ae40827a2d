"""The localizers, each a matcher, a mapper or both. Only those with a mapper import torch or scikit-learn."""

from typing import ClassVar

from ..registry import resolve
from .bins import Bins
from .localizer import HELD_OUT, Localizer, Mapper
from .matchers import Bartlett, Mvdr
from .narrowing import Narrowing


class BartlettLocalizer(Localizer):
    matcher_class = Bartlett
    answers_with_peak = True
    simulated_size = 4 * HELD_OUT


class MvdrLocalizer(BartlettLocalizer):
    matcher_class = Mvdr


class EnsembleLocalizer(BartlettLocalizer):
    """The best Bartlett match in any of some drawn oceans and arrays, each searched whole."""

    defaults: ClassVar = {"oceans": 100}


class NetworkLocalizer(Localizer):
    defaults: ClassVar = {"epochs": None}
    simulated_size = 300_000

    def new_mapper(self, bins: Bins) -> Mapper:
        shape = len(self.sensors.frequency), len(self.sensors.phone_depth)
        return resolve("uwlearn.localize.network:NetworkMapper")(
            bins, shape, self.seed, self.options["epochs"]
        )


class HybridLocalizer(NetworkLocalizer):
    """The default: the network proposes, and matching over hundreds of oceans confirms or overrules it.

    Trained on files that do not describe their ocean, it is the network alone.
    """

    matcher_class = Narrowing
    defaults: ClassVar = {"epochs": None, "oceans": 256}


class _BinnedLocalizer(Localizer):
    learner: ClassVar[str]
    defaults: ClassVar = {"features": "pcsdm"}

    def new_mapper(self, bins: Bins) -> Mapper:
        from .binned import BinnedMapper

        options = {name: value for name, value in self.options.items() if name != "features" and value}
        learners = [resolve(self.learner)(classes, self.seed, **options) for classes in bins.shape]
        return BinnedMapper(bins, self.options["features"], learners)


class ForestLocalizer(_BinnedLocalizer):
    learner = "uwlearn.learners.forest:Forest"
    defaults: ClassVar = {"features": "pcsdm", "trees": None}


class SvmLocalizer(_BinnedLocalizer):
    learner = "uwlearn.learners.svm:Svm"
    defaults: ClassVar = {"features": "pcsdm", "costs": (1, 10, 100), "gammas": (0.03, 0.1, 0.3)}


class FnnLocalizer(_BinnedLocalizer):
    learner = "uwlearn.learners.networks:Fnn"
    defaults: ClassVar = {"features": "pcsdm", "epochs": None}
