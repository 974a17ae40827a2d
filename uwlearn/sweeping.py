"""How a model's error grows as one key of the scenario moves, beside that of Bartlett matching."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

import uwsim

from .data.reader import BLOCK_BYTES, PathLike, open_sets
from .evaluation import unseen_results
from .figures import figure_file
from .model import Model
from .registry import TASKS, resolve
from .storage import as_model
from .tables import table
from .training import train

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ERRORS = {"classify": "error_percent", "localize": "gross_error_percent"}


def sweep(
    model: Model | PathLike,
    key: str,
    values: Sequence[float],
    *,
    env: Any = None,
    n: int = 500,
    seed: int = 0,
    figure: PathLike | None = None,
) -> xr.DataArray:
    """Percent error [value, model] on `n` simulated samples with `key` fixed at each of `values`.

    All else is drawn from `env`, by default the scenario that the model was trained for, and is the same at every
    value. Bartlett matches in that scenario's nominal ocean. For a localizer the errors are the gross ones.
    """
    model = as_model(model)
    if model.task not in ERRORS:
        raise uwsim.InputError(f"a scenario gives no spectra, so a model to {model.task} cannot be swept")
    described = model.scenario if env is None else env
    if described is None:
        raise uwsim.InputError("the model was trained on data that does not describe its ocean. Give --env.")
    if not len(values):
        raise uwsim.InputError(f"give the values of {key} to try")
    scenario = uwsim.load_scenario(described)
    # As a set's override, the key leaves the nominal ocean alone: phones on the seabed still follow it.
    scenarios = [scenario.changed({"sets": {"sweep": {key: value}}}) for value in np.asarray(values, object)]
    for each in scenarios:
        each.for_set("sweep")  # refuses a bad key or value before the long work
    with figure_file(figure, (7, 4.5)) as canvas:
        models = {
            model.name: model,
            "nominal Bartlett": train(env=scenario, task=model.task, model="bartlett"),
        }
        errors = xr.DataArray(
            [_errors(list(models.values()), each, n, seed) for each in scenarios],
            {key: list(values), "model": list(models)},
            name=ERRORS[model.task],
        )
        if canvas:
            _draw(errors, n, canvas.subplots())
    return errors


def describe(errors: xr.DataArray) -> str:
    key = str(errors.dims[0])
    rows = (
        [f"{value:g}", *map("{:.1f}".format, row)]
        for value, row in zip(errors[key].values, errors.values, strict=True)
    )
    return f"{_label(errors)}, on simulated data\n\n" + table([key, *errors["model"].values], rows)


def _errors(models: list[Model], scenario: uwsim.Scenario, n: int, seed: int) -> list[float]:
    step = 1 + 4 * BLOCK_BYTES // (8 * len(scenario.frequencies) * len(scenario.phone_depths) ** 2)
    results: list[list[xr.Dataset]] = [[] for _ in models]
    for start in range(0, n, step):
        data = uwsim.simulate(scenario, min(step, n - start), start=start, seed=seed, store="pcsdm")
        for model, parts in zip(models, results, strict=True):
            parts.append(unseen_results(model, open_sets(data, model, None)[0]))
    task = models[0].task
    return [resolve(TASKS[task].scorer).score(xr.concat(parts, "sample"))[ERRORS[task]] for parts in results]


def _label(errors: xr.DataArray) -> str:
    return str(errors.name).removesuffix("_percent").replace("_", " ").capitalize() + "s, %"


def _draw(errors: xr.DataArray, n: int, axes: "Axes") -> None:
    key = str(errors.dims[0])
    for name, percent in zip(errors["model"].values, errors.values.T, strict=True):
        axes.errorbar(errors[key], percent, np.sqrt(percent * (100 - percent) / n), marker="o", label=name)
    axes.set(
        xlabel=key,
        ylabel=_label(errors),
        ylim=(0, None),
        title=f"{n:,} simulated samples a point, ± one standard error",
    )
    axes.legend()
