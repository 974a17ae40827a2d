"""How good a classifier is: its error, where it errs, and whether its probabilities are honest."""

import itertools
import logging
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from ..tables import table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

CLASSES = ("surface", "submerged")
GROUPS = {"by_snr": ("snr", "SNR, dB", 6), "by_depth": ("source_depth", "Source depth, m", 18)}
PROBABILITY_EDGES = np.array([0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1])


def misclassified(results: xr.Dataset) -> np.ndarray:
    return (results["p_submerged"].values > 0.5) != (results["submerged"].values == 1)


def error_rate(wrong: np.ndarray) -> dict[str, Any]:
    """The percent error, with Wilson's 95% interval."""
    count, errors, z = len(wrong), int(wrong.sum()), 1.959964
    middle = (errors + z**2 / 2) / (count + z**2)
    half = z * (errors * (count - errors) / count + z**2 / 4) ** 0.5 / (count + z**2)
    return {
        "samples": count,
        "errors": errors,
        "error_percent": 100 * errors / count,
        "error_interval_percent": [100 * (middle - half) if errors else 0.0, 100 * min(1.0, middle + half)],
    }


def score(results: xr.Dataset) -> dict[str, Any]:
    probability, truth = results["p_submerged"].values.astype(float), results["submerged"].values == 1
    wrong = misclassified(results)
    both = truth.any() and not truth.all()
    if not both:
        log.warning("The data has only one class (%s), so there is no ROC area.", CLASSES[int(truth[0])])
    calibration = [
        {
            "low": low,
            "high": high,
            "samples": int(rows.sum()),
            "mean_probability": float(probability[rows].mean()),
            "share_submerged": float(truth[rows].mean()),
        }
        for low, high, rows in _bins(probability, PROBABILITY_EDGES)
    ]
    gaps = [part["samples"] * abs(part["mean_probability"] - part["share_submerged"]) for part in calibration]
    false_alarms, detections = _roc(probability, truth) if both else (None, None)
    return {
        **error_rate(wrong),
        "confusion": np.bincount(2 * truth + (truth ^ wrong), minlength=4).reshape(2, 2).tolist(),
        "roc_area": float(np.trapezoid(detections, false_alarms)) if detections is not None else None,
        "brier_score": float(np.mean((probability - truth) ** 2)),
        "calibration_error": sum(gaps) / len(truth),
        "calibration": calibration,
        **{key: _grouped(results, name, most, wrong) for key, (name, _, most) in GROUPS.items()},
    }


def describe(scores: dict[str, Any]) -> str:
    area = "none (one class)" if scores["roc_area"] is None else f"{scores['roc_area']:.5f}"
    sections = [
        f"Error: {scores['error_percent']:.2f}% (95% interval {_interval(scores)}%), "
        f"{scores['errors']:,} of {scores['samples']:,} samples\n"
        f"ROC area: {area}\n"
        f"Brier score: {scores['brier_score']:.4f}; calibration error: {scores['calibration_error']:.4f}",
        table(
            ["Confusion matrix", *(f"called {name}" for name in CLASSES)],
            [[name, *row] for name, row in zip(CLASSES, scores["confusion"], strict=True)],
        ),
    ]
    for key, (_, title, _) in GROUPS.items():
        rows = [
            [
                f"{part['low']:g} to {part['high']:g}",
                part["samples"],
                f"{part['error_percent']:.2f}",
                _interval(part),
            ]
            for part in scores[key]
        ]
        if rows:
            sections.append(table([title, "samples", "error, %", "95% interval"], rows))
    return "\n\n".join(sections)


def draw(results: xr.Dataset, figure: "Figure") -> None:
    scores = score(results)
    (confusion, roc, calibration), (by_snr, by_depth, places) = figure.subplots(2, 3)
    figure.suptitle(describe(scores).partition("\n")[0])

    confusion.imshow(scores["confusion"], cmap="Blues", vmin=0, vmax=2 * scores["samples"])
    for (row, column), count in np.ndenumerate(scores["confusion"]):
        confusion.text(column, row, f"{count:,}", ha="center", va="center")
    confusion.set(xticks=[0, 1], yticks=[0, 1], xticklabels=CLASSES, yticklabels=CLASSES)
    confusion.set(xlabel="Called", ylabel="Truth")

    if scores["roc_area"] is not None:
        roc.plot(*_roc(results["p_submerged"].values, results["submerged"].values == 1))
        roc.set_xscale("symlog", linthresh=1e-3)
        roc.set(xlim=(0, 1), title=f"ROC area {scores['roc_area']:.5f}")
    roc.set(xlabel="Surface sources called submerged", ylabel="Submerged sources found")

    calibration.axline((0, 0), (1, 1), color="0.8")
    calibration.plot(
        *([part[key] for part in scores["calibration"]] for key in ("mean_probability", "share_submerged")),
        "o",
    )
    calibration.set(xlabel="p_submerged", ylabel="Share that is submerged", title="Calibration")

    for axes, (key, (_, title, _)) in zip((by_snr, by_depth), GROUPS.items(), strict=True):
        for part in scores[key]:
            middle = (part["low"] + part["high"]) / 2
            axes.plot(
                [middle, middle], part["error_interval_percent"], "C0-", middle, part["error_percent"], "C0o"
            )
        axes.set(xlabel=title, ylabel="Error, %, with its 95% interval")
    draw_misclassified(results, places)


def draw_misclassified(results: xr.Dataset, axes: "Axes") -> None:
    """The sources that were called wrongly, over range and depth."""
    if "source_range" in results and "source_depth" in results:
        ranges, depths = results["source_range"].values / 1000, results["source_depth"].values
        for label, marker in enumerate("xo"):
            rows = misclassified(results) & (results["submerged"].values == label)
            name = f"{CLASSES[label]}, called {CLASSES[1 - label]}"
            axes.plot(ranges[rows], depths[rows], marker, markersize=4, fillstyle="none", label=name)
        axes.update_datalim(np.column_stack([ranges, depths]))
        axes.autoscale()
        axes.yaxis.set_inverted(True)
        axes.legend(loc="lower right", fontsize="small")
    axes.set(xlabel="Range, km", ylabel="Depth, m")


def _roc(probability: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of each class that are called submerged, as the threshold falls."""
    levels, level = np.unique(-probability, return_inverse=True)
    surface, submerged = (
        np.bincount(level[rows] + 1, minlength=len(levels) + 1).cumsum() for rows in (~truth, truth)
    )
    return surface / surface[-1], submerged / submerged[-1]


def _grouped(results: xr.Dataset, name: str, most: int, wrong: np.ndarray) -> list[dict[str, Any]]:
    from matplotlib.ticker import MaxNLocator

    values = results[name].values if name in results else np.empty(0)
    if not (known := values[np.isfinite(values)]).size:
        return []
    low, high = known.min(), known.max()
    edges = np.array(
        [low, high] if low == high else MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    )
    return [{"low": low, "high": high, **error_rate(wrong[rows])} for low, high, rows in _bins(values, edges)]


def _bins(values: np.ndarray, edges: np.ndarray) -> list[tuple[float, float, np.ndarray]]:
    """The bins that hold any of `values`, each with its ends and its rows."""
    index = np.where(np.isfinite(values), np.searchsorted(edges[1:-1], values), -1)
    ends = itertools.pairwise(edges.round(9).tolist())
    return [(low, high, rows) for bin, (low, high) in enumerate(ends) if (rows := index == bin).any()]


def _interval(rate: dict[str, Any]) -> str:
    return "{:.2f} to {:.2f}".format(*rate["error_interval_percent"])
