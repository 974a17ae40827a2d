"""Pictures of what a model says: the track of a recording, and the ambiguity surface of one sample."""

from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

import uwsim

from .data.reader import LABELS, PathLike, Reader, open_sets
from .figures import figure_file
from .localize.localizer import Localizer
from .model import Model
from .prediction import predict_rows
from .storage import as_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each column of a prediction that has a panel in the track: its truth, and its axis.
_PANELS = {
    "p_submerged": ("submerged", "Probability that it is submerged"),
    "range_m": ("source_range", "Range, m"),
    "depth_m": ("source_depth", "Depth, m"),
    "fit": (None, "Fit"),
}


def plot(
    model: Model | PathLike,
    data: PathLike | xr.Dataset,
    out: PathLike,
    *,
    sample: int | None = None,
    phone: int | None = None,
) -> None:
    """Draw the track of all of `data`, or a localizer's surfaces for the `sample` of that number.

    Data of one sample has no track, so a localizer draws its surfaces.
    """
    model = as_model(model)
    (reader,) = open_sets(data, model, phone)
    with figure_file(out) as figure:
        assert figure
        if isinstance(model, Localizer) and (sample is not None or reader.size == 1):
            _draw_surfaces(model, reader, sample, figure)
        elif sample is None:
            _draw_track(predict_rows(model, reader, beside=LABELS), figure)
        else:
            raise uwsim.InputError("only a localizer has a surface for one sample. Leave --sample out.")
        if reader.simulated:
            figure.supxlabel("The data is simulated, not measured.", fontsize="small")


def _draw_track(results: xr.Dataset, figure: "Figure") -> None:
    names = [name for name in _PANELS if name in results]
    along = results["time" if "time" in results else "sample"]
    flagged = results["flag"].values > 0 if "flag" in results else np.zeros(len(along), bool)
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        truth, label = _PANELS[name]
        low, high = (name.removesuffix("_m") + end for end in ("_low_m", "_high_m"))
        if low in results:
            ends = (results[end][~flagged] for end in (low, high))
            axes.vlines(along[~flagged], *ends, "C0", alpha=0.3, label="90% interval")
        axes.plot(along[~flagged], results[name][~flagged], "C0.", markersize=4, label="estimate")
        if flagged.any():
            axes.plot(along[flagged], results[name][flagged], "C3x", markersize=4, label="flagged")
        if truth in results:
            axes.plot(along, results[truth].where(results[truth] >= 0), "k.", markersize=1.5, label="truth")
        axes.set(ylabel=label)
        axes.yaxis.set_inverted(name == "depth_m")
    panels[0].legend(loc="upper right")
    panels[-1].set(xlabel="Time, s" if "time" in results else "Sample")


def _draw_surfaces(model: Localizer, reader: Reader, sample: int | None, figure: "Figure") -> None:
    numbers = reader.columns["sample"]
    rows = np.flatnonzero(numbers == (numbers[0] if sample is None else sample))[:1]
    if not len(rows):
        raise uwsim.InputError(
            f"{reader.name} has no sample {sample}. They run from {numbers.min()} to {numbers.max()}."
        )
    surfaces = model.surfaces(reader.read(rows))
    found = {
        name: values.item() for name, values in predict_rows(model, reader, rows, LABELS).data_vars.items()
    }
    panels = figure.subplots(len(surfaces), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (title, (ranges, depths, values)) in zip(panels, surfaces.items(), strict=True):
        figure.colorbar(axes.pcolormesh(ranges, depths, values.T, rasterized=True), label=title)
        axes.plot(found["range_m"], found["depth_m"], "ro", markersize=14, fillstyle="none", label="estimate")
        if np.isfinite(found.get("source_range", np.nan)):
            axes.plot(
                found["source_range"], found.get("source_depth", np.nan), "w+", markersize=14, label="truth"
            )
        axes.set(ylabel="Depth, m")
        axes.yaxis.set_inverted(True)
    panels[0].legend(loc="lower right", facecolor="silver")
    panels[-1].set(xlabel="Range, m")
    figure.suptitle(
        "Range {range_m:.0f} m ({range_low_m:.0f} to {range_high_m:.0f}), depth {depth_m:.1f} m "
        "({depth_low_m:.1f} to {depth_high_m:.1f}), fit {fit:.2f}".format_map(found)
        + (". FLAGGED: the scenario does not explain this sample" if found["flag"] else "")
    )
