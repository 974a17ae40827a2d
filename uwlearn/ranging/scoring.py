"""How good a ranger is: its errors overall and by range."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from ..tables import table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STRETCHES = 5


def errors(predicted: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
    error = abs(predicted - truth)
    return {
        "samples": len(error),
        "mse_km2": float(np.mean(error**2)) / 1e6,
        "rmse_m": float(np.sqrt(np.mean(error**2))),
        "mae_m": float(error.mean()),
        "within_10_percent": float(np.mean(error <= 0.1 * truth)),
    }


def score(results: xr.Dataset) -> dict[str, Any]:
    predicted, truth = results["range_m"].values, results["source_range"].values
    edges = np.linspace(truth.min(), truth.max(), _STRETCHES + 1)
    stretch = np.searchsorted(edges[1:-1], truth)
    by_range = [
        {
            "low": float(edges[i]),
            "high": float(edges[i + 1]),
            **errors(predicted[stretch == i], truth[stretch == i]),
        }
        for i in np.unique(stretch)
    ]
    return errors(predicted, truth) | {"by_range": by_range}


def describe(scores: dict[str, Any]) -> str:
    parts = {"all": scores} | {
        f"{part['low']:,.0f} to {part['high']:,.0f}": part for part in scores["by_range"]
    }
    formats = {
        "samples": ",",
        "mse_km2": ".4f",
        "rmse_m": ",.0f",
        "mae_m": ",.0f",
        "within_10_percent": ".1%",
    }
    return table(
        ["Range, m", "samples", "MSE, km²", "RMSE, m", "MAE, m", "within 10%"],
        (
            [name, *(format(part[key], style) for key, style in formats.items())]
            for name, part in parts.items()
        ),
    )


def draw(results: xr.Dataset, figure: "Figure") -> None:
    track, against = figure.subplots(2)
    predicted, truth = results["range_m"].values, results["source_range"].values
    if "time" in results and results["time"].dtype.kind in "fiu":
        draw_track(track, results["time"].values / 60, predicted, truth, "Time, min")
    else:
        draw_track(track, results["sample"].values, predicted, truth, "Sample")
    track.set_title(f"MSE {errors(predicted, truth)['mse_km2']:.4f} km²")
    against.axhline(0, color="0.8")
    against.plot(truth / 1000, (predicted - truth) / 1000, ".", markersize=3)
    against.set(xlabel="True range, km", ylabel="Error, km")


def draw_track(axes: "Axes", when: np.ndarray, predicted: np.ndarray, truth: np.ndarray, label: str) -> None:
    axes.plot(when, predicted / 1000, ".", markersize=3, label="estimated")
    axes.plot(when, truth / 1000, "k.", markersize=1, label="true")
    axes.set(xlabel=label, ylabel="Range, km")
    axes.legend(markerscale=3)
