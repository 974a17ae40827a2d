"""Whether a sample is explained: does the best field fit it about as well as its noise allows?"""

from dataclasses import dataclass

import numpy as np

from ..data.sensors import Sensors

# Simulations fit themselves better than they fit the sea, so the bar is this share of what 99% of them reach.
_SEA_ALLOWANCE = 0.85
_SLOWEST_SOUND = 1400.0
_RANK_ONE = 1e-3


def attainable_fit(
    matrices: np.ndarray, vectors: np.ndarray, live: np.ndarray, sensors: Sensors
) -> np.ndarray:
    """The fit [sample] that the true field would have, given the noise that can be seen in each matrix.

    With L snapshots, noise of power σ² takes a share N σ² / (L λ₁) of the leading vector, and the scatter of the
    other eigenvalues shows that product. A single snapshot shows its noise only where the phones are closer
    than half a wavelength, as power at vertical wavenumbers that no sound has.
    """
    phones = np.maximum(live.sum(axis=-1), 2)
    trace = np.einsum("sfii->sf", matrices).real.astype(float) + 1e-30
    largest = np.vecdot(vectors, (matrices @ vectors[..., None])[..., 0]).real + 1e-30
    flat = matrices.reshape(*trace.shape, -1)
    rest, rest_squares = trace - largest, np.vecdot(flat, flat).real - largest**2
    by_scatter = (rest_squares - rest**2 / (phones - 1)) / (np.maximum(rest, _RANK_ONE * trace) * largest)

    by_wavenumber = np.zeros(trace.shape)
    gaps = np.subtract.outer(sensors.phone_depth, sensors.phone_depth)
    for index, frequency in enumerate(sensors.frequency if (rest <= _RANK_ONE * trace).any() else ()):
        power, directions = np.linalg.eigh(np.sinc(2 * frequency / _SLOWEST_SOUND * gaps))
        if (silent := directions[:, power < 0.01 * power[-1]]).size:
            by_wavenumber[:, index] = np.square(np.abs(vectors[:, index] @ silent)).mean(axis=1) * len(gaps)
    fits = 1 - np.clip(np.where(rest > _RANK_ONE * trace, by_scatter, by_wavenumber), 0, 0.9)
    return np.asarray(np.average(fits, axis=1, weights=live.any(axis=-1) + 1e-9))


@dataclass(frozen=True)
class Explanation:
    least_fit: float  # below it, noise alone fits as well
    least_share: float  # of the attainable fit

    @classmethod
    def calibrated(cls, fit: np.ndarray, attainable: np.ndarray, fit_of_noise: np.ndarray) -> "Explanation":
        """From held-out samples that the scenario does explain, and from noise."""
        least_fit = min(1.15 * fit_of_noise.max(), np.quantile(fit, 0.02))
        return cls(float(least_fit), _SEA_ALLOWANCE * float(np.quantile(fit / attainable, 0.01)))

    def fails(self, fit: np.ndarray, attainable: np.ndarray, live_share: np.ndarray) -> np.ndarray:
        """`live_share` is the share of phones and frequencies that work: the fewer, the better noise fits."""
        return (fit < np.minimum(self.least_fit / (live_share + 1e-9), 0.9)) | (
            fit < self.least_share * attainable
        )
