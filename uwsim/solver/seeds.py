"""First guesses at the roots.

Without loss, Sturm's theorem says that the number of modes above a real k² is the number of zeros of the
solution shot there. One sweep over a grid, even in the vertical wavenumber, so brackets every mode.
"""

import cmath
import math
from typing import Any

from ..jit import inlined
from ..jit.functions import complex_sqrt
from ..jit.lanes import WIDTH, count_from, load, make_complex, spread, sqrt, store, where
from ..oceans import Complexes, Floats
from .guide import Boundary, Guide
from .shooting import Shot, leave, shoot, wronskian

GRID_POINTS_PER_MODE = 4


@inlined
def _leave_without_loss(boundary: Boundary, guide: Guide, k2: Any) -> Shot:
    """Past cutoff the real part of γ vanishes, and the half-space acts as a rigid floor."""
    shot = leave(boundary, guide, complex_sqrt(make_complex(k2, 0.0) - guide.branch))
    return Shot(shot.value.real, shot.flux.real, shot.d_value.real, shot.d_value.real)


@inlined
def count_above(counts: Floats, guide: Guide, steps: Any) -> int:
    """Fill in the number of lossless modes above each point of the grid, and return the largest."""
    for first in range(0, len(counts), WIDTH):
        vertical = count_from(first + 1) * (guide.span / len(counts))
        k2 = guide.highest - vertical * vertical
        down, zeros = shoot(_leave_without_loss(guide.top, guide, k2), k2, steps)
        one_more = (wronskian(down, _leave_without_loss(guide.bottom, guide, k2)) < 0) ^ (down.value < 0)
        store(counts, first, where(one_more, zeros + 1, zeros))
    largest = 0.0
    for count in counts:
        largest = max(largest, count)
    return int(largest)


@inlined
def sow(roots: Complexes, counts: Floats, guide: Guide, steps: Any) -> None:
    """Spread guesses through each bracket, staggered so that close pairs can part, and give each its loss."""
    sown, cell = 0, guide.span / len(counts)
    for index in range(len(counts)):
        inside = int(counts[index]) - sown
        for order in range(inside):
            vertical = cell * (index + (order + 0.5) / inside)
            stagger = (0.1 + 0.3 * (order % 2)) * vertical * cell / inside
            roots[sown] = complex(guide.highest - vertical * vertical, -stagger)
            sown += 1
    for first in range(0, sown, WIDTH):
        k2 = load(roots, first)
        store(roots, first, complex_sqrt(k2 + 1j * _mean_loss(guide, steps, k2.real) - guide.branch))


@inlined
def _mean_loss(guide: Guide, steps: Any, k2: Any) -> Any:
    """Im q, averaged with the weight dz / sqrt(q - k²) that WKB theory gives a mode where it oscillates."""
    loss, weight = spread(0.0), spread(1e-300)
    for index in range(len(steps)):
        height = steps[index].height
        q = steps[index].mean * (-1 / (height * height))
        dwell = where(k2 < q.real, height / sqrt(q.real - k2 + guide.span**2 / guide.modes), 0.0)
        loss += dwell * q.imag
        weight += dwell
    return loss / weight


@inlined
def scatter(roots: Complexes, guide: Guide, low: float, high: float, deepest: float, attempt: int) -> None:
    """Spread guesses evenly between two cutoffs and over the band of losses, elsewhere at each attempt."""
    for index in range(len(roots)):
        turn = attempt * len(roots) + index
        across, down = 0.5 + 0.6180339887 * turn, 0.1 + 0.7548776662 * turn  # a low-discrepancy sequence
        across, down = across - math.floor(across), down - math.floor(down)
        roots[index] = cmath.sqrt(complex(low + (high - low) * across, -deepest * down * down) - guide.branch)
