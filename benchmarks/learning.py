"""Every `uwlearn` command as a whole process, beside its floor, and the functions for users' own loops.

Training is cut to one epoch, so that the data's way to the model is what counts. `reproduce` is a series of these.
"""

import tempfile
from pathlib import Path

import xarray as xr
from torch.utils.data import DataLoader

import uwlearn
import uwsim

from .commands import PLOTTING, survey
from .sites import CHANGES, SHELF
from .timing import best_of, duration, print_table

TORCH = "xarray,netCDF4,torch"
LINES = {
    "--help": "click",
    "train {small} --task classify --epochs 1 --out model": TORCH,
    "train {large} --task classify --epochs 1 --out model": TORCH,
    "train {256-phones} --task classify --epochs 1 --out model": TORCH,
    "predict {classifier} {small} --out answers.csv": "xarray,netCDF4",
    "predict {classifier} {large} --out answers.csv": "xarray,netCDF4",
    "evaluate {classifier} {large}": "xarray,netCDF4",
    "evaluate {classifier} {1000-shards}": "xarray,netCDF4",
    "predict {localizer} {small} --out answers.nc": f"{TORCH},numba",
    "plot {localizer} {small} --sample 0 --out surface.png": f"{TORCH},numba,{PLOTTING}",
    "sweep {classifier} --key signal.snr --values 0,10 --n 100": "xarray,numba,pydantic",
}


def write_inputs(folder: Path) -> None:
    fixed = uwsim.load_scenario(SHELF).nominal()
    uwsim.generate(SHELF, 100, out=folder / "small")
    uwsim.generate(fixed, 40_000, out=folder / "large", store="pcsdm")
    uwsim.generate(fixed, 500, out=folder / "256-phones", store="pcsdm", overrides=CHANGES["256 phones"])
    uwsim.generate(fixed, 1000, shard_size=1, out=folder / "1000-shards")
    uwlearn.train(env=SHELF, n=2000, epochs=1, out=folder / "classifier")
    uwlearn.train(env=SHELF, task="localize", n=400, epochs=1, out=folder / "localizer")


def functions(data: Path) -> None:
    stored, simulated = uwlearn.TorchDataset(data, "pcsdm"), uwlearn.SimulatedDataset(SHELF, 4000, "pcsdm")

    def epoch(dataset: object) -> object:
        return sum(len(labels) for _, labels in DataLoader(dataset, 256))

    runs = {
        "Floor: xarray loads 40,000 samples": lambda: xr.load_dataset(data / "data.nc"),
        "`features` of them": lambda: uwlearn.features(data, "pcsdm"),
        "An epoch of `TorchDataset` on them": lambda: epoch(stored),
        "Floor: `simulate` makes 4,000 oceans": lambda: uwsim.simulate(SHELF, 4000, store="pcsdm"),
        "An epoch of `SimulatedDataset` on as many": lambda: epoch(simulated),
    }
    print_table(["In Python", "Time"], ([name, duration(each)] for name, each in best_of(runs, 2).items()))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        survey("uwlearn", LINES, Path(name))
        functions(Path(name, "large"))


if __name__ == "__main__":
    main()
