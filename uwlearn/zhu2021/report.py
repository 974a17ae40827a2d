"""The paper's Tables 1 and 4 to 8 and its Figures 2 and 3, from the results of a plan."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import uwsim

from ..ranging.networks import STRUCTURES
from ..ranging.scoring import draw_track
from ..ranging.selection import THRESHOLD, MinMax, correlation_loadings, regression_coefficients, select
from ..ranging.zhu import SELECTED_SIDE
from ..tables import table
from .plan import DEFAULT, PHONES, SCHEMES, SHARES, SPLITS, Cell, Plan, percent
from .recording import Recording

Results = dict[Cell, dict[str, Any]]

_PAPER_TABLE_1 = {1: (121, 122, 125), 10: (129, 137, 134), 21: (126, 126, 127)}
_PAPER_TABLE_4_MEAN = {2: (0.40, 0.44), 4: (0.44, 0.47), 8: (0.48, 0.58)}
_STEPS = {"step_one": "Step one", "step_two": "Step two", "total": "Total"}
_NAMES = {"original": "Original", "1": "Structure 1", "2": "Structure 2"}


def write_report(out: Path, plan: Plan, recording: Recording, results: Results) -> Path:
    origin = "SIMULATED stand-in for S5" if recording.simulated else "Recording"
    for name, figure in (("track", _track(plan, results)), ("loadings", _loadings(recording))):
        figure.suptitle(origin)
        with uwsim.written_whole(out / f"{name}.png") as path:
            figure.savefig(path, format="png", dpi=100)
    source = (
        "**The data is simulated.** It is uwsim's stand-in for S5, so nothing here was measured at sea."
        if recording.simulated
        else f"The data is the recording `{recording.name.replace('`', '')}`."
    )
    rows, _, bins = recording.spectra.shape
    sections = {
        "# Zhu et al. (2021)": (
            f"{source} Each phone gives {rows} spectra of {bins} bins, without 0 Hz.\n\n"
            f"Grid: {plan.name}. Trained on {', '.join(f'R{phone}' for phone in plan.phones)}, with {plan.size}. "
            f"Tables 5 and 6 use {plan.control_size}.\n\n"
            "Errors are MSE in km², and times are seconds of processor time. The split is the paper's, which "
            "interleaves seconds, except in the last table."
        ),
        "## Table 1: frequencies selected": (
            f"How many pass the threshold of {THRESHOLD}, and the paper's count on the real S5 in brackets. "
            f"Where fewer than {SELECTED_SIDE} pass, the strongest {SELECTED_SIDE} are used.\n\n{_table_1(recording)}"
        ),
        f"## Table 4: MSE on each phone, trained on R{plan.phones[0]}": _table_4(plan, results),
        "## Table 5: mean MSE with and without feature selection": _table_5(plan, results),
        "## Table 6: training time with and without feature selection": _table_6(plan, results),
        "## Table 7: mean MSE of the three structures": _table_7(plan, results),
        "## Table 8: training time of the three structures": _table_8(plan, results),
        "## Both splits, beside the default ranger": (
            "MSE on the trained phone / mean over all phones. Zhu's networks have Structure 1. With blocks, the "
            f"labels cover whole minutes.\n\n{_both_splits(plan, results)}"
        ),
        "## Figure 2: the range track": "![Range against time](track.png)",
        "## Figure 3: correlation loadings": "![Correlation loadings, with the tones marked](loadings.png)",
    }
    with uwsim.written_whole(out / "report.md") as path:
        path.write_text("\n\n".join(itertools.chain(*sections.items())) + "\n", encoding="utf-8")
    return out / "report.md"


def _coefficients(recording: Recording, phone: int, share: int) -> tuple[np.ndarray, np.ndarray]:
    """The labelled rows, scaled, and their coefficients."""
    rows = recording.rows(phone)
    labelled = np.isfinite(recording.ranges) & (np.arange(len(recording.ranges)) % share == 0)
    features, ranges = (
        MinMax.of(rows["spectrum"]).scaled(rows["spectrum"][labelled]),
        recording.ranges[labelled],
    )
    return features, regression_coefficients(features, MinMax.of(ranges).scaled(ranges))


def _table_1(recording: Recording) -> str:
    def row(phone: int) -> list[str]:
        counts = ((abs(_coefficients(recording, phone, share)[1]) > THRESHOLD).sum() for share in SHARES)
        return [
            f"R{phone}",
            *(f"{count} ({paper})" for count, paper in zip(counts, _PAPER_TABLE_1[phone], strict=True)),
        ]

    return table(["Phone", *map(percent, SHARES)], map(row, PHONES))


def _by_share(shares: tuple[int, ...]) -> dict[str, tuple[int, str]]:
    return {f"{percent(share)} {scheme}": (share, scheme) for share in shares for scheme in SCHEMES}


def _by_phone(phones: tuple[int, ...]) -> dict[str, tuple[int, str]]:
    return {f"R{phone} {scheme}": (phone, scheme) for phone in phones for scheme in SCHEMES}


def _table_4(plan: Plan, results: Results) -> str:
    columns = _by_share(plan.shares)
    errors = np.transpose(
        [results[Cell(plan.phones[0], *column, plan.size)]["mse"] for column in columns.values()]
    )
    rows = {f"R{phone}": row for phone, row in enumerate(errors, 1)} | {
        "Mean": errors.mean(axis=0),
        "Paper's mean, real S5": np.ravel([_PAPER_TABLE_4_MEAN[share] for share in plan.shares]),
    }
    return table(
        ["Tested on", *columns], ([name, *(f"{value:.2f}" for value in row)] for name, row in rows.items())
    )


def _table_5(plan: Plan, results: Results) -> str:
    columns = _by_phone(plan.phones)

    def rows(share: int) -> Iterator[list[str]]:
        without, with_ = (
            np.mean(
                [
                    results[Cell(phone, share, scheme, plan.control_size, selection=selection)]["mse"]
                    for phone, scheme in columns.values()
                ],
                axis=1,
            )
            for selection in (False, True)
        )
        for name, values in {"without": without, "with": with_, "residual": without - with_}.items():
            yield [f"{percent(share)}, {name}", *(f"{value:.2f}" for value in values)]
        yield [f"{percent(share)}, relative residual", *(f"{value:.1%}" for value in 1 - with_ / without)]

    return table(["Labels, selection", *columns], itertools.chain(*map(rows, plan.control_shares)))


def _table_6(plan: Plan, results: Results) -> str:
    columns = _by_share(plan.control_shares)

    def rows(step: str) -> Iterator[list[str]]:
        without, with_ = (
            np.array(
                [
                    results[Cell(plan.phones[0], *column, plan.control_size, selection=selection)].get(
                        step, np.nan
                    )
                    for column in columns.values()
                ]
            )
            for selection in (False, True)
        )
        yield [f"{_STEPS[step]}, without", *_shown(without, ",.1f")]
        yield [f"{_STEPS[step]}, with", *_shown(with_, ",.1f")]
        yield [f"{_STEPS[step]}, reduction", *_shown(1 - with_ / without, ".1%")]

    return table(["Step, selection", *columns], [*rows("step_one"), *rows("step_two")])


def _table_7(plan: Plan, results: Results) -> str:
    columns = _by_phone(plan.phones)

    def row(share: int, structure: str) -> list[str]:
        cells = (Cell(phone, share, scheme, plan.size, structure) for phone, scheme in columns.values())
        return [
            f"{percent(share)}, {_NAMES[structure]}",
            *(f"{np.mean(results[cell]['mse']):.2f}" for cell in cells),
        ]

    return table(
        ["Labels, structure", *columns], itertools.starmap(row, itertools.product(plan.shares, STRUCTURES))
    )


def _table_8(plan: Plan, results: Results) -> str:
    columns = _by_share(plan.shares)

    def row(step: str, structure: str) -> list[str]:
        cells = (Cell(plan.phones[0], *column, plan.size, structure) for column in columns.values())
        return [
            f"{_STEPS[step]}, {_NAMES[structure]}",
            *_shown([results[cell].get(step, np.nan) for cell in cells], ",.1f"),
        ]

    return table(["Step, structure", *columns], itertools.starmap(row, itertools.product(_STEPS, STRUCTURES)))


def _both_splits(plan: Plan, results: Results) -> str:
    def row(phone: int, split: str, share: int) -> list[str]:
        cells = [Cell(phone, share, scheme, plan.size, "1", split=split) for scheme in SCHEMES]
        errors = (
            results[cell]["mse"] for cell in (*cells, Cell(phone, share, DEFAULT, plan.size, split=split))
        )
        return [
            f"R{phone}, {percent(share)} {split}",
            *(f"{mse[phone - 1]:.3f} / {np.mean(mse):.3f}" for mse in errors),
        ]

    rows = itertools.starmap(row, itertools.product(plan.phones, SPLITS, plan.shares))
    return table(["Trained on", *SCHEMES, DEFAULT], rows)


def _shown(values: Any, style: str) -> list[str]:
    return ["-" if np.isnan(value) else format(value, style) for value in values]


def _track(plan: Plan, results: Results) -> Figure:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for axes, scheme in zip(figure.subplots(1, 2, sharey=True), (SCHEMES[0], DEFAULT), strict=True):
        cell = Cell(plan.phones[0], plan.shares[0], scheme, plan.size)
        times, predicted, truth = np.array(results[cell]["track"])
        draw_track(axes, times / 60, predicted, truth, "Time, min")
        axes.set_title(str(cell))
    return figure


def _loadings(recording: Recording) -> Figure:
    features, coefficients = _coefficients(recording, PHONES[-1], SHARES[0])
    selected = select(coefficients, SELECTED_SIDE)
    points = correlation_loadings(features[:, selected])[:, [0, 2]]
    frequencies = np.rint(recording.sensors.frequency)[selected]
    figure = Figure(figsize=(7.5, 7.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(*points.T, ".", color="0.7", label="other frequencies")
    for name, tones in uwsim.SWELLEX_TONES.items():
        marked = np.isin(frequencies, tones)
        axes.plot(*points[marked].T, "o", label=name)
        for frequency, point in zip(frequencies[marked], points[marked], strict=True):
            axes.annotate(f"{frequency:.0f}", point, (4, 2), textcoords="offset points", fontsize=7)
    for explained in (0.5, 1):
        axes.add_patch(Circle((0, 0), explained**0.5, fill=False, linestyle=":"))
    axes.set(xlabel="PC1", ylabel="PC3", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    axes.set_title(f"R{PHONES[-1]}, {percent(SHARES[0])}. The circles explain 50% and 100% of the variance.")
    axes.legend(loc="upper left")
    return figure
