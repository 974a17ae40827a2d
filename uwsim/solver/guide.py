"""An ocean reduced to what the search needs: its boundaries, and where in the k² plane its modes lie."""

import math
from typing import NamedTuple

import numpy as np

from ..jit import inlined
from ..oceans import DB_PER_NEPER, REFERENCE_DENSITY, Floats

VACUUM, RIGID, HALFSPACE = range(3)

# Guesses reach this many modes past cutoff, since loss can pull a leaky mode back over it.
MODES_PAST_CUTOFF = 1.5


class Column(NamedTuple):
    """One ocean's nodes, as in Oceans."""

    depth: Floats
    speed: Floats
    density: Floats
    attenuation: Floats


class Boundary(NamedTuple):
    kind: int
    q: complex  # of a half-space
    density: float  # relative


class Guide(NamedTuple):
    omega: float
    top: Boundary
    bottom: Boundary
    thickness: float
    highest: float  # no mode has a larger Re k²
    loss: float  # about the largest -Im q, which bounds -Im k²
    cutoff: float  # a mode is trapped if Re k² > cutoff - curvature (Im k²)²
    curvature: float
    span: float  # the guesses run from k² = highest down to highest - span²
    branch: complex  # roots are sought in g = sqrt(k² - branch), in which cutoff is a regular point
    modes: float  # an estimate of the number of guesses


@inlined
def complex_speed(column: Column, node: int) -> complex:
    speed = column.speed[node]
    return complex(speed, speed * column.attenuation[node] / (math.tau * DB_PER_NEPER))


@inlined
def inverse(z: complex) -> complex:
    square = z.real * z.real + z.imag * z.imag
    return complex(z.real / square, -z.imag / square)


@inlined
def _boundary(kind: int, column: Column, node: int, omega: float) -> Boundary:
    if kind != HALFSPACE:
        return Boundary(kind, 0j, 1.0)
    wavenumber = omega * inverse(complex_speed(column, node))
    return Boundary(kind, wavenumber * wavenumber, column.density[node] / REFERENCE_DENSITY)


@inlined
def describe(
    column: Column, frequency: float, top_kind: int, bottom_kind: int, fastest: float, shift: float
) -> Guide:
    """The guide for modes whose phase speed ω / Re k is below `fastest` and below each half-space's speed."""
    omega, last = math.tau * frequency, len(column.depth) - 1
    top, bottom = _boundary(top_kind, column, 0, omega), _boundary(bottom_kind, column, last, omega)
    top_speed = column.speed[0] if top_kind == HALFSPACE else np.inf
    bottom_speed = column.speed[last] if bottom_kind == HALFSPACE else np.inf
    slowest, loss = np.inf, max(-top.q.imag, -bottom.q.imag)
    for node in range(1, last):
        slowest = min(slowest, column.speed[node])
        loss = max(
            loss, (omega / column.speed[node]) ** 2 * column.attenuation[node] / (math.pi * DB_PER_NEPER)
        )
    # Between closed boundaries modes reach k = 0, where the field has a pole; stop just short of it.
    cutoff = (omega / min(min(fastest, 1000 * slowest), min(top_speed, bottom_speed))) ** 2 * (1 + shift)
    highest = max((omega / slowest) ** 2, cutoff) * (1 + 1e-8)

    modes = 0.0  # WKB: ∫ sqrt(q - cutoff) dz / π
    for node in range(1, last - 1):
        q = (2 * omega / (column.speed[node] + column.speed[node + 1])) ** 2
        modes += (column.depth[node + 1] - column.depth[node]) * math.sqrt(max(q - cutoff, 0.0)) / math.pi
    thickness = column.depth[last] - column.depth[0]
    span = math.sqrt(highest - cutoff)
    span += MODES_PAST_CUTOFF * (span / modes if modes > 1 else math.pi / thickness)

    if top_kind == HALFSPACE or bottom_kind == HALFSPACE:
        curvature, branch = 0.25 / cutoff, top.q if top_speed < bottom_speed else bottom.q
    else:
        curvature, branch = 0.0, complex(highest - 4 * span * span, 0.0)
    modes += 1 + MODES_PAST_CUTOFF
    return Guide(omega, top, bottom, thickness, highest, loss, cutoff, curvature, span, branch, modes)


@inlined
def level(guide: Guide, k2: complex) -> float:
    """What a root compares with the cutoff: (Re k)² at cutoff over a half-space, else Re k²."""
    return k2.real + guide.curvature * k2.imag * k2.imag


@inlined
def is_trapped(guide: Guide, g: complex) -> bool:
    """Whether the root g decays into the half-space, and lies on the slow side of cutoff."""
    return g.real > 0 and level(guide, guide.branch + g * g) > guide.cutoff
