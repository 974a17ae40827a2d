"""Cross-spectral density matrices (CSDMs), in phone space and in mode space."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..jit import dense, inlined, kernel
from ..jit.lanes import WIDTH, load, make_complex, spread, store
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
    transposed = mode_filter.swapaxes(1, 2)
    _filter(snapshots, transposed.real.copy(), transposed.imag.copy(), amplitudes)
    return amplitudes


def filter_csdm(pcsdm: ArrayLike, mode_filter: ArrayLike) -> Singles:
    """The mCSDM, H pcsdm Hᴴ, for pcsdm [..., frequency, phone, phone2] and H [frequency, mode, phone]."""
    weights = np.asarray(mode_filter, complex)
    return (weights @ np.asarray(pcsdm) @ weights.conj().swapaxes(-1, -2)).astype(np.complex64)


@inlined
def _multiply(left: Any, right_real: Floats, right_imag: Floats, product: Any) -> None:
    """A small matrix product, summed in double precision in one fixed order, which BLAS does not promise."""
    last = left.shape[0] - 1
    for top in range(0, last + 1, 4):  # four rows share each load; past the end, the last is done again
        rows = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
        for first in range(0, product.shape[1], WIDTH):
            a = b = c = d = spread(0j)
            for inner in range(left.shape[1]):
                right = make_complex(load(right_real, (inner, first)), load(right_imag, (inner, first)))
                a += left[rows[0], inner] * right
                b += left[rows[1], inner] * right
                c += left[rows[2], inner] * right
                d += left[rows[3], inner] * right
            store(product, (rows[0], first), a)
            store(product, (rows[1], first), b)
            store(product, (rows[2], first), c)
            store(product, (rows[3], first), d)


@kernel("void(c8[:, :, ::1], c8[:, :, ::1])")
def _csdm(snapshots: Singles, matrices: Singles) -> None:
    _, count, phones = snapshots.shape
    left = np.empty((phones, count), np.complex128)
    real, imag = np.empty((count, phones)), np.empty((count, phones))
    for sample in range(len(snapshots)):
        for snapshot in range(count):
            for phone in range(phones):
                value = snapshots[sample, snapshot, phone]
                left[phone, snapshot] = value
                real[snapshot, phone], imag[snapshot, phone] = value.real / count, -value.imag / count
        _multiply(left, real, imag, matrices[sample])
        for phone in range(phones):
            matrices[sample, phone, phone] = matrices[sample, phone, phone].real


@kernel("void(c8[:, :, :, ::1], f8[:, :, ::1], f8[:, :, ::1], c8[:, :, :, ::1])")
def _filter(snapshots: Singles, real: Floats, imag: Floats, amplitudes: Singles) -> None:
    for sample in range(snapshots.shape[0]):
        for frequency in range(snapshots.shape[1]):
            _multiply(
                snapshots[sample, frequency], real[frequency], imag[frequency], amplitudes[sample, frequency]
            )
