"""The default engine: the checks and arrays around the built-in solver."""

import numpy as np

from ..errors import EngineError
from ..jit import dense
from ..limits import check_limit
from ..oceans import Floats, Modes, Oceans
from ..solver.batch import estimate_size, solve_batch
from ..solver.census import UNKNOWN
from ..solver.guide import HALFSPACE, RIGID, VACUUM
from . import Engine

_KINDS = {"vacuum": VACUUM, "rigid": RIGID, "halfspace": HALFSPACE}


def engine() -> Engine:
    return solve


def solve(oceans: Oceans, depths: Floats, refinement: float = 1.0) -> Modes:
    """Every trapped mode of each ocean, at its depths [ocean, depth]. A refinement of 2 halves the steps."""
    if feature := _unsupported(oceans):
        raise EngineError(f"the built-in engine cannot model {feature}. Use --engine krakenc or pelagic.")
    arrays = (oceans.frequency, oceans.depth, oceans.speed, oceans.density, oceans.attenuation, depths)
    *properties, depths = [dense(array, float) for array in arrays]
    problem = (*properties, _KINDS[oceans.top], _KINDS[oceans.bottom], oceans.max_phase_speed)
    estimate, wavelengths = estimate_size(*problem)
    check_limit("wavelengths of water and layers", wavelengths, "at this frequency")
    check_limit("modes", estimate, "at this frequency and depth")
    counts, room = np.empty(len(oceans), np.int64), int(estimate)
    while True:
        wavenumbers = np.ones((len(oceans), room), complex)
        shapes = np.empty((*depths.shape, room), complex)
        solve_batch(*problem, oceans.min_phase_speed, refinement, depths, counts, wavenumbers, shapes)
        if (most := counts.max(initial=0)) <= room:
            break
        room = most
    if UNKNOWN in counts:
        raise EngineError(
            f"the built-in engine did not find all the modes that it counted at "
            f"{oceans.frequency[counts.argmin()]:g} Hz. Lower max_phase_speed, or use --engine krakenc."
        )
    return Modes(counts, wavenumbers, shapes)


def _unsupported(oceans: Oceans) -> str | None:
    if oceans.shear_speed is not None and oceans.shear_speed.any():
        return "shear"
    if oceans.roughness is not None and oceans.roughness.any():
        return "rough interfaces"
    for boundary in (oceans.top, oceans.bottom):
        if boundary not in _KINDS:
            return f"a boundary given as a {boundary}"
    if oceans.top == "halfspace" and (oceans.speed[:, 0] < oceans.speed[:, 1:-1].min(axis=1)).any():
        return "sound that leaks into a slower half-space above, such as air"
    return None
