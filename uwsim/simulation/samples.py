"""Samples in memory, and the way back from a sample to its ocean."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from ..dataset.memory import to_dataset
from ..errors import InputError
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import Distribution, median, whole
from ..scenario.scenario import Scenario
from ..scenario.sections import replace_distributions
from .simulator import DEFAULT_STORE, Simulator


def simulate(
    env: Env,
    n: int,
    *,
    start: int = 0,
    seed: int = 0,
    set: str | None = None,
    store: str | Iterable[str] = DEFAULT_STORE,
    engine: str = "builtin",
    overrides: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """`n` samples of a set, by default the first, from index `start`: the same that `generate` writes."""
    simulator = Simulator(load_scenario(env, overrides), seed=seed, set=set, store=store, engine=engine)
    return to_dataset(
        simulator.coordinates | simulator(whole(start), whole(start + n)),
        simulator.attributes,
        simulator.variables,
    )


def sample_scenario(dataset: xr.Dataset, position: int) -> Scenario:
    """A scenario with nothing random but the noise, fixed at what the sample in that position drew."""
    if not {"scenario", "set"} <= dataset.attrs.keys():
        raise InputError("this data set was not drawn from a scenario, so its samples have none")
    base = load_scenario(json.loads(dataset.attrs["scenario"]))
    sample = dataset.isel(sample=position)

    def stored(name: str, distribution: Distribution) -> Any:
        name = name.removeprefix("signal_")
        value = sample[name].values.tolist() if name in sample else median(distribution)
        return tuple(value) if isinstance(value, list) else value

    fixed = replace_distributions(base.for_set(dataset.attrs["set"]), stored)
    changes: dict[str, Any] = {}
    if "water_profile" in sample:
        changes["water.profile"] = np.stack([sample.profile_depth, sample.water_profile], axis=1)
        changes["water.speed_error"] = None
    if fixed.array.anchor == "seabed":
        changes["array.offset"] = fixed.array.offset + fixed.water.depth - median(base.water.depth)
    return load_scenario(fixed, changes | {"array.anchor": "surface"})
