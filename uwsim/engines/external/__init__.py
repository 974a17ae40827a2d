"""What the engines of the KRAKEN family share.

    posing    turns an ocean into a profile on a mesh, and that into files
    found     holds the modes of one run, and pairs them with another's
    audit     asks the built-in solver how many modes there should be, and which way up
    sweeping  repeats a complex search until it has them all, and extrapolates from two meshes

Every wavenumber and shape that an engine returns is its own program's.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...oceans import Complexes, Floats, Modes, Oceans
from ...toolbox.env import DEPTH, Profile
from ...toolbox.oceans import complex_speeds
from .audit import Audit, probe_depths
from .found import Found
from .posing import pose

# KRAKEN holds depths in single precision, and merges those that are nearer than this, in m.
_DEPTH_STEP = 2.0**-15


@dataclass(frozen=True)
class ExternalEngine:
    """An engine made of a function that finds a profile's modes at its receiver depths."""

    solve: Callable[[Profile, Audit], Found]

    def __call__(self, oceans: Oceans, depths: Floats) -> Modes:
        solved = [self._solve(oceans[row : row + 1], depths[row]) for row in range(len(oceans))]
        count = np.array([len(found) for found in solved], np.int64)
        wavenumber = np.ones((len(oceans), count.max(initial=0)), complex)
        shape = np.zeros((*depths.shape, wavenumber.shape[1]), complex)
        for row, found in enumerate(solved):
            wavenumber[row, : count[row]], shape[row, :, : count[row]] = found.wavenumber, found.shape
        return Modes(count, wavenumber, shape)

    def _solve(self, ocean: Oceans, depths: Floats) -> Found:
        profile = pose(ocean)
        top, base = profile.receiver_depths
        asked = np.append(depths, probe_depths(profile)).clip(top, base)
        distinct, places = np.unique(
            np.float32(np.round(asked / _DEPTH_STEP) * _DEPTH_STEP), return_inverse=True
        )
        inside = distinct.astype(float).clip(top, base)
        profile = replace(profile, source_depths=inside[:1], receiver_depths=inside)
        audit = Audit(profile, probes=places[len(depths) :])
        found = audit.upright(self.solve(profile, audit))
        wavenumber = found.wavenumber.real + 1j * np.minimum(found.wavenumber.imag, 0)
        shape = found.shape[places[: len(depths)]]
        for face, distance, end in ((top, top - depths, 0), (base, depths - base, -1)):
            shape[distance > 0] *= _beyond(profile, end, face, distance[distance > 0], wavenumber)
        return Found(wavenumber, shape)


def _beyond(profile: Profile, end: int, face: float, distance: Floats, wavenumber: Complexes) -> Complexes:
    """[distance, mode] shapes past a face of the fluid, relative to those on it: 0, unless in a fluid."""
    halfspace, boundary = profile.media[end], (profile.top, profile.bottom)[end]
    speed, shear_speed = complex_speeds(halfspace.points)[0]
    if boundary != "halfspace" or shear_speed or halfspace.points[0, DEPTH] != face:
        return np.zeros((len(distance), len(wavenumber)), complex)
    squared = wavenumber**2 - (2 * np.pi * profile.nominal_frequency / speed) ** 2
    # A leaky mode grows without bound as it goes, so it cannot stand for the field out there.
    return np.exp(-np.outer(distance, np.sqrt(squared))) * (squared.real > 0)
