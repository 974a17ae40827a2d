"""Carrying a solution of the depth equation across steps, by Ixaru's constant-perturbation method.

Within a step of height h, with Z = h² k² + (the mean of -h² q), the exact solution for constant q is built from

    ξ = cosh √Z,    η₀ = sinh √Z / √Z,    ηₙ = (ηₙ₋₂ - (2n - 1) ηₙ₋₁) / Z,    with η₋₁ = ξ,

and the slope and curve of q add corrections in η₁ to η₃. All are entire in Z, so short series serve for
oscillating and decaying solutions alike, and dηₙ/dZ = ηₙ₊₁ / 2 gives the derivatives in k².
"""

import math
from typing import Any, NamedTuple

from ..jit import inlined
from ..jit.functions import complex_sqrt
from ..jit.lanes import like, polynomial, size, spread, where
from .guide import HALFSPACE, VACUUM, Boundary, Guide

_ETA2 = tuple(4 * (n + 1) * (n + 2) / math.factorial(2 * n + 5) for n in range(9))
_ETA3 = tuple(8 * (n + 1) * (n + 2) * (n + 3) / math.factorial(2 * n + 7) for n in range(9))
# A solution grows by at most e³ in a step, so this many cannot overflow.
_STEPS_BETWEEN_RESCALES = 32


class Shot(NamedTuple):
    """A solution at one depth, with its derivatives in k². The flux is φ'/ρ along the way of travel."""

    value: Any
    flux: Any
    d_value: Any
    d_flux: Any


@inlined
def leave(boundary: Boundary, guide: Guide, g: Any) -> Shot:
    """The solution that meets a boundary, setting out from it. In a half-space it is exp(-γ distance)."""
    zero, one = spread(0j), spread(1 + 0j)
    if boundary.kind != HALFSPACE:
        return Shot(zero, one, zero, zero) if boundary.kind == VACUUM else Shot(one, zero, zero, zero)
    gamma = g if boundary.q == guide.branch else complex_sqrt(guide.branch + g * g - boundary.q)
    return Shot(one, gamma * (1 / boundary.density), zero, (0.5 / boundary.density) / gamma)


@inlined
def advance(shot: Shot, k2: Any, step: Any, way: float) -> Shot:
    """Cross a step downward (way = 1) or upward (-1). With a real k², the ocean's loss is left out."""
    mean, slope = like(k2, step.mean), way * like(k2, step.slope)
    h2, h_rho = step.height * step.height, step.height * step.density
    z = h2 * k2 + mean
    eta2, eta3 = polynomial(_ETA2, z), polynomial(_ETA3, z)
    eta1 = z * eta3 + 5 * eta2
    eta0 = z * eta2 + 3 * eta1
    xi = z * eta1 + eta0
    odd, even, second = 0.5 * slope, 0.5 * step.curve, slope.real * slope.real / 24

    # The matrix [[diagonal - skew, upper], [lower, diagonal + skew]] acts on (φ, h φ').
    diagonal, skew = xi - second * eta2, odd * eta1
    upper = (eta0 - even * eta2 - second * eta3) * h_rho
    lower = (z * (eta0 + even * eta2) - second * (eta1 + 7 * eta2)) * (1 / h_rho)
    first, last = diagonal - skew, diagonal + skew
    # Twice its derivative in Z.
    d_diagonal, d_skew = eta0 - second * eta3, odd * eta2
    d_upper = (eta1 - even * eta3) * h_rho
    d_lower = (xi + eta0 + even * (eta1 - 3 * eta2) - second * (eta2 + 7 * eta3)) * (1 / h_rho)

    value, flux, d_value, d_flux = shot
    return Shot(
        first * value + upper * flux,
        lower * value + last * flux,
        first * d_value + upper * d_flux + 0.5 * h2 * ((d_diagonal - d_skew) * value + d_upper * flux),
        lower * d_value + last * d_flux + 0.5 * h2 * (d_lower * value + (d_diagonal + d_skew) * flux),
    )


@inlined
def rescaled(shot: Shot) -> tuple[Shot, Any]:
    """The same solution at unit size, and the positive factor that made it so."""
    factor = 1 / (size(shot.value) + size(shot.flux))
    return Shot(factor * shot.value, factor * shot.flux, factor * shot.d_value, factor * shot.d_flux), factor


@inlined
def shoot(shot: Shot, k2: Any, steps: Any) -> tuple[Shot, Any]:
    """Go from the top to the bottom, counting the sign changes of Re φ."""
    crossings = spread(0.0)
    for index in range(len(steps)):
        was_negative = shot.value.real < 0
        shot = advance(shot, k2, steps[index], 1.0)
        crossings = where(was_negative ^ (shot.value.real < 0), crossings + 1, crossings)
        if index % _STEPS_BETWEEN_RESCALES == _STEPS_BETWEEN_RESCALES - 1:
            shot = rescaled(shot)[0]
    return rescaled(shot)[0], crossings


@inlined
def wronskian(down: Shot, up: Shot) -> Any:
    """Zero where the solutions from the two ends are one and the same: at a mode."""
    return down.value * up.flux + down.flux * up.value


@inlined
def mismatch(guide: Guide, steps: Any, g: Any) -> tuple[Any, Any, Any, Any]:
    """The Wronskian W at the bottom and dW/dk², to a positive factor; φ there, and its sign changes."""
    down, crossings = shoot(leave(guide.top, guide, g), guide.branch + g * g, steps)
    up = leave(guide.bottom, guide, g)
    derivative = down.d_value * up.flux + down.d_flux * up.value + down.value * up.d_flux
    return wronskian(down, up), derivative, down.value, crossings
