"""A simulated stand-in for event S5: a straight tow past the array, in the nominal `swellex96` ocean.

Each phone's record is one inverse FFT. A tone, or one hertz of the ship's noise, is a slow complex envelope
that follows the field along the track, and its transform is placed at its own frequency. Doppler shifts are
not added: they come from each mode's phase as the range changes.
"""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ..console import progress
from ..cores import usable_cores
from ..engines import find_engine
from ..modal import mode_amplitudes
from ..scenario.load import load_scenario
from ..scenario.oceans import nominal_oceans
from ..scenario.scenario import Scenario
from .experiment import DEEP_LEVELS, PHONE_DEPTHS, S5, SAMPLE_RATE, SOURCES, SWELLEX_TONES
from .tow import CLOSEST_RANGE, DURATION, FIRST_RANGE, SPEED, TRACK

# The experiment gives none of these. Levels are in dB re 1 µPa, at 1 m for sources and in 1 Hz for noise.
_SHALLOW_LEVEL = 156.0
_SHIP_DEPTH = 4.0
_SHIP_LEVEL, _SHIP_FALL = 145.0, 17.0  # up to 50 Hz, and its fall in each decade above
_AMBIENT_LEVEL, _AMBIENT_FALL = 78.0, 13.0
_SHIP_BAND = range(20, 750)  # Hz

_MARGIN = 54  # s at each end, over which the tones fade so that the FFT's ends meet
_SPAN = DURATION + 2 * _MARGIN  # a fast length for the FFT
_TONE_RATE = 2  # envelope values a second, which allows a shift of 1 Hz; the largest is 0.65 Hz
_TONE_STEP, _SHIP_STEP = 0.5, 2.5  # m between the ranges at which the field is computed
_MOST_THREADS = 8  # each takes 100 MB
_NEGLIGIBLE_MODE = 1e-3  # of the strongest, at the closest range


def simulate_sound(seed: int) -> np.ndarray:
    """Pressure in µPa, as big-endian float32 [channel, sample]. The seed sets the noise and the tones' phases."""
    rate, phones = int(SAMPLE_RATE), len(PHONE_DEPTHS)
    random, *own_random = np.random.default_rng(seed).spawn(1 + phones)
    ship = _gaussian(random, len(_SHIP_BAND), _SPAN) * _level(_SHIP_BAND, _SHIP_LEVEL, _SHIP_FALL)[:, None]
    # Noise needs no phase from one second to the next, so the nearest range of the grid will do.
    ship_columns = np.rint((TRACK.ranges(np.arange(_SPAN) - _MARGIN) - CLOSEST_RANGE) / _SHIP_STEP).astype(
        int
    )
    ambient = _level(np.arange(_SPAN * rate // 2 + 1) / _SPAN, _AMBIENT_LEVEL, _AMBIENT_FALL) / _SPAN**0.5
    sound = np.empty((phones, DURATION * rate), ">f4")

    def record(phone: int) -> None:
        spectrum = _gaussian(own_random[phone], len(ambient))
        spectrum *= ambient
        for frequency, source, field in zip(_SHIP_BAND, ship, ship_fields, strict=True):
            _add(spectrum, frequency, source * field[phone, ship_columns])
        for frequency, envelope in tones:
            _add(spectrum, frequency, envelope[phone])
        sound[phone] = scipy.fft.irfft(spectrum, norm="forward")[_MARGIN * rate : (_MARGIN + DURATION) * rate]

    with (
        progress("Simulating S5", 2 * phones) as advance,
        threadpool_limits(1),
        ThreadPoolExecutor(min(_MOST_THREADS, usable_cores())) as pool,
    ):
        solving = pool.map(_ship_field, _SHIP_BAND)
        tones, ship_fields = list(_tones(random)), list(solving)
        advance(phones)
        for _ in pool.map(record, range(phones)):
            advance(1)
    return sound


def _add(spectrum: np.ndarray, frequency: int, envelope: np.ndarray) -> None:
    """Add envelope · exp(iωt), and its conjugate, to a record's spectrum."""
    transform, centre, half = scipy.fft.fft(envelope, norm="forward"), frequency * _SPAN, len(envelope) // 2
    spectrum[centre : centre + half] += transform[:half]
    spectrum[centre - half : centre] += transform[half:]


def _tones(random: np.random.Generator) -> Iterator[tuple[int, np.ndarray]]:
    """Each tone's frequency and its envelope [phone, time]."""
    times = np.arange(_SPAN * _TONE_RATE) / _TONE_RATE - _MARGIN
    ranges = TRACK.ranges(times)
    column, share = np.divmod((ranges - CLOSEST_RANGE) / _TONE_STEP, 1)
    fade = _ramp(np.minimum(times + _MARGIN, DURATION + _MARGIN - times) / _MARGIN)
    # The switching takes 2 s, all within the gap.
    keyed = fade * np.prod([_ramp(np.maximum(a - times, times - b) / 2 + 1) for a, b in S5.deep_gaps], axis=0)
    for (name, frequencies), level in zip(SWELLEX_TONES.items(), (*DEEP_LEVELS, _SHALLOW_LEVEL), strict=True):
        source, gate = (SOURCES["shallow"], fade) if name == "shallow" else (SOURCES["deep"], keyed)
        for frequency in frequencies:
            field, carrier = _field(frequency, source.depth, _TONE_STEP)
            # Interpolate what is left of the field when the first mode's phase is taken out.
            phase = carrier * _TONE_STEP * share + np.array([[0], [-carrier * _TONE_STEP]])
            weights = (
                _amplitude(level)
                * gate
                * [1 - share, share]
                * np.exp(1j * (random.uniform(0, 2 * np.pi) - phase))
            )
            before, after = (field.take(column.astype(int) + side, axis=1) for side in (0, 1))
            yield (
                frequency,
                before * weights[0].astype(np.complex64) + after * weights[1].astype(np.complex64),
            )


def _ship_field(frequency: int) -> np.ndarray:
    # Faster modes die in the sub-bottom. Leaving them out moves this field by a few percent at most.
    return _field(frequency, _SHIP_DEPTH, _SHIP_STEP, max_phase_speed=1900 + 1e5 / frequency)[0]


@functools.cache
def _scenario() -> Scenario:
    return load_scenario("swellex96").nominal()


def _grid(step: float) -> np.ndarray:
    """Evenly spaced ranges that cover the track, as a square."""
    side = int(np.sqrt((FIRST_RANGE + SPEED * _MARGIN - CLOSEST_RANGE) / step + 2)) + 1
    return CLOSEST_RANGE + step * np.arange(side**2).reshape(side, side)


def _field(
    frequency: float, source_depth: float, step: float, max_phase_speed: float = np.inf
) -> tuple[np.ndarray, float]:
    """A unit source's pressure [phone, range] on the grid of `step`, and its first mode's real wavenumber."""
    oceans = nominal_oceans(_scenario().model_copy(update={"frequency": (float(frequency),)}))
    modes = find_engine("builtin")(
        replace(oceans, max_phase_speed=max_phase_speed), np.append(source_depth, PHONE_DEPTHS)[None]
    )
    wavenumber, shape = modes.wavenumber[0, : modes.count[0]], modes.shape[0, :, : modes.count[0]]
    grid = _grid(step)
    # exp(-ikr) is a factor for the grid's row times one for its column, so the sum is one matrix product.
    rows = mode_amplitudes(wavenumber, shape[0], grid[:, 0])
    kept = abs(rows[0]) > _NEGLIGIBLE_MODE * abs(rows[0]).max()
    terms = shape[1:, None, kept].astype(np.complex64) * rows[:, kept].astype(np.complex64)
    columns = np.exp(-1j * np.outer(wavenumber[kept], grid[0] - grid[0, 0])).astype(np.complex64)
    field = (terms.reshape(-1, len(columns)) @ columns).reshape(len(PHONE_DEPTHS), -1)
    return field * np.sqrt(grid[:, :1] / grid, dtype=np.float32).ravel(), wavenumber[0].real


def _gaussian(random: np.random.Generator, *shape: int) -> np.ndarray:
    """Complex noise of unit power."""
    return random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] * np.float32(0.5**0.5)


def _level(frequencies: ArrayLike, level: float, fall: float) -> np.ndarray:
    return _amplitude(level - fall * np.log10(np.maximum(frequencies, 50) / 50)).astype(np.float32)


def _amplitude(level: float | np.ndarray) -> np.ndarray:
    """The Fourier coefficient, at the positive frequency, of a tone with this RMS level."""
    return np.power(10, level / 20) / np.sqrt(2)


def _ramp(position: np.ndarray) -> np.ndarray:
    return np.sin(np.pi / 2 * np.clip(position, 0, 1)) ** 2
