"""Getting all the modes out of KRAKENC, which goes from root to root and stops or skips without a word.

Left to refine its own mesh, it matches modes by their number: one that is skipped on one mesh spoils the
wavenumbers or shapes of all that follow. So each run here has a single mesh, searches are repeated wherever a
mode is missing, and the two meshes are matched by shape before their wavenumbers are extrapolated.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...errors import EngineError
from ...oceans import Floats, Integers
from ...toolbox.env import DEPTH, SHEAR_SPEED, Profile
from .audit import Audit, notice
from .found import Found, no_modes, partners
from .posing import fluid_layers, refined, slowest_sound

# Where the searches for a missing mode start and end, in mode spacings above and below it.
_WINDOWS = ((0.5, 30.0), (0.0, 1.5), (0.3, 0.3), (1.5, 3.0), (-0.3, 0.7), (3.5, 1.0))
_MOST_IN_VAIN = 12
# The first two meshes serve most oceans. The others are for the modes that one of them misses.
_REFINEMENTS = (2, 1, 1.5, 3, 2.5)
# Beyond this many times the speed of sound, the search runs on through the evanescent modes for ever.
_STEEPEST = 100


class SearchFailed(EngineError):
    """A root search that gave up, where a narrower one may succeed."""


def sweep(name: str, run: Callable[[Profile], Found], profile: Profile, audit: Audit) -> Found:
    """The profile's modes, from a function that runs one search."""
    # For each mode, the refinement of the one mesh on which it is known, or 0 once it is extrapolated.
    found, known_on, complaint, ended = no_modes(profile), np.zeros(0), "", False

    def unsettled(new: Found) -> Floats:
        partner = partners(found.at(audit.probes), new.at(audit.probes))
        lone = found.wavenumber.real[(known_on > 0) & (partner < 0)]
        return np.append(lone, audit.missing(found[partner < 0].merged(new)))

    for turn, refinement in enumerate(_REFINEMENTS):
        lone = audit.matter(found.wavenumber[known_on > 0]).any()
        if turn >= 2 and not (lone or audit.short(found)) and (ended or audit.twin is not None):
            break
        mesh = _Mesh(run, replace(refined(profile, refinement), max_range=0), audit.probes)
        if turn < 2:
            mesh.search_all()
        mesh.fill(unsettled)
        found, known_on = _combined(found, known_on, mesh.found, refinement, audit.probes)
        complaint, ended = mesh.complaint or complaint, ended or mesh.ended(found)

    if not (ended or audit.twin is not None):
        raise audit.dropped(name, 1, complaint)
    # A root that shows on one mesh alone is false, or too far off in phase to use. The count tells which.
    unconfirmed = (known_on > 0) & audit.matter(found.wavenumber)
    if unconfirmed.any() and audit.twin is None:
        notice(f"{name} found roots on one mesh that no other confirmed, and left them out.")
    found = found[~unconfirmed & (known_on != min(_REFINEMENTS))]
    slowness = found.wavenumber.real / audit.omega
    found = found[(slowness * profile.min_phase_speed <= 1) & (slowness * profile.max_phase_speed > 1)]
    audit.check(name, found, complaint)
    return found


def _combined(
    found: Found, known_on: Floats, new: Found, refinement: float, probes: Integers
) -> tuple[Found, Floats]:
    """Extrapolate the modes that are now known on two meshes, and add those that were not known."""
    partner = partners(found.at(probes), new.at(probes))
    paired = (known_on > 0) & (partner >= 0)
    wavenumber, shape, again = found.wavenumber.copy(), found.shape.copy(), new[partner[paired]]
    # The error of k² goes as the square of the step.
    weight = refinement**2 / (refinement**2 - known_on[paired] ** 2)
    wavenumber[paired] = np.sqrt(weight * again.wavenumber**2 + (1 - weight) * wavenumber[paired] ** 2)
    shape[:, paired] = np.where(known_on[paired] < refinement, again.shape, shape[:, paired])
    new = new[np.setdiff1d(np.arange(len(new)), partner)]
    both = Found(np.append(wavenumber, new.wavenumber), np.hstack([shape, new.shape]))
    order = np.argsort(-both.wavenumber.real, kind="stable")
    return both[order], np.append(np.where(paired, 0, known_on), np.full(len(new), refinement))[order]


class _Mesh:
    """The modes found so far on one mesh."""

    def __init__(self, run: Callable[[Profile], Found], profile: Profile, probes: Integers) -> None:
        self.run, self.profile, self.probes = run, profile, probes
        self.found, self.complaint = no_modes(profile), ""
        self.failed_near_limit = False
        self.omega, self.slowest = 2 * np.pi * profile.nominal_frequency, slowest_sound(profile)
        self.limit = min(profile.max_phase_speed, _STEEPEST * self.slowest)

    def search_all(self) -> None:
        self._search(self.slowest, np.inf)
        if any(medium.points[0, SHEAR_SPEED] for medium in self.profile.media):
            # A search that starts among the slow waves of a solid seldom goes on to the water's modes.
            for share in (0.0, 0.9, 0.98):
                self._search(share * self.slowest, 1.02 * self.slowest)

    def fill(self, missing: Callable[[Found], Floats]) -> None:
        """Search near each wavenumber that `missing` names, for as long as that helps."""
        sought = missing(self.found)
        for above, below in _WINDOWS:
            last, in_vain = np.inf, 0
            while (sought < last).any() and in_vain < _MOST_IN_VAIN:
                last, before = sought[sought < last].max(), len(self.found)
                squares = last**2 + self._spacing(last) * np.array([above, -below])
                self._search(*self.omega / np.sqrt(squares.clip(1e-30)))
                in_vain = in_vain + 1 if len(self.found) == before else 0
                sought = sought if in_vain else missing(self.found)

    def ended(self, found: Found) -> bool:
        """Whether the last mode is surely the last: no search gave up beyond it, or there is no room."""
        if not self.failed_near_limit:
            return True
        last = found.wavenumber.real.min(initial=self.omega / self.slowest)
        return last**2 - 1.2 * self._spacing(last) < (self.omega / self.limit) ** 2

    def _spacing(self, wavenumber: float) -> float:
        """Roughly how far apart the squares of the wavenumbers are near this one."""
        vertical_step = np.pi / sum(np.ptp(layer.points[:, DEPTH]) for layer in fluid_layers(self.profile))
        vertical = np.sqrt(abs((self.omega / self.slowest) ** 2 - wavenumber**2))
        return 2 * vertical_step * max(vertical, vertical_step)

    def _search(self, slowest: float, fastest: float) -> None:
        slowest = max(slowest, self.profile.min_phase_speed)
        fastest = min(fastest, self.limit)
        if slowest >= fastest:
            return
        try:
            found = self.run(replace(self.profile, min_phase_speed=slowest, max_phase_speed=fastest))
        except SearchFailed as failure:
            self.complaint = str(failure)
            self.failed_near_limit |= fastest == self.limit
        else:
            # Where inverse iteration fails, KRAKENC writes a shape of zeros.
            sound = found[((found.wavenumber**2).real > 0) & found.shape.any(axis=0)]
            self.found = self.found.merged(sound).distinct(self.probes)
