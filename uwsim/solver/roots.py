"""Moving all the guesses onto the roots of the Wronskian W at once, by Aberth's iteration.

Each takes Newton's step for W / Π (k² - kⱼ²), the product over all the others:

    Δg = -W / (2g (dW/dk² - W Σ 1 / (k² - kⱼ²)))

so the guesses repel one another, and no two settle on one root.
"""

import math
from typing import Any

from ..jit import inlined
from ..jit.functions import complex_sqrt
from ..jit.lanes import WIDTH, abs2, conjugate, lane, load, make_complex, spread, sqrt, where
from ..oceans import Complexes, Floats
from .census import count_modes
from .guide import Guide, is_trapped, level
from .seeds import scatter
from .shooting import mismatch

# A root has settled when its last step was this share of the way to its neighbours; its error is then the square.
TOLERANCE = 3e-4
_ITERATIONS = 14
_MOST_STALLS = 40


@inlined
def _pull_of_leaky_roots(guide: Guide, steps: Any, k2: Any) -> Any:
    """Σ 1 / (k² - kⱼ²) over the endless roots below the last guess, at k² = edge, as WKB theory spaces them:

        ∫ dz/π ∫ ds / (k² - q + s²),    from s = sqrt(max(q - edge, 0)) on.

    Carlson's approximation to the logarithm gives the inner integral in d = sqrt(k² - min(q, edge)), and a few
    depths are enough for the outer.
    """
    lowest = guide.highest - guide.span**2
    edge = lowest - guide.span**2 / guide.modes
    k2 = make_complex(where(k2.real > lowest, k2.real, lowest), k2.imag)
    pull, stride = spread(0j), max(2, int(guide.modes) // 3)
    for first in range(0, len(steps), stride):
        last = min(first + stride, len(steps)) - 1
        middle = steps[(first + last) // 2]
        q = -middle.mean.real / (middle.height * middle.height)
        s, d = math.sqrt(max(q - edge, 0.0)), complex_sqrt(k2 - min(q, edge))
        thickness = steps[last].top + steps[last].height - steps[first].top
        pull += (6 / math.pi * thickness) / (s + d + 4 * complex_sqrt(0.5 * d * (s + d)))
    return pull


@inlined
def _step(guide: Guide, steps: Any, g: Any, k2: Any, others: Complexes) -> tuple[Any, Any]:
    """The next place of eight guesses, and which of them have settled."""
    w, dw, _, _ = mismatch(guide, steps, g)
    pull, crowding = _pull_of_leaky_roots(guide, steps, k2), spread(0.0)
    for other in others:
        gap = k2 - other
        closeness = where(abs2(gap) > 0, 1 / abs2(gap), 0.0)
        pull += closeness * conjugate(gap)
        crowding += closeness
    move = -w / (2 * g * (dw - w * pull))

    spacing = math.pi / guide.thickness
    length, stretch = sqrt(abs2(move)), 2 * sqrt(abs2(g)) + spacing  # stretch is about |dk²/dg|
    longest = spacing + 4 * guide.span**2 / guide.modes / stretch  # two mode spacings
    settled = (length * stretch * sqrt(crowding) < TOLERANCE) & (length < TOLERANCE * spacing)
    return g + move * where(length > longest, longest / length, 1.0), settled


@inlined
def _iterate(guide: Guide, steps: Any, roots: Complexes, squares: Complexes, kept: int, wanted: int) -> int:
    """Refine roots[kept:] until `wanted` trapped ones have settled. Return how many have; they come first."""
    for index in range(len(roots)):
        squares[index] = guide.branch + roots[index] * roots[index]
    lowest, settled = guide.highest - guide.span**2, kept
    for iteration in range(_ITERATIONS):
        for first in range(settled, len(roots), WIDTH):
            moved, done = _step(guide, steps, load(roots, first), load(squares, first), squares)
            for index in range(first, min(first + WIDTH, len(roots))):
                g, is_done = lane(moved, index - first), lane(done, index - first)
                if not is_done and g.real < -abs(g.imag) and iteration < _ITERATIONS // 2:
                    g = -g  # it strayed onto the sheet that grows into the half-space
                k2 = guide.branch + g * g
                if not math.isfinite(k2.real + k2.imag):
                    continue
                if is_done and g.real < 0 and k2.real > guide.cutoff:
                    k2 = complex(lowest, k2.imag)  # a root of that sheet must not repel its trapped twin
                roots[index], squares[index] = g, k2
                if is_done:
                    _swap(roots, squares, index, settled)
                    if is_trapped(guide, g):
                        _swap(roots, squares, settled, kept)
                        kept += 1
                    settled += 1
        if kept >= wanted or settled == len(roots):
            break
    return kept


@inlined
def _swap(roots: Complexes, squares: Complexes, a: int, b: int) -> None:
    roots[a], roots[b] = roots[b], roots[a]
    squares[a], squares[b] = squares[b], squares[a]


@inlined
def _bracket_missing(
    guide: Guide, steps: Any, found: Complexes, deepest: float, pending: Floats
) -> tuple[float, float]:
    """Two cutoffs, under a mode spacing apart, between which the census has a root that is not yet found."""
    low, high = guide.cutoff, guide.highest
    while high - low > 0.5 * (guide.highest - guide.cutoff) / guide.modes:
        middle, found_above = 0.5 * (low + high), 0
        for k2 in found:
            found_above += level(guide, k2) > middle
        low, high = (
            (middle, high)
            if count_modes(guide, steps, middle, deepest, pending) > found_above
            else (low, middle)
        )
    return low, high


@inlined
def find_roots(
    guide: Guide,
    steps: Any,
    roots: Complexes,
    squares: Complexes,
    wanted: int,
    deepest: float,
    pending: Floats,
) -> bool:
    """Turn the guesses into the `wanted` roots, placed first by falling Re k. False if they are not all found."""
    found = stalls = 0
    while found < wanted and stalls < _MOST_STALLS:
        before, found = found, _iterate(guide, steps, roots, squares, found, wanted)
        stalls += found == before
        if found == before and stalls % 2 == 0:  # after the first of two stalls, the guesses just go on
            low, high = _bracket_missing(guide, steps, squares[:found], deepest, pending)
            scatter(roots[found:], guide, low, high, deepest, stalls)
    for index in range(1, found):  # an insertion sort, as they are nearly in order; 2 (Re k)² = |k²| + Re k²
        while index > 0 and _rank(squares[index]) > _rank(squares[index - 1]):
            _swap(roots, squares, index, index - 1)
            index -= 1
    return found == wanted


@inlined
def _rank(k2: complex) -> float:
    return math.sqrt(k2.real * k2.real + k2.imag * k2.imag) + k2.real
