"""Matched-field search: peaks on a grid of replicas, and then a climb off the grid."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from uwsim.jit import dense

from .ensemble import Ensemble
from .replicas import DEPTH, RANGE, TILT, add_power, climb, fill_replicas, find_peaks

# Of one ocean's replicas, past which the grid is coarsened, and of all those that are kept between batches.
_GRID_BYTES, _KEPT_BYTES = 400e6, 1200e6
_SURFACE_CELLS, _CELLS_AT_ONCE = 2e6, 1024
_LEFT_OUT = 1e-3  # of the replicas' power
_filling = threading.Lock()


class Heard(NamedTuple):
    """A batch of samples, as a search wants it."""

    vectors: np.ndarray  # [sample, frequency, phone]: unit leading eigenvectors
    # [sample, frequency, row, phone]: a matrix M whose wᴴMw is the processor's power, or one row u* for |uᴴw|²
    forms: np.ndarray
    live: np.ndarray  # [sample, frequency, phone]: 1.0, or 0.0 for a dead phone
    # From a probability map, if there is one.
    proposals: Any = None  # [sample, place, axis]: its peaks, the highest first
    convincing_fit: Any = None  # [sample]: the fit at the first of them that would settle the matter

    def take(self, rows: np.ndarray | slice) -> "Heard":
        return Heard._make(values if values is None else values[rows] for values in self)

    def leading(self) -> "Heard":
        """For matching the leading vectors alone."""
        return self._replace(forms=self.vectors.conj()[:, :, None])


class Found(NamedTuple):
    """Places for each sample, in the oceans `which`."""

    which: np.ndarray  # [sample, place]
    places: np.ndarray  # [sample, place, axis]
    scores: np.ndarray  # [sample, place]

    def take(self, columns: np.ndarray) -> "Found":
        rows = np.arange(len(columns))[:, None]
        return Found(*(values[rows, columns] for values in self))

    def best(self, count: int) -> "Found":
        """The highest `count`, in order."""
        return self.take(np.argsort(-self.scores, axis=1)[:, :count])


def together(*parts: Found) -> Found:
    return Found(*(np.concatenate(values, axis=1) for values in zip(*parts, strict=True)))


@dataclass(frozen=True)
class Search:
    """Searches an ensemble. The grid's spacing is `coarseness` main lobes."""

    ensemble: Ensemble
    coarseness: float
    inverse: bool = False  # the forms are inverse matrices, as in MVDR

    @cached_property
    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """Ranges and depths. Ranges spread out as the steeper modes fade."""
        ensemble, (low, high) = self.ensemble, self.ensemble.limits
        fine = np.linspace(low[RANGE], high[RANGE], 1000)
        lobes = np.cumsum(
            np.diff(fine, prepend=fine[0]) / np.interp(fine, ensemble.ranges, ensemble.range_lobe)
        )
        sizes = np.array([lobes[-1], (high[DEPTH] - low[DEPTH]) / ensemble.depth_lobe]) / self.coarseness
        sizes /= max(1, math.sqrt(np.prod(sizes + 1) * 8 * ensemble.oceans.lean.size / _GRID_BYTES))
        ranges, depths = ((np.arange(count) + 0.5) / count for count in np.ceil(sizes).clip(1))
        return np.interp(ranges * lobes[-1], lobes, fine), low[DEPTH] + depths * (high[DEPTH] - low[DEPTH])

    @property
    def most_kept(self) -> int:
        """How many oceans' replicas stay in memory."""
        return max(
            1, int(_KEPT_BYTES / (8 * math.prod(map(len, self.grid)) * self.ensemble.oceans.lean.size))
        )

    @cached_property
    def _kept(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        return {}

    def _replicas(self, ocean: int) -> tuple[np.ndarray, np.ndarray]:
        """A projection [frequency, phone, channel], and the unit replicas [frequency, cell, channel] after it.

        Few modes reach an array of many phones, so a few channels hold all the replicas' power.
        """
        if ocean in self._kept:
            return self._kept[ocean]
        (ranges, depths), oceans = self.grid, self.ensemble.oceans
        values = np.empty((len(ranges), len(depths), *oceans.lean.shape), np.complex64)
        fill_replicas(oceans, ocean, ranges, depths, values)
        values = values.reshape(-1, *oceans.lean.shape).swapaxes(0, 1)
        power, directions = np.linalg.eigh([cells.conj().T @ cells for cells in values])
        channels = (power.cumsum(axis=1) >= _LEFT_OUT * power.sum(axis=1, keepdims=True)).sum(axis=1).max()
        replicas = directions[..., -channels:], values @ directions[..., -channels:]
        if len(self._kept) < self.most_kept:
            self._kept[ocean] = replicas
        return replicas

    def surfaces(self, heard: Heard, ocean: int, tilt: float) -> Iterator[np.ndarray]:
        """The leading vectors' Bartlett power [sample, range, depth], summed over frequency, in a few parts."""
        with _filling:
            projection, replicas = self._replicas(ocean)
        cells = replicas.view(np.float32)
        upright = heard.vectors * np.exp(1j * tilt * self.ensemble.oceans.lean).astype(np.complex64)
        vectors = upright.swapaxes(0, 1) @ projection
        # Rows u and iu against the replicas' interleaved parts give both parts of uᴴw in one real product.
        rows = (
            np.stack([vectors, 1j * vectors], axis=2)
            .view(np.float32)
            .reshape(len(cells), 2 * len(upright), -1)
        )
        step = math.ceil(_SURFACE_CELLS / cells.shape[1])
        for first in range(0, len(upright), step):
            some = rows[:, 2 * first : 2 * (first + step)]
            surface = np.zeros((some.shape[1] // 2, cells.shape[1]), np.float32)
            for cell in range(0, cells.shape[1], _CELLS_AT_ONCE):
                for its_rows, its_cells in zip(some, cells, strict=True):
                    add_power(surface, its_rows @ its_cells[cell : cell + _CELLS_AT_ONCE].T, cell)
            yield surface.reshape(-1, *map(len, self.grid))

    def peaks(self, heard: Heard, ocean: int, tilt: float, count: int, split: float | None = None) -> Found:
        """The `count` highest peaks in one ocean. With a depth to `split` at, that many above and then below it."""
        ranges, depths = self.grid
        middle = [] if split is None else [int(np.searchsorted(depths, split))]
        cells, heights = [], []
        for surface in self.surfaces(heard, ocean, tilt):
            shape = (len(middle) + 1, len(surface), count)
            their_cells, their_heights = np.empty((*shape, 2), np.int64), np.empty(shape, np.float32)
            for band, (top, bottom) in enumerate(zip([0, *middle], [*middle, len(depths)], strict=True)):
                top = min(top, len(depths) - 1)
                find_peaks(surface, top, max(bottom, top + 1), their_cells[band], their_heights[band])
            cells.append(np.hstack(list(their_cells)))
            heights.append(np.hstack(list(their_heights)))
        i, j = np.moveaxis(np.concatenate(cells), -1, 0)
        places = np.stack([ranges[i], depths[j], np.full(i.shape, tilt)], axis=-1)
        return Found(np.full(i.shape, ocean), places, np.concatenate(heights))

    def climbed(
        self,
        heard: Heard,
        which: np.ndarray,
        places: np.ndarray,
        rounds: int,
        limits: np.ndarray | None = None,
    ) -> Found:
        """The places with the processor's exact scores, after `rounds` of climbing."""
        limits = self.ensemble.limits if limits is None else limits
        which, places = dense(which), dense(np.clip(places, *limits))
        steps = 0.4 * self.ensemble.lobes(places[..., RANGE]) if rounds else places
        scores, samples = np.empty(which.shape), (heard.forms, heard.live, self.inverse)
        climb(self.ensemble.oceans, *samples, limits, rounds, which, places, steps, scores)
        return Found(which, places, scores)

    def tilts(self, count: int) -> np.ndarray:
        """Evenly through those that are searched, with neighbours far apart."""
        low, high = self.ensemble.limits[:, TILT]
        return low + (high - low) * ((0.5 + 0.381966 * np.arange(count)) % 1)
