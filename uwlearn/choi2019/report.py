"""The report: the paper's tables and figures from our results, beside its own numbers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

import uwsim

from ..classify.scoring import CLASSES, draw_misclassified, error_rate, misclassified
from ..matrices import features
from ..tables import table
from .published import ERRORS, FEATURES, LEARNERS, SETTINGS

Results = dict[str, xr.Dataset]
SETS = ("test1", "test2")

INTRODUCTION = """\
# Choi, Choo and Lee (2019), repeated

All the data is simulated, and the ocean, `maple4`, is a stand-in that agrees with the paper's text. The paper's
own numbers, from its own ocean, are in brackets. TEST1 has {size:,} samples, of which {tested:,} are for testing;
TEST2 has {noisier:,}. Errors are in percent."""


def write_report(out: Path, plan: str, test1: Path, results: Results) -> Path:
    """`results` holds each trial's predictions and labels, with the name of each sample's `set`."""
    first = next(iter(results.values()))
    sizes = {name: int((first["set"] == name).sum()) for name in (*SETS, "fresh-test1")}
    dataset = uwsim.open_dataset(test1)
    _save(out / "pca.png", lambda figure: _draw_components(dataset, figure))
    _save(out / "misclassified.png", lambda figure: _draw_misclassified(results, figure))
    others = [name for name in results if name.split("-")[0] not in LEARNERS]
    sections = [
        INTRODUCTION.format(size=dataset.sizes["sample"], tested=sizes["test1"], noisier=sizes["test2"]),
        *(
            ["**This is a quick run, with few samples and epochs. It shows the method, not its accuracy.**"]
            * (plan == "quick")
        ),
        "## Table 2: error",
        _grid(
            lambda model, column, row: (
                f"{_error(results, model, column, SETS[row]):.2f} ({ERRORS[model][column][row]:.2f})"
            )
        ),
        f"## Table 2 again, on {sizes['fresh-test1']:,} fresh samples each, with 95% intervals",
        _grid(lambda model, column, row: _rate(results[_name(model, column)], f"fresh-{SETS[row]}")),
        "## Models that the paper did not try, on the same samples",
        table(
            ["Model", "TEST1", "TEST2", "fresh TEST1", "fresh TEST2"],
            [
                [name, *(_rate(results[name], prefix + set_) for prefix in ("", "fresh-") for set_ in SETS)]
                for name in others
            ],
        ),
        "## Table 3: TEST2's error over TEST1's",
        "Each cell is from the two test sets, then from the fresh samples.",
        _ratios(results),
        "## Section 4.4: each learner's errors, less those on the pCSDM's magnitudes",
        "As in the paper, the coefficient of variation is the range over the mean.",
        _summaries(results),
        "## Table 1: what the search over the validation set chose",
        _settings(results),
        "With Table 1's own settings in place of the search, on the fresh samples:",
        _grid(
            lambda model, column, row: _rate(results[f"{_name(model, column)}-table1"], f"fresh-{SETS[row]}"),
            list(SETTINGS),
        ),
        "## Figure 6: the first two principal components of TEST1",
        "![Principal components of the four features](pca.png)",
        "## Figure 7: the sources that the CNN misclassified",
        "![Misclassified sources over range and depth](misclassified.png)",
    ]
    with uwsim.written_whole(out / "report.md") as path:
        path.write_text("\n\n".join(sections) + "\n", encoding="utf-8")
    return out / "report.md"


def summary(errors: Sequence[Sequence[float]]) -> tuple[float, float, float]:
    """The mean, range and coefficient of variation of a learner's errors [feature, set], as in section 4.4."""
    kept = np.array(errors)[1:]
    return kept.mean(), np.ptp(kept), np.ptp(kept) / kept.mean() if kept.any() else 0.0


def _name(model: str, column: int) -> str:
    return f"{model}-{list(FEATURES)[column]}"


def _part(result: xr.Dataset, name: str) -> xr.Dataset:
    return result.isel(sample=result["set"].values == name)


def _error(results: Results, model: str, column: int, name: str) -> float:
    return 100 * misclassified(_part(results[_name(model, column)], name)).mean()


def _rate(result: xr.Dataset, name: str) -> str:
    rate = error_rate(misclassified(_part(result, name)))
    return "{:.2f} [{:.2f}, {:.2f}]".format(rate["error_percent"], *rate["error_interval_percent"])


def _grid(cell: Callable[[str, int, int], str], models: Sequence[str] = tuple(LEARNERS)) -> str:
    """A row for each learner and set, and a column for each feature."""
    rows = [
        [f"{LEARNERS[model]}, {name.upper()}", *(cell(model, column, row) for column in range(len(FEATURES)))]
        for model in models
        for row, name in enumerate(SETS)
    ]
    return table(["", *FEATURES.values()], rows)


def _errors(results: Results, model: str, prefix: str) -> list[list[float]]:
    return [
        [_error(results, model, column, prefix + name) for name in SETS] for column in range(len(FEATURES))
    ]


def _ratios(results: Results) -> str:
    def ratio(errors: Sequence[float]) -> str:
        return f"{errors[1] / errors[0]:.2f}" if errors[0] else "none"

    rows = []
    for model, title in LEARNERS.items():
        columns = zip(
            _errors(results, model, ""), _errors(results, model, "fresh-"), ERRORS[model], strict=True
        )
        rows.append([title, *("{}, {} ({})".format(*map(ratio, column)) for column in columns)])
    return table(["", *FEATURES.values()], rows)


def _summaries(results: Results) -> str:
    rows = []
    for model, title in LEARNERS.items():
        figures = zip(summary(_errors(results, model, "")), summary(ERRORS[model]), strict=True)
        rows.append([title, *(f"{ours:.2f} ({theirs:.2f})" for ours, theirs in figures)])
    return table(["", "Mean", "Range", "Coefficient of variation"], rows)


def _settings(results: Results) -> str:
    def cell(model: str, column: int) -> str:
        chosen: dict[str, Any] = json.loads(results[_name(model, column)].attrs["chosen"])
        if model not in SETTINGS:
            return "{epoch} of {epochs}".format(**chosen)
        theirs = (values[column] for values in SETTINGS[model].values())
        return "{}, {} ({}, {})".format(*chosen.values(), *theirs)

    titles = {
        "rf": "RF: trees, features to a split",
        "svm": "SVM: C, γ",
        "fnn": "FNN: epoch",
        "vgg16": "CNN: epoch",
    }
    rows = [
        [title, *(cell(model, column) for column in range(len(FEATURES)))] for model, title in titles.items()
    ]
    return table(["", *FEATURES.values()], rows)


def _save(target: Path, draw: Callable[[Figure], None]) -> None:
    figure = Figure(figsize=(10, 8), layout="constrained")
    draw(figure)
    with uwsim.written_whole(target) as path:
        figure.savefig(path, format="png", dpi=80)


def _draw_components(dataset: xr.Dataset, figure: Figure) -> None:
    for axes, (name, title) in zip(figure.subplots(2, 2).flat, FEATURES.items(), strict=True):
        components = PCA(2, svd_solver="randomized", random_state=0).fit_transform(features(dataset, name))
        for label, class_name in enumerate(CLASSES):
            points = components[dataset["submerged"].values == label]
            axes.plot(*points.T, ".", markersize=2, alpha=0.6, label=class_name)
        axes.set(title=title, xlabel="First component", ylabel="Second component")
        axes.legend(markerscale=5)


def _draw_misclassified(results: Results, figure: Figure) -> None:
    for row, name in zip(figure.subplots(2, 2), ("test2", "fresh-test2"), strict=True):
        for column, axes in enumerate(row):
            part = _part(results[_name("vgg16", column)], name)
            draw_misclassified(part, axes)
            axes.set_title(
                f"{list(FEATURES.values())[column]}, {part.sizes['sample']:,} samples at TEST2's SNR"
            )
