"""The Toolbox's curved profiles, as the straight pieces that the engines take."""

from collections.abc import Callable

import numpy as np

from ..oceans import Complexes, Floats

Curve = Callable[[Floats], Complexes]

# A piece is short enough when the wavenumber along it strays from the curve's by less than this, in 1/m.
# What strays averages out in a fitted line, so modes are far closer: see the tests.
_STRAY = 2e-6
_MOST_PIECES = 200
# Gauss's rule on (0, 1), exact for a cubic times a line.
_ABSCISSAE, _WEIGHTS = 0.5 + np.sqrt(0.15) * np.array([-1, 0, 1]), np.array([5, 8, 5]) / 18


def straightened(
    interpolation: str, depth: Floats, values: Complexes, frequency: float
) -> tuple[Floats, Complexes]:
    """Nodes between which straight lines stand for the curves through `values` [point, property].

    The first property is the complex speed, and any others the complex shear speed and the density.
    """
    if interpolation == "C" or (values == values[0]).all() or (len(depth) == 2 and interpolation != "N"):
        return depth, values
    curve = _CURVES[interpolation](depth, values)
    pieces = _pieces(curve, depth, values, frequency)
    if (pieces == 0).all():
        return depth, values
    starts = np.append(0, np.cumsum(np.maximum(pieces, 1)))
    nodes = np.interp(np.arange(starts[-1] + 1), starts, depth)
    return nodes, _fitted(curve, nodes)


def _pieces(curve: Curve, depth: Floats, values: Complexes, frequency: float) -> Floats:
    """How many pieces each segment needs, or 0 where it is straight."""
    chords = values[:-1, None] + _ABSCISSAE[:, None] * np.diff(values, axis=0)[:, None]
    speeds = np.abs(chords[..., :2])
    stray = 2 * np.pi * frequency * np.abs(_sampled(curve, depth) - chords)[..., :2] / speeds**2
    # An S-shaped cubic crosses its chord in the middle, and shows only near its ends.
    worst = np.maximum(stray[:, 1], 2.5 * stray[:, ::2].max(axis=1)).max(axis=1)
    return np.ceil(np.sqrt(worst / _STRAY) - 1e-3).clip(0, _MOST_PIECES)


def _sampled(curve: Curve, nodes: Floats) -> Complexes:
    """[piece, abscissa, property]"""
    depths = nodes[:-1, None] + _ABSCISSAE * np.diff(nodes)[:, None]
    return curve(depths.ravel()).reshape(*depths.shape, -1)


def _fitted(curve: Curve, nodes: Floats) -> Complexes:
    """The least-squares broken line. Chords would all lie on one side of the curve, and shift every mode."""
    length = np.diff(nodes)[:, None]
    on_curve = curve(nodes)
    chords = on_curve[:-1, None] + _ABSCISSAE[:, None] * np.diff(on_curve, axis=0)[:, None]
    gaps = _sampled(curve, nodes) - chords
    shift = np.zeros_like(on_curve)
    pull, span = np.zeros_like(on_curve), np.zeros((len(nodes), 1))
    for ends, share in ((slice(None, -1), 1 - _ABSCISSAE), (slice(1, None), _ABSCISSAE)):
        pull[ends] += length * np.einsum("a,pav->pv", share * _WEIGHTS, gaps)
        span[ends] += length / 2
    # The normal equations are nearly diagonal: each sweep leaves at most two thirds of the error.
    for _ in range(12):
        flow = length / 6 * np.diff(shift, axis=0)
        shift = pull.copy()
        shift[:-1] -= flow
        shift[1:] += flow
        shift /= span
    return on_curve + shift


def _n2_linear(depth: Floats, values: Complexes) -> Curve:
    def curve(depths: Floats) -> Complexes:
        speeds = [np.interp(depths, depth, speed**-2) ** -0.5 for speed in values.T[:2]]
        return np.stack(speeds + [np.interp(depths, depth, density) for density in values.T[2:]], axis=1)

    return curve


def _spline(depth: Floats, values: Complexes) -> Curve:
    from scipy.interpolate import CubicSpline

    spline: Curve = CubicSpline(depth, values, bc_type="not-a-knot")
    return spline


def _monotone_cubic(depth: Floats, values: Complexes) -> Curve:
    """The Toolbox's PCHIP, which is not SciPy's: a spline's slopes, limited so that no segment overshoots."""
    from scipy.interpolate import CubicHermiteSpline, CubicSpline

    parts = np.ascontiguousarray(values).view(float)
    length = np.diff(depth)
    secant = np.diff(parts, axis=0) / length[:, None]

    def end_slope(near: int, far: int) -> Floats:
        slope = secant[near] + (secant[near] - secant[far]) * length[near] / (length[near] + length[far])
        overshoots = (secant[near] * secant[far] <= 0) & (np.abs(slope) > 3 * np.abs(secant[near]))
        return np.where(slope * secant[near] <= 0, 0, np.where(overshoots, 3 * secant[near], slope))

    slopes = CubicSpline(depth, parts, bc_type=((1, end_slope(0, 1)), (1, end_slope(-1, -2))))(depth, 1)
    direction = np.sign(secant[:-1]) * (secant[:-1] * secant[1:] > 0)
    steepest = 3 * np.minimum(np.abs(secant[:-1]), np.abs(secant[1:]))
    slopes[1:-1] = direction * (direction * slopes[1:-1]).clip(0, steepest)
    cubic = CubicHermiteSpline(depth, parts, slopes)
    return lambda depths: cubic(depths).view(complex)


_CURVES = {"N": _n2_linear, "S": _spline, "P": _monotone_cubic}
