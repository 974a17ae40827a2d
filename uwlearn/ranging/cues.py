"""What a spectrum says of range at any depth: the levels of its noise and its tones, and their Doppler shift.

Interference makes each bin's level peculiar to one phone, so the levels are pooled over many bins or tones.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

# Heights of a bin's typical magnitude above its surroundings', as natural logarithms: 4.3 dB and 0.7 dB.
_TONE_HEIGHT, _QUIET_HEIGHT = 0.5, 0.08
_MOST_TONES = 64
_BANDS = 4
_SHIFTS = np.linspace(-8, 8, 321) / 1500  # of the tones from their usual place, for ±8 m/s
TINY = 1e-12  # a magnitude, relative to the typical one, that stands in for 0


class Measured(NamedTuple):
    """Of each row. Levels are natural logarithms of magnitude."""

    bands: np.ndarray  # levels of the quiet bins, 0 when the source is far
    groups: np.ndarray  # levels of each source's low tones and high tones
    shift: np.ndarray  # [row, 1], relative
    tones: np.ndarray  # each tone's level, less the mean of its source's


@dataclass(frozen=True)
class Cues:
    whitening: np.ndarray  # [bin]: 1 over the power when the source is far, and 0 at and near the tones
    tones: np.ndarray  # where they usually lie, in bins from the first
    together: np.ndarray  # which tones rise and fall together, as those of one source do
    first_bin: float  # its frequency, in bins

    @classmethod
    def learn(cls, spectra: np.ndarray, ranges: np.ndarray, first_bin: float) -> Self:
        """Find the tones and the quiet bins in labelled spectra [row, bin], which hold no zero."""
        typical = np.log(spectra).mean(axis=0)
        height = typical - median_filter(typical, 61, mode="nearest")
        inner = (
            np.flatnonzero((height > _TONE_HEIGHT)[1:-1] & (height == maximum_filter1d(height, 3))[1:-1]) + 1
        )
        peaks = np.sort(inner[np.argsort(-height[inner])[:_MOST_TONES]])
        floor = median_filter((spectra[ranges >= np.quantile(ranges, 0.7)] ** 2).mean(axis=0), 9)
        below, at, above = (spectra[:, peaks + side] for side in (-1, 0, 1))
        # A tone between two bins is shared between them in inverse proportion to its distances.
        offsets = np.where(above > below, above / (at + above), -below / (at + below))
        together = _together(np.log(below**2 + at**2 + above**2), ranges)
        return cls((height < _QUIET_HEIGHT) / floor, peaks + np.median(offsets, axis=0), together, first_bin)

    def measure(self, spectra: np.ndarray) -> Measured:
        match = np.zeros((len(spectra), len(_SHIFTS)), np.float32)
        for bins, comb in self._combs:
            match += (spectra[:, bins] @ comb) ** 2
        best = match.argmax(axis=1)
        power = np.empty((len(spectra), len(self.tones)), np.float32)
        for tone, (bins, comb) in enumerate(self._combs):
            power[:, tone] = np.vecdot(spectra[:, bins], comb.T[best]) ** 2 + TINY**2
        sources = [np.flatnonzero(self.together == side) for side in (True, False)]
        halves = _averages([half for tones in sources for half in np.array_split(tones, 2)], len(self.tones))
        bands = _averages(np.array_split(np.flatnonzero(self.whitening), _BANDS), len(self.whitening))
        levels, means = np.log(power) / 2, _averages(sources, len(self.tones))
        return Measured(
            np.log(spectra**2 * self.whitening @ bands) / 2,
            np.log(power @ halves) / 2,
            _SHIFTS[best, None],
            levels - levels @ means @ (means > 0).T,
        )

    @cached_property
    def _combs(self) -> list[tuple[slice, np.ndarray]]:
        """For each tone, the bins that it can reach and its magnitudes there [bin, shift], of unit norm."""
        combs = []
        for tone in self.tones:
            places = tone + (tone + self.first_bin) * _SHIFTS
            bins = slice(max(0, int(places[0]) - 1), min(len(self.whitening), int(places[-1]) + 3))
            distance = np.arange(bins.start, bins.stop)[:, None] - places
            comb = abs(np.sinc(distance)) * (abs(distance) < 1.5)
            combs.append((bins, (comb / np.maximum(np.linalg.norm(comb, axis=0), 0.5)).astype(np.float32)))
        return combs


def _averages(sets: list[np.ndarray], count: int) -> np.ndarray:
    """Weights [member, set] that average over each set that is not empty."""
    sets = [members for members in sets if len(members)]
    weights = np.zeros((count, len(sets)), np.float32)
    for column, members in enumerate(sets):
        weights[members, column] = 1 / len(members)
    return weights


def _together(levels: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """The tones that lead the first principal component of what range leaves unexplained."""
    if not levels.size:
        return np.zeros(0, bool)
    trend = np.column_stack([np.ones(len(ranges)), ranges / ranges.max()])
    residual = levels - trend @ np.linalg.lstsq(trend, levels)[0]
    loading = abs(np.linalg.eigh(residual.T @ residual)[1][:, -1])
    return loading > 0.4 * (loading.max() + loading.min())
