"""The picture of a data set: what its labels cover, and examples of its sound."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from ..dataset.damage import SOUNDS
from ..dataset.layout import SPLITS, VARIABLES
from ..dataset.memory import select_phones
from ..errors import InputError

_POINTS, _SPECTRA, _COLUMNS = 4000, 900, 4
_LABELS = ("source_range", "source_depth", "snr", "submerged", "split", "time")
_CLASSES = VARIABLES["submerged"].flags

Labels = dict[str, np.ndarray]


def draw_samples(figure: Figure, dataset: xr.Dataset, name: str) -> str:
    """Draw a row of labels, a row of matrices for each class, and a spectrogram, as far as the data has them.

    Returns a title. However large the set, only a few thousand labels and a few matrices are read.
    """
    if not (size := dataset.sizes.get("sample")):
        raise InputError(f"{name} holds no samples. To draw a field, use uwsim field ENV --out FILE.png.")
    _check_dimensions(dataset)
    # At random, since classes and splits take turns, and a stride could keep in step with them.
    shown = np.sort(np.random.default_rng(0).choice(size, min(size, _POINTS), replace=False))
    labels = dict(_known_labels(dataset, shown))
    rows: list[Callable[[SubFigure], None]] = []
    if panels := list(_label_panels(labels)):
        rows.append(partial(_draw_labels, panels))
    if kinds := _matrix_kinds(dataset):
        for group, members in _groups(labels, "submerged", _CLASSES, len(shown)):
            places = np.linspace(0, members.sum() - 1, _COLUMNS // len(kinds)).astype(int)
            examples = shown[members][np.unique(places)]
            rows.append(partial(_draw_matrices, dataset.isel(sample=examples), kinds, group))
    if "spectrum" in dataset:
        rows.append(partial(_draw_spectrogram, dataset))
    if not rows:
        raise InputError(f"{name} has no labels, matrices or spectra to draw")
    figure.set_size_inches(12, 0.4 + 3.1 * len(rows))
    for draw, row in zip(rows, figure.subfigures(len(rows), squeeze=False).flat, strict=True):
        draw(row)
    simulated = ", simulated" * ("simulated" in str(dataset.attrs.get("origin")))
    part = f"; the labels of {len(shown):,} are shown" * (len(shown) < size)
    return f"{name}: {size:,} sample{'s' * (size > 1)}{simulated}{part}"


def _known_labels(dataset: xr.Dataset, shown: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    for name in _LABELS:
        if name in dataset and dataset[name].dims == ("sample",) and dataset[name].dtype.kind in "iufb":
            values = dataset[name][shown].values.astype(float)
            if np.isfinite(values).any():
                yield name, values


def _groups(labels: Labels, by: str, names: tuple[str, ...], size: int) -> list[tuple[str, np.ndarray]]:
    """The names and masks of the values of a label that occur; or, where none does, one nameless group."""
    masks = [(name, labels[by] == code) for code, name in enumerate(names) if by in labels]
    return [(name, mask) for name, mask in masks if mask.any()] or [("", np.ones(size, bool))]


def _label_panels(labels: Labels) -> Iterator[Callable[[Axes], None]]:
    if {"time", "source_range"} <= labels.keys():
        yield partial(_scatter, labels, "time", "source_range", "split", SPLITS)
    elif {"source_range", "source_depth"} <= labels.keys():
        yield partial(_scatter, labels, "source_range", "source_depth", "submerged", _CLASSES)
    for name in ("source_range", "source_depth", "snr"):
        if name in labels and np.nanmin(labels[name]) < np.nanmax(labels[name]):
            yield partial(_histogram, labels, name)


def _draw_labels(panels: list[Callable[[Axes], None]], row: SubFigure) -> None:
    grid = row.subplots(1, len(panels), squeeze=False, width_ratios=[2] + [1] * (len(panels) - 1))
    for draw, axes in zip(panels, grid.flat, strict=True):
        draw(axes)


def _scatter(labels: Labels, x: str, y: str, by: str, names: tuple[str, ...], axes: Axes) -> None:
    groups = _groups(labels, by, names, len(labels[x]))
    for name, members in groups:
        axes.plot(labels[x][members], labels[y][members], ".", ms=2 if len(members) > 300 else 5, label=name)
    axes.set(xlabel=_axis_label(x), ylabel=_axis_label(y))
    axes.yaxis.set_inverted(y == "source_depth")
    if groups[0][0]:
        axes.legend(loc="lower left", markerscale=2)


def _histogram(labels: Labels, name: str, axes: Axes) -> None:
    values = labels[name]
    known = np.isfinite(values)
    bins: Any = np.histogram_bin_edges(values[known], 20)
    for _, members in _groups(labels, "submerged", _CLASSES, len(values)):
        axes.hist(values[known & members], bins, histtype="step")
    axes.set(xlabel=_axis_label(name), ylabel="Samples")


def _axis_label(name: str) -> str:
    return f"{name} ({VARIABLES[name].units})"


def _matrix_kinds(dataset: xr.Dataset) -> list[str]:
    """The variable that phone matrices come from, and mcsdm."""
    by_phone = [name for name in ("pcsdm", "snapshots", "pressure") if name in dataset][:1]
    return by_phone + ["mcsdm"] * ("mcsdm" in dataset)


def _check_dimensions(dataset: xr.Dataset) -> None:
    for name in filter(dataset.__contains__, (*SOUNDS, "spectrum")):
        if set(dataset[name].dims) - {"ri"} != set(wanted := VARIABLES[name].dimensions):
            raise InputError(f"{name} must have the dimensions {wanted}, not {dataset[name].dims}")


def _draw_matrices(examples: xr.Dataset, kinds: list[str], group: str, row: SubFigure) -> None:
    examples = examples.isel(frequency=examples.sizes["frequency"] // 2).load()
    if "phone_depth" in examples:
        examples = select_phones(examples, np.argsort(examples["phone_depth"].values))
    grid = iter(row.subplots(1, _COLUMNS))
    for kind in kinds:
        for position in range(examples.sizes["sample"]):
            example, axes = examples.isel(sample=position), next(grid)
            values = example[kind].transpose(*VARIABLES[kind].dimensions[2:], ...).values
            if "ri" in example[kind].dims:  # as plain xarray opens a file
                values = values @ [1, 1j]
            if not kind.endswith("csdm"):
                values = np.atleast_2d(values).T @ np.atleast_2d(values).conj()
            edge = len(values) + 0.5
            axes.imshow(np.abs(values), vmin=0, aspect="auto", extent=(0.5, edge, edge, 0.5))
            axes.locator_params(integer=True, min_n_ticks=1, nbins=5)
            axes.set_xlabel("Mode" if kind == "mcsdm" else "Phone, from the top")
            shown = {"snapshots": "|pcsdm|", "pressure": "noise-free |pcsdm|"}.get(kind, f"|{kind}|")
            axes.set_title(f"{shown} {_place(example)}", fontsize="medium")
    for axes in grid:
        axes.set_axis_off()
    frequency = f"{float(examples['frequency']):g} Hz" if "frequency" in examples else ""
    row.supylabel(", ".join(filter(None, [group, frequency])))


def _place(example: xr.Dataset) -> str:
    formats = {"source_range": (1e3, "{:.1f} km"), "source_depth": (1, "{:.0f} m")}
    values = {name: float(example.get(name, np.nan)) for name in formats}
    known = [text.format(values[name] / unit) for name, (unit, text) in formats.items() if values[name] >= 0]
    return f"at {', '.join(known)}" * bool(known)


def _draw_spectrogram(dataset: xr.Dataset, row: SubFigure) -> None:
    step = -(-dataset.sizes["sample"] // _SPECTRA)
    spectra = dataset["spectrum"].isel(sample=slice(None, None, step), phone=0).transpose("bin", "sample")
    level = 20 * np.log10(np.maximum(spectra.values, 1e-30))
    low, high = np.nanpercentile(level, [5, 99.9])
    axes, bins = row.subplots(), spectra["bin"].values
    extent = (0, dataset.sizes["sample"], bins[0], bins[-1])
    image = axes.imshow(level, aspect="auto", origin="lower", vmin=low, vmax=high, extent=extent)
    row.colorbar(image, label="Level (dB)", pad=0.01)
    axes.set(xlabel="Sample", ylabel="Frequency (Hz)", title="Spectrum of the first phone")
