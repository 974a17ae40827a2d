"""The default classifier's speed, beside the paper's best model and beside the time to read the data."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr

import uwlearn
import uwsim
from uwlearn.matrices import leading_vectors

from .numpy_matching import best_cells, best_cells_of_matrices, outer_products, replicas
from .timing import best_of, print_table

SAMPLES = 20_000
# VGG16 takes the same time for every sample, and minutes for them all, so it is timed on this many.
VGG_SAMPLES = 500
MATCHED_SAMPLES = 4_000


def bartlett(data: xr.Dataset) -> None:
    """NumPy has the same grid, and its replicas are made beforehand."""
    model = uwlearn.train(env="maple4", model="bartlett")
    ranges, depths = model.matcher.search.grid
    fields, matrices = replicas("maple4", ranges, depths, 0), data["pcsdm"].values
    products = outer_products(fields[0])
    submerged = np.tile(depths, len(ranges)) > model.reference_depth
    rivals = {
        "uwlearn's bartlett": lambda: model.predict(data)["p_submerged"].values > 0.5,
        "NumPy, whole matrices": lambda: submerged[best_cells_of_matrices(products, matrices[:, 0])],
        "NumPy, leading vectors": lambda: submerged[best_cells(fields, leading_vectors(matrices))[0]],
    }
    seconds = best_of(rivals, rounds=3)
    print_table(
        [
            f"{len(matrices):,} samples, {len(ranges)} by {len(depths)} replicas",
            "Seconds",
            "Times ours",
            "Error, %",
        ],
        [
            [
                name,
                f"{value:.2f}",
                f"{value / seconds[next(iter(rivals))]:.1f}",
                f"{100 * np.mean(rivals[name]() != data['submerged'].values):.2f}",
            ]
            for name, value in seconds.items()
        ],
    )


def main() -> None:
    data = uwsim.simulate("maple4", SAMPLES, seed=1, store="pcsdm")
    bartlett(data.isel(sample=slice(MATCHED_SAMPLES)))
    few = data.isel(sample=slice(VGG_SAMPLES))
    # The time to predict does not depend on how well a model was trained.
    default = uwlearn.train(env="maple4", n=8000, epochs=1)
    rivals = {
        features: uwlearn.train(env="maple4", model="vgg16", features=features, n=64, epochs=1)
        for features in ("pcsdm", "mcsdm-abs")
    }
    seconds = best_of(
        {"default": lambda: default.predict(data)}
        | {name: (lambda model=model: model.predict(few)) for name, model in rivals.items()},
        rounds=3,
    )
    rows = [["default", f"{seconds['default']:.2f}", "1"]]
    for name in rivals:
        whole = seconds[name] * SAMPLES / VGG_SAMPLES
        rows.append(
            [
                f"VGG16 on {name}, from {VGG_SAMPLES} samples",
                f"{whole:.1f}",
                f"{whole / seconds['default']:.0f}",
            ]
        )
    print_table([f"Classifying {SAMPLES:,} samples in memory", "Seconds", "Times the default's"], rows)

    with tempfile.TemporaryDirectory() as name:
        model, file, out = (str(Path(name, part)) for part in ("model", "data.nc", "out.csv"))
        default.save(model)
        uwsim.save_dataset(data, file)
        commands = {
            "uwlearn predict": ["-m", "uwlearn", "predict", model, file, "--out", out],
            "uwlearn evaluate": ["-m", "uwlearn", "evaluate", model, file],
            "Floor: load the file with xarray": [
                "-c",
                "import sys, xarray; xarray.load_dataset(sys.argv[1])",
                file,
            ],
        }
        seconds = best_of(
            {
                title: (
                    lambda words=words: subprocess.run(
                        [sys.executable, *words], check=True, capture_output=True
                    )
                )
                for title, words in commands.items()
            },
            rounds=3,
        )
    print_table(
        [f"Whole process, {SAMPLES:,} samples", "Seconds"],
        [[title, f"{value:.2f}"] for title, value in seconds.items()],
    )


if __name__ == "__main__":
    main()
