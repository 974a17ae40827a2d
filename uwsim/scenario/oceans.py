"""From a scenario's sections to the arrays that engines take."""

from typing import Any

import numpy as np

from ..absorption import francois_garrison, per_wavelength, thorp
from ..errors import InputError
from ..oceans import Floats, Integers, Oceans
from .numbers import extent
from .profile import cut_at_seabed, profile_grid
from .scenario import Scenario

_LAYER_PROPERTIES = ("speed", "density", "attenuation", "shear_speed")
# Past this, the imaginary part of the sound speed is a fifth of the real part.
_MOST_DB_PER_WAVELENGTH = 11.0


def nominal_oceans(scenario: Scenario, water_depth: float | None = None) -> Oceans:
    """The nominal ocean at the array, or where the water has another depth, with a row for each frequency."""
    nominal: Any = scenario.nominal()
    grid, count = profile_grid(nominal.water), len(scenario.frequency)
    speeds = np.interp(grid, nominal.water.profile.depth, nominal.water.profile.mean)[None]
    seabed = np.full(count, water_depth or nominal.water.depth)
    return build_oceans(nominal, grid, speeds, np.zeros(count, int), seabed, scenario.frequencies)


def build_oceans(
    drawn: Any, grid: Floats, speeds: Floats, rows: Integers, seabed: Floats, frequency: Any
) -> Oceans:
    """The oceans `rows` of a scenario that has arrays of draws in place of its site's distributions.

    `speeds` are its profiles [draw, grid]. Each row gets its own water depth and frequency; layers follow the seabed.
    """

    def pick(value: Any) -> Any:
        return value[rows] if isinstance(value, np.ndarray) else value

    water, floor = drawn.water, drawn.halfspace
    water_depth, water_speed = cut_at_seabed(grid, speeds[rows], seabed)
    wet = 1 + water_depth.shape[1]  # the nodes of the water, after that of the half-space above
    names = ("depth", *_LAYER_PROPERTIES, "shear_attenuation", "roughness")
    nodes = {name: np.zeros((len(rows), wet + 2 * len(drawn.layer) + 1)) for name in names}

    nodes["depth"][:, 1:wet], nodes["speed"][:, 1:wet] = water_depth, water_speed
    nodes["speed"][:, 0], nodes["roughness"][:, 1] = water_speed[:, 0], pick(water.roughness)
    for name in ("density", "attenuation"):
        nodes[name][:, :wet].T[:] = pick(getattr(water, name))
    for index, layer in enumerate(drawn.layer):
        top, base = wet + 2 * index, wet + 2 * index + 1
        nodes["depth"][:, top] = nodes["depth"][:, top - 1]
        nodes["depth"][:, base] = nodes["depth"][:, top] + pick(layer.thickness)
        for name in _LAYER_PROPERTIES:
            nodes[name][:, top] = pick(getattr(layer, name))
            nodes[name][:, base] = nodes[name][:, top] + pick(getattr(layer, f"{name}_increase"))
        nodes["shear_attenuation"][:, top : base + 1].T[:] = pick(layer.shear_attenuation)
        nodes["roughness"][:, top] = pick(layer.roughness)
    for name in names:
        value = getattr(floor, name, None)
        nodes[name][:, -1] = nodes[name][:, -2] if value is None else pick(value)

    frequency = np.full(len(rows), frequency, float)
    for name, speed in (("attenuation", "speed"), ("shear_attenuation", "shear_speed")):
        nodes[name] = per_wavelength(nodes[name], drawn.attenuation_unit, frequency[:, None], nodes[speed])
    if water.absorption == "thorp":
        absorption = thorp(frequency)
    elif water.absorption:
        absorption = francois_garrison(frequency, **{name: pick(value) for name, value in water.absorption})
    if water.absorption:
        nodes["attenuation"][:, 1:wet] += (absorption / frequency)[:, None] * water_speed
    if (most := nodes["attenuation"].max()) > _MOST_DB_PER_WAVELENGTH:
        raise InputError(
            f"{drawn.name}: an attenuation comes to {most:.3g} dB/wavelength, and the limit is "
            f"{_MOST_DB_PER_WAVELENGTH:g}. Is attenuation_unit = {drawn.attenuation_unit!r} what you meant?"
        )
    sources = (drawn.source, drawn.interferer or drawn.source)
    return Oceans(
        frequency,
        **nodes,  # type: ignore[arg-type]
        top=water.surface,
        bottom=floor.boundary,
        min_phase_speed=drawn.min_phase_speed,
        max_phase_speed=drawn.max_phase_speed or np.inf,
        max_range=max(extent(source.range)[1] for source in sources),
    )
