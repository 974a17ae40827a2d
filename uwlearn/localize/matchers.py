"""Matchers: from a batch of matrices to places, each with the fit of its field."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..data.sources import Source
from .cores import in_parallel
from .ensemble import Ensemble, draw_ensemble
from .replicas import DEPTH
from .search import Found, Heard, Search, together


class Matches(NamedTuple):
    """Arrays [sample, place], the best place first."""

    ranges: np.ndarray
    depths: np.ndarray
    strength: np.ndarray  # a log-likelihood, to a factor that is fitted later
    fit: np.ndarray  # [sample]: |uᴴw|² of the leading vectors and the best replica, averaged over frequency
    ocean: np.ndarray  # [sample]: that replica's
    tilt: np.ndarray  # [sample]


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
        found = together(*in_parallel(lambda rows: self.find(heard.take(rows)), len(heard.live)), axis=0)
        best, leading = found.best(1), heard._replace(factors=heard.vectors.conj()[:, :, None])
        fit = Search(self.ensemble, self.coarseness).climbed(leading, best.which, best.places, 0).scores
        ranges, depths, tilts = np.moveaxis(found.places, -1, 0)
        return Matches(ranges, depths, self.strength(found.scores), fit[:, 0], found.which[:, 0], tilts[:, 0])

    def margin(self, heard: Heard, reference_depth: float) -> np.ndarray:
        """How much stronger the best place below a depth is than the best above it."""
        count, sides = 2, []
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

    def surface(self, heard: Heard, ocean: int, tilt: float) -> np.ndarray:
        """The first sample's exact power [range, depth] over the grid."""
        places = np.stack(np.meshgrid(*self.search.grid, tilt, indexing="ij"), axis=-1)
        flat = places.reshape(1, -1, 3)
        scores = self.search.climbed(heard.take(slice(1)), np.full(flat.shape[:2], ocean), flat, 0).scores
        return (np.exp(scores) if self.inverse else scores).reshape(places.shape[:2])


class Mvdr(Bartlett):
    """1 / wᴴR⁻¹w, as a geometric mean over frequency. Few snapshots make R singular, so its diagonal is loaded."""

    inverse = True
    peaks = 16

    def factors(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        return np.linalg.inv(np.linalg.cholesky(_loaded(matrices, 1.0)))

    def strength(self, scores: np.ndarray) -> np.ndarray:
        return scores


def _loaded(matrices: np.ndarray, loading: float) -> np.ndarray:
    """Matrices of unit trace, with `loading` times the mean phone power added on the diagonal."""
    trace = np.einsum("sfii->sf", matrices).real[..., None, None]
    phones = matrices.shape[-1]
    return matrices / np.where(trace > 0, trace, 1) + loading / phones * np.eye(phones)
