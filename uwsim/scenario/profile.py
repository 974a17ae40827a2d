"""Sound-speed profiles as arrays: continuing them, cutting them and giving them a random error."""

from collections.abc import Callable

import numpy as np

from ..limits import check_limit
from ..oceans import Floats
from .numbers import extent
from .sections import Profile, Water

# How fast sound speeds up with pressure in water of one temperature, m/s per m.
ISOTHERMAL_GRADIENT = 0.0163
_BUMP_REACH = 3


def continued(depth: Floats, speed: Floats, at: Floats) -> Floats:
    """One profile at other depths: held up to the surface, and continued down as isothermal water."""
    return np.interp(at, depth, speed) + ISOTHERMAL_GRADIENT * np.maximum(at - depth[-1], 0)


def profile_grid(water: Water) -> Floats:
    """The depths at which a drawn profile is given: the surface, the profile's own, and enough for its error."""
    depth = np.union1d([0.0], water.profile.depth)
    if water.speed_error is None:
        return depth
    deepest = extent(water.depth)[1] + max(
        (extent(station.change)[1] for station in water.bathymetry), default=0
    )
    depth = np.append(depth[depth < deepest], deepest)
    pieces = np.ceil(np.diff(depth) / (water.speed_error.correlation_depth / 3))
    check_limit("profile points", pieces.sum(), "water.speed_error.correlation_depth is too short")
    places = np.append(0, np.cumsum(pieces))
    return np.interp(np.arange(places[-1] + 1), places, depth)


def settled(grid: Floats, speeds: Floats, profile: Profile) -> Floats:
    """Normal draws [draw, grid] made like the sea's: warm water that lies under cold rises, and none is too cold."""
    if profile.steepest_rise is not None:
        rise = profile.steepest_rise * grid
        speeds = rise - np.sort(rise - speeds, axis=1)
    return speeds if profile.slowest is None else np.maximum(speeds, profile.slowest)


def smooth_error(grid: Floats, correlation_depth: float, normals: Callable[[int], Floats]) -> Floats:
    """Errors [draw, grid] of unit variance, with correlation exp(-(Δz / correlation_depth)²).

    They are sums of evenly spaced Gaussian bumps. `normals(count)` gives the bumps' weights [draw, count].
    """
    place = 2 * grid / correlation_depth + _BUMP_REACH
    nearby = np.rint(place).astype(int) + np.arange(-_BUMP_REACH, _BUMP_REACH + 1)[:, None]
    bumps = np.exp(-0.5 * (place - nearby) ** 2)
    bumps /= np.sqrt((bumps**2).sum(axis=0))
    weights = normals(nearby.max() + 1)
    terms = (weights[:, which] * heights for which, heights in zip(nearby, bumps, strict=True))
    return np.asarray(sum(terms))


def cut_at_seabed(grid: Floats, speeds: Floats, seabed: Floats) -> tuple[Floats, Floats]:
    """Depths and speeds [ocean, node] of profiles [ocean, grid] that end at each ocean's seabed."""
    kept = int(np.searchsorted(grid, seabed.max()))
    rows, above = np.arange(len(seabed)), np.searchsorted(grid, seabed) - 1
    below = np.minimum(above + 1, len(grid) - 1)
    gradient = np.full(len(seabed), ISOTHERMAL_GRADIENT)
    change = speeds[rows, below] - speeds[rows, above]
    np.divide(change, grid[below] - grid[above], out=gradient, where=below > above)
    last_speed = speeds[rows, above] + gradient * (seabed - grid[above])
    depth = np.minimum(np.append(grid[:kept], np.inf), seabed[:, None])
    speed = np.where(depth < seabed[:, None], speeds[:, np.r_[:kept, 0]], last_speed[:, None])
    return depth, speed
