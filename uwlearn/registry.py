"""The tables of tasks, models and reproductions. They hold import paths, so that reading them is instant."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import uwsim


class Task(NamedTuple):
    """What a task learns from, and how it is judged.

    `scorer` names a module with `score(results) -> dict`, `describe(scores) -> str` and
    `draw(results, figure)`, where `results` is a Dataset of predictions beside their labels.
    """

    labels: tuple[str, ...]
    default: str
    scorer: str


TASKS = {
    "classify": Task(("submerged",), "beams", "uwlearn.classify.scoring"),
    "localize": Task(("source_range", "source_depth"), "hybrid", "uwlearn.localize.scoring"),
    "range": Task(("source_range",), "cues", "uwlearn.ranging.scoring"),
}

MODELS = {
    ("classify", "beams"): "uwlearn.classify.beams:BeamClassifier",
    ("classify", "mode-ratio"): "uwlearn.classify.mode_ratio:ModeRatioClassifier",
    ("classify", "rf"): "uwlearn.classify.paper:ForestClassifier",
    ("classify", "svm"): "uwlearn.classify.paper:SvmClassifier",
    ("classify", "fnn"): "uwlearn.classify.paper:FnnClassifier",
    ("classify", "vgg16"): "uwlearn.classify.paper:VggClassifier",
    ("classify", "bartlett"): "uwlearn.classify.matched:BartlettClassifier",
    ("classify", "mvdr"): "uwlearn.classify.matched:MvdrClassifier",
    ("localize", "hybrid"): "uwlearn.localize.models:HybridLocalizer",
    ("localize", "network"): "uwlearn.localize.models:NetworkLocalizer",
    ("localize", "bartlett"): "uwlearn.localize.models:BartlettLocalizer",
    ("localize", "mvdr"): "uwlearn.localize.models:MvdrLocalizer",
    ("localize", "ensemble"): "uwlearn.localize.models:EnsembleLocalizer",
    ("localize", "rf"): "uwlearn.localize.models:ForestLocalizer",
    ("localize", "svm"): "uwlearn.localize.models:SvmLocalizer",
    ("localize", "fnn"): "uwlearn.localize.models:FnnLocalizer",
    ("range", "cues"): "uwlearn.ranging.ranger:CueRanger",
    ("range", "encoder-mlp"): "uwlearn.ranging.zhu:EncoderMlp",
}

# Each is called as reproduce(out, quick=..., data=...), and returns the path of its report.
REPRODUCTIONS = {
    "zhu2021": "uwlearn.zhu2021.grid:reproduce",
    "choi2019": "uwlearn.choi2019.experiment:reproduce",
}

FEATURES = ("pcsdm", "pcsdm-abs", "mcsdm", "mcsdm-abs")
SPLITS = {"train": 0, "validation": 1, "test": 2}


class MissingExtraError(uwsim.UwsimError, ImportError):
    """uwsim was installed without the libraries that learning needs."""


@contextmanager
def needing_extra() -> Iterator[None]:
    """Turn the failed import of a learning library into advice on how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in ("torch", "sklearn", "safetensors", "skops"):
            raise
        raise MissingExtraError(
            f"uwlearn needs {library}, which is not installed. "
            "In uwsim's folder, run: pip install '.[learn]' (the extra is uwsim[learn])"
        ) from None


@needing_extra()
def resolve(path: str) -> Any:
    """Import what an entry of these tables names."""
    return pkgutil.resolve_name(path)


def model_class(task: str, name: str) -> Any:
    if (task, name) not in MODELS:
        names = ", ".join(other for its_task, other in MODELS if its_task == task)
        raise uwsim.InputError(f"there is no model {name!r} for the task {task}. Choose from: {names}")
    return resolve(MODELS[task, name])
