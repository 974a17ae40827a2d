"""How fast casts are read, and how well their EOFs cover casts that were held out.

The second table needs the third-party casts in ../shared/data.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chi2

from uwsim import Cast, read_casts
from uwsim.casts import read_profile
from uwsim.casts.profile import SPREAD, fit_profile

from .timing import best_of, print_table

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
Trial = tuple[Sequence[Cast], Sequence[Cast]]  # the casts to fit, and those to cover


def by_year(casts: Sequence[Cast], fitted: int | None = None) -> list[Trial]:
    """Hold out each year in turn, or all but `fitted` years in a row. Names are as "105-04_1968-04-24"."""
    years = sorted({cast.name[7:11] for cast in casts})
    if fitted:
        choices = [set(years[at : at + fitted]) for at in range(0, len(years) - fitted + 1, fitted)]
    else:
        choices = [set(years) - {year} for year in years]
    return [
        ([c for c in casts if c.name[7:11] in chosen], [c for c in casts if c.name[7:11] not in chosen])
        for chosen in choices
    ]


def coverage(trials: Iterable[Trial], spread: float = SPREAD) -> tuple[float, float]:
    """The share of held-out speeds in the draws' 95% band, and of whole casts in their 99% ellipsoid."""
    in_band, in_ellipsoid = [], []
    for fitted, held_out in trials:
        profile = fit_profile(fitted, spread)
        depth, mean, eofs = (np.array(profile[key]) for key in ("depth", "mean", "eofs"))
        for cast in held_out:
            shapes = np.array([np.interp(cast.depth, depth, eof) for eof in eofs])
            departure = cast.speed - np.interp(cast.depth, depth, mean)
            in_band.extend(abs(departure) < 1.96 * np.linalg.norm(shapes, axis=0))
            reached = depth <= cast.depth[-1]
            departure = np.interp(depth, cast.depth, cast.speed) - mean
            coefficients, _, rank, _ = np.linalg.lstsq(eofs.T[reached], departure[reached])
            in_ellipsoid.append(coefficients @ coefficients < chi2.ppf(0.99, rank))
    return float(np.mean(in_band)), float(np.mean(in_ellipsoid))


def print_speed() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for casts, points in ((1, 10), (1, 5000), (300, 10), (100, 1000)):
            path = Path(folder, "casts.csv")
            depth = np.tile(np.linspace(0, 200, points), casts)
            cast = np.repeat(np.arange(casts), points)
            temperature = 12 - 8 * np.tanh((depth - 40 - cast % 17) / 15)
            columns = {"cast": cast, "depth": depth, "temperature": temperature, "salinity": 34.0}
            pd.DataFrame(columns).round(4).to_csv(path, index=False)
            runs = {"ours": lambda p=path: read_profile(p, Path()), "floor": lambda p=path: pd.read_csv(p)}
            seconds = best_of(runs, 3)
            rows.append([casts, points, *(f"{1e3 * seconds[name]:.1f}" for name in runs)])
    print_table(["Casts", "Points in each", "File to profile, ms", "pandas.read_csv alone, ms"], rows)


def print_coverage() -> None:
    east, swellex = read_casts(DATA / "east-sea"), read_casts(DATA / "swellex96" / "ctd")
    trials = {
        "East Sea, all years but one": by_year(east),
        "East Sea, three years": by_year(east, 3),
        "East Sea, one year": by_year(east, 1),
        "SWellEx-96, all casts but one": [([c for c in swellex if c is not one], [one]) for one in swellex],
    }
    rows = [
        [name, spread, *(f"{share:.1%}" for share in coverage(pairs, spread))]
        for name, pairs in trials.items()
        for spread in (1.0, SPREAD)
    ]
    print_table(["Fitted to", "spread", "Speeds in the 95% band", "Casts in the 99% ellipsoid"], rows)


def main() -> None:
    print_speed()
    if DATA.is_dir():
        print_coverage()


if __name__ == "__main__":
    main()
