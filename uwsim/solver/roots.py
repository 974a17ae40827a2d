"""Moving all the guesses onto the roots of the Wronskian W at once, by Aberth's iteration.

Each takes Newton's step for W / Π (k² - kⱼ²), the product over all the others:

    Δg = -W / (2g (dW/dk² - W Σ 1 / (k² - kⱼ²)))

so the guesses repel one another, and no two settle on one root.
"""

import math
from typing import Any

from ..jit import inlined, subroutine
from ..jit.functions import complex_sqrt
from ..jit.lanes import WIDTH, abs2, conjugate, lane, load, make_complex, spread, sqrt, where
from ..oceans import Complexes
from .guide import Guide, is_trapped
from .seeds import sow_again
from .shooting import mismatch

# A root has settled when its last step was this share of the way to its neighbours; its error is then the square.
TOLERANCE = 3e-4
_ITERATIONS = 14
_ATTEMPTS = 40


@inlined
def _pull_of_leaky_roots(guide: Guide, k2: Any, guesses: int) -> Any:
    """Σ 1 / (k² - kⱼ²) over the endless roots past the last guess, spaced as in a uniform guide.

    With vertical wavenumbers from s on, u apart, that is atanh(r) / (u s r), where r² = (highest - k²) / s².
    Carlson's approximation to the logarithm gives it in w = sqrt(1 - r²).
    """
    spacing = math.pi / guide.thickness
    first = spacing * (guesses + 0.5)
    distance = k2.real - (guide.highest - guide.span**2)
    distance = where(distance > 0, distance, 0.0) + 2 * spacing * first
    w = complex_sqrt(make_complex(distance, k2.imag) * (1 / (first * first)))
    return (6 / (spacing * first)) / (1 + w + 4 * complex_sqrt(0.5 * w * (1 + w)))


@inlined
def _step(guide: Guide, steps: Any, g: Any, k2: Any, others: Complexes) -> tuple[Any, Any]:
    """The next place of eight guesses, and which of them have settled."""
    w, dw, _, _ = mismatch(guide, steps, g)
    pull, crowding = _pull_of_leaky_roots(guide, k2, len(others)), spread(0.0)
    for other in others:
        gap = k2 - other
        closeness = where(abs2(gap) > 0, 1 / abs2(gap), 0.0)
        pull += closeness * conjugate(gap)
        crowding += closeness
    move = -w / (2 * g * (dw - w * pull))

    spacing = math.pi / guide.thickness
    length, stretch = sqrt(abs2(move)), 2 * sqrt(abs2(g)) + spacing  # stretch is about |dk²/dg|
    longest = spacing * (1 + 4 * spacing * (len(others) + 0.5) / stretch)  # two mode spacings
    settled = (length * stretch * sqrt(crowding) < TOLERANCE) & (length < TOLERANCE * spacing)
    return g + move * where(length > longest, longest / length, 1.0), settled


@subroutine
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


@subroutine
def find_roots(
    guide: Guide, steps: Any, roots: Complexes, squares: Complexes, wanted: int, deepest: float
) -> bool:
    """Turn the guesses into the `wanted` roots, placed first by falling Re k. False if they are not all found."""
    found = 0
    for attempt in range(_ATTEMPTS):
        if found >= wanted:
            break
        if attempt % 2 == 0 and attempt > 0:  # in between, the guesses go on from where they are
            sow_again(roots[found:], guide, deepest, attempt // 2 - 1)
        found = _iterate(guide, steps, roots, squares, found, wanted)
    for index in range(1, found):  # an insertion sort, as they are nearly in order; 2 (Re k)² = |k²| + Re k²
        while index > 0 and _rank(squares[index]) > _rank(squares[index - 1]):
            _swap(roots, squares, index, index - 1)
            index -= 1
    return found == wanted


@inlined
def _rank(k2: complex) -> float:
    return math.sqrt(k2.real * k2.real + k2.imag * k2.imag) + k2.real
