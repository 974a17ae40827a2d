"""Running the paper's experiment. Each model and each result is a file, so a second run resumes."""

import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

import uwsim

from ..data.reader import PathLike, open_sets
from ..evaluation import unseen_results
from ..learners.hardware import device, fast_precision
from ..registry import MODELS, TASKS
from ..storage import load_model
from ..training import train
from .published import FEATURES, LEARNERS, SETTINGS

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """`size` samples in TEST1, `fresh` more under each set's conditions, and the options of each model."""

    name: str
    size: int
    fresh: int
    options: dict[str, dict[str, Any]]


_LONGER = 10 if device().type == "cuda" else 1  # without a GPU, an epoch of VGG16 takes minutes
FULL = Plan(
    "full",
    6010,
    20_000,
    {
        "rf": {"trees": [2**power for power in range(1, 12)]},
        "fnn": {"epochs": 40},
        "vgg16": {"epochs": 4 * _LONGER},
        # The mode matrices are a sixth of the size, so there is time for more.
        "vgg16-mcsdm-abs": {"epochs": 8 * _LONGER},
        "vgg16-mcsdm": {"epochs": 8 * _LONGER},
    },
)
QUICK = Plan(
    "quick",
    900,
    200,
    {"rf": {"trees": [16, 64]}, "fnn": {"epochs": 20}, "vgg16": {"epochs": 2}, "beams": {"epochs": 40}},
)


def reproduce(out: PathLike, *, quick: bool = False, data: PathLike | None = None) -> Path:
    """Generate the data, train and score every model, and write `out`/report.md."""
    if data is not None:
        raise uwsim.InputError("choi2019 simulates its own data. Leave DATA out.")
    return run(Path(out), QUICK if quick else FULL)


def run(out: Path, plan: Plan) -> Path:
    folder = out / plan.name
    uwsim.generate("maple4", plan.size, out=folder / "data", store=("pcsdm",))
    sets = {name: folder / "data" / f"{name}.nc" for name in ("test1", "test2")}
    for name in ("test1", "test2"):
        uwsim.generate("maple4", plan.fresh, out=folder / "fresh", seed=1, set=name, store=("pressure",))
        sets[f"fresh-{name}"] = folder / "fresh" / f"{name}.nc"
    results = {name: _result(folder, name, sets, options) for name, options in _trials(plan).items()}
    from .report import write_report

    return write_report(out, plan.name, sets["test1"], results)


def _trials(plan: Plan) -> dict[str, dict[str, Any]]:
    """The arguments of `train` for each result: the paper's models, then those that it did not try."""
    trials = {}
    for model in LEARNERS:
        for column, features in enumerate(FEATURES):
            name, common = f"{model}-{features}", {"model": model, "features": features}
            trials[name] = common | plan.options.get(model, {}) | plan.options.get(name, {})
            if model in SETTINGS:
                fixed = {name: [values[column]] for name, values in SETTINGS[model].items()}
                trials[f"{name}-table1"] = common | fixed
    others = [model for task, model in MODELS if task == "classify" and model not in LEARNERS]
    others.sort(key=lambda model: model == TASKS["classify"].default)
    return trials | {model: {"model": model, **plan.options.get(model, {})} for model in others}


def _result(folder: Path, name: str, sets: dict[str, Path], options: dict[str, Any]) -> xr.Dataset:
    """One model's predictions beside the labels, for all the sets end to end."""
    model_path, result_path = folder / "models" / f"{name}.model", folder / "results" / f"{name}.nc"
    if not result_path.exists():
        log.info("%s", name)
        model = (
            load_model(model_path) if model_path.exists() else train(sets["test1"], out=model_path, **options)
        )
        readers = open_sets(list(sets.values()), model, None)
        with fast_precision():
            parts = [
                unseen_results(model, reader).assign(set=key)
                for key, reader in zip(sets, readers, strict=True)
            ]
        result = xr.concat(parts, "sample", data_vars="all")
        result.attrs["chosen"] = json.dumps(model.state().get("learner", {}).get("chosen", {}))
        with uwsim.written_whole(result_path) as path:
            result.to_netcdf(path, engine="netcdf4", encoding={"set": {"dtype": "S1"}})
    return xr.load_dataset(result_path)
