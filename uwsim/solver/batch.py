"""The solver's stages, run for each ocean of a batch."""

import cmath
import math
from typing import Any

import numpy as np

from ..jit import kernel
from ..jit.lanes import WIDTH
from ..oceans import Complexes, Floats, Integers
from .census import PENDING_STRETCHES, UNKNOWN, count_modes, deepest_loss
from .guide import Column, describe
from .mesh import STEP, count_steps, fill_partial_steps, fill_steps, join_steps
from .roots import find_roots
from .seeds import GRID_POINTS_PER_MODE, count_above, scatter, sow
from .shapes import QUANTITIES, fill_shapes

_OCEANS = "f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], f8[:, ::1], i8, i8, f8"
# A root that lies on the cutoff itself can be counted on one side and found on the other. Moving the cutoff
# by a few parts in a million settles that. Each further attempt also takes shorter steps.
_ATTEMPTS = ((0.0, 1.0), (2e-6, 1.4), (1e-5, 2.0))


@kernel(f"UniTuple(f8, 2)({_OCEANS})")
def estimate_size(
    frequency: Floats,
    depth: Floats,
    speed: Floats,
    density: Floats,
    attenuation: Floats,
    top: int,
    bottom: int,
    fastest: float,
) -> tuple[float, float]:
    """About how many modes the richest ocean has, and how many wavelengths the deepest spans."""
    modes = wavelengths = 0.0
    for ocean in range(len(frequency)):
        column = Column(depth[ocean], speed[ocean], density[ocean], attenuation[ocean])
        guide = describe(column, frequency[ocean], top, bottom, fastest, 0.0)
        modes = max(modes, guide.modes)
        wavelengths = max(wavelengths, guide.thickness * math.sqrt(guide.highest) / math.tau)
    return modes, wavelengths


@kernel(f"void({_OCEANS}, f8, f8, f8[:, ::1], i8[::1], c16[:, ::1], c16[:, :, ::1])")
def solve_batch(
    frequency: Floats,
    depth: Floats,
    speed: Floats,
    density: Floats,
    attenuation: Floats,
    top: int,
    bottom: int,
    fastest: float,
    slowest: float,
    refinement: float,
    depths: Floats,
    counts: Integers,
    wavenumbers: Complexes,
    shapes: Complexes,
) -> None:
    """Fill in each ocean's count (UNKNOWN on failure) and, if there is room for them all, its modes."""
    pending = np.empty((PENDING_STRETCHES, 2))
    partial: Any = np.empty(depths.shape[1], STEP)
    owners = np.empty(depths.shape[1], np.int64)
    for ocean in range(len(frequency)):
        column = Column(depth[ocean], speed[ocean], density[ocean], attenuation[ocean])
        counts[ocean] = UNKNOWN
        for shift, finer in _ATTEMPTS:
            guide = describe(column, frequency[ocean], top, bottom, fastest, shift)
            step_count = 0
            for node in range(1, len(column.depth) - 2):
                step_count += count_steps(column, node, guide, refinement * finer)
            steps = np.empty(step_count, STEP)
            fill_steps(steps, column, guide, refinement * finer)
            if refinement * finer <= 1:  # a check of convergence keeps every point of the profile
                steps = steps[: join_steps(steps, guide)]

            deepest = deepest_loss(guide, steps)
            wanted = count_modes(guide, steps, guide.cutoff, deepest, pending)
            above = np.empty(WIDTH * (int(GRID_POINTS_PER_MODE * guide.modes) // WIDTH + 1))
            seeded = count_above(above, guide, steps)
            roots = np.empty(max(seeded, wanted + 1), np.complex128)
            squares = np.empty(len(roots), np.complex128)
            sow(roots, above, guide, steps)
            scatter(roots[seeded:], guide, guide.highest - guide.span**2, guide.cutoff, deepest, 0)
            if wanted == UNKNOWN or not find_roots(guide, steps, roots, squares, wanted, deepest, pending):
                continue

            first = 0
            while first < wanted and cmath.sqrt(squares[first]).real * slowest > guide.omega:
                first += 1
            count = counts[ocean] = wanted - first
            if count <= wavenumbers.shape[1]:
                for mode in range(count):
                    k = cmath.sqrt(squares[first + mode])
                    wavenumbers[ocean, mode] = complex(k.real, min(k.imag, 0.0))
                trails = np.empty((2, len(steps) + 1, QUANTITIES, WIDTH), np.complex128)
                fill_partial_steps(partial, owners, depths[ocean], steps, guide)
                fill_shapes(
                    shapes[ocean], roots[first:wanted], guide, steps, depths[ocean], partial, owners, trails
                )
            break
