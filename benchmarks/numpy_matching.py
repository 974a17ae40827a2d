"""Bartlett matching as a NumPy user would write it for speed: single precision, many samples to a product."""

import numpy as np

import uwsim

# Samples in a product, which keeps its result near the size of the CPU's cache.
BLOCK = 64


def replicas(env: object, ranges: np.ndarray, depths: np.ndarray, ocean: int) -> np.ndarray:
    """Unit fields [frequency, phone, cell] over the grid, in one drawn ocean with a level seabed."""
    scenario, fields = uwsim.load_scenario(env), []
    for frequency in scenario.frequencies:
        modes = uwsim.array_modes(scenario, frequency, depths, range(ocean, ocean + 1), seed=1)
        arriving = np.exp(-1j * modes.wavenumber[0, 0, :, None] * ranges).astype(np.complex64)
        amplitudes = arriving[:, :, None] * modes.source_shape[0, 0].T[:, None].astype(np.complex64)
        field = modes.phone_shape[0].astype(np.complex64) @ amplitudes.reshape(len(arriving), -1)
        fields.append(field / (np.linalg.norm(field, axis=0) + 1e-30))
    return np.array(fields)


def best_cells(fields: np.ndarray, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best cell for each sample's leading vectors [sample, frequency, phone], and its power."""
    cells, powers = [], []
    for first in range(0, len(vectors), BLOCK):
        block = vectors[first : first + BLOCK].conj().swapaxes(0, 1)
        power = sum(np.abs(rows @ columns) ** 2 for rows, columns in zip(block, fields, strict=True))
        cells.append(power.argmax(axis=1))
        powers.append(power[np.arange(len(power)), cells[-1]])
    return np.concatenate(cells), np.concatenate(powers)


def _packed(matrices: np.ndarray) -> np.ndarray:
    """Hermitian matrices as real vectors with the same inner products, which makes wᴴRw one dot product."""
    return (matrices.real + matrices.imag).reshape(len(matrices), -1)


def outer_products(fields: np.ndarray) -> np.ndarray:
    """wwᴴ [cell, element] of the fields [phone, cell]."""
    return _packed(fields.T[:, :, None] * fields.T[:, None].conj())


def best_cells_of_matrices(products: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    blocks = np.array_split(matrices, 1 + len(matrices) // (8 * BLOCK))
    return np.concatenate([(_packed(block) @ products.T).argmax(axis=1) for block in blocks])
