"""Mode shapes at any depths.

A solution shot from one end is swamped by rounding once the mode starts to decay. So each mode is shot from
both ends, and the two are joined at the node where they are most nearly parallel. The derivative in k² gives
the norm with no quadrature: from the boundary to z, half-space included,

    ∫ φ²/ρ dz = φ ∂(φ'/ρ)/∂k² - (φ'/ρ) ∂φ/∂k².
"""

from typing import Any

from ..jit import inlined
from ..jit.functions import complex_exp, complex_sqrt
from ..jit.lanes import WIDTH, abs2, conjugate, count_from, load, spread, store, where
from ..oceans import Complexes, Floats, Integers
from .guide import HALFSPACE, Boundary, Guide
from .shooting import Shot, advance, leave, rescaled

# A trail is an array [node, quantity, lane] of a solution that is rescaled at every node.
VALUE, FLUX, INTEGRAL, FACTOR = range(4)
QUANTITIES = 4


@inlined
def _record(trail: Complexes, guide: Guide, steps: Any, g: Any, boundary: Boundary, way: int) -> None:
    """Shoot from a boundary to the other, downward (way = 1) or upward (-1)."""
    k2, shot = guide.branch + g * g, leave(boundary, guide, g)
    node = 0 if way > 0 else len(steps)
    for crossed in range(len(steps) + 1):
        shot, factor = rescaled(shot)
        store(trail, (node, VALUE, 0), shot.value)
        store(trail, (node, FLUX, 0), way * shot.flux)
        store(trail, (node, INTEGRAL, 0), shot.value * shot.d_flux - shot.flux * shot.d_value)
        store(trail, (node, FACTOR, 0), factor + 0j)
        if crossed < len(steps):
            shot = advance(shot, k2, steps[min(node, node + way)], float(way))
            node += way


@inlined
def _join(down: Complexes, up: Complexes) -> tuple[Any, Any, Any]:
    """The node at which to join, and the amplitudes there that make the two one mode of unit norm."""
    least, joint = spread(1e300), spread(0.0)
    overlap, length, above, below = spread(0j), spread(1.0), spread(0j), spread(0j)
    for node in range(1, len(down)):
        value, flux = load(down, (node, VALUE, 0)), load(down, (node, FLUX, 0))
        up_value, up_flux = load(up, (node, VALUE, 0)), load(up, (node, FLUX, 0))
        angle = abs2(value * up_flux - flux * up_value)
        best = angle < least
        least, joint = where(best, angle, least), where(best, node, joint)
        overlap = where(best, value * conjugate(up_value) + flux * conjugate(up_flux), overlap)
        length = where(best, abs2(up_value) + abs2(up_flux), length)
        above = where(best, load(down, (node, INTEGRAL, 0)), above)
        below = where(best, load(up, (node, INTEGRAL, 0)), below)
    ratio = overlap / length
    amplitude = 1 / complex_sqrt(above + ratio * ratio * below)
    return joint, amplitude, amplitude * ratio


@inlined
def _restore(trail: Complexes, joint: Any, amplitude: Any, way: int) -> None:
    """Undo the rescaling from the joint back to the trail's own boundary, and clear the rest."""
    node = len(trail) - 1 if way > 0 else 0
    for _ in range(len(trail)):
        reached = way * (node - joint) < 0.5
        share = where(way * (node - joint - 0.5) < 0, amplitude, 0.0)  # the joint belongs to the upper part
        store(trail, (node, VALUE, 0), share * load(trail, (node, VALUE, 0)))
        store(trail, (node, FLUX, 0), share * load(trail, (node, FLUX, 0)))
        amplitude = where(reached, amplitude * load(trail, (node, FACTOR, 0)).real, amplitude)
        amplitude = where(abs2(amplitude) > 1e-200, amplitude, 0.0)  # subnormal numbers are slow
        node -= way


@inlined
def _beyond(boundary: Boundary, guide: Guide, g: Any, distance: float) -> Any:
    """The decay from a boundary to a point past it."""
    if boundary.kind != HALFSPACE:
        return spread(0j)
    return complex_exp(-distance * boundary.density * leave(boundary, guide, g).flux)


@inlined
def fill_shapes(
    shapes: Complexes,
    roots: Complexes,
    guide: Guide,
    steps: Any,
    depths: Floats,
    partial: Any,
    owners: Integers,
    trails: Complexes,
) -> None:
    """Write shapes[depth, mode]. `partial` and `owners` place the depths in the steps."""
    down, up, last = trails[0], trails[1], len(steps)
    top = steps[0].top
    bottom = top + guide.thickness
    for first in range(0, shapes.shape[1], WIDTH):
        if first >= len(roots):
            for index in range(len(depths)):
                store(shapes, (index, first), spread(0j))
            continue
        real = count_from(first) < len(roots)
        g = where(real, load(roots, first), roots[first])
        _record(down, guide, steps, g, guide.top, 1)
        _record(up, guide, steps, g, guide.bottom, -1)
        joint, down_amplitude, up_amplitude = _join(down, up)
        _restore(down, joint, down_amplitude, 1)
        _restore(up, joint, up_amplitude, -1)
        k2 = guide.branch + g * g
        for index in range(len(depths)):
            depth = depths[index]
            node = last if depth >= bottom else owners[index]
            value = load(down, (node, VALUE, 0)) + load(up, (node, VALUE, 0))
            if depth < top:
                value *= _beyond(guide.top, guide, g, top - depth)
            elif depth > bottom:
                value *= _beyond(guide.bottom, guide, g, depth - bottom)
            elif node < last and partial[index].height > 0:
                flux = load(down, (node, FLUX, 0)) + load(up, (node, FLUX, 0))
                value = advance(Shot(value, flux, value, flux), k2, partial[index], 1.0).value
            store(shapes, (index, first), where(real, value, 0.0))
