"""From a .env file's profiles to the engines' oceans, and back."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..absorption import francois_garrison, per_wavelength, thorp
from ..errors import InputError
from ..limits import LIMITS
from ..oceans import DB_PER_NEPER, Complexes, Floats, Oceans
from .curves import straightened
from .env import (
    ATTENUATION,
    ATTENUATION_UNITS,
    DENSITY,
    DEPTH,
    SHEAR_ATTENUATION,
    SHEAR_SPEED,
    SPEED,
    Medium,
    Profile,
)

# dB/wavelength for which the speed's imaginary part equals its real part.
UNIT_LOSS = 2 * np.pi * DB_PER_NEPER
_SPEEDS, _LOSSES = [SPEED, SHEAR_SPEED], [ATTENUATION, SHEAR_ATTENUATION]


def profile_oceans(profile: Profile) -> Oceans:
    """The profile at each of its frequencies."""
    tables = [_nodes(straight_media(profile, frequency)) for frequency in profile.frequencies]
    longest = max(map(len, tables))
    padded = [table[np.r_[np.minimum(np.arange(longest - 1), len(table) - 2), -1]] for table in tables]
    *columns, roughness = np.array(padded).transpose(2, 0, 1).copy()
    elastic = columns[SHEAR_SPEED].any()
    return Oceans(
        frequency=profile.frequencies,
        depth=columns[DEPTH],
        speed=columns[SPEED],
        density=columns[DENSITY],
        attenuation=columns[ATTENUATION],
        shear_speed=columns[SHEAR_SPEED] if elastic else None,
        shear_attenuation=columns[SHEAR_ATTENUATION] if elastic else None,
        roughness=roughness if roughness.any() else None,
        top=profile.top,
        bottom=profile.bottom,
        tables=profile.tables,
        min_phase_speed=profile.min_phase_speed,
        max_phase_speed=profile.max_phase_speed,
        max_range=max(profile.max_range, Oceans.max_range),
    )


def straight_media(profile: Profile, frequency: float) -> list[Medium]:
    """The media at one frequency: linear between their points, with all loss in dB/wavelength."""
    media = []
    for medium, kind in zip(profile.media, _kinds(profile), strict=True):
        points = medium.points.copy()
        points[:, _LOSSES] = _losses(profile, medium, frequency)
        if kind not in ("layer", "halfspace"):
            points[:, [SHEAR_SPEED, *_LOSSES]] = 0
        if not (points[:, _LOSSES] <= UNIT_LOSS).all():
            raise InputError(
                f"{profile.title!r}: an attenuation near {points[0, DEPTH]:g} m comes to more than "
                f"{UNIT_LOSS:.0f} dB/wavelength at {frequency:g} Hz. Check its unit, the third option letter."
            )
        media.append(replace(medium, points=_straight(profile, points, frequency)))
    return media


def complex_speeds(points: Floats) -> Complexes:
    """[point, (compressional, shear)], from points whose loss is in dB/wavelength."""
    return points[:, _SPEEDS] * (1 + 1j * points[:, _LOSSES] / UNIT_LOSS)


def _kinds(profile: Profile) -> list[str]:
    return [profile.top, *["layer"] * (len(profile.media) - 2), profile.bottom]


def _losses(profile: Profile, medium: Medium, frequency: float) -> Floats:
    """[point, (compressional, shear)] in dB/wavelength. The Toolbox adds absorption to every medium."""
    speed, value = medium.points[:, _SPEEDS], medium.points[:, _LOSSES]
    match profile.attenuation_unit:
        case "Q":
            loss = np.divide(UNIT_LOSS / 2, value, out=np.zeros_like(value), where=value > 0)
        case "L":
            loss = UNIT_LOSS * value
        case "m":
            exponent, transition = medium.power_law
            knee = np.float64(min(frequency, transition or frequency))
            with np.errstate(over="ignore", invalid="ignore"):
                scale = (knee / profile.nominal_frequency) ** exponent * frequency / knee
                loss = per_wavelength(value * scale, "dB/m", frequency, speed)
        case letter:
            loss = per_wavelength(value, ATTENUATION_UNITS[letter], frequency, speed)
    absorption = _absorption(profile, medium.points[:, DEPTH], frequency)
    return (loss + per_wavelength(absorption[:, None], "dB/m", frequency, speed)) * (speed > 0)


def _absorption(profile: Profile, depth: Floats, frequency: float) -> Floats:
    """dB/m at a medium's points."""
    absorption = np.zeros(len(depth))
    if profile.absorption == "T":
        absorption += thorp(frequency)
    elif profile.absorption == "F":
        absorption += francois_garrison(frequency, *profile.absorption_rows[0])
    elif profile.absorption == "B" and len(depth) > 1:
        for top, base, resonance, quality, strength in profile.absorption_rows:
            response = (1 - (resonance / frequency) ** 2) ** 2 + quality**-2
            absorption += ((top <= depth) & (depth <= base)) * strength / 1000 / response
    return absorption


def _straight(profile: Profile, points: Floats, frequency: float) -> Floats:
    if profile.interpolation == "C":
        return points
    solid = points[0, SHEAR_SPEED] > 0
    waves = slice(2 if solid else 1)
    speeds = complex_speeds(points)[:, waves]
    values = np.column_stack([speeds, points[:, DENSITY]]) if solid else speeds
    depth, fitted = straightened(profile.interpolation, points[:, DEPTH], values, frequency)
    if fitted is values:
        return points
    if not (fitted.real > 0).all():
        raise InputError(
            f"{profile.title!r}: the spline through the profile falls below 0. Use option C or P."
        )
    nodes = np.zeros((len(depth), 6))
    nodes[:, DEPTH], nodes[:, DENSITY] = depth, fitted[:, 2].real if solid else points[0, DENSITY]
    nodes[:, _SPEEDS[waves]] = fitted[:, waves].real
    nodes[:, _LOSSES[waves]] = UNIT_LOSS * np.maximum(fitted[:, waves].imag, 0) / fitted[:, waves].real
    return nodes


def _nodes(media: Sequence[Medium]) -> Floats:
    """[node, column], with the roughness as a last column."""
    points = np.concatenate([medium.points for medium in media])
    roughness = np.zeros(len(points))
    roughness[np.cumsum([len(medium.points) for medium in media[:-1]])] = [m.roughness for m in media[1:]]
    return np.column_stack([points, roughness])


def ocean_media(oceans: Oceans, row: int) -> list[Medium]:
    """One ocean as the Toolbox's media, whose fluids each have one density."""
    properties = (oceans.depth, oceans.speed, oceans.shear_speed, oceans.density, oceans.attenuation)
    columns = (*properties, oceans.shear_attenuation, oceans.roughness)
    blank = np.zeros(oceans.depth.shape[1])
    *_, roughness = table = np.array([blank if column is None else column[row] for column in columns])
    points = table[:-1].T
    interfaces = [node for node in range(1, len(points)) if points[node, DEPTH] == points[node - 1, DEPTH]]
    media, rough = [Medium(points[:1])], 0.0
    for start, stop in pairwise([*interfaces, len(points) + 1]):
        rough = max(rough, roughness[start])
        if stop - start > 1:
            media.append(Medium(points[start:stop], rough))
            rough = 0.0
    above, *layers, below = media
    for end, boundary in ((above, oceans.top), (below, oceans.bottom)):
        if boundary != "halfspace":
            end.points[:, SHEAR_SPEED] = 0
    most_steps = LIMITS["layers"] // len(layers)
    steps = [step for layer in layers for step in _density_steps(layer, oceans.frequency[row], most_steps)]
    return [above, *steps, below]


def _density_steps(layer: Medium, frequency: float, most: int) -> list[Medium]:
    """A fluid whose density changes, as a stack of thin ones in which it does not."""
    depth, density = layer.points[:, DEPTH], layer.points[:, DENSITY]
    if layer.points[0, SHEAR_SPEED] > 0 or (density == density[0]).all():
        return [layer]
    # A staircase reflects like a grating unless its steps are well under half a wavelength.
    wavelengths = (depth[-1] - depth[0]) * frequency / layer.points[:, SPEED].min()
    count = min(most, int(max(8 * wavelengths, 100 * np.log(density.max() / density.min()))) + 1)
    steps: list[Medium] = []
    for top, base in pairwise(np.linspace(depth[0], depth[-1], count + 1)):
        points = points_between(layer, top, base)
        points[:, DENSITY] = np.interp((top + base) / 2, depth, density)
        steps.append(Medium(points, 0.0 if steps else layer.roughness))
    return steps


def points_between(layer: Medium, top: float, base: float) -> Floats:
    """The points of the part of a straight layer that lies between two depths."""
    depth = layer.points[:, DEPTH]
    depths = np.r_[top, depth[(depth > top + 1e-3) & (depth < base - 1e-3)], base]
    return np.column_stack([depths, *(np.interp(depths, depth, column) for column in layer.points.T[1:])])
