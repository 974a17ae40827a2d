"""Classifiers in oceans made from real casts of years that the training scenario's EOFs never saw.

Usage: python -m benchmarks.real_casts CASTS.csv FIRST_HELD_OUT_YEAR. Each cast's name must hold its date.
"""

import re
import sys

import numpy as np

import uwlearn
import uwsim

from .timing import print_table

SAMPLES_PER_CAST = 200


def main(path: str, first_year: int) -> None:
    casts = uwsim.read_casts(path)
    held_out = [cast for cast in casts if int(re.findall(r"(\d{4})-\d\d-\d\d", cast.name)[0]) >= first_year]
    earlier = [cast.name for cast in casts if cast not in held_out]
    scenario = uwsim.load_scenario(
        "maple4-uncertain", {"water.profile": {"casts": path, "select": earlier, "tolerance": 1.0}}
    )
    models = [uwlearn.train(env=scenario), uwlearn.train(env=scenario.nominal(), model="bartlett")]
    rows = []
    for env in ("maple4-uncertain", "maple4"):
        errors = np.empty((len(held_out), len(models)))
        for index, cast in enumerate(held_out):
            overrides = {"water.profile": np.column_stack([cast.depth, cast.speed]).tolist()}
            data = uwsim.simulate(env, SAMPLES_PER_CAST, seed=index, store="pcsdm", overrides=overrides)
            errors[index] = [uwlearn.evaluate(model, data)["error_percent"] for model in models]
        means, margins = errors.mean(axis=0), 2 * errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
        rows.append([env, *map("{:.1f} ± {:.1f}".format, means, margins), f"{means[0] / means[1]:.2f}"])
    print(
        f"EOFs from {len(earlier)} casts; percent error on {len(held_out)} later ones, ± two standard errors.\n"
    )
    print_table(["Seabed and array of", "Default", "Bartlett in the nominal ocean", "Ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
