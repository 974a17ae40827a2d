"""Scoring a model on labelled samples that it has not learned from."""

import logging
from typing import Any

import numpy as np
import xarray as xr

import uwsim

from .data.reader import LABELS, Data, PathLike, Reader, open_sets
from .figures import figure_file
from .model import Model
from .prediction import predict_rows
from .registry import SPLITS, TASKS, resolve
from .storage import as_model

log = logging.getLogger(__name__)


def evaluate(
    model: Model | PathLike,
    data: Data,
    *,
    split: str | None = None,
    phone: int | None = None,
    figure: PathLike | None = None,
) -> dict[str, Any]:
    """The task's scores, as plain values, and their picture in the file `figure` if that is given.

    By default this scores the test split of a set that the model was trained on, and all of any other;
    `split` is train, validation, test or all. Several sets are scored together, and each under "sets".
    """
    model = as_model(model)
    scorer = resolve(TASKS[model.task].scorer)
    with figure_file(figure) as canvas:
        readers = open_sets(data, model, phone)
        parts = [unseen_results(model, reader, split) for reader in readers]
        shared = [name for name in parts[0].data_vars if all(name in part for part in parts)]
        results = xr.concat([part[shared] for part in parts], "sample")
        if canvas:
            scorer.draw(results, canvas)
    scores = {"task": model.task, "model": model.name, **scorer.score(results)}
    if any(reader.simulated for reader in readers):
        scores["simulated"] = True
    if len(parts) > 1:
        scores["sets"] = [
            {"data": reader.name, **scorer.score(part)} for reader, part in zip(readers, parts, strict=True)
        ]
    return scores


def describe(scores: dict[str, Any]) -> str:
    """What `evaluate` returned, as tables."""
    scorer = resolve(TASKS[scores["task"]].scorer)
    sections = [f"{part['data']}\n{scorer.describe(part)}" for part in scores.get("sets", ())]
    sections.append(("All together\n" if sections else "") + scorer.describe(scores))
    return "\n\n".join(sections + ["The data is simulated, not measured."] * ("simulated" in scores))


def unseen_results(model: Model, reader: Reader, split: str | None = None) -> xr.Dataset:
    """Predictions beside labels, for the labelled samples of `split` that the model did not learn from."""
    chosen = reader.labelled(TASKS[model.task].labels) & reader.in_split(split)
    where = f"in the {split} split of" if split in SPLITS else "in"
    if not chosen.any():
        raise uwsim.InputError(f"there are no labelled samples {where} {reader.name}. Use uwlearn predict.")
    if "split" in reader.columns and reader.identity in model.history.sets:
        chosen &= reader.columns["split"] == SPLITS["test"]
    if chosen.any():
        results = predict_rows(model, reader, np.flatnonzero(chosen), (*LABELS, "snr", "environment", "key"))
        unseen = ~np.isin(results["key"].values, model.history.keys)
        if unseen.any():
            if not unseen.all():
                log.info("%s: left out %d samples that the model learned from.", reader.name, (~unseen).sum())
            return results.drop_vars("key").isel(sample=unseen)
    raise uwsim.InputError(
        f"the model learned from every labelled sample {where} "
        f"{reader.name}, so a score would flatter it. Evaluate on a test split or on other data."
    )
