"""Snapshots: sources with a new phase in each, in noise of unit power."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..jit import kernel
from ..jit.functions import complex_exp
from ..jit.lanes import WIDTH, load, store
from ..oceans import Complexes, Floats, Integers, Modes
from ..processing.matrices import Singles
from .random import Stream

# Im k below this, in Np/m, is the solver's rounding; seawater itself absorbs forty times more.
_LEAST_LOSS = 1e-8


def noisy_snapshots(pressure: ArrayLike, snr: ArrayLike, count: int, seed: int) -> Singles:
    """Snapshots [sample, frequency, snapshot, phone] of fields [sample, frequency, phone] in white noise."""
    signals = scaled(np.asarray(pressure, complex), np.asarray(snr, float))[None]
    return snapshots(Stream.named("fresh noise", seed), np.arange(signals.shape[1]), signals, count, None)


def scaled(pressure: Complexes, snr: Floats) -> Complexes:
    """Fields [sample, frequency, phone] whose power, averaged over phones and frequencies, is `snr` dB."""
    power = np.square(pressure.view(float).reshape(len(pressure), -1)).mean(axis=1) * 2
    return pressure * (10 ** (snr / 20) / np.sqrt(power))[:, None, None]


def surface_covariance(modes: Modes, row: int, lean: Floats) -> Complexes:
    """Kuperman and Ingenito's covariance of noise from the surface, to a factor:

        C(i, j) = Σ |φₘ(z₀)|² φₘ(zᵢ) conj(φₘ(zⱼ)) J₀(κₘ (xᵢ - xⱼ)) / (κₘ αₘ),    kₘ = κₘ - i αₘ.

    J₀ is taken as a mean over bearings, which makes C one matrix product.
    """
    phones, count = len(lean), modes.count[row]
    k, shape = modes.wavenumber[row, :count], modes.shape[row, : phones + 1, :count]
    factor = shape[:phones] * (np.abs(shape[phones]) / np.sqrt(k.real * np.maximum(-k.imag, _LEAST_LOSS)))
    if lean.any():
        bearings = math.ceil(0.6 * k[0].real * np.ptp(lean)) + 5
        along = np.cos(np.pi * (np.arange(bearings) + 0.5) / bearings)
        factor = np.repeat(factor[:, None], bearings, axis=1)
        _delay(factor, np.outer(lean, along), k.real.copy())
    factor = factor.reshape(phones, -1)
    return factor @ factor.conj().T


@kernel("void(c16[:, :, ::1], f8[:, ::1], f8[::1])")
def _delay(terms: Complexes, distances: Floats, wavenumber: Floats) -> None:
    """Multiply terms [phone, bearing, mode] by exp(-i κ distance)."""
    for phone in range(terms.shape[0]):
        for bearing in range(terms.shape[1]):
            for first in range(0, terms.shape[2], WIDTH):
                turn = complex_exp(-1j * distances[phone, bearing] * load(wavenumber, first))
                store(terms, (phone, bearing, first), load(terms, (phone, bearing, first)) * turn)


def colouring(covariance: Complexes, share: Floats) -> Singles:
    """Matrices that turn white rows into noise of unit mean power, with this share from the surface."""
    phones, share = covariance.shape[-1], share[:, None, None, None]
    power = np.trace(covariance, axis1=-2, axis2=-1).real[..., None, None] / phones
    mixed = share * covariance / power + (1 - share + 1e-9) * np.eye(phones)
    return np.linalg.cholesky(mixed).swapaxes(-1, -2).astype(np.complex64)


def is_condensed(count: int, phones: int) -> bool:
    """Whether drawing the matrix from its distribution is quicker than drawing `count` snapshots."""
    return count > max(256, 2 * phones + 4)


def snapshots(
    stream: Stream, indices: Integers, signals: Complexes, count: int, colour: Singles | None
) -> Singles:
    """[sample, frequency, snapshot, phone], from signals [source, sample, frequency, phone]."""
    _, _, frequencies, phones = signals.shape
    noise = stream.complex_normal("noise", indices, frequencies, count, phones)
    return _mix(noise, colour, _phases(stream, indices, signals, count), signals)


def condensed_snapshots(
    stream: Stream, indices: Integers, signals: Complexes, count: int, colour: Singles | None
) -> Singles:
    """A few rows whose CSDM has exactly the distribution of that of `count` snapshots.

    Mixing snapshots by a unitary matrix changes neither their CSDM nor the noise's distribution. One such mix
    gathers the sources into the first rows, and leaves the rest a triangle of noise (Bartlett's decomposition).
    """
    from scipy.special import gammaincinv

    sources, samples, frequencies, phones = signals.shape
    rows, diagonal = sources + phones, np.arange(phones)
    noise = stream.complex_normal("noise", indices, frequencies, rows, phones)
    noise[:, :, sources:] = np.triu(noise[:, :, sources:])
    shares = stream.uniform("noise power", indices, frequencies, phones)
    noise[:, :, sources + diagonal, diagonal] = np.sqrt(gammaincinv(count - sources - diagonal, shares))
    weights = np.zeros((samples, frequencies, rows, sources), complex)
    if sources == 1:
        weights[:, :, 0, 0] = math.sqrt(count)
    else:
        weights[:, :, :sources] = _positive_qr(_phases(stream, indices, signals, count))[1]
    return _mix(noise, colour, weights, signals) * np.float32(math.sqrt(rows / count))


def expanded_snapshots(
    stream: Stream, indices: Integers, signals: Complexes, count: int, condensed: Singles
) -> Singles:
    """The `count` snapshots that the condensed rows stand for: their mix, undone."""
    _, frequencies, rows, phones = condensed.shape
    directions = stream.complex_normal("noise directions", indices, frequencies, count, phones)
    basis = _positive_qr(np.concatenate([_phases(stream, indices, signals, count), directions], axis=-1))[0]
    return (basis @ condensed * math.sqrt(count / rows)).astype(np.complex64)


def _positive_qr(matrices: Complexes) -> tuple[Complexes, Complexes]:
    q, r = np.linalg.qr(matrices)
    sign = np.sign(np.diagonal(r, axis1=-2, axis2=-1).real)
    return q * sign[..., None, :], r * sign[..., None]


def _phases(stream: Stream, indices: Integers, signals: Complexes, count: int) -> Complexes:
    sources, _, frequencies, _ = signals.shape
    draws = [
        stream.complex_normal(f"phase {source}", indices, frequencies, count) for source in range(sources)
    ]
    phasors = np.stack(draws, axis=-1).astype(complex)
    return phasors / np.sqrt(phasors.real**2 + phasors.imag**2)


def _mix(noise: Singles, colour: Singles | None, weights: Complexes, signals: Complexes) -> Singles:
    mixed = noise if colour is None else noise @ colour
    _add_signals(mixed, weights, np.ascontiguousarray(signals))
    return mixed


@kernel("void(c8[:, :, :, ::1], c16[:, :, :, ::1], c16[:, :, :, ::1])")
def _add_signals(rows: Singles, weights: Complexes, signals: Complexes) -> None:
    for sample in range(rows.shape[0]):
        for frequency in range(rows.shape[1]):
            for row in range(rows.shape[2]):
                for first in range(0, rows.shape[3], WIDTH):
                    heard = load(rows, (sample, frequency, row, first))
                    for source in range(len(signals)):
                        heard += weights[sample, frequency, row, source] * load(
                            signals, (source, sample, frequency, first)
                        )
                    store(rows, (sample, frequency, row, first), heard)
