"""The interference pattern that one phone heard at each range, and how well a spectrum matches it.

Broadband noise shows striations, along which frequency grows in proportion to range (a waveguide invariant of
1). Averaging along them gives clean patterns, also at ranges between the labelled ones.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from .cues import TINY, Cues, Measured

_STEP = 0.0015  # between the patterns' ranges, relative
_MOST_VALUES = 8e6  # in all the patterns; a wide spectrum gets longer steps
_STRIATION_REACH = 0.024  # the standard deviation of the average along a striation, relative to range
_STRIATION_DOUBT = 15.0  # rows of zeros added to that average, so that a thinly known pattern stays faint
_TREND_BINS = 101
_HIGHEST_RIPPLE = 5.0


@dataclass(frozen=True)
class Patterns:
    ranges: np.ndarray
    striations: np.ndarray  # [range, bin]
    tones: np.ndarray  # [range, tone]
    ripple_mean: np.ndarray
    tone_mean: np.ndarray
    tone_spread: np.ndarray

    @classmethod
    def learn(cls, cues: Cues, spectra: np.ndarray, measured: Measured, ranges: np.ndarray) -> Self:
        span = np.log(ranges.max() / ranges.min())
        step = max(_STEP, span * spectra.shape[1] / _MOST_VALUES)
        nodes = np.rint(np.log(ranges / ranges.min()) / step).astype(int)
        counts = np.bincount(nodes).astype(np.float32)

        def summed(values: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(counts), values.shape[1]), np.float32)
            np.add.at(sums, nodes, values)
            return sums

        ripples = _ripples(cues, spectra)
        ripple_mean, tone_mean = ripples.mean(axis=0), measured.tones.mean(axis=0)
        tone_spread = measured.tones.std(axis=0) + 0.01
        # A tone's level changes within tens of metres, so only the nearest rows speak for it.
        tones = gaussian_filter1d(summed((measured.tones - tone_mean) / tone_spread), 0.7, axis=0)
        tones /= gaussian_filter1d(counts, 0.7)[:, None] + 0.05
        striations = _along_striations(summed(ripples - ripple_mean), counts, cues, step)
        grid = np.minimum(ranges.min() * np.exp(step * np.arange(len(counts))), ranges.max())
        return cls(grid, striations, tones, ripple_mean, tone_mean, tone_spread)

    def evidence(self, cues: Cues, spectra: np.ndarray, measured: Measured) -> np.ndarray:
        """Log-likelihood ratios [kind, row, range] against no pattern: of the striations, and of the tones."""
        pairs = (
            (_ripples(cues, spectra) - self.ripple_mean, self.striations),
            ((measured.tones - self.tone_mean) / self.tone_spread, self.tones),
        )
        return np.stack([heard @ pattern.T - np.vecdot(pattern, pattern) / 2 for heard, pattern in pairs])


def _ripples(cues: Cues, spectra: np.ndarray) -> np.ndarray:
    """Each quiet bin's power relative to its neighbours', less 1. For plain noise its variance is 1."""
    power, quiet = spectra**2 * cues.whitening, (cues.whitening > 0).astype(np.float32)
    trend = uniform_filter1d(power, _TREND_BINS) / np.maximum(uniform_filter1d(quiet, _TREND_BINS), TINY)
    return np.minimum(power / np.maximum(trend, TINY), _HIGHEST_RIPPLE) - quiet


def _along_striations(sums: np.ndarray, counts: np.ndarray, cues: Cues, step: float) -> np.ndarray:
    """Weighted means of ripples that were summed at each range, taking each bin along its striation."""
    nodes, bins = sums.shape
    quiet = cues.whitening > 0
    reach = int(2 * _STRIATION_REACH / step)
    sums, counts = np.pad(sums.T, ((0, 0), (reach, reach))), np.pad(counts, reach)
    total, weight = np.zeros((2, bins, nodes), np.float32)
    for offset in range(-reach, reach + 1):
        moved = np.rint((np.arange(bins) + cues.first_bin) * np.exp(offset * step) - cues.first_bin).astype(
            int
        )
        inside = moved.clip(0, bins - 1)
        share = (
            quiet * quiet[inside] * (moved == inside) * np.exp(-((offset * step / _STRIATION_REACH) ** 2) / 2)
        )
        window, share = slice(reach + offset, reach + offset + nodes), share.astype(np.float32)[:, None]
        total += share * sums[inside, window]
        weight += share * counts[window]
    return np.ascontiguousarray((total / (weight + _STRIATION_DOUBT)).T)
