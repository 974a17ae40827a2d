"""First guesses at the roots.

Without loss, Sturm's theorem says that the number of modes above a real k² is the number of zeros of the
solution shot there. One sweep over a grid, even in the vertical wavenumber, so brackets every mode.
"""

import cmath
import math
from typing import Any

from ..jit import subroutine
from ..jit.functions import complex_sqrt
from ..jit.lanes import WIDTH, count_from, make_complex, store, where
from ..oceans import Complexes, Floats
from .guide import Boundary, Guide
from .shooting import Shot, leave, shoot, wronskian

GRID_POINTS_PER_MODE = 4


@subroutine
def _leave_without_loss(boundary: Boundary, guide: Guide, k2: Any) -> Shot:
    """Past cutoff the real part of γ vanishes, and the half-space acts as a rigid floor."""
    shot = leave(boundary, guide, complex_sqrt(make_complex(k2, 0.0) - guide.branch))
    return Shot(shot.value.real, shot.flux.real, shot.d_value.real, shot.d_value.real)


@subroutine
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


@subroutine
def sow(roots: Complexes, counts: Floats, guide: Guide) -> None:
    """Spread guesses through each bracket, staggered below the real axis so that close pairs can part."""
    sown, cell = 0, guide.span / len(counts)
    for index in range(len(counts)):
        inside = int(counts[index]) - sown
        for order in range(inside):
            vertical = cell * (index + (order + 0.5) / inside)
            k2 = complex(
                guide.highest - vertical * vertical, -0.2 * (1 + order % 2) * vertical * cell / inside
            )
            roots[sown] = cmath.sqrt(k2 - guide.branch)
            sown += 1


@subroutine
def sow_again(roots: Complexes, guide: Guide, deepest: float, attempt: int) -> None:
    """Scatter guesses over the band of losses, densest near cutoff, where loss moves roots the most."""
    reach = (guide.highest - guide.cutoff) * min(1.0, 0.3 * (attempt + 1))
    for index in range(len(roots)):
        turn = attempt * len(roots) + index
        across, down = 0.5 + 0.6180339887 * turn, 0.1 + 0.7548776662 * turn  # a low-discrepancy sequence
        across, down = across - math.floor(across), down - math.floor(down)
        k2 = complex(guide.cutoff + reach * across * across * across, -deepest * down)
        roots[index] = cmath.sqrt(k2 - guide.branch)
