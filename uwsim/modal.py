"""The sum over modes.

With time as exp(+iωt), a source of magnitude 1 at 1 m in free space gives, far from it,

    p(r, z) = Σ aₘ φₘ(z),    aₘ = sqrt(2π) exp(-iπ/4) φₘ(zs) exp(-i kₘ r) / (ρ(zs) sqrt(kₘ r)).

Where the ocean changes slowly with range, the same holds with φₘ(zs) from the source's ocean, φₘ(z) from the
receiver's, and kₘ averaged over the path: the adiabatic approximation.
"""

import cmath
import math

import numpy as np
from numpy.typing import ArrayLike

from .jit import dense, kernel
from .jit.functions import complex_exp, complex_sqrt, total
from .jit.lanes import WIDTH, load, spread, store
from .oceans import Complexes, Floats, Integers

_SOURCE = math.sqrt(math.tau) * cmath.exp(-0.25j * math.pi)


def mode_amplitudes(
    wavenumber: Complexes, source_shape: Complexes, ranges: ArrayLike, source_density: ArrayLike = 1.0
) -> Complexes:
    """aₘ [..., mode]. Wavenumbers and shapes end in a mode axis; the rest of all four broadcast together."""
    ranges, modes = np.asarray(ranges, float), wavenumber.shape[-1]
    paths = np.broadcast_shapes(wavenumber.shape[:-1], ranges.shape)
    terms = np.array(np.broadcast_to(wavenumber, (*paths, modes)), complex, order="C")
    _propagate(terms.reshape(math.prod(paths), modes), np.broadcast_to(ranges, paths).flatten())
    return terms * (source_shape / np.asarray(source_density)[..., None])


@kernel("void(c16[:, ::1], f8[::1])")
def _propagate(terms: Complexes, ranges: Floats) -> None:
    """Replace each wavenumber by the factor that carries its mode over the range."""
    for path in range(len(ranges)):
        for first in range(0, terms.shape[1], WIDTH):
            phase = load(terms, (path, first)) * ranges[path]
            store(terms, (path, first), _SOURCE * complex_exp(-1j * phase) / complex_sqrt(phase))


def sum_modes(
    amplitudes: Complexes,
    ranges: Floats,
    rows: Integers,
    wavenumber: Complexes,
    shape: Complexes,
    lean: Floats,
) -> Complexes:
    """The pressure [source, phone] from amplitudes [source, mode] at arrays `rows`.

    Of each array, `shape` [array, depth, mode] starts with the phones' depths, and `lean` [array, phone] is how
    much farther from the source each phone is.
    """
    pressure = np.empty((len(rows), lean.shape[1]), complex)
    arrays = (amplitudes, ranges, rows, wavenumber, shape, lean)
    _sum_modes(*map(dense, arrays), pressure)
    return pressure


@kernel("void(c16[:, ::1], f8[::1], i8[::1], c16[:, ::1], c16[:, :, ::1], f8[:, ::1], c16[:, ::1])")
def _sum_modes(
    amplitudes: Complexes,
    ranges: Floats,
    rows: Integers,
    wavenumber: Complexes,
    shape: Complexes,
    lean: Floats,
    pressure: Complexes,
) -> None:
    count = min(amplitudes.shape[1], shape.shape[2])
    for source in range(len(rows)):
        row = rows[source]
        for phone in range(lean.shape[1]):
            field, farther = spread(0j), lean[row, phone]
            if farther == 0:
                for first in range(0, count, WIDTH):
                    field += load(amplitudes, (source, first)) * load(shape, (row, phone, first))
            else:
                for first in range(0, count, WIDTH):
                    delay = complex_exp(-1j * farther * load(wavenumber, (row, first)))
                    field += load(amplitudes, (source, first)) * load(shape, (row, phone, first)) * delay
            pressure[source, phone] = total(field) * math.sqrt(ranges[source] / (ranges[source] + farther))
