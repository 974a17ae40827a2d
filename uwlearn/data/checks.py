"""Refusing matrices that would give a wrong answer, and taking the data's scale out of the rest."""

import logging
from typing import Any

import numpy as np

import uwsim

from .sensors import listed

log = logging.getLogger(__name__)

# Of the mean power of a phone: far above rounding, even in a text file, and far below a real disorder.
HERMITIAN_TOLERANCE = 0.02
REORDER = "To reorder or drop phones, use uwsim.select_phones, which treats rows and columns alike."


def refuse(bad: Any, name: str, samples: np.ndarray, fault: str, cure: str = "Drop such samples.") -> None:
    """Name the first of `samples` that is `bad`, if any is."""
    if bad.any():
        raise uwsim.InputError(f"{name}: sample {samples[bad][0]} {fault}. {cure}")


class MatrixChecker:
    """For the data `name`, which has the model's phones and frequencies where `present[frequency, phone]`.

    With `gaps`, a phone whose power is zero or NaN is left out with a notice, and not refused.
    """

    def __init__(self, name: str, depths: tuple[float, ...], present: np.ndarray, gaps: bool) -> None:
        self.name, self.depths, self.present, self.gaps = name, np.array(depths), present, gaps
        self.noticed = False

    def checked(self, pcsdm: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The matrices as complex64 with a mean phone power of 1, and which phones are live."""
        diagonal = np.einsum("sfii->sfi", pcsdm).astype(complex)
        live = np.isfinite(diagonal) & (diagonal != 0)
        diagonal[~live] = 0
        if (dead := ~live & self.present).any():
            self._report(dead, pcsdm, samples)
            pcsdm = np.where(live[..., None] & live[..., None, :], pcsdm, 0)
        mean = np.abs(diagonal).sum(axis=(1, 2)) / np.maximum(live.sum(axis=(1, 2)), 1)
        mean = np.where(mean > 0, mean, 1)[:, None, None]
        parts = np.ascontiguousarray(pcsdm).view(pcsdm.real.dtype)
        parts = (parts / mean[..., None].astype(parts.dtype)).astype(np.float32, copy=False)
        refuse(~np.isfinite(parts).all(axis=(1, 2, 3)), self.name, samples, "has NaN or infinite values")

        # The diagonal and one row catch a reordering of one axis, far faster than a full test.
        pcsdm = parts.view(np.complex64)
        skew = np.abs(diagonal - np.abs(diagonal)) / mean + np.abs(pcsdm[:, :, 0] - pcsdm[..., 0].conj())
        fault = "is not a cross-spectral matrix: it is not Hermitian with a positive diagonal"
        refuse(skew.max(axis=(1, 2)) > HERMITIAN_TOLERANCE, self.name, samples, fault, REORDER)
        return pcsdm, live

    def _report(self, dead: np.ndarray, pcsdm: np.ndarray, samples: np.ndarray) -> None:
        phones = f"the phones at {listed(self.depths[dead.any(axis=(0, 1))])} m"
        if not self.gaps:
            cure = "Drop such samples, or drop the phones with uwsim.select_phones and train without them."
            unknown = ~np.isfinite(pcsdm).all(axis=(1, 2, 3))
            refuse(unknown, self.name, samples, f"has NaN or infinite values on {phones}", cure)
            refuse(dead.any(axis=(1, 2)), self.name, samples, f"has zero power on {phones}", cure)
        if not self.noticed:
            log.warning("%s: %s are left out where they are dead.", self.name, phones)
            self.noticed = True
