"""The complex amplitudes of tones, each followed within the band that a moving source can shift it over."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SOUND_SPEED = 1500.0  # m/s, which sets the width of the band alone
SHORTEST_SEGMENT = 16  # points, which hold the bins that make up one value
_STEPS = 8  # trial frequencies for each FFT bin; half a step off costs 0.25% of the amplitude
_REACH = 6  # bins on either side of a frequency that make up its value
_NEIGHBOURS = np.arange(-_REACH, _REACH + 2)


@dataclass(frozen=True)
class _Band:
    windows: slice  # where each bin of the band has its neighbours, among the bins near the tones
    weights: np.ndarray  # [step, neighbouring bin]
    allowed: np.ndarray  # which trial frequencies lie within the band; the middle one is the nominal


class ToneFollower:
    """Measures tones in the plain FFTs of segments of `length` samples, as if through a Hann window.

    A cos(ωt + φ), with t counted from the segment's start, gives A exp(iφ): time goes as exp(+iωt).
    """

    def __init__(self, frequencies: np.ndarray, sample_rate: float, length: int, max_speed: float) -> None:
        centres = frequencies * length / sample_rate
        bins: list[int] = []
        self._bands = []
        for centre in centres:
            # A band stops halfway to the next tone, so that no two follow the same line.
            halfway = np.min(abs(centres - centre)[centres != centre], initial=np.inf) / 2
            width = min(centre * max_speed / SOUND_SPEED, halfway)
            whole = int(width + 2 / _STEPS) + 1
            offsets = np.arange(-whole * _STEPS, whole * _STEPS) / _STEPS
            distance = _NEIGHBOURS - centre % 1 - np.arange(_STEPS)[:, None] / _STEPS
            first = len(bins)
            bins.extend(range(int(centre) - whole - _REACH, int(centre) + whole + _REACH + 1))
            allowed = abs(offsets) <= width + 0.5 / _STEPS
            self._bands.append(_Band(slice(first, first + 2 * whole), _hann(distance, length), allowed))
        # Bins below 0 Hz or above the Nyquist frequency are the conjugates of their mirror images.
        wrapped = np.array(bins) % length
        self._mirrored = wrapped > length // 2
        self._bins = np.where(self._mirrored, length - wrapped, wrapped)

    def near_tones(self, fft: np.ndarray) -> np.ndarray:
        """The bins that `follow` needs: [sample, phone, snapshot, bin] to [bin, sample, snapshot, phone]."""
        near = np.ascontiguousarray(fft.take(self._bins, axis=-1).transpose(3, 0, 2, 1))
        near[self._mirrored] = near[self._mirrored].conj()
        return near

    def follow(self, near: np.ndarray) -> np.ndarray:
        """Snapshots [sample, frequency, snapshot, phone], at each sample's strongest peak in each band."""
        _, samples, snapshots, phones = near.shape
        result = np.empty((samples, len(self._bands), snapshots * phones), np.complex64)
        windows = sliding_window_view(near.reshape(len(near), -1), len(_NEIGHBOURS), axis=0).swapaxes(1, 2)
        for tone, band in enumerate(self._bands):
            trials = (band.weights @ windows[band.windows]).reshape(len(band.allowed), samples, -1)
            power = np.vecdot(trials.view(np.float32), trials.view(np.float32))
            # Only a true peak counts: the band's edge may lie on the skirt of a louder line outside it.
            peak = (power[1:-1] >= np.maximum(power[:-2], power[2:])) & band.allowed[1:-1, None]
            best = np.where(peak.any(axis=0), 1 + (power[1:-1] * peak).argmax(axis=0), len(trials) // 2)
            result[:, tone] = trials[best, np.arange(samples)]
        return result.reshape(samples, -1, snapshots, phones)


def _hann(distance: np.ndarray, length: int) -> np.ndarray:
    """What an FFT bin adds to a tone's amplitude, from `distance` bins above it."""

    def boxcar(bins: np.ndarray) -> np.ndarray:
        return np.exp(1j * np.pi * bins * (1 - 1 / length)) * np.sinc(bins) / np.sinc(bins / length)

    return ((2 * boxcar(distance) - boxcar(distance - 1) - boxcar(distance + 1)) / length).astype(
        np.complex64
    )
