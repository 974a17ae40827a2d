"""The engine `pelagic`: KRAKENC as rewritten in the package of that name, which needs no compiler."""

import re
from functools import partial
from types import ModuleType

import numpy as np

from ..errors import EngineError
from ..toolbox.env import ATTENUATION, SHEAR_SPEED, Profile
from ..toolbox.flp import FieldPlan, flp_text
from . import Engine
from .external import ExternalEngine
from .external.found import Found, no_modes
from .external.posing import scratch_case, trapped_up_to
from .external.sweeping import SearchFailed, sweep


def engine() -> Engine:
    try:
        import pelagic
    except ImportError:
        raise EngineError(
            "the pelagic engine is not installed. In uwsim's folder, run: pip install '.[pelagic]'"
        ) from None
    return ExternalEngine(partial(sweep, "pelagic", partial(_run, pelagic)))


def _run(pelagic: ModuleType, profile: Profile) -> Found:
    with scratch_case(profile) as case:
        # It always sums a field as well, so ask for one of a single point.
        point = FieldPlan(np.array([1e3]), profile.source_depths, profile.source_depths, most_modes=1)
        case.with_suffix(".flp").write_text(flp_text(point))
        try:
            modes = pelagic.kraken.load(case, solver=_solver(profile)).run().frequencies[0].profiles[0].modes
        except pelagic.PelagicError as error:
            message = "; ".join(diagnostic.message for diagnostic in error.diagnostics)
            if re.search(r"no \w* ?modes", message):
                return no_modes(profile)
            kind = SearchFailed if isinstance(error, pelagic.SimulationError) else EngineError
            raise kind(
                f"pelagic failed at {profile.nominal_frequency:g} Hz: {message}. Try --engine krakenc."
            ) from None
    return Found(modes.wavenumbers, modes.eigenfunctions)


def _solver(profile: Profile) -> str:
    """Where every root is real its real solver is exact, and its complex one seldom finds the last mode."""
    plain = not any(medium.points[:, [SHEAR_SPEED, ATTENUATION]].any() for medium in profile.media)
    enclosed = profile.top in ("vacuum", "rigid") and profile.max_phase_speed <= trapped_up_to(profile)
    return "kraken" if plain and enclosed and not profile.tables else "krakenc"
