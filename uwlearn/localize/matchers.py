"""Matchers: from a batch of matrices to places, each with the fit of its field."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..data.sources import Source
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

    coarseness: ClassVar[float] = 0.7
    inverse: ClassVar[bool] = False
    peaks: ClassVar[int] = 8

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self.search = ensemble, Search(ensemble, self.coarseness, self.inverse)
        self._leading = Search(ensemble, self.coarseness)

    @classmethod
    def draw(cls, source: Source, count: int, seed: int) -> Ensemble:
        scenario = source.required_scenario("matched-field processing")
        return draw_ensemble(scenario, source.sensors, count, (0, 0), seed, source.engine)

    def forms(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        trace = np.einsum("sfii->sf", matrices).real[..., None, None]
        return (matrices.view(np.float32) / np.where(trace > 0, trace, 1)).view(np.complex64)

    def strength(self, scores: np.ndarray) -> np.ndarray:
        return -np.log(1.02 - np.minimum(scores, 1))

    def heard(self, matrices: np.ndarray, vectors: np.ndarray, live: np.ndarray) -> Heard:
        return Heard(
            vectors, np.ascontiguousarray(self.forms(matrices, vectors), np.complex64), live.astype(float)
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
        fit = self._leading.climbed(heard.leading(), found.which[:, :1], found.places[:, :1], 0).scores
        ranges, depths, tilts = np.moveaxis(found.places, -1, 0)
        return Matches(ranges, depths, self.strength(found.scores), fit[:, 0], found.which[:, 0], tilts[:, 0])

    def margin(self, heard: Heard, reference_depth: float) -> np.ndarray:
        """How much stronger the best place below a depth is than the best above it."""
        count, sides = 2, []
        peaks = self.search.peaks(heard, 0, 0, count, split=reference_depth)
        for side, columns in enumerate((slice(count), slice(count, None))):
            limits = self.ensemble.limits.copy()
            limits[1 - side, DEPTH] = reference_depth
            found = self._leading.climbed(
                heard.leading(), peaks.which[:, columns], peaks.places[:, columns], 2, limits
            )
            sides.append(self.search.climbed(heard, found.which, found.places, 0).scores)
        above, below = (self.strength(scores.max(axis=1)) for scores in sides)
        return below - above

    def surface(self, heard: Heard, ocean: int, tilt: float) -> tuple[np.ndarray, ...]:
        """Ranges, depths and the first sample's exact power [range, depth], on a grid fine enough to look at."""
        ranges, depths = Search(self.ensemble, 0.25).grid
        places = np.stack(np.meshgrid(ranges, depths, tilt, indexing="ij"), axis=-1)
        flat = places.reshape(1, -1, 3)
        scores = self.search.climbed(heard.take(slice(1)), np.full(flat.shape[:2], ocean), flat, 0).scores
        return ranges, depths, (np.exp(scores) if self.inverse else scores).reshape(places.shape[:2])


class Mvdr(Bartlett):
    """1 / wᴴR⁻¹w, as a geometric mean over frequency.

    Few snapshots make R singular, so the mean phone power is added on its diagonal.
    """

    inverse = True
    peaks = 16

    def forms(self, matrices: np.ndarray, vectors: np.ndarray) -> Any:
        phones = matrices.shape[-1]
        return np.linalg.inv(super().forms(matrices, vectors) + np.eye(phones, dtype=np.float32) / phones)

    def strength(self, scores: np.ndarray) -> np.ndarray:
        return scores
