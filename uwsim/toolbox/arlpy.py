"""The dictionaries of arlpy's `create_env2d`, with the meaning that arlpy gives them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import InputError, unknown_key
from ..limits import check_limit
from ..oceans import REFERENCE_DENSITY, Floats
from .env import Medium, Profile
from .flp import FieldPlan
from .scenarios import Table, geometry_table, site_table

_WHERE = "the arlpy environment"
_DEFAULTS = {
    "name": "arlpy",
    "type": "2D",
    "frequency": 25000,
    "soundspeed": 1500,
    "soundspeed_interp": "spline",
    "bottom_soundspeed": 1600,
    "bottom_density": 1600,
    "bottom_absorption": 0.1,
    "bottom_roughness": 0,
    "surface": None,
    "tx_depth": 5,
    "tx_directionality": None,
    "rx_depth": 10,
    "rx_range": 1000,
    "depth": 25,
    "depth_interp": "linear",
}
_FOR_RAYS = ("surface_interp", "min_angle", "max_angle", "nbeams")


def arlpy_to_scenario(env: Mapping[str, Any]) -> Table:
    """The scenario whose array is the receivers, and whose source is the transmitter at any of their ranges."""
    profile, seabed = _read(env)
    assert profile.receiver_ranges is not None
    if np.ptp(seabed[:, 1]):
        if len(profile.receiver_ranges) > 1:
            raise InputError(
                f"{_WHERE}: over a bathymetry the array needs one place. Give a single rx_range."
            )
        # arlpy measures ranges from the source, and a scenario from the array.
        (far,) = profile.receiver_ranges
        ranges = np.union1d([0, far], seabed[seabed[:, 0] < far, 0])[::-1]
        seabed = np.column_stack([far - ranges, np.interp(ranges, *seabed.T)])
    return _site(profile, seabed) | geometry_table(profile, seabed[0, 1], seabed[-1, 1], _WHERE)


def arlpy_from_source(env: Mapping[str, Any]) -> tuple[Table, FieldPlan]:
    """A scenario of the ocean as seen from the transmitter, and where the field is wanted."""
    profile, seabed = _read(env)
    assert profile.receiver_ranges is not None
    # Every scenario has an array and a source. The plan takes their place.
    anywhere = {"array": {"depths": seabed[0, 1]}, "source": {"range": 100e3, "depth": seabed[0, 1]}}
    plan = FieldPlan(profile.receiver_ranges, profile.source_depths, profile.receiver_depths)
    return _site(profile, seabed) | anywhere, plan


def _site(profile: Profile, seabed: Floats) -> Table:
    table: Table = {"name": profile.title} | site_table(profile, _WHERE)
    table["water"]["depth"] = float(seabed[0, 1])
    if np.ptp(seabed[:, 1]):
        table["water"]["bathymetry"] = (seabed - [0, seabed[0, 1]]).tolist()
    return table


def _read(given: Mapping[str, Any]) -> tuple[Profile, Floats]:
    """The ocean down to its deepest point, and the seabed as rows of range from the source and depth."""
    for key in given.keys() - {*_DEFAULTS, *_FOR_RAYS}:
        raise InputError(f"{_WHERE}: {unknown_key(key, _DEFAULTS)}")
    env = _DEFAULTS | dict(given)
    seabed = _pairs(env, "depth")
    for cure, unsupported in {
        "type must be '2D'": env["type"] != "2D",
        "modes need a flat surface. Set surface to None.": env["surface"] is not None,
        "sources are omnidirectional. Set tx_directionality to None.": env["tx_directionality"] is not None,
        "depth_interp must be 'linear'": env["depth_interp"] != "linear" and len(seabed) > 2,
        "soundspeed_interp must be 'spline' or 'linear'": env["soundspeed_interp"]
        not in ("spline", "linear"),
        "depth must be above 0 m": seabed[:, 1].min() <= 0,
    }.items():
        if unsupported:
            raise InputError(f"{_WHERE}: {cure}")
    ranges = np.union1d([0.0], seabed[seabed[:, 0] > 0, 0])
    seabed = np.column_stack([ranges, np.interp(ranges, *seabed.T)])

    base, spline = seabed[:, 1].max(), env["soundspeed_interp"] == "spline"
    water = np.zeros((len(speeds := _water(_pairs(env, "soundspeed"), base, spline)), 6))
    water[:, :2], water[:, 3] = speeds, REFERENCE_DENSITY
    frequency, speed, density, loss, roughness = (
        _numbers(env, key, 1)[0]
        for key in (
            "frequency",
            "bottom_soundspeed",
            "bottom_density",
            "bottom_absorption",
            "bottom_roughness",
        )
    )
    if min(frequency, speed, density, water[:, 1].min()) <= 0 or loss < 0:
        raise InputError(
            f"{_WHERE}: its frequency, speeds and density must be above 0, and its absorption not below"
        )
    profile = Profile(
        title=str(env["name"]),
        nominal_frequency=frequency,
        frequencies=np.array([frequency]),
        media=[
            Medium(water[:1]),
            Medium(water),
            Medium(np.array([[base, speed, 0, density, loss, 0]]), roughness),
        ],
        source_depths=_numbers(env, "tx_depth"),
        receiver_depths=_numbers(env, "rx_depth"),
        receiver_ranges=_numbers(env, "rx_range"),
        interpolation="S" if spline else "C",
        absorption="T",  # arlpy always asks BELLHOP for it
    )
    return profile, seabed


def _water(points: Floats, base: float, spline: bool) -> Floats:
    """Depths and speeds from the surface to the deepest seabed, where arlpy cuts its profile."""
    depth, speed = points.T
    if len(points) > 1 and (depth[0] > 0 or depth[-1] < base):
        raise InputError(f"{_WHERE}: soundspeed must reach from 0 m to the seabed, at {base:g} m")
    check_limit("profile points", len(points), f"{_WHERE}, soundspeed")
    kept = np.union1d([0, base], depth[(depth > 0) & (depth < base)])
    if spline and len(points) > 2:
        from scipy.interpolate import CubicSpline

        return np.column_stack([kept, CubicSpline(depth, speed)(kept)])
    return np.column_stack([kept, np.interp(kept, depth, speed)])


def _pairs(env: Mapping[str, Any], key: str) -> Floats:
    """Rows of place and value, from a number, an N × 2 array or a pandas frame of one column."""
    value = env[key]
    if hasattr(value, "columns"):
        if len(value.columns) > 1:
            raise InputError(
                f"{_WHERE}: {key} changes with range. Keep one column, or use a .env file of several profiles."
            )
        value = value.reset_index()
    numbers = _numbers({key: value}, key)
    if len(numbers) == 1:
        return np.array([[0.0, numbers[0]]])
    if np.shape(value)[1:] != (2,) or (np.diff(numbers[::2]) <= 0).any():
        raise InputError(f"{_WHERE}: {key} must be a number, or rows of two whose first column rises")
    return numbers.reshape(-1, 2)


def _numbers(env: Mapping[str, Any], key: str, count: int | None = None) -> Floats:
    try:
        numbers = np.asarray(env[key], float).ravel()
    except (TypeError, ValueError):
        numbers = np.zeros(0)
    if not len(numbers) or not (np.abs(numbers) < 1e10).all() or len(numbers) != (count or len(numbers)):
        raise InputError(f"{_WHERE}: {key} must be {'one finite number' if count else 'finite numbers'}")
    return numbers
