"""The picture of a scenario or Toolbox file: water, seabed, array, mode shapes and transmission loss."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..engines import find_engine
from ..errors import InputError
from ..oceans import Floats, Modes, Oceans
from ..propagation.labelled import field_array
from ..propagation.picture import draw_transmission_loss
from ..propagation.solving import find_field, plan_field
from ..propagation.waveguide import Waveguide, load_waveguide, water_extent
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import median
from ..scenario.scenario import Scenario
from ..simulation.random import Stream
from ..simulation.sites import SiteDrawer
from ..toolbox.flp import FieldPlan

_DRAWS, _SHAPES, _DEPTHS, _RANGES = 30, 6, 300, 600
_SEABED_SHOWN = 0.2  # as a share of the water's depth
_SAND = "#eadfc8"


def draw_ocean(figure: Figure, env: Env, engine: str, overrides: Mapping[str, Any] | None) -> str:
    """Draw the nominal ocean at its lowest and highest frequency, and return a title."""
    if isinstance(env, str | Path) and Path(env).suffix.lower() == ".env":
        waveguide, drawn = load_waveguide(env, overrides), None
        phones = waveguide.plan.depths
    else:
        scenario = load_scenario(env, overrides)
        waveguide, drawn, phones = load_waveguide(env, overrides), _drawn(scenario), scenario.phone_depths
    frequencies = waveguide.frequencies
    rows = np.argsort(frequencies)[np.unique([0, len(frequencies) - 1])]
    waveguide, plan = _path(replace(waveguide, profiles=[oceans[rows] for oceans in waveguide.profiles]))
    nominal = waveguide.profiles[0]
    floor = water_extent(nominal)[1]
    depths = _depths(nominal, floor)
    seabed = waveguide.seabed(plan)
    plan = replace(plan, depths=_depths(nominal, seabed[1].max()))
    pressure = field_array(find_field(waveguide, plan, engine))
    modes = find_engine(engine)(nominal, np.tile(depths, (len(rows), 1)))

    figure.set_size_inches(11, 4 + 3 * len(rows))
    upper, lower = figure.subfigures(2, height_ratios=[4, 3 * len(rows)], squeeze=False).flat
    water, layers, *shapes = upper.subplots(1, 2 + len(rows), width_ratios=[2, 2] + [3] * len(rows))
    _draw_water(water, nominal, drawn, phones)
    _draw_seabed(layers, nominal, drawn)
    for row, axes in enumerate(shapes):
        _draw_shapes(axes, modes, row, depths, nominal.frequency[row])
        field = pressure[row] if len(rows) > 1 else pressure
        draw_transmission_loss(lower.add_subplot(len(rows), 1, row + 1), field, seabed)
    for axes in (water, *shapes):
        axes.axhspan(floor, depths[-1], color=_SAND, zorder=0)
        axes.set_ylim(depths[-1], depths[0])
    return waveguide.title + (f": the nominal ocean, and {_DRAWS} drawn ones in grey" if drawn else "")


def _drawn(scenario: Scenario) -> Oceans | None:
    drawer = SiteDrawer(scenario, median(scenario.water.depth))
    drawer.redrawn_share()  # refuses a scenario whose oceans are impossible
    if not drawer.varies:
        return None
    rows = np.arange(_DRAWS)
    sites = drawer.draw(Stream.named("picture"), rows)
    return sites.oceans(scenario.frequency[0], rows, sites.water_depth)


def _path(waveguide: Waveguide) -> tuple[Waveguide, FieldPlan]:
    """One source, and even ranges as far as the scenario or the .flp file reaches."""
    try:
        plan = plan_field(waveguide)
    except InputError as error:
        logging.getLogger(__name__).warning(
            "Drawing the first profile alone. For the whole path use uwsim field, which says: %s", error
        )
        waveguide, plan = replace(waveguide, profiles=waveguide.profiles[:1]), waveguide.plan
    source = np.sort(plan.source_depths)[[len(plan.source_depths) // 2]]
    ranges = np.linspace(0, plan.ranges.max(), _RANGES + 1)[1:]
    return waveguide, replace(plan, ranges=ranges, source_depths=source, range_offsets=None)


def _depths(ocean: Oceans, floor: float) -> Floats:
    top = ocean.depth[0, 0]
    base = floor + _SEABED_SHOWN * (floor - top)
    return np.linspace(
        top, base if ocean.bottom == "halfspace" else min(base, max(floor, ocean.depth.max())), _DEPTHS
    )


def _styled(nominal: Oceans, drawn: Oceans | None) -> list[tuple[Oceans, dict[str, Any]]]:
    others = [drawn[row : row + 1] for row in range(len(drawn))] if drawn else []
    return [*((ocean, {"color": "0.75", "lw": 0.6}) for ocean in others), (nominal, {"color": "C0"})]


def _water_nodes(ocean: Oceans) -> slice:
    top, floor = water_extent(ocean)
    depth = ocean.depth[0, :-1]
    return slice(np.searchsorted(depth, top, "right") - 1, np.searchsorted(depth, floor) + 1)


def _draw_water(axes: Axes, nominal: Oceans, drawn: Oceans | None, phones: Floats) -> None:
    for ocean, style in _styled(nominal, drawn):
        nodes = _water_nodes(ocean)
        axes.plot(ocean.speed[0, nodes], ocean.depth[0, nodes], **style)
    low, high = axes.get_xlim()
    margin = max(0.15 * (high - low), 2)
    axes.plot(np.full(len(phones), high + margin / 2), phones, "o", color="C3", ms=2)
    axes.set(xlim=(low, high + margin), xlabel="Sound speed (m/s)", ylabel="Depth (m)")
    axes.set_title(f"Water, and {len(phones):,} phone{'s' * (len(phones) > 1)}")


def _draw_seabed(axes: Axes, nominal: Oceans, drawn: Oceans | None) -> None:
    """The speed from the water's last point down, with the half-space as a stub."""
    floor, base = water_extent(nominal)[1], nominal.depth[0, -1]
    stub = max(0.5 * (base - floor), 0.05 * floor)
    for ocean, style in _styled(nominal, drawn):
        nodes = slice(_water_nodes(ocean).stop - 1, None if ocean.bottom == "halfspace" else -1)
        speed, depth = ocean.speed[0, nodes], ocean.depth[0, nodes]
        if ocean.bottom == "halfspace":
            speed, depth = np.append(speed, speed[-1]), np.append(depth, base + stub)
        axes.plot(np.append(speed[0], speed), np.append(floor - stub, depth), **style)
    axes.axhspan(floor, base + stub, color=_SAND, zorder=0)
    below = (
        f"half-space,\n{nominal.density[0, -1]:g} kg/m³" if nominal.bottom == "halfspace" else nominal.bottom
    )
    axes.text(0.04, 0.03, below, transform=axes.transAxes)
    axes.set(ylim=(base + stub, floor - stub / 3), xlabel="Sound speed (m/s)", title="Seabed")


def _draw_shapes(axes: Axes, modes: Modes, row: int, depths: Floats, frequency: float) -> None:
    count = int(modes.count[row])
    numbers = np.arange(1, count + 1)
    if count > _SHAPES:
        numbers = np.unique(np.rint(np.geomspace(1, min(count, _DEPTHS / 8), _SHAPES)).astype(int))
    for place, number in enumerate(numbers):
        shape = modes.shape[row, :, number - 1].real
        axes.plot(place + 0.45 * shape / (np.abs(shape).max() or 1), depths, color="C0", lw=1)
    axes.set_xticks(range(len(numbers)), list(map(str, numbers)))
    axes.grid(axis="x", lw=0.4)
    axes.set(xlabel="Mode", title=f"{count:,} mode{'s' * (count != 1)} at {frequency:g} Hz")
