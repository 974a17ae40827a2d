"""Training a model on files or on a scenario."""

import logging
from typing import Any

import uwsim

from .data.budget import Budget
from .data.reader import Data, PathLike
from .data.sources import simulated_source, stored_source
from .model import Model
from .registry import TASKS, model_class
from .storage import check_place

log = logging.getLogger(__name__)


def train(
    data: Data | None = None,
    *,
    task: str = "classify",
    env: Any = None,
    model: str | None = None,
    phone: int | None = None,
    seed: int = 0,
    n: int | None = None,
    overrides: dict[str, Any] | None = None,
    engine: str = "builtin",
    out: PathLike | None = None,
    **options: Any,
) -> Model:
    """Fit the named model, or the best one for the task, and save it to `out` if that is given.

    `data` is a file, a set, a Dataset or a list of them: the model learns from split 0 and tunes on split 1.
    With `env` alone, `n` samples an epoch are simulated as training goes. With both, `env` tells the models
    that need it what ocean the data comes from. `options` are the model's, such as `features` or `epochs`.
    """
    if task not in TASKS:
        raise uwsim.InputError(f"there is no task {task!r}. Choose from: {', '.join(TASKS)}")
    name = model or TASKS[task].default
    kind, labels = model_class(task, name), TASKS[task].labels
    if env is None and (data is None or overrides):
        raise uwsim.InputError(
            "-D needs --env" if overrides else "give data to train on, or --env to simulate it"
        )
    if out is not None:
        check_place(out)
    scenario = None if env is None else uwsim.load_scenario(env, overrides)
    if data is not None:
        if n is not None:
            raise uwsim.InputError(
                "--n is the number of samples to simulate. Leave it out when training on files."
            )
        source = stored_source(data, kind.input, labels, scenario, phone, seed, engine)
    elif scenario is not None:
        budget = Budget(scenario, engine)
        size = n or budget.size(kind.simulated_size)
        source = simulated_source(scenario, kind.input, labels, size, seed, engine, budget)

    given = {key: value for key, value in options.items() if value is not None}
    trained: Model = kind(task, name, source.sensors, seed, given)
    if not source.simulated:
        log.info(
            "Training %s on %d samples, and tuning on %d.", name, source.train.size, source.validation.size
        )
    trained.fit(source)
    trained.history = source.history()
    trained.scenario = source.scenario.to_dict() if source.scenario else None
    if out is not None:
        trained.save(out)
    return trained
