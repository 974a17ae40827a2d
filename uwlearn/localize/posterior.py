"""From scored places and a probability map to one position, with intervals that hold."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from uwsim.jit import dense, inlined, kernel

from .bins import Bins
from .matchers import Matches

# A little over 90%, since it is estimated from a few thousand samples at most.
COVERAGE = 0.91
# Places this close count as one answer: in the logarithm of range, and as a share of the depths searched.
_NEAR_RANGE, _NEAR_DEPTH = 0.03, 1 / 40
# However sure the map is, it keeps this share spread evenly: the sea is never quite like its training.
_DOUBT = 0.05
_FINE_BINS = 512


class Evidence(NamedTuple):
    matches: Matches | None
    map: np.ndarray | None  # [sample, range bin, depth bin], summing to 1


@dataclass(frozen=True)
class Posterior:
    """A mixture of the matches, weighted by exp(sharpness × strength) × map^trust, and of the map itself."""

    bins: Bins
    sharpness: float = 1.0
    trust: float = 0.0
    lean: tuple[float, float] = (0.0, 0.0)  # the matches' share is the logistic of a + b × fit
    padding: tuple[float, float] = (0.0, 0.0)  # added to each end of an interval: of ln range, and of depth

    def cloud(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ln range, depth and weight of places [sample, place]."""
        matches, learned = evidence
        parts: list[tuple[np.ndarray, ...]] = []
        if matches is not None:
            weights = softmax(
                self.sharpness * matches.strength + self.trust * self._log_map(evidence), axis=1
            )
            parts.append((np.log(matches.ranges), matches.depths, weights * self._share(evidence)))
        if learned is not None:
            weights = learned.reshape(len(learned), -1) * (1 - self._share(evidence))
            parts.append(np.broadcast_arrays(*self.bins.centres(), weights))
        log_ranges, depths, weights = (np.hstack(values, dtype=float) for values in zip(*parts, strict=True))
        return log_ranges, depths, weights

    def summary(self, evidence: Evidence) -> np.ndarray:
        """[sample, (ln range, depth), (estimate, 5%, 95%)], before padding."""
        cloud = self.cloud(evidence)
        summary = np.empty((len(cloud[0]), 2, 3))
        _summarise(*map(dense, cloud), self.bins.extent, self._near(), summary)
        return summary

    def fitted(self, evidence: Evidence, truth: np.ndarray) -> "Posterior":
        """With the weights that put the most probability near the truth [sample, (ln range, depth)]."""
        matches, learned = evidence
        if matches is None:
            return self
        log_map, near = self._log_map(evidence), self._near()

        def closeness(log_ranges: np.ndarray, depths: np.ndarray) -> np.ndarray:
            offsets = ((log_ranges - truth[:, :1]) / near[0]) ** 2 + ((depths - truth[:, 1:]) / near[1]) ** 2
            return np.exp(-offsets) + np.exp(-offsets / 9)

        by_match = closeness(np.log(matches.ranges), matches.depths)
        by_map = (
            0
            if learned is None
            else (learned.reshape(len(truth), -1) * closeness(*self.bins.centres())).sum(axis=1)
        )

        def candidate(x: np.ndarray) -> "Posterior":
            return replace(
                self, sharpness=float(np.exp(x[0])), trust=float(x[1]), lean=(float(x[2]), float(x[3]))
            )

        def loss(x: np.ndarray) -> float:
            trial = candidate(x)
            share = np.ravel(trial._share(evidence))
            weights = softmax(trial.sharpness * matches.strength + trial.trust * log_map, axis=1)
            return -float(
                np.log(share * (weights * by_match).sum(axis=1) + (1 - share) * by_map + 1e-3).mean()
            )

        bounds = [(0, 6), (0, 1), (-10, 10), (0, 20)]
        return candidate(minimize(loss, [3, 0.5, 0, 2], bounds=bounds, tol=1e-5).x)

    def padded(self, summary: np.ndarray, truth: np.ndarray) -> "Posterior":
        """With the padding under which the intervals of these held-out samples cover (conformal prediction)."""
        outside = np.maximum(summary[..., 1] - truth, truth - summary[..., 2])
        level = min(1.0, COVERAGE * (1 + 1 / len(truth)))
        return replace(self, padding=tuple(np.quantile(outside, level, axis=0, method="higher").tolist()))

    def _near(self) -> np.ndarray:
        return np.array([_NEAR_RANGE, _NEAR_DEPTH * np.ptp(self.bins.extent[1])])

    def _share(self, evidence: Evidence) -> Any:
        if evidence.matches is None or evidence.map is None:
            return float(evidence.map is None)
        return expit(self.lean[0] + self.lean[1] * evidence.matches.fit[:, None])

    def _log_map(self, evidence: Evidence) -> Any:
        matches, learned = evidence
        if matches is None or learned is None:
            return 0.0
        rows = np.arange(len(learned))[:, None]
        return np.log(
            learned[(rows, *self.bins.index(matches.ranges, matches.depths))] + _DOUBT / learned[0].size,
            dtype=float,
        )


@inlined
def _quantile(histogram: Any, share: float) -> float:
    """As a share of the histogram's span."""
    for index in range(len(histogram)):
        if histogram[index] >= share:
            return (index + share / histogram[index]) / len(histogram)
        share -= histogram[index]
    return 1.0


@kernel("void(f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[::1], f8[:, :, ::1])")
def _summarise(log_ranges: Any, depths: Any, weights: Any, extent: Any, near: Any, summary: Any) -> None:
    """The estimate is the mean of the heaviest neighbourhood, as the mean of all may fall between two lobes."""
    span = (extent[0, 1] - extent[0, 0], extent[1, 1] - extent[1, 0])
    coarse = np.empty((3, int(span[0] / near[0]) + 3, int(span[1] / near[1]) + 3))  # weight, and two moments
    fine = np.empty((2, _FINE_BINS))
    for sample in range(len(weights)):
        coarse.fill(0.0)
        fine.fill(0.0)
        for place in range(weights.shape[1]):
            weight = weights[sample, place]
            x = min(max(log_ranges[sample, place] - extent[0, 0], 0.0), span[0])
            y = min(max(depths[sample, place] - extent[1, 0], 0.0), span[1])
            i, j = int(x / near[0]) + 1, int(y / near[1]) + 1
            coarse[0, i, j] += weight
            coarse[1, i, j] += weight * x
            coarse[2, i, j] += weight * y
            fine[0, min(int(x / span[0] * _FINE_BINS), _FINE_BINS - 1)] += weight
            fine[1, min(int(y / span[1] * _FINE_BINS), _FINE_BINS - 1)] += weight
        heaviest = -1.0
        for i in range(1, coarse.shape[1] - 1):
            for j in range(1, coarse.shape[2] - 1):
                weight = x = y = 0.0
                for near_i in range(i - 1, i + 2):
                    for near_j in range(j - 1, j + 2):
                        weight += coarse[0, near_i, near_j]
                        x += coarse[1, near_i, near_j]
                        y += coarse[2, near_i, near_j]
                if weight > heaviest:
                    heaviest = weight
                    summary[sample, 0, 0], summary[sample, 1, 0] = (
                        extent[0, 0] + x / weight,
                        extent[1, 0] + y / weight,
                    )
        for axis in range(2):
            summary[sample, axis, 1] = extent[axis, 0] + span[axis] * _quantile(fine[axis], 0.05)
            summary[sample, axis, 2] = extent[axis, 0] + span[axis] * _quantile(fine[axis], 0.95)
