"""uwsim's public functions in a running process, on one core, each beside the plain way to do its core.

Ours also check their input and label their result. `generate`, `ingest`, `plot` and the SWellEx functions are
timed as commands, and `read_casts` in casts.py.
"""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile
import xarray as xr
from threadpoolctl import threadpool_limits

import uwsim
from uwsim.engines import builtin
from uwsim.scenario.oceans import nominal_oceans
from uwsim.toolbox.mod import write_mod

from .sites import CHANGES, SHELF
from .timing import best_of, duration, print_table

Race = tuple[str, Callable[[], object], str, Callable[[], object]]  # ours by name, then its peer or floor
SIZES = {
    "small": {"array.depths.count": 4, "frequency": 50},
    "large": CHANGES["256 phones"] | CHANGES["A cast of 5,000 points"] | {"frequency": [1000, 3000]},
}


def propagation(changes: dict, folder: Path) -> Iterator[Race]:
    scenario = uwsim.load_scenario(SHELF, changes)
    oceans, phones, text = nominal_oceans(scenario), scenario.phone_depths, json.dumps(scenario.to_dict())
    ranges, frequency = np.linspace(2e3, 20e3, 20 * len(phones)), scenario.frequency[0]

    def solve(copies: int = 1) -> object:
        return builtin.solve(oceans[np.zeros(copies, int)], np.tile(phones, (copies, 1)))

    def solve_all() -> object:
        return builtin.solve(oceans, np.tile(phones, (len(oceans), 1)))

    def plain_field() -> object:
        modes = solve_all()
        phase = modes.wavenumber[..., None] * ranges
        return (modes.shape * modes.shape[:, :1]) @ (np.exp(-1j * phase) / np.sqrt(phase))

    def field() -> xr.DataArray:
        return uwsim.pressure_field(scenario, ranges, phones, phones[0])

    def replicas() -> object:
        return uwsim.array_modes(scenario, frequency, phones, range(20))

    yield "load_scenario", lambda: uwsim.load_scenario(SHELF, changes), "json.loads", lambda: json.loads(text)
    yield "solve_modes", lambda: uwsim.solve_modes(scenario, phones), "the solver", solve_all
    yield "mode_filter", lambda: uwsim.mode_filter(scenario), "the solver", solve_all
    yield "array_modes", replicas, "the solver", lambda: solve(20)
    yield "pressure_field", field, "the solver and NumPy", plain_field

    pressure, shd, mod = field(), folder / "field.shd", folder / "modes.mod"
    values = pressure.values
    write_mod(mod, "shelf", phones, [(oceans, solve_all())])
    yield (
        "transmission_loss",
        lambda: uwsim.transmission_loss(pressure),
        "NumPy",
        lambda: np.log10(abs(values)),
    )
    yield "write_shd", lambda: uwsim.write_shd(pressure, shd), "tofile", lambda: values.tofile(folder / "raw")
    yield "read_shd", lambda: uwsim.read_shd(shd), "fromfile", lambda: np.fromfile(shd)
    yield "read_mod", lambda: uwsim.read_mod(mod), "fromfile", lambda: np.fromfile(mod)


def samples(changes: dict, folder: Path) -> Iterator[Race]:
    scenario, store = uwsim.load_scenario(SHELF, changes), "pcsdm,mcsdm,snapshots,pressure"
    simulator, data = uwsim.Simulator(scenario, store=store), uwsim.simulate(scenario, 50, store=store)
    heard, pcsdm, weights = data.snapshots.values, data.pcsdm.values, data.mode_filter.values.astype("c8")
    ours, theirs, half = folder / "ours.nc", folder / "theirs.nc", np.arange(0, data.sizes["phone"], 2)

    def plain_snapshots() -> object:
        rng = np.random.default_rng(0)
        phases = np.exp(2j * np.pi * rng.random((*heard.shape[:3], 1), np.float32))
        noise = rng.standard_normal(heard.view("f4").shape, np.float32).view("c8")
        return noise + phases * data.pressure.values[:, :, None]

    yield (
        "simulate",
        lambda: uwsim.simulate(scenario, 50, store=store),
        "a ready Simulator",
        lambda: simulator(0, 50),
    )
    yield (
        "sample_scenario",
        lambda: uwsim.sample_scenario(data, 7),
        "load_scenario",
        lambda: uwsim.load_scenario(SHELF, changes),
    )
    yield (
        "noisy_snapshots",
        lambda: uwsim.noisy_snapshots(data.pressure, data.snr, 10, 0),
        "NumPy",
        plain_snapshots,
    )
    yield "csdm", lambda: uwsim.csdm(heard), "NumPy", lambda: heard.swapaxes(2, 3) @ (heard.conj() / 10)
    yield (
        "filter_csdm",
        lambda: uwsim.filter_csdm(pcsdm, weights),
        "NumPy",
        lambda: weights @ pcsdm @ weights.conj().mT,
    )
    yield (
        "select_phones",
        lambda: uwsim.select_phones(data, half),
        "NumPy",
        lambda: pcsdm[..., half[:, None], half],
    )
    yield (
        "save_dataset",
        lambda: uwsim.save_dataset(data, ours),
        "xarray",
        lambda: data.to_netcdf(theirs, engine="h5netcdf", invalid_netcdf=True),
    )
    yield (
        "open_dataset, loaded",
        lambda: uwsim.open_dataset(ours).load(),
        "xarray",
        lambda: xr.load_dataset(ours),
    )
    yield "describe_dataset", lambda: uwsim.describe_dataset(ours), "xarray", lambda: xr.load_dataset(ours)


def sound(changes: dict, folder: Path) -> Iterator[Race]:
    phones = changes["array.depths.count"]
    values = np.random.default_rng(0).standard_normal((phones, 30_000), np.float32)
    sio, wav, times = folder / "sound.sio", folder / "sound.wav", np.arange(400.0 * phones)
    soundfile.write(wav, values.T / 10, 4000)
    yield "write_sio", lambda: uwsim.write_sio(sio, values), "tofile", lambda: values.tofile(folder / "raw")
    yield (
        "read_sound, SIO",
        lambda: uwsim.read_sound(sio),
        "fromfile",
        lambda: np.fromfile(sio, "f4").astype(float),
    )
    yield "read_sound, WAV", lambda: uwsim.read_sound(wav), "soundfile", lambda: soundfile.read(wav)
    yield "split_samples", lambda: uwsim.split_samples(times), "NumPy", lambda: times // 60 % 7


def main() -> None:
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for changes in SIZES.values():
            for races in (propagation, samples, sound):
                for name, ours, peer, theirs in races(changes, Path(folder)):
                    seconds = best_of({name: ours, peer: theirs})
                    rows.setdefault(name, [f"`{name}`", peer]).append(
                        " / ".join(map(duration, seconds.values()))
                    )
    print_table(["Function", "Beside", "Small: ours / theirs", "Large: ours / theirs"], rows.values())


if __name__ == "__main__":
    main()
