"""Kernels for replicas: the fields that a source would give, at any range and depth in any of some oceans."""

import math
from typing import Any, NamedTuple

import numba
import numpy as np

from uwsim.jit import inlined, kernel
from uwsim.jit.functions import complex_exp, total
from uwsim.jit.lanes import WIDTH, abs2, load, make_complex, spread, store

RANGE, DEPTH, TILT = range(3)
_CACHE_BYTES = 200_000


class Oceans(NamedTuple):
    """`uwsim.ArrayModes` of every frequency, end to end along the mode axis."""

    bounds: np.ndarray  # [frequency + 1]: where each frequency's modes start
    reach: np.ndarray  # [mode]: the range past which it and all later ones of its frequency have faded
    zone_starts: np.ndarray
    water_depth: np.ndarray
    wavenumber: np.ndarray
    phase: np.ndarray
    source_shape: np.ndarray  # [ocean, zone, depth, mode], at even depths from 0
    depth_step: float
    phone_shape: np.ndarray  # [ocean, block of phones, mode, (real, imaginary), phone in the block]
    lean: np.ndarray  # [frequency, phone]: the phase that a radian of further tilt adds


_OCEANS = numba.types.NamedTuple(
    [
        *(
            numba.i8[::1],
            numba.f8[::1],
            numba.f8[::1],
            numba.f8[:, ::1],
            numba.c16[:, :, ::1],
            numba.c16[:, :, ::1],
        ),
        *(numba.c8[:, :, :, ::1], numba.f8, numba.f4[:, :, :, :, ::1], numba.f8[:, ::1]),
    ],
    Oceans,
)


@inlined
def _field(
    oceans: Oceans, ocean: int, frequency: int, r: float, z: float, amplitudes: Any, field: Any
) -> None:
    """Fill `field` [phone]; zero for a source under the seabed. `amplitudes` is room for the modes."""
    zone = 0
    while zone + 1 < len(oceans.zone_starts) and oceans.zone_starts[zone + 1] <= r:
        zone += 1
    row = min(int(z / oceans.depth_step), oceans.source_shape.shape[2] - 2)
    share = z / oceans.depth_step - row
    first = stop = oceans.bounds[frequency]
    last = oceans.bounds[frequency + 1] if z <= oceans.water_depth[ocean, zone] else first
    while stop < last and r < oceans.reach[np.uint64(stop)]:
        above = load(oceans.source_shape, (ocean, zone, row, stop))
        below = load(oceans.source_shape, (ocean, zone, row + 1, stop))
        phase = load(oceans.phase, (ocean, zone, stop)) + r * load(oceans.wavenumber, (ocean, zone, stop))
        store(
            amplitudes,
            stop,
            (above + share * (below - above)) * complex_exp(make_complex(phase.imag, -phase.real)),
        )
        stop = min(stop + WIDTH, last)
    for phone in range(0, len(field), WIDTH):
        by_real, by_imag = spread(0j), spread(0j)
        for mode in range(np.uint64(first), np.uint64(stop)):
            shape = make_complex(
                load(oceans.phone_shape, (ocean, phone // WIDTH, mode, 0, 0)),
                load(oceans.phone_shape, (ocean, phone // WIDTH, mode, 1, 0)),
            )
            by_real += amplitudes[mode].real * shape
            by_imag += amplitudes[mode].imag * shape
        store(field, phone, make_complex(by_real.real - by_imag.imag, by_real.imag + by_imag.real))


@kernel(numba.void(_OCEANS, numba.i8, numba.f8[::1], numba.f8[::1], numba.c8[:, :, :, ::1]))
def fill_replicas(oceans: Oceans, ocean: int, ranges: Any, depths: Any, replicas: Any) -> None:
    """Unit replicas [range, depth, frequency, phone] of one ocean."""
    amplitudes = np.empty(oceans.bounds[-1], np.complex128)
    field = np.empty(replicas.shape[3], np.complex128)
    for i in range(len(ranges)):
        for j in range(len(depths)):
            for frequency in range(replicas.shape[2]):
                _field(oceans, ocean, frequency, ranges[i], depths[j], amplitudes, field)
                power = spread(1e-300)
                for phone in range(0, len(field), WIDTH):
                    power += abs2(load(field, phone))
                for phone in range(0, len(field), WIDTH):
                    store(
                        replicas, (i, j, frequency, phone), load(field, phone) * (1 / math.sqrt(total(power)))
                    )


class _Sound(NamedTuple):
    """A sample, and the ocean to try it in."""

    ocean: int
    forms: np.ndarray
    live: np.ndarray
    inverse: bool


class _Scratch(NamedTuple):
    amplitudes: np.ndarray
    field: np.ndarray
    ramp: np.ndarray  # [frequency, phone]: the phase that `tilt` adds, and 0 for a dead phone
    tilt: np.ndarray


@inlined
def _power(forms: Any, frequency: int, replica: Any) -> float:
    """wᴴMw, or |M w|² where M is one row."""
    product = spread(0j)
    if forms.shape[1] == 1:
        for phone in range(0, len(replica), WIDTH):
            product += load(forms, (frequency, 0, phone)) * load(replica, phone)
        whole = total(product)
        return whole.real * whole.real + whole.imag * whole.imag
    for phone in range(0, len(replica), WIDTH):
        weighted = spread(0j)
        for row in range(np.uint64(forms.shape[1])):
            weighted += replica[row].conjugate() * load(forms, (frequency, row, phone))
        product += weighted * load(replica, phone)
    return total(product.real)


@inlined
def _score(oceans: Oceans, sound: _Sound, place: Any, scratch: _Scratch) -> float:
    """The mean over frequency of the power P of the unit replica; of -ln P if `inverse`."""
    (ocean, forms, live, inverse), field = sound, scratch.field
    if place[TILT] != scratch.tilt[0]:
        scratch.tilt[0] = place[TILT]
        for frequency in range(len(live)):
            for phone in range(0, len(field), WIDTH):
                turn = complex_exp(make_complex(0.0, -place[TILT] * load(oceans.lean, (frequency, phone))))
                store(scratch.ramp, (frequency, phone), turn * load(live, (frequency, phone)))
    score, heard = 0.0, 0
    for frequency in range(len(forms)):
        _field(oceans, ocean, frequency, place[RANGE], place[DEPTH], scratch.amplitudes, field)
        norm = spread(0.0)
        for phone in range(0, len(field), WIDTH):
            replica = load(field, phone) * load(scratch.ramp, (frequency, phone))
            store(field, phone, replica)
            norm += abs2(replica)
        if not total(norm) > 0:
            continue
        power = _power(forms, frequency, field)
        score += -math.log(power / total(norm)) if inverse else power / total(norm)
        heard += 1
    return score / heard if heard else -1e3 * inverse


@inlined
def _climb(
    oceans: Oceans, sound: _Sound, place: Any, steps: Any, limits: Any, rounds: int, scratch: _Scratch
) -> float:
    """Trial 0 scores the start. Then each axis takes three: a step back, a step on, and the parabola's vertex."""
    best = -np.inf
    centre = middle = left = right = kept = 0.0
    for trial in range(1 + 9 * rounds):
        axis, stage = (trial - 1) // 3 % 3, (trial - 1) % 3
        if trial > 0:
            if steps[axis] == 0:
                continue
            if stage == 0:
                centre, middle = place[axis], best
            bend = left + right - 2 * middle
            vertex = 0.5 * (left - right) / bend if bend < 0 else math.copysign(2.0, right - left)
            move = -1.0 if stage == 0 else 1.0 if stage == 1 else max(-2.0, min(2.0, vertex))
            step, kept = steps[axis] / (1 << ((trial - 1) // 9)), place[axis]
            place[axis] = max(limits[0, axis], min(limits[1, axis], centre + move * step))
        score = _score(oceans, sound, place, scratch)
        left, right = (score, right) if stage == 0 else (left, score)
        if score > best:
            best = score
        elif trial > 0:
            place[axis] = kept
    return best


@kernel(
    numba.void(
        *(_OCEANS, numba.c8[:, :, :, ::1], numba.f8[:, :, ::1], numba.b1, numba.f8[:, ::1], numba.i8),
        *(numba.i8[:, ::1], numba.f8[:, :, ::1], numba.f8[:, :, ::1], numba.f8[:, ::1]),
    )
)
def climb(
    oceans: Oceans,
    forms: Any,
    live: Any,
    inverse: bool,
    limits: Any,
    rounds: int,
    which: Any,
    places: Any,
    steps: Any,
    scores: Any,
) -> None:
    """Score places [sample, place, axis] in the oceans `which`, and move each uphill within `limits` [2, axis].

    A round fits a parabola along each axis whose step is not 0, and then halves the steps.
    """
    amplitudes = np.empty(oceans.bounds[-1], np.complex128)
    scratch = _Scratch(
        amplitudes,
        np.empty(live.shape[2], np.complex128),
        np.empty(live.shape[1:], np.complex128),
        np.empty(1),
    )
    # All the samples go through a few places at a time, which keeps those places' oceans in the CPU's cache.
    tile = max(1, _CACHE_BYTES // (4 * oceans.phone_shape[0].size))
    for first in range(0, places.shape[1], tile):
        for sample in range(len(places)):
            scratch.tilt[0] = np.nan
            for index in range(first, min(first + tile, places.shape[1])):
                sound = _Sound(which[sample, index], forms[sample], live[sample], inverse)
                scores[sample, index] = _climb(
                    oceans, sound, places[sample, index], steps[sample, index], limits, rounds, scratch
                )


@kernel("void(f4[:, ::1], f4[:, ::1], i8)")
def add_power(surface: Any, products: Any, first: int) -> None:
    """Add to surface [sample, first:] the power of products [2 sample + part, cell]."""
    for sample in range(len(surface)):
        row, real, imag = surface[sample, first:], products[2 * sample], products[2 * sample + 1]
        for cell in range(len(real)):
            row[cell] += real[cell] * real[cell] + imag[cell] * imag[cell]


@kernel("void(f4[:, :, ::1], i8, i8, i8[:, :, ::1], f4[:, ::1])")
def find_peaks(surface: Any, top: int, bottom: int, cells: Any, heights: Any) -> None:
    """The highest local maxima of surface [sample, range, top:bottom]: their cells [sample, peak, 2] and heights."""
    wanted = heights.shape[1]
    for sample in range(len(surface)):
        values, found = surface[sample], heights[sample]
        for peak in range(wanted):
            found[peak], cells[sample, peak, 0], cells[sample, peak, 1] = -1, 0, top
        lowest = found[wanted - 1]
        for i in range(len(values)):
            for j in range(np.uint64(top), np.uint64(bottom)):
                if values[i, j] > lowest and _is_peak(values, i, np.int64(j), top, bottom):
                    peak = wanted - 1
                    while peak > 0 and found[peak - 1] < values[i, j]:
                        found[peak] = found[peak - 1]
                        cells[sample, peak, 0], cells[sample, peak, 1] = (
                            cells[sample, peak - 1, 0],
                            cells[sample, peak - 1, 1],
                        )
                        peak -= 1
                    found[peak], cells[sample, peak, 0], cells[sample, peak, 1] = values[i, j], i, j
                    lowest = found[wanted - 1]


@inlined
def _is_peak(values: Any, i: int, j: Any, top: int, bottom: int) -> bool:
    for near_i in range(max(i - 1, 0), min(i + 2, len(values))):
        for near_j in range(max(j - 1, top), min(j + 2, bottom)):
            if values[near_i, near_j] > values[i, j]:
                return False
    return True
