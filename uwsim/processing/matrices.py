"""Cross-spectral density matrices (CSDMs), in phone space and in mode space."""

import math
from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import ArrayLike, NDArray

from ..jit import dense, inlined, kernel
from ..jit.lanes import WIDTH, load, spread, store
from ..oceans import Complexes, Floats

Singles = NDArray[np.complex64]


def csdm(snapshots: ArrayLike) -> Singles:
    """The mean of p[i] conj(p[j]) over snapshots [..., snapshot, phone], as [..., phone, phone2]."""
    snapshots = dense(snapshots, np.complex64)
    *leading, count, phones = snapshots.shape
    matrices = np.empty((math.prod(leading), phones, phones), np.complex64)
    _csdm(snapshots.reshape(len(matrices), count, phones), matrices)
    return matrices.reshape(*leading, phones, phones)


def filter_snapshots(snapshots: Singles, mode_filter: Complexes) -> Singles:
    """The mode amplitudes H p [sample, frequency, snapshot, mode], for H [frequency, mode, phone]."""
    amplitudes = np.empty((*snapshots.shape[:-1], mode_filter.shape[1]), np.complex64)
    # With real and imaginary parts interleaved, a real part meets a row of Hᵀ and an imaginary part i times it.
    rows = mode_filter.swapaxes(1, 2)
    weights = dense(np.stack([rows, 1j * rows], axis=2)).view(float).reshape(len(rows), 2 * rows.shape[1], -1)
    _filter(snapshots.view(np.float32), weights, amplitudes.view(np.float32))
    return amplitudes


def filter_csdm(pcsdm: ArrayLike, mode_filter: ArrayLike) -> Singles:
    """The mCSDM, H pcsdm Hᴴ, for pcsdm [..., frequency, phone, phone2] and H [frequency, mode, phone]."""
    weights = np.asarray(mode_filter, complex)
    return (weights @ np.asarray(pcsdm) @ weights.conj().swapaxes(-1, -2)).astype(np.complex64)


@inlined
def _multiply(left: Any, right: Floats, product: Any, columns: int) -> None:
    """A small real product, summed in double precision in one fixed order, which BLAS does not promise."""
    last = len(left) - 1
    for top in range(0, len(left), 6):  # six rows share each load; past the end, the last is done again
        upper = uint64(top), uint64(min(top + 1, last)), uint64(min(top + 2, last))
        lower = uint64(min(top + 3, last)), uint64(min(top + 4, last)), uint64(min(top + 5, last))
        for first in range(0, columns, WIDTH):
            a = b = c = d = e = f = spread(0.0)
            for inner in range(uint64(len(right))):
                row = load(right, (inner, first))
                a += left[upper[0], inner] * row
                b += left[upper[1], inner] * row
                c += left[upper[2], inner] * row
                d += left[lower[0], inner] * row
                e += left[lower[1], inner] * row
                f += left[lower[2], inner] * row
            store(product, (upper[0], first), a)
            store(product, (upper[1], first), b)
            store(product, (upper[2], first), c)
            store(product, (lower[0], first), d)
            store(product, (lower[1], first), e)
            store(product, (lower[2], first), f)


@kernel("void(c8[:, :, ::1], c8[:, :, ::1])")
def _csdm(snapshots: Singles, matrices: Singles) -> None:
    """A Hermitian matrix's Re + Im holds all of it, as its symmetric and its skew part, for half the work."""
    _, count, phones = snapshots.shape
    width = WIDTH * (math.ceil(phones / WIDTH) | 1)  # rows a power of two apart would collide in the cache
    left, right = np.empty((phones, 2 * count)), np.zeros((2 * count, width))
    packed = np.empty((phones, width))
    for sample in range(len(snapshots)):
        for snapshot in range(count):
            for first in range(0, phones, WIDTH):
                values = load(snapshots, (sample, snapshot, first)) * (0.5 / count)
                store(right, (2 * snapshot, first), values.real - values.imag)
                store(right, (2 * snapshot + 1, first), values.real + values.imag)
            for phone in range(uint64(phones)):
                value = snapshots[sample, snapshot, phone]
                left[phone, 2 * snapshot], left[phone, 2 * snapshot + 1] = value.real, value.imag
        _multiply(left, right, packed, phones)
        for i in range(uint64(phones)):
            for j in range(uint64(phones)):
                matrices[sample, i, j] = complex(packed[i, j] + packed[j, i], packed[i, j] - packed[j, i])


@kernel("void(f4[:, :, :, ::1], f8[:, :, ::1], f4[:, :, :, ::1])")
def _filter(snapshots: Any, weights: Floats, amplitudes: Any) -> None:
    doubles = np.empty(snapshots.shape[2:])
    for sample in range(snapshots.shape[0]):
        for frequency in range(snapshots.shape[1]):
            for row in range(len(doubles)):
                for first in range(0, doubles.shape[1], WIDTH):
                    store(doubles, (row, first), load(snapshots, (sample, frequency, row, first)))
            _multiply(doubles, weights[frequency], amplitudes[sample, frequency], weights.shape[2])
