"""What the built-in solver, which counts its roots, can say about an external engine's modes."""

import functools
import logging
from dataclasses import replace
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ...errors import EngineError
from ...oceans import Complexes, Floats, Integers
from ...toolbox.env import ATTENUATION, DENSITY, DEPTH, SHEAR_SPEED, SPEED, Medium, Profile
from ...toolbox.oceans import profile_oceans
from .. import builtin
from .found import Found, partners
from .posing import fluid_layers, slowest_sound, trapped_up_to

_PROBES, _PROBES_IN_A_LAYER = 40, 8
# A mode that loses this many nepers in a range of one ocean depth has faded where the modal sum is valid.
_FLEETING = 0.3


@functools.cache
def notice(message: str) -> None:
    """Once, however many oceans it concerns."""
    logging.getLogger(__name__).warning(message)


def probe_depths(profile: Profile) -> Floats:
    """Depths that tell modes apart: spread unevenly over the fluid and its layers, and on each duct's axis."""
    layers = fluid_layers(profile)
    points = np.concatenate([layer.points for layer in layers])
    depth, speed = points[:, DEPTH], np.pad(points[:, SPEED], 1, constant_values=np.inf)
    axes = depth[(speed[1:-1] <= speed[:-2]) & (speed[1:-1] < speed[2:])]
    shares = np.arange(1, _PROBES + 1) * (np.sqrt(5) - 1) / 2 % 1
    in_layers = shares[: max(1, min(_PROBES_IN_A_LAYER, _PROBES // len(layers)))]
    spread = [np.interp(in_layers, [0, 1], layer.points[[0, -1], DEPTH]) for layer in layers]
    return np.concatenate([axes[:: len(axes) // _PROBES + 1], depth[0] + np.ptp(depth) * shares, *spread])


class Audit:
    """`probes` indexes the profile's receiver depths."""

    def __init__(self, profile: Profile, probes: Integers) -> None:
        self.profile, self.probes = profile, probes
        self.omega = 2 * np.pi * profile.nominal_frequency
        self.cutoff = self.omega / trapped_up_to(profile)
        # The trapped modes of the same ocean, made smooth; None where it has solids or tables.
        self.twin = self._builtin_modes(profile)

    def _builtin_modes(self, profile: Profile) -> Found | None:
        ocean = replace(profile_oceans(profile), roughness=None)
        try:
            modes = builtin.solve(ocean, profile.receiver_depths[None, self.probes])
        except EngineError:
            return None
        return Found(modes.wavenumber[0], modes.shape[0])[np.arange(modes.count[0])]

    @functools.cached_property
    def fences(self) -> Floats:
        """Falling wavenumbers with a mode between each two, but for loss, whatever lies around the water.

        They are those of the thickest stretch of one density alone, between two free surfaces.
        """
        stretches = groupby(fluid_layers(self.profile), lambda layer: layer.points[0, DENSITY])
        water = max(
            ([layer.points for layer in layers] for _, layers in stretches),
            key=lambda parts: parts[-1][-1, DEPTH] - parts[0][0, DEPTH],
        )
        lossless = np.arange(6) != ATTENUATION
        media = [Medium(points * lossless) for points in (water[0][:1], *water, water[-1][-1:])]
        alone = self._builtin_modes(replace(self.profile, media=media, top="vacuum", bottom="vacuum"))
        return np.zeros(0) if alone is None else alone.wavenumber.real

    def missing(self, found: Found) -> Floats:
        """The real wavenumbers near which there should be more modes than were found."""
        slowest, fastest = slowest_sound(self.profile), self.profile.max_phase_speed
        posts = np.r_[self.omega / slowest, self.fences, self.omega / fastest]
        empty = np.setdiff1d(np.arange(len(posts) - 1), np.searchsorted(-self.fences, -found.wavenumber.real))
        gaps = (posts[empty] + posts[empty + 1]) / 2
        return np.append(
            self._unfound(found).real, gaps[gaps < self.cutoff] if self.twin is not None else gaps
        )

    def _unfound(self, found: Found) -> Complexes:
        if self.twin is None:
            return np.zeros(0, complex)
        return self.twin.wavenumber[partners(self.twin, found.at(self.probes)) < 0]

    def _inside(self, wavenumber: Complexes) -> NDArray[np.bool_]:
        """Whether each is so far from the limits that no mesh, and no branch cut, can put it past one."""
        margin = 1e-4 * self.omega / slowest_sound(self.profile) - wavenumber.imag
        slow_enough = wavenumber.real - margin > self.omega / self.profile.max_phase_speed
        fast_enough = (wavenumber.real + margin) * self.profile.min_phase_speed < self.omega
        return slow_enough & fast_enough & (np.abs(wavenumber.real - self.cutoff) > margin)

    def matter(self, wavenumber: Complexes) -> NDArray[np.bool_]:
        """Whether the field would be wrong without each of these modes."""
        thickness = self.profile.media[-1].points[0, DEPTH] - self.profile.media[0].points[0, DEPTH]
        return self._inside(wavenumber) & (-wavenumber.imag * thickness < _FLEETING)

    def short(self, found: Found) -> int:
        """How many modes that matter are certainly missing."""
        if self.twin is not None:
            return int(self.matter(self._unfound(found)).sum())
        shear_speed = self.profile.media[-1].points[0, SHEAR_SPEED]
        lowest = self.omega / shear_speed if shear_speed > slowest_sound(self.profile) else 0
        fewest = int((self.fences > 1.001 * max(lowest, self.cutoff)).sum())
        # A lower limit on the phase speed can cut off a mode for each boundary of the water.
        slack = 2 if self.profile.min_phase_speed > 0.99 * slowest_sound(self.profile) else 0
        in_water = int((found.wavenumber.real * slowest_sound(self.profile) < 1.5 * self.omega).sum())
        return max(fewest - slack - in_water, 0)

    def check(self, name: str, found: Found, complaint: str = "") -> None:
        """Refuse modes that fall short of the count, passing on the program's last complaint."""
        if short := self.short(found):
            raise self.dropped(name, short, complaint)
        if self._inside(self._unfound(found)).any():
            notice(f"{name} missed heavily damped modes, which fade within ten ocean depths of the source.")

    def dropped(self, name: str, count: int, complaint: str) -> EngineError:
        return EngineError(
            f"{name} dropped at least {count} of the modes at {self.profile.nominal_frequency:g} Hz. "
            f"{complaint or 'Lower the largest phase speed, or use another engine.'}"
        )

    def upright(self, found: Found) -> Found:
        """KRAKEN has our rule for signs, but reads it off rounding noise for a mode below another duct."""
        if not self.twin:
            return found
        probed = found.at(self.probes)
        partner = partners(probed, self.twin)
        flipped = (partner >= 0) & ((probed.shape * self.twin.shape[:, partner].conj()).real.sum(axis=0) < 0)
        return Found(found.wavenumber, np.where(flipped, -found.shape, found.shape))
