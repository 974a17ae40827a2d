"""The default localizer: its accuracy beside nominal Bartlett matching, and its speed beside a NumPy search.

Usage: python -m benchmarks.localize [SCENARIO[=MODEL]...]. A scenario with no model is trained first.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np
import xarray as xr

import uwlearn
import uwsim
from uwlearn.localize.search import Search

from .numpy_matching import best_cells, replicas
from .timing import best_of, print_table

SAMPLES, SEED = 2000, 2027
OCEANS = 100
# The NumPy search is slow on a large grid, so there it sees only the first samples.
MOST_MATCHES, FEWEST_SEARCHED = 4e7, 500
# In main lobes. With nothing refined off the grid, a match then loses at most an eighth of its power.
GRID_STEP = 0.5


def accuracy(name: str, scores: dict) -> list[str]:
    axes = [scores["range"], scores["depth"]]
    return [
        name,
        f"{scores['gross_error_percent']:.1f}",
        " / ".join(f"{axis['coverage']:.1%}" for axis in axes),
        " / ".join(f"{axis['median_width_m']:.1f}" for axis in axes),
        f"{scores['flagged_percent']:.1f}",
    ]


def numpy_search(env: str, grid: tuple[np.ndarray, np.ndarray], data: xr.Dataset) -> tuple[float, float]:
    """Seconds and percent of gross errors. Making the replicas is not timed, as if all were in memory."""
    seconds, best = 0.0, np.full(data.sizes["sample"], -1.0)
    cells = np.zeros(len(best), int)
    vectors = np.linalg.eigh(data["pcsdm"].values)[1][..., -1]
    for ocean in range(OCEANS):
        fields = replicas(env, *grid, ocean)
        started = time.perf_counter()
        cell, power = best_cells(fields, vectors)
        cells, best = np.where(power > best, cell, cells), np.maximum(power, best)
        seconds += time.perf_counter() - started
    i, j = np.divmod(cells, len(grid[1]))
    gross = (abs(grid[0][i] / data["source_range"] - 1) > 0.1) | (abs(grid[1][j] - data["source_depth"]) > 10)
    return seconds, 100 * float(gross.mean())


def measure(env: str, path: str) -> Iterator[list[str]]:
    """Two rows of accuracy, and one of speed."""
    default = uwlearn.load_model(path) if path else uwlearn.train(env=env, task="localize")
    bartlett = uwlearn.train(env=env, task="localize", model="bartlett")
    data = uwsim.simulate(env, SAMPLES, seed=SEED, store="pcsdm")
    yield accuracy(f"{env}, default", uwlearn.evaluate(default, data))
    yield accuracy(f"{env}, nominal Bartlett", uwlearn.evaluate(bartlett, data))
    grid = Search(bartlett.matcher.ensemble, GRID_STEP).grid
    matches = len(grid[0]) * len(grid[1]) * data.sizes["frequency"]
    searched = int(np.clip(MOST_MATCHES / matches, FEWEST_SEARCHED, SAMPLES))
    few = data.isel(sample=slice(searched))
    ours = best_of({"default": lambda: default.predict(few)}, rounds=3)["default"]
    theirs, gross = numpy_search(env, grid, few)
    yield [
        f"{env}, {len(grid[0])} by {len(grid[1])}, {searched:,} samples",
        *(f"{1e3 * seconds / searched:.2f}" for seconds in (ours, theirs)),
        f"{theirs / ours:.1f}",
        f"{uwlearn.evaluate(default, few)['gross_error_percent']:.1f} / {gross:.1f}",
    ]


def main(cases: list[str] | None = None) -> None:
    cases = cases or ["elba1993", "swellex96", "maple4-uncertain"]
    rows = [list(measure(*case.partition("=")[::2])) for case in cases]
    header = [
        f"{SAMPLES:,} fresh oceans",
        "Gross errors, %",
        "Coverage of range / depth",
        "Median widths, m",
        "Flagged, %",
    ]
    print_table(header, [row for *some, _ in rows for row in some])
    header = [
        "NumPy's grid",
        "Default, ms a sample",
        f"NumPy over {OCEANS} oceans",
        "Ratio",
        "Gross errors of each, %",
    ]
    print_table(header, [speed for *_, speed in rows])


if __name__ == "__main__":
    main(sys.argv[1:])
