"""Counting the trapped modes without finding them, by the argument principle.

The roots lie in the strip -deepest < Im k² < 0, to the right of cutoff. The phase of the Wronskian W turns by
2π for each of them as k² goes round that strip. Along its two endless sides the phase of φ is monotonic in
depth, so their share follows from the sign changes at the two left corners. Only the short left side,

    k² = cutoff - curvature y² - i y,

is sampled, as finely as it takes for the phase to follow its own derivative.
"""

import math
from typing import Any

from ..jit import inlined
from ..jit.functions import complex_sqrt
from ..jit.lanes import WIDTH, count_from, lane, make_complex
from ..oceans import Floats
from .guide import Guide
from .shooting import mismatch

UNKNOWN = -1
PENDING_STRETCHES = 256
_MAX_SWEEPS = 2000
_LAST = WIDTH - 1


@inlined
def deepest_loss(guide: Guide, steps: Any) -> float:
    """A bound on -Im k² of any mode: the largest -Im q in the ocean, and a little more."""
    deepest = max(-guide.top.q.imag, -guide.bottom.q.imag)
    for index in range(len(steps)):
        step = steps[index]
        deepest = max(deepest, (step.mean.imag + abs(step.slope.imag)) / (step.height * step.height))
    return 1.04 * deepest + 2e-7 * guide.highest


@inlined
def _corner_phase(value: complex, crossings: float, w: complex, side: float) -> float:
    """How far the phase of W has turned since k² = +∞, along the upper side (+1) or the lower (-1)."""
    ratio = w * value.conjugate()
    unwrapped = math.pi * crossings + side * math.atan(value.imag / value.real)
    return unwrapped + math.atan2(abs(ratio.imag), ratio.real)


@inlined
def count_modes(guide: Guide, steps: Any, cutoff: float, deepest: float, pending: Floats) -> int:
    """The number of modes above a cutoff, or UNKNOWN. `pending` is room for stretches [stretch, 2] of the left side."""
    pending[0, 0], pending[0, 1] = -2e-7 * guide.highest, deepest
    waiting, phase = 1, 0.0
    for sweep in range(_MAX_SWEEPS):
        waiting -= 1
        spacing = (pending[waiting, 1] - pending[waiting, 0]) / _LAST
        y = pending[waiting, 0] + spacing * count_from(0)
        k2 = make_complex(cutoff - guide.curvature * y * y, -y)
        w, dw, value, crossings = mismatch(guide, steps, complex_sqrt(k2 - guide.branch))
        if sweep == 0:
            phase += _corner_phase(lane(value, 0), lane(crossings, 0), lane(w, 0), 1.0)
            phase += _corner_phase(lane(value, _LAST), lane(crossings, _LAST), lane(w, _LAST), -1.0)
        rate = spacing * dw / w * make_complex(-2 * guide.curvature * y, -1.0)  # of ln W, per spacing
        for point in range(_LAST):
            ratio = lane(w, point + 1) * lane(w, point).conjugate()
            turn = math.atan2(ratio.imag, ratio.real)
            before, after = lane(rate, point), lane(rate, point + 1)
            smooth = abs(turn - 0.5 * (before + after).imag) < 0.3 and abs(after - before) < 1
            if smooth or spacing < 1e-12 * guide.highest:
                phase += turn
            elif waiting == len(pending):
                return UNKNOWN
            else:
                pending[waiting, 0], pending[waiting, 1] = lane(y, point), lane(y, point + 1)
                waiting += 1
        if waiting == 0:
            return math.floor(phase / math.tau + 0.5) if math.isfinite(phase) else UNKNOWN
    return UNKNOWN
