"""From a .env file's profile to a scenario's table, and back."""

import logging
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..absorption import per_wavelength
from ..errors import InputError
from ..files import PathLike
from ..limits import LIMITS
from ..oceans import REFERENCE_DENSITY, Floats
from ..scenario.numbers import median
from ..scenario.oceans import nominal_oceans
from ..scenario.scenario import Scenario
from .env import (
    ANY_SPEED,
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
from .env_reader import read_env
from .flp import usual_reach
from .oceans import ocean_media, straight_media

Table = dict[str, Any]

_KEYS = {SPEED: "speed", DENSITY: "density", ATTENUATION: "attenuation", SHEAR_SPEED: "shear_speed"}
# A scenario's profile has no jumps, so one between two media of water becomes a ramp this thick, in m.
_RAMP = 1e-3
_FASTEST_WATER = 1700


def env_to_scenario(path: PathLike, number: int | None = None) -> Table:
    """The table for a .env file of one profile, or for that with a `number`, counted from 1."""
    profiles = read_env(path)
    if not 1 <= (1 if number is None else number) <= len(profiles) or (number is None and profiles[1:]):
        raise InputError(
            f"{path} holds {len(profiles)} profiles, and a scenario has one. Choose it with "
            "`uwsim convert --profile N`, or give the file to `uwsim modes` or `uwsim field`, which take them all."
        )
    profile = profiles[(number or 1) - 1]
    table = site_table(profile, str(path))
    depth = table["water"]["depth"]
    return {"name": Path(path).stem} | table | geometry_table(profile, depth, depth, str(path))


def site_table(profile: Profile, where: str) -> Table:
    """The frequencies, water and seabed."""
    first = profile.media[1].points
    _refuse(
        where,
        {
            "a boundary given as a table": profile.tables,
            "a half-space above the water": profile.top == "halfspace",
            "a solid above the water": first[0, SHEAR_SPEED],
            "a surface that is not at 0 m": first[0, DEPTH],
            "an attenuation that changes through the water": np.ptp(first[:, ATTENUATION]),
            "absorption by fish": profile.absorption == "B",
            "attenuation as a power of frequency": profile.attenuation_unit == "m"
            and profile.frequencies[1:].size,
        },
    )
    frequencies = list(dict.fromkeys(profile.frequencies.tolist()))
    unit = ATTENUATION_UNITS.get(profile.attenuation_unit.upper(), "dB/wavelength")
    # The Toolbox adds the water's absorption to the seabed too, which a scenario can hold for one frequency.
    clear = _in_unit(replace(profile, absorption=" "), unit)
    at_points = _in_unit(replace(profile, absorption=" ", interpolation="C"), unit)
    seabed = clear if frequencies[1:] else _in_unit(profile, unit)
    wet = len(list(takewhile(lambda medium: _same_water(profile.media[1], medium), profile.media[2:-1]))) + 1

    water = clear[1].points[:, [DEPTH, SPEED]].tolist()
    for medium in clear[2 : wet + 1]:
        (depth, speed), *below = medium.points[:, [DEPTH, SPEED]].tolist()
        water += [[min(depth + _RAMP, (depth + below[0][0]) / 2), speed]] * (speed != water[-1][1]) + below
    absorption: Any = {"T": "thorp"}.get(profile.absorption)
    if profile.absorption == "F":
        absorption = dict(
            zip(("temperature", "salinity", "ph", "depth"), *profile.absorption_rows, strict=True)
        )
    table = {
        "frequency": frequencies if frequencies[1:] else frequencies[0],
        "attenuation_unit": unit,
        "min_phase_speed": profile.min_phase_speed,
        "max_phase_speed": profile.max_phase_speed < ANY_SPEED and profile.max_phase_speed,
        "water": {
            "depth": water[-1][0],
            "profile": water,
            "density": first[0, DENSITY] != REFERENCE_DENSITY and first[0, DENSITY],
            "attenuation": at_points[1].points[0, ATTENUATION],
            "absorption": absorption,
            "surface": profile.top == "rigid" and "rigid",
            "roughness": profile.media[1].roughness,
        },
        "layer": [layer for medium in seabed[wet + 1 : -1] for layer in _layers(medium)],
        "halfspace": {"roughness": seabed[-1].roughness}
        | (
            _material(seabed[-1].points[0]) if profile.bottom == "halfspace" else {"boundary": profile.bottom}
        ),
    }
    return dict(_tidy(table))


def geometry_table(profile: Profile, water_depth: float, depth_at_source: float, where: str) -> Table:
    """The array and the source, from the receivers and sources that are in the water."""
    phones, sources = (
        np.unique(depths[(depths > 0) & (depths <= deepest)])
        for depths, deepest in (
            (profile.receiver_depths, water_depth),
            (profile.source_depths, depth_at_source),
        )
    )
    phones = phones[:: len(phones) // (LIMITS["phones"] + 1) + 1]
    if not len(phones):
        raise InputError(
            f"{where}: an array needs a receiver in the water, below 0 and down to {water_depth:g} m"
        )
    if len(phones) < len(profile.receiver_depths):
        logging.getLogger(__name__).warning(
            "%s: the array has %d of its %d receivers, since phones are in the water and at most %d.",
            *(where, len(phones), len(profile.receiver_depths), LIMITS["phones"]),
        )
    depths: Any = phones.tolist()
    if len(phones) > 3 and np.ptp(np.diff(phones)) < 1e-9:
        # Rounded down, so that the last phone does not end up in the seabed.
        spacing = np.floor(np.ptp(phones) / (len(phones) - 1) * 1e9 + 1e-4) / 1e9
        depths = {"first": np.floor(phones[0] * 1e9 + 1e-4) / 1e9, "spacing": spacing, "count": len(phones)}
    ranges, reach = profile.receiver_ranges, usual_reach(profile)
    far = np.zeros(0) if ranges is None else ranges[ranges > 0]
    source = {
        "range": _one_of(far) if len(far) else {"uniform": [reach / 10, reach]},
        "depth": _one_of(sources) if len(sources) else {"uniform": [0.0, depth_at_source]},
    }
    return dict(_tidy({"array": {"depths": depths}, "source": source}))


def scenario_profile(scenario: Scenario) -> Profile:
    """A scenario's nominal ocean at its array, for KRAKEN."""
    water: Any = scenario.nominal().water
    # With these two keys set so, the oceans hold the attenuations as the scenario writes them.
    plain = scenario.model_copy(
        update={"attenuation_unit": "dB/wavelength", "water": water.model_copy(update={"absorption": None})}
    )
    oceans = nominal_oceans(plain)
    sea = water.absorption not in (None, "thorp")
    trapped = oceans.speed[0, -1] if oceans.bottom == "halfspace" else np.inf
    return Profile(
        title=scenario.name,
        nominal_frequency=oceans.frequency[0],
        frequencies=oceans.frequency,
        media=ocean_media(oceans, int(oceans.frequency.argmax())),
        source_depths=np.array([median(scenario.source.depth)]),
        receiver_depths=np.sort(scenario.phone_depths),
        top=oceans.top,
        bottom=oceans.bottom,
        attenuation_unit={name: letter for letter, name in ATTENUATION_UNITS.items()}[
            scenario.attenuation_unit
        ],
        absorption="F" if sea else "T" if water.absorption else " ",
        absorption_rows=[[value for _, value in water.absorption]] if sea else (),
        min_phase_speed=scenario.min_phase_speed,
        max_phase_speed=scenario.max_phase_speed or trapped,
        max_range=oceans.max_range,
    )


def _refuse(where: str, features: dict[str, Any]) -> None:
    for feature, present in features.items():
        if present:
            raise InputError(
                f"{where}: a scenario cannot hold {feature}. `uwsim modes`, `field` and `compare` take it as it is."
            )


def _in_unit(profile: Profile, unit: str) -> list[Medium]:
    """Straight media, good for every frequency, with their attenuations in a scenario's unit."""
    frequency = profile.frequencies.max()
    media = straight_media(profile, frequency)
    for points in (medium.points for medium in media):
        for loss, speed in ((ATTENUATION, SPEED), (SHEAR_ATTENUATION, SHEAR_SPEED)):
            points[:, loss] /= per_wavelength(1.0, unit, frequency, np.maximum(points[:, speed], 1e-9))
    return media


def _same_water(water: Medium, medium: Medium) -> bool:
    alike = [SHEAR_SPEED, DENSITY, ATTENUATION]
    plain = not medium.roughness and medium.power_law == water.power_law
    slow = medium.points[:, SPEED].max() < _FASTEST_WATER
    return plain and slow and (medium.points[:, alike] == water.points[0, alike]).all()


def _layers(medium: Medium) -> list[Table]:
    """One for each straight piece of a medium."""
    layers: list[Table] = []
    for top, base in pairwise(medium.points):
        change = np.where(np.isclose(top, base, rtol=1e-9, atol=0), 0, base - top)
        layer = {"thickness": base[DEPTH] - top[DEPTH]} | _material(top)
        layer |= {f"{key}_increase": change[column] for column, key in _KEYS.items()}
        layer["shear_attenuation"] += change[SHEAR_ATTENUATION] / 2
        layers.append(layer | {"roughness": 0.0 if layers else medium.roughness})
    return layers


def _material(point: Floats) -> Table:
    return {key: point[column] for column, key in _KEYS.items()} | {
        "shear_attenuation": point[SHEAR_ATTENUATION]
    }


def _one_of(values: Floats) -> Any:
    return {"choice": values.tolist()} if len(values) > 1 else values[0]


def _tidy(value: Any) -> Any:
    """Plain numbers without the noise of arithmetic, and no keys that say nothing."""
    if isinstance(value, dict):
        return {key: _tidy(item) for key, item in value.items() if item or key in ("temperature", "salinity")}
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return float(f"{value:.12g}") if isinstance(value, float) else value
