"""The default ranger beside Zhu's method, trained on phone 1 of the simulated stand-in for S5.

Zhu's method takes long, so by default it runs one epoch of each step, and its time is scaled to the paper's 100.
`--zhu STRUCTURE:AUTOENCODER_EPOCHS ...` trains those variants in earnest instead, and scores them too.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr

import uwlearn
import uwsim

from .timing import print_table

SPLITS = {"interleaved": "every:2", "blocks": "blocks:60"}


def timed(data: xr.Dataset, **options: Any) -> tuple[Any, float]:
    """A model, and the processor's seconds that training took."""
    started = time.process_time()
    model = uwlearn.train(data, task="range", phone=1, **options)
    return model, time.process_time() - started


def scores(model: Any, data: xr.Dataset) -> list[str]:
    errors = [
        uwlearn.evaluate(model, data, phone=phone)["mse_km2"] for phone in range(1, data.sizes["phone"] + 1)
    ]
    return [f"{errors[0]:.3f}", f"{np.mean(errors):.3f}"]


def rows(data: xr.Dataset, variants: list[str]) -> Iterator[list[str]]:
    for name, rule in SPLITS.items():
        data = data.assign(split=("sample", uwsim.split_samples(data["time"].values, rule)))
        model, seconds = timed(data)
        yield [name, "default", *scores(model, data), f"{seconds:.1f}"]
        for variant in variants:
            structure, epochs = variant.split(":")
            model, seconds = timed(
                data, model="encoder-mlp", structure=structure, autoencoder_epochs=int(epochs)
            )
            best = np.argmin(model.report["step_two"]["losses"]) + 1
            label = f"Zhu, structure {structure}, {epochs} autoencoder epochs, best MLP epoch {best}"
            yield [name, label, *scores(model, data), f"{seconds:.0f}"]
        if not variants:
            model, _ = timed(data, model="encoder-mlp", epochs=1)
            seconds = 100 * (model.report["step_one"]["seconds"] + model.report["step_two"]["seconds"])
            yield [name, "Zhu, structure 1, scaled from one epoch", "", "", f"{seconds:.0f}"]


def main(variants: list[str] | None = None) -> None:
    header = ["Split", "Model", "MSE on phone 1, km²", "Mean over 21 phones", "Training, CPU s"]
    print_table(header, rows(uwsim.simulate_swellex(store="spectrum"), variants or []))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--zhu", nargs="+", metavar="STRUCTURE:AUTOENCODER_EPOCHS")
    main(parser.parse_args().zhu)
