"""Every `uwsim` command as a whole process, small and large, beside its floor.

A floor is a process that imports the libraries which the job needs, reads the files that it reads, and writes as
many bytes as it does. `swellex convert` is in recordings.py, and `swellex fetch` waits on the network.
"""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
import tomli_w

import uwsim

from .sites import CAST, CHANGES, SHELF
from .timing import Python, floor, least_costs, print_table

SOLVING, PLOTTING = "numba,pydantic", "xarray,matplotlib.figure,matplotlib.backends.backend_agg"
# Each command line, which runs in an empty folder beside the inputs, with the libraries of its floor.
LINES = {
    "--help": "click",
    "generate --env {shelf.toml} --n 10": f"{SOLVING},netCDF4",
    "generate --env {256-phones.toml} --n 2000": f"{SOLVING},netCDF4",
    "generate --env {shelf.toml} --n 1000 --shard-size 1": f"{SOLVING},netCDF4",
    "modes {shelf.toml} --out modes.mod": SOLVING,
    "modes {shelf.toml} --out modes.nc": f"{SOLVING},netCDF4",
    "modes {5000-m.toml} --out modes.nc": f"{SOLVING},netCDF4",
    "modes {cast.toml} --out modes.nc": f"{SOLVING},netCDF4",
    "field {shelf.toml} --out field.shd": SOLVING,
    "field {50-frequencies.toml} --out field.nc": f"{SOLVING},netCDF4",
    "field {5000-m.toml} --out field.png": f"{SOLVING},{PLOTTING}",
    "compare {shelf.toml}": SOLVING,
    "convert {shelf.toml} --out shelf.env": "numpy,pydantic",
    "convert {field.shd} --out field.nc": "netCDF4",
    "plot {shelf.toml} --out plot.png": f"{SOLVING},{PLOTTING}",
    "plot {large} --out plot.png": f"netCDF4,{PLOTTING}",
    "info {large}": "netCDF4",
    "info {1000-shards}": "netCDF4",
    "ingest {1-minute.wav} --out data.nc": "netCDF4,soundfile,scipy.fft",
    "ingest {20-minutes.wav} --env {shelf.toml} --out data.nc": f"{SOLVING},netCDF4,soundfile,scipy.fft",
    "swellex simulate --out s5.sio": f"{SOLVING},scipy.fft",
}


def write_inputs(folder: Path) -> None:
    np.savetxt(folder / "cast.csv", CAST, "%.3f", ",", header="depth,sound speed", comments="")
    scenarios = {
        "shelf": {},
        "256-phones": CHANGES["256 phones"],
        "5000-m": CHANGES["5000 m of water"],
        "50-frequencies": CHANGES["50 frequencies"],
    }
    for name, changes in scenarios.items():
        (folder / f"{name}.toml").write_text(tomli_w.dumps(uwsim.load_scenario(SHELF, changes).to_dict()))
    (folder / "cast.toml").write_text(tomli_w.dumps(SHELF | {"water": {"depth": 120, "profile": "cast.csv"}}))
    uwsim.write_shd(uwsim.pressure_field(folder / "50-frequencies.toml"), folder / "field.shd")
    uwsim.generate(uwsim.load_scenario(SHELF).nominal(), 40_000, out=folder / "large")
    uwsim.generate(SHELF, 1000, shard_size=1, out=folder / "1000-shards")
    for name, seconds, phones in (("1-minute", 60, 1), ("20-minutes", 1200, 32)):
        sound = np.random.default_rng(0).integers(-1000, 1000, (4000 * seconds, phones), np.int16)
        soundfile.write(folder / f"{name}.wav", sound, 4000)


def survey(program: str, lines: dict[str, str], folder: Path) -> None:
    def row(line: str) -> list[object]:
        arguments = [folder / word[1:-1] if word.startswith("{") else word for word in line.split()]
        ours = Python(["-m", program, *arguments])
        inputs = [path for path in arguments if isinstance(path, Path)]
        cost, least = least_costs(ours, floor(lines[line], ours.run().written, inputs), rounds=2)
        shown = line.replace("{", "").replace("}", "")
        return [f"`{shown}`", cost, f"{least.seconds:.2f} s", f"{cost.seconds / least.seconds:.1f}"]

    print_table([f"`{program}`", "Time and peak memory", "Floor", "Times the floor"], map(row, lines))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        survey("uwsim", LINES, Path(name))


if __name__ == "__main__":
    main()
