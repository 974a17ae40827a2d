"""Many casts as a mean and empirical orthogonal functions (EOFs), on as few depths as they need."""

from collections.abc import Sequence

import numpy as np

from .cast import Cast

MOST_LEVELS = 1000  # at which casts are compared, before the grid is thinned


def on_common_depths(casts: Sequence[Cast]) -> tuple[np.ndarray, np.ndarray]:
    """Depths from the surface to the deepest cast's end, and speed[cast, depth].

    A cast keeps its first speed up to the surface. Below its end it follows the mean of the deeper casts,
    with a departure that shrinks as their spread does.
    """
    measured = np.sort(np.concatenate([[0.0], *(cast.depth for cast in casts)]))
    depth = np.unique(measured)
    if len(depth) > MOST_LEVELS:
        depth = np.unique(np.quantile(measured, np.linspace(0, 1, MOST_LEVELS), method="nearest"))
    speed = np.array([np.interp(depth, cast.depth, cast.speed) for cast in casts])
    ends = np.array([np.searchsorted(depth, cast.depth[-1], side="right") - 1 for cast in casts])
    for end in np.unique(ends)[-2::-1]:
        deeper, short = speed[ends > end, end:], ends == end
        mean, spread = deeper.mean(axis=0), deeper.std(axis=0)
        if len(deeper) >= 5 and spread[0] > 0:
            fading = np.minimum(spread / spread[0], 1)
        else:  # too few to have a spread
            fading = (depth[end] + 1) / (depth[end:] + 1)
        speed[short, end:] = mean + np.outer(speed[short, end] - mean[0], fading)
    return depth, speed


def needed_levels(depth: np.ndarray, speed: np.ndarray, tolerance: float) -> list[int]:
    """The levels between which straight lines miss speed[cast, depth] by at most `tolerance`.

    The miss is the root mean square over the casts, at the worst depth (Douglas and Peucker's method).
    """

    def misses(top: int, base: int) -> np.ndarray:
        share = (depth[top:base] - depth[top]) / (depth[base] - depth[top])
        line = speed[:, [top]] + np.outer(speed[:, base] - speed[:, top], share)
        return np.sqrt(np.mean((speed[:, top:base] - line) ** 2, axis=0))

    kept, spans = [0], [(0, len(depth) - 1)]
    while spans:
        top, base = spans.pop()
        miss = misses(top, base)
        if miss.max() > tolerance:
            worst = top + int(miss.argmax())
            spans += [(worst, base), (top, worst)]
        elif len(kept) > 1 and misses(kept[-2], base).max() <= tolerance:
            kept[-1] = base  # an early cut that later ones made needless
        else:
            kept.append(base)
    return kept


def predictive_covariance(depth: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """The covariance of a cast that is not among speed[cast, depth], about their mean."""
    from scipy.special import ndtri, stdtrit

    count = len(speed)
    # A few casts show only a few shapes. Weakening the ties between distant depths admits the others,
    # and leaves the variance at each depth as it is.
    unseen = len(depth) / (len(depth) + count)
    levels = np.arange(len(depth))
    nearness = np.exp(-np.abs(levels[:, None] - levels) / 2)
    # The mean and the spread are only estimates: a new value follows Student's t, whose 95% interval we
    # match. Under three degrees of freedom that would leave the speeds that water can have.
    widening = (1 + 1 / count) * (stdtrit(max(count - 1, 3), 0.975) / ndtri(0.975)) ** 2
    return widening * np.cov(speed, rowvar=False) * (1 - unseen + unseen * nearness)


def scaled_eofs(depth: np.ndarray, covariance: np.ndarray, tolerance: float) -> np.ndarray:
    """eofs[eof, depth], strongest first, each scaled for a standard normal coefficient.

    They are orthogonal over depth. Those left out have a spread under `tolerance` at every depth.
    """
    weight = np.sqrt(np.gradient(depth))
    variances, shapes = np.linalg.eigh(covariance * np.outer(weight, weight))
    eofs = (shapes * np.sqrt(np.maximum(variances, 0))).T / weight
    remainder = np.sqrt(np.cumsum(eofs**2, axis=0)).max(axis=1)
    eofs = eofs[remainder > tolerance][::-1]
    peaks = np.take_along_axis(eofs, np.abs(eofs).argmax(axis=1)[:, None], axis=1)
    return eofs * np.sign(peaks)  # LAPACK's signs differ between machines
