"""How good a localizer is: its errors, and whether its intervals hold."""

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from ..tables import table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GROSS_RANGE_SHARE, GROSS_DEPTH = 0.1, 10.0
_ROWS = {
    "mae_m": ("MAE, m", ",.1f"),
    "mse_m2": ("MSE, m²", ",.0f"),
    "mean_percent_error": ("Mean error, %", ".2f"),
    "coverage": ("90% intervals cover", ".1%"),
    "median_width_m": ("Their median width, m", ",.1f"),
}


def score(results: xr.Dataset) -> dict[str, Any]:
    scores: dict[str, Any] = {"samples": results.sizes["sample"]}
    errors = {}
    for axis in ("range", "depth"):
        truth, low, high = (
            results[name].values for name in (f"source_{axis}", f"{axis}_low_m", f"{axis}_high_m")
        )
        errors[axis] = error = np.abs(results[f"{axis}_m"].values - truth)
        scores[axis] = {
            "mae_m": float(error.mean()),
            "mse_m2": float(np.mean(error**2)),
            "mean_percent_error": float(100 * np.mean(error[truth > 0] / truth[truth > 0])),
            "coverage": float(np.mean((low <= truth) & (truth <= high))),
            "median_width_m": float(np.median(high - low)),
        }
    gross = (errors["range"] > GROSS_RANGE_SHARE * results["source_range"].values) | (
        errors["depth"] > GROSS_DEPTH
    )
    return scores | {
        "gross_error_percent": 100 * float(gross.mean()),
        "flagged_percent": 100 * float(results["flag"].mean()),
    }


def describe(scores: dict[str, Any]) -> str:
    rows = (
        [label, *(format(scores[axis][key], style) for axis in ("range", "depth"))]
        for key, (label, style) in _ROWS.items()
    )
    return (
        f"{scores['samples']:,} samples, {scores['flagged_percent']:.1f}% flagged. "
        f"{scores['gross_error_percent']:.1f}% gross errors "
        f"(range off by over {GROSS_RANGE_SHARE:.0%}, or depth by over {GROSS_DEPTH:g} m).\n\n"
        + table(["", "range", "depth"], rows)
    )


def draw(results: xr.Dataset, figure: "Figure") -> None:
    for axes, axis in zip(figure.subplots(1, 2), ("range", "depth"), strict=True):
        dots = axes.scatter(
            results[f"source_{axis}"], results[f"{axis}_m"], 6, results["fit"], vmin=0, vmax=1
        )
        axes.set(xlabel=f"True {axis}, m", ylabel=f"Estimated {axis}, m", aspect="equal")
    figure.colorbar(dots, ax=figure.axes, label="Fit", shrink=0.6)
    figure.suptitle(f"{score(results)['gross_error_percent']:.1f}% gross errors")
