"""The default's matcher: hundreds of oceans and any tilt, at the cost of a few.

Most samples are settled by the map's highest peak, once some ocean's field there fits them as well as their
noise allows. For the rest, as for most measured data, a few oceans are searched whole to propose other places.
Each place is then carried to its likeness in every ocean, and scored there.
"""

from typing import Any

import numpy as np

import uwsim

from ..data.sources import Source
from .bins import Bins
from .ensemble import Ensemble, draw_ensemble
from .matchers import Bartlett
from .replicas import DEPTH, RANGE, TILT, find_peaks
from .search import Found, Heard, together

_PROPOSALS = _RIVALS = 3  # places from the map, and from the searches
_LOOKS = 8  # whole searches, each in an ocean and at a tilt of its own
_CLIMBS = 4  # each place is refined in this many of its best oceans
_KEPT = 128
_SPARE_TILT = 1.0  # degrees, beyond what the scenario allows
# A peak convinces with this much probability within two bins of it, and this share of the attainable fit.
_SURE, _NEARLY = 0.7, 0.92


def with_proposals(heard: Heard, learned: np.ndarray, bins: Bins, attainable: np.ndarray) -> Heard:
    """`heard`, with the peaks of the maps [sample, range bin, depth bin]."""
    cells, heights = (
        np.empty((len(learned), _PROPOSALS, 2), np.int64),
        np.empty((len(learned), _PROPOSALS), np.float32),
    )
    find_peaks(learned, 0, learned.shape[2], cells, heights)
    log_ranges, depths = (
        centres.reshape(bins.shape)[cells[..., 0], cells[..., 1]] for centres in bins.centres()
    )
    rows, columns = (
        abs(np.arange(size) - cells[:, 0, axis, None]) <= 2 for axis, size in enumerate(bins.shape)
    )
    sure = (rows[:, None] @ learned @ columns[..., None]).ravel() > _SURE
    return heard._replace(
        proposals=np.stack([np.exp(log_ranges), depths, 0 * depths], axis=-1),
        convincing_fit=np.where(sure, _NEARLY * attainable, np.inf),
    )


class Narrowing(Bartlett):
    """It matches the leading vectors alone."""

    coarseness = 1.0

    @classmethod
    def draw(cls, source: Source, count: int, seed: int) -> Ensemble:
        scenario = source.required_scenario("matched-field processing")
        array = scenario.nominal().array
        low, high = np.subtract(uwsim.extent(scenario.array.tilt), uwsim.extent(array.tilt))
        # Tilt is searched, and no ensemble could cover the errors of single phones, so neither is drawn.
        fixed = array.model_dump(mode="json", include={"tilt", "gain_error", "phase_error"})
        scenario = scenario.changed({f"array.{name}": value for name, value in fixed.items()})
        return draw_ensemble(
            scenario, source.sensors, count, (low - _SPARE_TILT, high + _SPARE_TILT), seed, source.engine
        )

    def forms(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        return vectors.conj()[:, :, None]

    def find(self, heard: Heard) -> Found:
        found = self._carried(heard, self._proposed(heard, 1), min(len(self.ensemble), _KEPT))
        if (doubted := found.scores[:, 0] < heard.convincing_fit).any():
            heard = heard.take(doubted)
            places = together(self._proposed(heard, _PROPOSALS), self._rivals(heard))
            for values, better in zip(found, self._carried(heard, places, len(self.ensemble)), strict=True):
                values[doubted] = better[:, : values.shape[1]]
        return found

    def _proposed(self, heard: Heard, count: int) -> Found:
        places = heard.proposals[:, :count]
        return self.search.climbed(heard, np.zeros(places.shape[:2], int), places, 1)

    def _rivals(self, heard: Heard) -> Found:
        """The best places of the whole searches."""
        search, ensemble = self.search, self.ensemble
        oceans = min(len(ensemble), search.most_kept, _LOOKS)
        tilts = np.ceil(np.ptp(ensemble.limits[:, TILT]) / (1.5 * ensemble.tilt_lobe))
        looks = enumerate(search.tilts(int(min(oceans * tilts, _LOOKS))))
        peaks = together(*(search.peaks(heard, look % oceans, tilt, 4) for look, tilt in looks))
        peaks = self._distinct(peaks, 3 * _RIVALS)
        return self._distinct(search.climbed(heard, peaks.which, peaks.places, 1), _RIVALS)

    def _likeness(self, found: Found) -> np.ndarray:
        """The places as they would be in the first ocean."""
        return found.places / self.ensemble.scales(found.which, found.places[..., DEPTH])

    def _distinct(self, found: Found, count: int) -> Found:
        """The best places, passing over any that is on the main lobe of a better one."""
        found = found.best(found.scores.shape[1])
        places = self._likeness(found)
        lobes = self.ensemble.lobes(places[..., RANGE]) + 1e-9
        apart = sum(
            np.square((places[:, :, None, axis] - places[:, None, :, axis]) / lobes[:, None, :, axis])
            for axis in (RANGE, DEPTH)
        )
        repeats = np.triu(apart < 1, 1).any(axis=1)
        return found.take(np.argsort(repeats, axis=1, kind="stable")[:, :count])

    def _carried(self, heard: Heard, leaders: Found, oceans: int) -> Found:
        """The best of the leaders' likenesses in the first `oceans`, after the best few of each are climbed."""
        samples, count = leaders.scores.shape
        likeness, which = self._likeness(leaders)[:, :, None], np.arange(oceans)
        places = (likeness * self.ensemble.scales(which, likeness[..., DEPTH])).reshape(samples, -1, 3)
        scored = self.search.climbed(heard, np.tile(which, (samples, count)), places, 0)
        best = np.argsort(-scored.scores.reshape(samples, count, oceans))[..., :_CLIMBS]
        columns = (best + oceans * np.arange(count)[:, None]).reshape(samples, -1)
        for values, better in zip(
            scored, self.search.climbed(heard, *scored.take(columns)[:2], 2), strict=True
        ):
            values[np.arange(samples)[:, None], columns] = better
        return scored.best(_KEPT)
