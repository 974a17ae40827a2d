"""The modes that one search found, and which of them another search found too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...oceans import Complexes, Floats, Integers
from ...toolbox.env import Profile

_NEIGHBOURS = 8


@dataclass(frozen=True)
class Found:
    wavenumber: Complexes
    shape: Complexes  # [depth, mode]

    def __len__(self) -> int:
        return len(self.wavenumber)

    def __getitem__(self, modes: NDArray[Any]) -> "Found":
        return Found(self.wavenumber[modes], self.shape[:, modes])

    def at(self, depths: Integers) -> "Found":
        return Found(self.wavenumber, self.shape[depths])

    def merged(self, other: "Found") -> "Found":
        """These and the other's, in order."""
        both = Found(np.append(self.wavenumber, other.wavenumber), np.hstack([self.shape, other.shape]))
        return both[np.argsort(-both.wavenumber.real, kind="stable")]

    def distinct(self, probes: Integers) -> "Found":
        """Without repeats. After a root, KRAKENC can take its next guess, 1e-5 above it, for another."""
        if not len(self):
            return self
        near, distance, likeness = _compared(self.at(probes), self.at(probes))
        later = near > np.arange(len(self))[:, None]
        return self[np.flatnonzero(~(later & (distance < 1e-5) & (likeness > 0.99)).any(axis=1))]


def no_modes(profile: Profile) -> Found:
    return Found(np.zeros(0, complex), np.zeros((len(profile.receiver_depths), 0), complex))


def partners(these: Found, those: Found) -> Integers:
    """For each of these modes, the index of the same mode among those, or -1. Both share their depths."""
    partner = np.full(len(these), -1)
    if not len(those):
        return partner
    near, distance, likeness = _compared(these, those)
    # The modes of two ducts can mix on one mesh and not on the other, which leaves a likeness of 0.71.
    modes, places = np.nonzero(((likeness > 0.9) & (distance < 0.3)) | ((likeness > 0.6) & (distance < 1e-4)))
    # Both errors are near 0 for a true pair, so those take each other before any stray is considered.
    order = np.argsort(((1 - likeness) + 10 * distance)[modes, places], kind="stable")
    taken = set()
    for mode, other in zip(modes[order].tolist(), near[modes, places][order].tolist(), strict=True):
        if partner[mode] < 0 and other not in taken:
            partner[mode] = other
            taken.add(other)
    return partner


def _compared(these: Found, those: Found) -> tuple[Integers, Floats, Floats]:
    """[mode, neighbour]: the nearest among those, which are in order; how far off; the cosine of the shapes."""
    place = np.searchsorted(-those.wavenumber.real, -these.wavenumber.real)
    near = (place[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS)).clip(0, len(those) - 1)
    mine, theirs = these.wavenumber[:, None] ** 2, those.wavenumber**2
    # Errors are in k², and do not shrink with it.
    distance = np.abs(theirs[near] - mine) / (2 * np.maximum(np.abs(mine), np.median(np.abs(theirs))))
    mine, theirs = (found.shape / (np.linalg.norm(found.shape, axis=0) + 1e-300) for found in (these, those))
    return near, distance, np.abs(np.einsum("dm,dmn->mn", mine.conj(), theirs[:, near]))
