"""An ocean as KRAKEN takes it."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...errors import EngineError
from ...limits import LIMITS, check_limit
from ...oceans import Oceans
from ...toolbox.env import DEPTH, SHEAR_SPEED, SPEED, Medium, Profile, env_text
from ...toolbox.oceans import ocean_media, points_between

# Mesh points to a wavelength. Solids take more, since their waves cross them steeply.
_IN_FLUIDS, _IN_SOLIDS = 30, 80
_FEWEST_POINTS = 12
_MOST_CUTS = 300
_GENTLE_BEND = 0.01  # change of gradient, 1/s


def pose(ocean: Oceans) -> Profile:
    """A batch of one as a profile with a mesh. Its two receiver depths are the faces of the fluid."""
    frequency = ocean.frequency[0]
    above, *layers, below = ocean_media(ocean, 0)
    fluids = [index for index, layer in enumerate(layers) if not layer.points[0, SHEAR_SPEED]]
    if not fluids or len(fluids) <= fluids[-1] - fluids[0]:
        raise EngineError("KRAKEN and its kin need a fluid, with no solid layer between two fluid ones")
    faces = np.array([layers[fluids[0]].points[0, DEPTH], layers[fluids[-1]].points[-1, DEPTH]])
    # A seabed that absorbs nothing lets the steepest modes, which a mesh suits least, reach any range.
    fineness = 2 if ocean.bottom in ("rigid", "vacuum") else 1
    # A table is read with the properties of the whole layer beside it, which must stay whole.
    most_cuts = 0 if ocean.tables else min(_MOST_CUTS, LIMITS["layers"] - len(layers)) // len(layers)
    layers = [_meshed(part, fineness * frequency) for layer in layers for part in _cut(layer, most_cuts)]
    check_limit("mesh points", sum(layer.mesh for layer in layers), f"at {frequency:g} Hz")
    profile = Profile(
        title="uwsim",
        nominal_frequency=frequency,
        frequencies=ocean.frequency,
        media=[above, *layers, below],
        source_depths=faces[:1],
        receiver_depths=faces,
        top=ocean.top,
        bottom=ocean.bottom,
        tables=ocean.tables,
        min_phase_speed=ocean.min_phase_speed,
        max_phase_speed=ocean.max_phase_speed,
        max_range=ocean.max_range,
    )
    return (
        replace(profile, max_phase_speed=trapped_up_to(profile))
        if np.isinf(ocean.max_phase_speed)
        else profile
    )


def _cut(layer: Medium, most: int) -> list[Medium]:
    """A fluid cut at its sharpest bends, whose error does not extrapolate unless they are on every mesh."""
    depth, speed = layer.points[:, DEPTH], layer.points[:, SPEED]
    if layer.points[0, SHEAR_SPEED] or not most:
        return [layer]
    bend = np.abs(np.diff(np.diff(speed) / np.diff(depth)))
    sharpest = np.argsort(-bend, kind="stable")[:most]
    cuts = np.sort(depth[1 + sharpest[bend[sharpest] > _GENTLE_BEND]])
    # For an ocean of one layer pelagic has a search of its own, which can skip most of the modes.
    faces = np.r_[depth[0], cuts if len(cuts) or most < _MOST_CUTS else depth[[0, -1]].mean(), depth[-1]]
    return [
        Medium(points_between(layer, top, base), layer.roughness if top == depth[0] else 0.0)
        for top, base in pairwise(faces)
    ]


def _meshed(layer: Medium, frequency: float) -> Medium:
    speed, density = (SHEAR_SPEED, _IN_SOLIDS) if layer.points[0, SHEAR_SPEED] else (SPEED, _IN_FLUIDS)
    wavelengths = np.ptp(layer.points[:, DEPTH]) * frequency / layer.points[:, speed].min()
    # Every refinement stays even, since the error in a solid alternates with the number of steps.
    return replace(layer, mesh=4 * math.ceil(max(_FEWEST_POINTS, density * wavelengths) / 4))


def refined(profile: Profile, factor: float) -> Profile:
    return replace(
        profile, media=[replace(medium, mesh=int(factor * medium.mesh)) for medium in profile.media]
    )


def fluid_layers(profile: Profile) -> list[Medium]:
    return [layer for layer in profile.media[1:-1] if not layer.points[0, SHEAR_SPEED]]


def slowest_sound(profile: Profile) -> float:
    return min(layer.points[:, SPEED].min() for layer in fluid_layers(profile))


def trapped_up_to(profile: Profile) -> float:
    """The phase speed above which modes are unwanted, or leak into a half-space as sound."""
    ends = (profile.top, profile.media[0]), (profile.bottom, profile.media[-1])
    speeds = [medium.points[0, SPEED] for boundary, medium in ends if boundary == "halfspace"]
    # Air above the water traps nothing, yet takes too little to be a limit.
    return min([profile.max_phase_speed, *(speed for speed in speeds if speed > slowest_sound(profile) / 2)])


@contextmanager
def scratch_case(profile: Profile) -> Iterator[Path]:
    """Yield the profile's .env file, beside its tables in a folder of their own that is then removed."""
    with tempfile.TemporaryDirectory(prefix="uwsim-") as folder:
        path = Path(folder, "case.env")
        path.write_text(env_text(profile))
        for suffix, text in profile.tables.items():
            path.with_suffix(suffix).write_text(text, encoding="utf-8")
        yield path
