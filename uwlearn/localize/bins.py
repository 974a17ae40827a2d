"""The bins of a probability map: even in the logarithm of range, and in depth."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_RANGE_STEP, _MOST_RANGE_BINS, _DEPTH_BINS = 0.03, 128, 32


@dataclass(frozen=True)
class Bins:
    extent: np.ndarray  # [(ln range, depth), (low, high)]

    @classmethod
    def covering(cls, ranges: ArrayLike, depths: ArrayLike) -> "Bins":
        extent = np.array([[np.min(values), np.max(values)] for values in (np.log(ranges), depths)], float)
        extent[:, 1] = np.maximum(extent[:, 1], extent[:, 0] + 1e-6)
        return cls(extent)

    @property
    def shape(self) -> tuple[int, int]:
        return min(math.ceil(np.ptp(self.extent[0]) / _RANGE_STEP), _MOST_RANGE_BINS), _DEPTH_BINS

    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Of ln range and of depth."""
        log_ranges, depths = (
            np.linspace(low, high, count + 1)
            for (low, high), count in zip(self.extent, self.shape, strict=True)
        )
        return log_ranges, depths

    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """ln range and depth of every bin, flat."""
        log_ranges, depths = np.meshgrid(
            *((edges[1:] + edges[:-1]) / 2 for edges in self.edges()), indexing="ij"
        )
        return log_ranges.ravel(), depths.ravel()

    def index(
        self, ranges: np.ndarray, depths: np.ndarray, jitter: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The nearest bins along the two axes, after adding `jitter` [..., 2], which is in bins."""
        shares = (np.stack([np.log(ranges), depths], axis=-1) - self.extent[:, 0]) / np.ptp(
            self.extent, axis=1
        )
        bins = np.clip(shares * self.shape + jitter, 0, np.subtract(self.shape, 1)).astype(np.int64)
        return bins[..., 0], bins[..., 1]
