"""The mode filter H: the pseudo-inverse of the nominal mode shapes at the phones."""

import numpy as np

from ..engines import find_engine
from ..errors import InputError
from ..oceans import DB_PER_NEPER, Complexes, Modes
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import extent
from ..scenario.oceans import nominal_oceans
from ..scenario.scenario import Scenario

# By default, a mode is left out if it has faded this much more than the best one at the shortest range.
_FADED_DB = 20.0


def mode_filter(env: Env, engine: str = "builtin") -> Complexes:
    """H [frequency, mode, phone]. A frequency with fewer modes than another has rows of zeros."""
    scenario = load_scenario(env)
    oceans = nominal_oceans(scenario)
    return invert_shapes(
        scenario, find_engine(engine)(oceans, np.tile(scenario.phone_depths, (len(oceans), 1)))
    )


def invert_shapes(scenario: Scenario, modes: Modes) -> Complexes:
    """H from the modes at the scenario's phones, with a row of `modes` for each frequency.

    An array cannot tell all modes apart, and the plain inverse amplifies noise along what it cannot. Singular
    values under `rcond` of the largest are therefore dropped.
    """
    settings, phones = scenario.mode_filter, modes.shape.shape[1]
    if settings.modes:
        counts = np.minimum(modes.count, settings.modes)
    else:
        loss = -modes.wavenumber.imag * DB_PER_NEPER * extent(scenario.source.range)[0]
        loss[np.arange(loss.shape[1]) >= modes.count[:, None]] = np.inf
        counts = np.minimum((loss < loss.min(axis=1, keepdims=True) + _FADED_DB).sum(axis=1), phones)
    if settings.rcond == 0 and counts.max() > phones:
        raise InputError(
            f"{scenario.name}: with mode_filter.rcond = 0, {phones} phones cannot resolve {counts.max()} modes. "
            "Lower mode_filter.modes, or raise rcond."
        )
    weights = np.zeros((len(counts), counts.max(), phones), complex)
    for row, count in enumerate(counts):
        weights[row, :count] = np.linalg.pinv(modes.shape[row, :, :count], rcond=settings.rcond)
    return weights
