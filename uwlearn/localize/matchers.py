"""Matchers: from a batch of matrices to places, each with the fit of its field."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

import uwsim

from ..data.sources import Source
from .ensemble import Ensemble, draw_ensemble
from .replicas import DEPTH, RANGE
from .search import Found, Heard, Search, together


class Matches(NamedTuple):
    """Arrays [sample, place], the best place first."""

    ranges: np.ndarray
    depths: np.ndarray
    strength: np.ndarray  # a log-likelihood, to a factor that is fitted later
    fit: np.ndarray  # [sample]: |uᴴw|² of the leading vectors and the best replica, averaged over frequency


class Bartlett:
    """wᴴRw / tr R in the nominal ocean, averaged over frequency.

    The leading eigenvector alone picks out the peaks on the grid, at 1/N of the cost. The whole matrix then
    scores them, as each is climbed.
    """

    coarseness: ClassVar[float] = 0.6
    inverse: ClassVar[bool] = False
    peaks: ClassVar[int] = 8

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.search = ensemble, Search(ensemble, self.coarseness, self.inverse)

    @classmethod
    def draw(cls, source: Source, count: int, seed: int) -> Ensemble:
        scenario = source.required_scenario("matched-field processing")
        return draw_ensemble(scenario, source.sensors, count, (0, 0), seed, source.engine)

    def factors(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        return np.linalg.cholesky(_loaded(matrices, 1e-4), upper=True)

    def strength(self, scores: np.ndarray) -> np.ndarray:
        return -np.log(1.02 - np.minimum(scores, 1))

    def heard(self, matrices: np.ndarray, vectors: np.ndarray, live: np.ndarray) -> Heard:
        return Heard(
            vectors, np.ascontiguousarray(self.factors(matrices, vectors), np.complex64), live.astype(float)
        )

    def find(self, heard: Heard) -> Found:
        """Scored places, the best first."""
        peaks = together(
            *(self.search.peaks(heard, ocean, 0, self.peaks) for ocean in range(len(self.ensemble)))
        )
        starts = peaks.best(self.peaks * min(len(self.ensemble), 6))
        return self.search.climbed(heard, starts.which, starts.places, 3).best(starts.which.shape[1])

    def match(self, heard: Heard) -> Matches:
        found = self.find(heard)
        leading = heard._replace(factors=heard.vectors.conj()[:, :, None])
        fit = (
            Search(self.ensemble, self.coarseness)
            .climbed(leading, found.which[:, :1], found.places[:, :1], 0)
            .scores
        )
        return Matches(
            found.places[..., RANGE], found.places[..., DEPTH], self.strength(found.scores), fit[:, 0]
        )

    def margin(self, heard: Heard, reference_depth: float) -> np.ndarray:
        """How much stronger the best place below a depth is than the best above it."""
        count, sides = self.peaks // 2, []
        peaks = self.search.peaks(heard, 0, 0, count, split=reference_depth)
        for side, columns in enumerate((slice(count), slice(count, None))):
            limits = self.ensemble.limits.copy()
            limits[1 - side, DEPTH] = reference_depth
            sides.append(
                self.search.climbed(
                    heard, peaks.which[:, columns], peaks.places[:, columns], 2, limits
                ).scores
            )
        above, below = (self.strength(scores.max(axis=1)) for scores in sides)
        return below - above

    def surface(self, heard: Heard) -> np.ndarray:
        """The first sample's exact power [range, depth], in the ocean and at the tilt that fit it best."""
        best = self.find(heard)
        ramp = heard.live[0] * np.exp(-1j * best.places[0, 0, 2] * self.ensemble.oceans.lean)
        replicas, total = self.search.replicas(best.which[0, 0]), 0
        for frequency in (used := np.flatnonzero(heard.live[0].any(axis=1))):
            replica = replicas[:, :, frequency] * ramp[frequency]
            norm = np.linalg.norm(replica, axis=-1)
            power = (
                np.linalg.norm(replica @ heard.factors[0, frequency].T, axis=-1)
                / np.where(norm > 0, norm, np.nan)
            ) ** 2
            total += (-np.log(power) if self.inverse else power) / len(used)
        return np.exp(total) if self.inverse else np.asarray(total)


class Mvdr(Bartlett):
    """1 / wᴴR⁻¹w, as a geometric mean over frequency. Few snapshots make R singular, so its diagonal is loaded."""

    inverse = True
    peaks = 16

    def factors(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        return np.linalg.inv(np.linalg.cholesky(_loaded(matrices, 1.0)))

    def strength(self, scores: np.ndarray) -> np.ndarray:
        return scores


class Narrowing(Bartlett):
    """Matches the leading vectors over hundreds of oceans and any tilt, at the cost of a few.

    A few oceans are searched whole, to propose places. Each place is then carried to its likeness in many more
    oceans and scored there, and only the places that hold up go on to the rest of the ensemble.
    """

    coarseness = 1.0
    _LOOKS = 8  # whole searches, each in an ocean and at a tilt of its own
    _SPARE_TILT = 1.0  # degrees, beyond what the scenario allows
    # Of each stage: the places that enter it, the share of the ensemble done by its end, and the climbs for each.
    _STAGES = ((8, 0.2, 2), (3, 1.0, 5))
    _KEPT = 256

    @classmethod
    def draw(cls, source: Source, count: int, seed: int) -> Ensemble:
        scenario = source.required_scenario("matched-field processing")
        array = scenario.nominal().array
        low, high = np.subtract(uwsim.extent(scenario.array.tilt), array.tilt)
        # Tilt is searched, and no ensemble could cover the errors of single phones, so neither is drawn.
        fixed = array.model_dump(mode="json", include={"tilt", "gain_error", "phase_error"})
        scenario = scenario.changed({f"array.{name}": value for name, value in fixed.items()})
        tilts = (low - cls._SPARE_TILT, high + cls._SPARE_TILT)
        return draw_ensemble(scenario, source.sensors, count, tilts, seed, source.engine)

    def factors(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        return vectors.conj()[:, :, None]

    def find(self, heard: Heard, effort: int = 1) -> Found:
        search, oceans = self.search, len(self.ensemble)
        tilts = np.ptp(self.ensemble.limits[:, 2]) / (1.5 * self.ensemble.tilt_lobe)
        looks = int(np.clip(min(oceans, self._LOOKS) * np.ceil(tilts), 1, self._LOOKS * effort))
        peaks = together(
            *(
                search.peaks(
                    heard,
                    look % min(oceans, search.most_kept, self._LOOKS),
                    tilt,
                    effort * max(4, 12 // looks),
                )
                for look, tilt in enumerate(search.tilts(looks))
            )
        )
        leaders = search.climbed(heard, peaks.which, peaks.places, 1)
        tried, done = [], 0
        for places, share, climbs in self._STAGES:
            leaders = self._distinct(leaders, places * effort)
            batch = np.arange(done, done := max(1, round(share * oceans)))
            if len(batch):
                scored, leaders = self._carried(heard, leaders, batch, climbs)
                tried.append(scored)
        return together(*tried).best(self._KEPT)

    def _likeness(self, found: Found) -> np.ndarray:
        """The places as they would be in the first ocean."""
        return found.places / self.ensemble.scales(found.which, found.places[..., DEPTH])

    def _distinct(self, found: Found, count: int) -> Found:
        """The best places, passing over any that is on the main lobe of a better one."""
        found = found.best(found.scores.shape[1])
        places = self._likeness(found)[..., :2]
        lobes = self.ensemble.lobes(places[..., RANGE])[..., :2] + 1e-9
        apart = np.square((places[:, :, None] - places[:, None]) / lobes[:, None]).sum(axis=-1)
        repeats = np.triu(apart < 1, 1).any(axis=1)
        return found.take(np.argsort(repeats, axis=1, kind="stable")[:, :count])

    def _carried(self, heard: Heard, leaders: Found, oceans: np.ndarray, climbs: int) -> tuple[Found, Found]:
        """Each leader scored in these oceans, its best few climbed; and the leaders in their best oceans so far."""
        samples, count = leaders.scores.shape
        likeness = self._likeness(leaders)[:, :, None]
        places = likeness * self.ensemble.scales(oceans, likeness[..., DEPTH])
        which = np.broadcast_to(oceans, places.shape[:3]).reshape(samples, -1)
        scored = self.search.climbed(heard, which, places.reshape(samples, -1, 3), 0)
        climbs = min(climbs, len(oceans))
        best = np.argpartition(-scored.scores.reshape(samples, count, -1), climbs - 1, axis=2)[..., :climbs]
        columns = (best + len(oceans) * np.arange(count)[:, None]).reshape(samples, -1)
        climbed = self.search.climbed(heard, *scored.take(columns)[:2], 2)
        for values, better in zip(scored, climbed, strict=True):
            values[np.arange(samples)[:, None], columns] = better
        return scored, together(climbed, leaders)


def _loaded(matrices: np.ndarray, loading: float) -> np.ndarray:
    """Matrices of unit trace, with `loading` times the mean phone power added on the diagonal."""
    trace = np.einsum("sfii->sf", matrices).real[..., None, None]
    phones = matrices.shape[-1]
    return matrices / np.where(trace > 0, trace, 1) + loading / phones * np.eye(phones)
