"""How far the engines are from one another on one ocean."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..engines import ENGINES
from ..errors import EngineError
from ..oceans import Complexes
from ..toolbox.flp import FieldPlan
from .solving import engine_for, source_density
from .summing import Station, sum_field
from .waveguide import Waveguide, water_extent

_SOURCES, _RECEIVERS, _RANGES = 5, 24, 40


@dataclass(frozen=True)
class Solution:
    """One engine's answers for every profile and frequency."""

    wavenumbers: list[Complexes]
    pressure: NDArray[np.complex64]  # [ocean, source, depth, range]


def comparison(waveguide: Waveguide) -> str:
    """A table of each pair of the engines that can solve the waveguide, and why the others cannot."""
    plan = _plan(waveguide)
    solutions, excuses = {}, []
    for name in ENGINES:
        try:
            solutions[name] = _solution(waveguide, plan, name)
        except EngineError as error:
            excuses.append(f"{name} was left out: {error}")
    if not solutions:
        raise EngineError("\n".join([f"no engine solved {waveguide.title}.", *excuses]))
    if len(solutions) == 1:
        logging.getLogger(__name__).warning("Only one engine solved it, so there is nothing to compare.")

    counts = ", ".join(f"{name} {sum(map(len, found.wavenumbers))}" for name, found in solutions.items())
    names = list(solutions)
    rows = [
        (f"{name} - {other}", *_differences(solutions[name], solutions[other]))
        for index, other in enumerate(names)
        for name in names[index + 1 :]
    ]
    header = ("Engines", "Wavenumber, 1/m", "Complex field", "Loss, dB")
    table = [f"{row[0]:<20}" + "".join(f"{cell:>17}" for cell in row[1:]) for row in (header, *rows) if rows]
    return "\n".join(
        [
            f"{waveguide.title}: fields from {plan.ranges[0] / 1000:g} to {plan.ranges[-1] / 1000:g} km, between "
            f"depths of {plan.depths[0]:.4g} and {plan.depths[-1]:.4g} m",
            f"Modes found: {counts}",
            *table,
            *excuses,
        ]
    )


def _plan(waveguide: Waveguide) -> FieldPlan:
    """Sources and receivers spread through the water that every profile has."""
    top, base = np.array([water_extent(oceans) for oceans in waveguide.profiles]).T
    sources, receivers = (
        np.linspace(top.max(), base.min(), count + 2)[1:-1] for count in (_SOURCES, _RECEIVERS)
    )
    reach = waveguide.plan.ranges.max()
    return FieldPlan(np.linspace(reach / 10, reach, _RANGES), sources, receivers)


def _solution(waveguide: Waveguide, plan: FieldPlan, engine: str) -> Solution:
    solve = engine_for(waveguide, engine)
    depths = np.append(plan.source_depths, plan.depths)
    wavenumbers, fields = [], []
    for oceans in waveguide.profiles:
        density = source_density(replace(waveguide, profiles=[oceans]), plan.source_depths)
        modes = solve(oceans, np.tile(depths, (len(oceans), 1)))
        for wavenumber, shape, count in zip(modes.wavenumber, modes.shape, modes.count, strict=True):
            wavenumbers.append(wavenumber[:count])
            fields.append(np.empty((_SOURCES, _RECEIVERS, _RANGES), np.complex64))
            station = Station(0.0, wavenumber[:count], shape[_SOURCES:, :count])
            sum_field([station], shape[:_SOURCES, :count] / density[:, None], plan, fields[-1])
    return Solution(wavenumbers, np.array(fields))


def _differences(one: Solution, other: Solution) -> tuple[str, str, str]:
    """The median distance between like wavenumbers, the field's relative error, and the median change of loss."""
    distances = [
        min(np.abs(longer - wavenumber))
        for pair in zip(one.wavenumbers, other.wavenumbers, strict=True)
        for shorter, longer in [sorted(pair, key=len)]
        for wavenumber in shorter
    ]
    heard = (one.pressure != 0) & (other.pressure != 0)
    if not heard.any():
        return "no field", "no field", "no field"
    mine, theirs = one.pressure.astype(complex), other.pressure.astype(complex)
    error = np.linalg.norm(mine - theirs) / np.linalg.norm(theirs)
    loss = np.median(np.abs(20 * np.log10(np.abs(mine[heard] / theirs[heard]))))
    return f"{np.median(distances):.1e}", f"{100 * error:.3g}%", f"{loss:.3f}"
