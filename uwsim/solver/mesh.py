"""Cutting the depth into steps, each described by the first three Legendre moments of -h² q."""

import math
from typing import Any

import numpy as np

from ..jit import inlined
from ..oceans import DB_PER_NEPER, REFERENCE_DENSITY
from .guide import Column, Guide, complex_speed, inverse

MAX_TURN = 3.0  # radians of vertical phase in a step; under π, so that no sign change is missed
MAX_BEND = 0.2  # h³ |dq/dz|
MAX_SPEED_CHANGE = 0.04  # relative
# Density is constant within a step, so a gradient in it needs short ones.
MAX_TURN_IN_DENSITY_GRADIENT = 0.25
MAX_DENSITY_CHANGE = 0.005  # relative
# Identical ducts have roots too close to tell apart. Tilting q by this share over the depth parts them.
TILT = 1e-10
# A finely sampled cast has far more points than the waves need steps. Neighbours are joined up to these bounds.
MAX_JOINED_TURN = 0.3
MAX_JOINED_SPREAD = 1e-4  # h² |q - q at the top|

STEP = np.dtype(
    [
        ("top", float),
        ("height", float),
        ("density", float),
        ("speed", complex),  # at the top
        ("gradient", complex),
        ("mean", complex),  # the moments
        ("slope", complex),
        ("curve", float),
    ]
)


@inlined
def count_steps(column: Column, node: int, guide: Guide, refinement: float) -> int:
    """How many steps the stretch from a node to the next needs."""
    height = column.depth[node + 1] - column.depth[node]
    if not height > 0:
        return 0
    slow, fast = (
        min(column.speed[node], column.speed[node + 1]),
        max(column.speed[node], column.speed[node + 1]),
    )
    largest, smallest = (guide.omega / slow) ** 2, (guide.omega / fast) ** 2
    loss = largest * max(column.attenuation[node], column.attenuation[node + 1]) / (math.pi * DB_PER_NEPER)
    lowest = guide.highest - guide.span**2
    reach = max(largest - lowest, guide.highest - smallest) + loss  # of q - k², for a mode with little loss
    turn = height * math.sqrt(math.sqrt(reach**2 + guide.loss**2))
    loss_change = (
        largest * abs(column.attenuation[node + 1] - column.attenuation[node]) / (math.pi * DB_PER_NEPER)
    )
    steps = max(turn / MAX_TURN, (fast / slow - 1) / MAX_SPEED_CHANGE)
    bend = (largest - smallest + loss_change) * height * height / MAX_BEND
    if bend > max(steps, 1.0) ** 3:
        steps = bend ** (1 / 3)
    upper, lower = column.density[node], column.density[node + 1]
    if upper != lower:
        change = abs(lower - upper) / min(upper, lower)
        steps = max(steps, max(turn / MAX_TURN_IN_DENSITY_GRADIENT, change / MAX_DENSITY_CHANGE))
    return max(1, math.ceil(steps * refinement))


@inlined
def set_moments(step: Any, guide: Guide) -> None:
    """Expand -h² ω² / c² in Legendre polynomials over the step, for c = c̄ (1 + e x) with x from -1 to 1."""
    half_change = 0.5 * step.height * step.gradient
    slowness = inverse(step.speed + half_change)
    e, phase = half_change * slowness, guide.omega * step.height * slowness
    scale, e2 = -phase * phase, e * e
    step.mean = scale * (1 + e2 * (1 + e2 * (1 + e2))) * (1 + TILT * step.top / guide.thickness)
    step.slope = -2 * scale * e * (1 + 1.2 * e2)
    step.curve = 2 * (scale * e2).real


@inlined
def fill_steps(steps: Any, column: Column, guide: Guide, refinement: float) -> None:
    """Describe every step, from the top down. Each node starts a step."""
    filled = 0
    for node in range(1, len(column.depth) - 2):
        count = count_steps(column, node, guide, refinement)
        height = column.depth[node + 1] - column.depth[node]
        speed = complex_speed(column, node)
        change = complex_speed(column, node + 1) - speed
        density, density_change = column.density[node], column.density[node + 1] - column.density[node]
        for index in range(count):
            step = steps[filled]
            step.top = column.depth[node] + height * index / count
            step.height = height / count
            step.density = (density + density_change * (index + 0.5) / count) / REFERENCE_DENSITY
            step.speed = speed + change * (index / count)
            step.gradient = change * (1 / height)
            set_moments(step, guide)
            filled += 1


@inlined
def join_steps(steps: Any, guide: Guide) -> int:
    """Replace each run of very short steps by one with the moments of their q. Return how many steps are left."""
    first = left = 0
    while first < len(steps):
        stop = _end_of_run(steps, first, guide)
        if stop > first + 1:
            _join(steps, first, stop)
        steps[left] = steps[first]
        first, left = stop, left + 1
    return left


@inlined
def _end_of_run(steps: Any, first: int, guide: Guide) -> int:
    start, spread = steps[first], 0.0
    q = start.mean * (-1 / start.height**2)
    vertical = max(q.real - guide.highest + guide.span**2, guide.highest - q.real) + guide.loss  # its square
    for index in range(first, len(steps)):
        step = steps[index]
        apart, slope = step.mean * (-1 / step.height**2) - q, step.slope * (1 / step.height**2)
        spread = max(spread, abs(apart.real) + abs(apart.imag) + abs(slope.real) + abs(slope.imag))
        h2 = (step.top + step.height - start.top) ** 2
        if (
            step.density != start.density
            or h2 * vertical > MAX_JOINED_TURN**2
            or h2 * spread > MAX_JOINED_SPREAD
        ):
            return max(index, first + 1)
    return len(steps)


@inlined
def _join(steps: Any, first: int, stop: int) -> None:
    """Make steps[first] stand for the run. Each part is centred at x in the whole, and is a `share` of it."""
    whole, last = steps[first], steps[stop - 1]
    height = last.top + last.height - whole.top
    mean = slope = curve = 0j
    for index in range(first, stop):
        part = steps[index]
        share, x = part.height / height, (2 * (part.top - whole.top) + part.height) / height - 1
        mean += part.mean * (1 / share)
        slope += part.mean * (3 * x / share) + part.slope
        curve += part.mean * (2.5 * (3 * x * x + share * share - 1) / share) + 5 * x * part.slope
        curve += share * part.curve
    whole.gradient = (last.speed + last.gradient * last.height - whole.speed) * (1 / height)
    whole.height, whole.mean, whole.slope, whole.curve = height, mean, slope, curve.real


@inlined
def fill_partial_steps(partial: Any, owners: Any, depths: Any, steps: Any, guide: Guide) -> None:
    """For each depth, the step that holds it, and a copy of that step which ends at the depth."""
    for index in range(len(depths)):
        low, high = 0, len(steps)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if steps[middle].top <= depths[index] else (low, middle)
        owners[index] = low
        partial[index] = steps[low]
        partial[index].height = depths[index] - steps[low].top
        set_moments(partial[index], guide)
