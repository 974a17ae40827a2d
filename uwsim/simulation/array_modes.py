"""A scenario's modes in the form that replicas are made from, for matched-field processing."""

import math
from typing import NamedTuple

import numpy as np

from ..engines import find_engine
from ..oceans import Complexes, Floats
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import extent, median
from ..scenario.scenario import Scenario
from .random import Stream
from .sites import SiteDrawer

# A slope is cut into level zones: this many to a wavelength of its rise and fall, but no more than the most.
_ZONES_PER_WAVELENGTH, _MOST_ZONES = 4, 32


class ArrayModes(NamedTuple):
    """The modes of some oceans at one frequency. To a factor, a source at range r in zone j and at depth z gives

        p[phone] = Σ source_shape[j, z] phone_shape[phone] exp(-i (phase[j] + wavenumber[j] r)).

    A level seabed is one zone. Modes that an ocean lacks, or that are cut off on the way, have shapes of 0.
    """

    zone_starts: Floats  # [zone], m
    water_depth: Floats  # [ocean, zone]
    wavenumber: Complexes  # [ocean, zone, mode]
    phase: Complexes  # [ocean, zone, mode]
    source_shape: Complexes  # [ocean, zone, depth, mode], over sqrt(k)
    phone_shape: Complexes  # [ocean, phone, mode], with the array's tilt and errors


def array_modes(
    env: Env, frequency: float, depths: Floats, oceans: range, *, seed: int = 0, engine: str = "builtin"
) -> ArrayModes:
    """The modes of these drawn oceans, at source `depths`. No data set or training run draws the same ones."""
    scenario, solve = load_scenario(env), find_engine(engine)
    drawer = SiteDrawer(scenario, median(scenario.water.depth))
    drawer.redrawn_share()
    sites = drawer.draw(Stream.named("replicas", seed), np.array(oceans))
    rows, phones = np.arange(len(oceans)), len(scenario.phone_depths)
    edges = _zone_edges(scenario)
    water_depth = sites.water_depth_at(rows, (edges[None, 1:] + edges[None, :-1]) / 2)
    source_depths = np.minimum(depths, water_depth[..., None])

    wanted = np.hstack([sites.phone_depth, np.minimum(depths, sites.water_depth[:, None])])
    here = solve(sites.oceans(frequency, rows, sites.water_depth), wanted)
    there, first_source = here, phones
    if scenario.water.bathymetry:
        zones = sites.oceans(frequency, rows.repeat(water_depth.shape[1]), water_depth.ravel())
        there, first_source = solve(zones, source_depths.reshape(len(zones), -1)), 0
    count = min(here.count.max(), there.count.max())
    k = there.wavenumber[:, :count].reshape(*water_depth.shape, count)
    arriving = (
        np.arange(count) < np.minimum.accumulate(there.count.reshape(water_depth.shape), axis=1)[..., None]
    )
    source_shape = there.shape[:, first_source:, :count].reshape(*source_depths.shape, count)
    phase = np.cumsum(k * np.diff(edges)[:, None], axis=1) - k * edges[1:, None]
    leaning = np.exp(-1j * here.wavenumber[:, None, :count] * sites.lean[..., None])
    phone_shape = here.shape[:, :phones, :count] * leaning * sites.response[..., None]
    return ArrayModes(
        edges[:-1], water_depth, k, phase, source_shape * (arriving / np.sqrt(k))[:, :, None], phone_shape
    )


def _zone_edges(scenario: Scenario) -> Floats:
    """From the array to the farthest source, in equal shares of the nominal seabed's rise and fall."""
    far, stations = extent(scenario.source.range)[1], scenario.water.bathymetry
    ranges = np.array([station.range for station in stations if station.range < far] + [far] * bool(stations))
    if len(ranges) < 2:
        return np.array([0, far])
    change = np.interp(
        ranges, [station.range for station in stations], [median(station.change) for station in stations]
    )
    climbed = np.append(0, np.cumsum(np.abs(np.diff(change)))) + 1e-6 * ranges
    zones = min(math.ceil(climbed[-1] * max(scenario.frequency) / 1500 * _ZONES_PER_WAVELENGTH), _MOST_ZONES)
    return np.union1d(ranges, np.interp(np.linspace(0, climbed[-1], zones + 1), climbed, ranges))
