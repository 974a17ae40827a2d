"""Checking a geometry and running an engine on it, in plain arrays."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from ..engines import Engine, find_engine
from ..errors import InputError
from ..files import PathLike
from ..limits import check_limit
from ..oceans import Floats, Modes, Oceans
from ..toolbox.flp import FieldPlan, read_flp
from ..toolbox.shd import Field
from .summing import Station, sum_field
from .waveguide import Waveguide, axis

_log = logging.getLogger(__name__)


def find_modes(waveguide: Waveguide, depths: ArrayLike | None, engine: str) -> tuple[Floats, list[Modes]]:
    """The depths, and each profile's modes there."""
    solve = engine_for(waveguide, engine)
    depths = waveguide.mode_depths if depths is None else axis(depths, "the depths", "depths")
    _check_receivers(waveguide, depths, len(waveguide.profiles) * len(waveguide.frequencies))
    solved = [solve(oceans, np.tile(depths, (len(oceans), 1))) for oceans in waveguide.profiles]
    for frequency in waveguide.frequencies[np.min([modes.count for modes in solved], axis=0) == 0]:
        _say_no_modes(waveguide, frequency)
    return depths, solved


def plan_field(
    waveguide: Waveguide,
    ranges: ArrayLike | None = None,
    depths: ArrayLike | None = None,
    source_depths: ArrayLike | None = None,
    coherent: bool | None = None,
    flp: PathLike | None = None,
) -> FieldPlan:
    """What the caller gives, over what a .flp file says, over the waveguide's own geometry."""
    profiles = len(waveguide.profiles)
    if flp is None and (profiles > 1 or ranges is None or depths is None or source_depths is None):
        flp = waveguide.flp
    plan = waveguide.plan if flp is None else read_flp(flp)
    if flp is None and profiles > 1:
        raise InputError(
            f"{waveguide.title} has {profiles} profiles. Name the .flp file that gives their ranges, with --flp."
        )
    if len(plan.profile_ranges) > profiles:
        raise InputError(f"{flp} places {len(plan.profile_ranges)} profiles, but there are only {profiles}")
    if len(plan.profile_ranges) < profiles:
        _log.warning("%s uses the first %d of the %d profiles.", flp, len(plan.profile_ranges), profiles)
    if depths is not None:
        plan = replace(plan, depths=axis(depths, "the depths", "depths"), range_offsets=None)
    if source_depths is not None:
        plan = replace(plan, source_depths=axis(source_depths, "the source depths", "depths"))
    if ranges is not None:
        plan = replace(plan, ranges=axis(ranges, "the ranges", "ranges"))
    return plan if coherent is None else replace(plan, coherent=coherent)


def find_field(waveguide: Waveguide, plan: FieldPlan, engine: str) -> Field:
    solve = engine_for(waveguide, engine)
    grid = (len(waveguide.frequencies), len(plan.source_depths), len(plan.depths), len(plan.ranges))
    check_limit("grid values", np.prod(grid, dtype=float), "frequencies × sources × depths × ranges")
    _check_ranges(waveguide, plan.ranges)
    _check_receivers(waveguide, plan.depths, 1)
    density = source_density(waveguide, plan.source_depths)

    order = np.argsort(plan.ranges, kind="stable")
    rising = replace(plan, ranges=plan.ranges[order])
    depths, receivers = np.append(plan.depths, plan.source_depths), len(plan.depths)
    pressure = np.empty(grid, np.complex64)
    for row, frequency in enumerate(waveguide.frequencies):
        places, batches = _path(waveguide, rising, row)
        stations = _stations(solve, places, batches, depths, rising.ranges[-1])
        first = next(stations)
        if not len(first.wavenumber):
            _say_no_modes(waveguide, frequency)
        at_receivers = (
            station._replace(shape=station.shape[:receivers]) for station in chain([first], stations)
        )
        sum_field(at_receivers, first.shape[receivers:] / density[:, None], rising, pressure[row])
    if (np.diff(order) < 0).any():
        pressure = pressure[..., np.argsort(order)]
    return Field(
        waveguide.title, waveguide.frequencies, plan.source_depths, plan.depths, plan.ranges, pressure
    )


def _path(waveguide: Waveguide, plan: FieldPlan, row: int) -> tuple[Floats, Iterable[Oceans]]:
    """The ranges of the oceans along the path, and those oceans at one frequency, a batch at a time."""
    if waveguide.slope:
        places = waveguide.slope.stations(plan.ranges)
        return places, waveguide.slope.batches(places, waveguide.frequencies[row])
    return plan.profile_ranges, (
        oceans[row : row + 1] for oceans in waveguide.profiles[: len(plan.profile_ranges)]
    )


def _stations(
    solve: Engine, places: Floats, batches: Iterable[Oceans], depths: Floats, reach: float
) -> Iterator[Station]:
    place = iter(places.tolist())
    for oceans in batches:
        modes = solve(
            replace(oceans, max_range=max(reach, oceans.max_range)), np.tile(depths, (len(oceans), 1))
        )
        for row, count in enumerate(modes.count):
            yield Station(next(place), modes.wavenumber[row, :count], modes.shape[row, :, :count])


def engine_for(waveguide: Waveguide, name: str) -> Engine:
    """The engine, with a notice if it leaves out modes that the waveguide asks for."""
    for oceans in waveguide.profiles if name == "builtin" else ():
        if oceans.bottom == "halfspace" and 1.001 * oceans.speed[0, -1] < oceans.max_phase_speed < np.inf:
            _log.warning(
                "%s asks for phase speeds up to %g m/s. The built-in engine finds the trapped modes, up to %g m/s; "
                "krakenc and pelagic add the leaky ones, which matter at short range.",
                *(waveguide.title, oceans.max_phase_speed, oceans.speed[0, -1]),
            )
            break
    return find_engine(name)


def source_density(waveguide: Waveguide, depths: Floats) -> Floats:
    """The relative density at sources, which must be in the fluid."""
    ocean = waveguide.profiles[0][:1]
    fluid = ocean.depth[0, 1:-1]
    if ocean.shear_speed is not None and not ocean.shear_speed[0, 1:-1].all():
        fluid = fluid[ocean.shear_speed[0, 1:-1] == 0]
    if depths.min() < fluid[0] or depths.max() > fluid[-1]:
        raise InputError(
            f"{waveguide.title}: a source must be in the fluid, from {fluid[0]:g} to {fluid[-1]:g} m"
        )
    if ocean.top == "vacuum" and depths.min() == ocean.depth[0, 0]:
        _log.warning("A source on the free surface has no field. Choose a depth with --source-depths.")
    # On its upper face the fluid's own density counts, not that of the ice above it.
    return ocean.density_at(np.maximum(depths, np.nextafter(fluid[0], np.inf))[None])[0]


def _check_receivers(waveguide: Waveguide, depths: Floats, held: int) -> None:
    """`held` is how many oceans' modes are in memory together."""
    first = waveguide.profiles[0]
    top = min(oceans.depth[0, 0] for oceans in waveguide.profiles)
    if depths.min() < top and first.top != "halfspace":
        raise InputError(
            f"{waveguide.title}: a depth of {depths.min():g} m is above the surface, at {top:g} m"
        )
    fastest = min(first.max_phase_speed, first.speed[0, -1] if first.bottom == "halfspace" else np.inf)
    slowness = np.sqrt(max(first.speed[0, 1:-1].min() ** -2 - fastest**-2, 0))
    modes = 2 * first.frequency.max() * np.ptp(first.depth[0]) * slowness
    check_limit("grid values", held * modes * len(depths) / 2, f"{waveguide.title}: modes × depths")


def _check_ranges(waveguide: Waveguide, ranges: Floats) -> None:
    if ranges.min() < 0:
        raise InputError(f"a range of {ranges.min():g} m is negative")
    if ranges.max() < np.ptp(waveguide.profiles[0].depth[0]):
        _log.warning("A sum of modes is wrong within a few ocean depths of the source. Are the ranges in m?")


def _say_no_modes(waveguide: Waveguide, frequency: float) -> None:
    _log.warning(
        "%s has no modes, and so no field, at %g Hz: that is below its first cutoff, or its phase speeds are "
        "too narrow.",
        waveguide.title,
        frequency,
    )
