"""The built-in solver and field beside the Acoustics Toolbox's KRAKEN, KRAKENC and FIELD.

A program's time is that of its process, files included, on inputs that are already written. Ours is that of a
call in a running process. Errors are relative RMS errors of the complex field.
"""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import uwsim
from uwsim.engines import builtin
from uwsim.engines.kraken import find_program
from uwsim.modal import mode_amplitudes
from uwsim.propagation.solving import find_field, find_modes
from uwsim.propagation.waveguide import load_waveguide
from uwsim.toolbox.env import write_env
from uwsim.toolbox.env_reader import read_env
from uwsim.toolbox.flp import FieldPlan, flp_text
from uwsim.toolbox.mod import read_mode_sets, write_mod
from uwsim.toolbox.oceans import profile_oceans
from uwsim.toolbox.shd import read_field, write_field

from .timing import best_of, print_table

REFERENCES = Path(__file__).parents[1] / "tests/reference"


def has_toolbox() -> bool:
    try:
        for name in ("kraken", "krakenc", "field"):
            find_program(name)
    except uwsim.EngineError:
        print("Skipped what needs the Acoustics Toolbox's kraken, krakenc and field. Set KRAKEN_BIN.\n")
        return False
    return True


def program(name: str, case: Path) -> Callable[[], object]:
    command = [find_program(name), case.stem]
    return partial(subprocess.run, command, cwd=case.parent, check=True, stdout=subprocess.DEVNULL)


def error(found: np.ndarray, exact: np.ndarray) -> str:
    return f"{100 * np.linalg.norm(found - exact) / np.linalg.norm(exact):.2g}%"


def solvers(path: Path, folder: Path, depths: np.ndarray | None = None) -> list[object]:
    """Each solver at `depths`, by default those of the exact field, with automatic mesh and RMAX the longest range."""
    table = np.loadtxt(path.with_name(f"{path.stem}_pressure.csv"), delimiter=",", skiprows=1)
    needed, places = np.unique(table[:, 1:3], return_inverse=True)
    sources, receivers = places.reshape(-1, 2).T
    (profile,) = read_env(path)
    profile = replace(profile, media=[replace(m, mesh=0) for m in profile.media], max_range=table[:, 0].max())
    oceans = profile_oceans(profile)

    def rivals(at: np.ndarray) -> dict[str, Callable[[], object]]:
        runs = {}
        for name in ("kraken", "krakenc"):
            write_env([replace(profile, source_depths=at[:1], receiver_depths=at)], folder / f"{name}.env")
            runs[name] = program(name, folder / f"{name}.env")
        # Ten at a time, since a single call after another process would start with cold caches.
        return runs | {"builtin": lambda: [builtin.solve(oceans, at[None]) for _ in range(10)]}

    def accuracy(wavenumber: np.ndarray, shape: np.ndarray) -> str:
        field = (mode_amplitudes(wavenumber, shape[sources], table[:, 0]) * shape[receivers]).sum(axis=1)
        return f"{len(wavenumber)} modes, {error(field, table[:, 3] + 1j * table[:, 4])}"

    for run in rivals(needed).values():
        run()
    ours = builtin.solve(oceans, needed[None])
    found = {name: read_mode_sets(folder / f"{name}.mod")[0][0] for name in ("kraken", "krakenc")}
    errors = {name: accuracy(modes.wavenumber, modes.shape) for name, modes in found.items()}
    errors["builtin"] = accuracy(ours.wavenumber[0, : ours.count[0]], ours.shape[0, :, : ours.count[0]])
    times = best_of(rivals(needed if depths is None else depths), rounds=25)
    times["builtin"] /= 10
    cells = [f"{1e3 * times[name]:.3g} ms ({errors[name]})" for name in ("builtin", "kraken", "krakenc")]
    return [*cells, f"{min(times['kraken'], times['krakenc']) / times['builtin']:.0f}"]


def grid(path: Path, folder: Path, reach: float) -> list[object]:
    """FIELD is handed finished modes. We solve for them, sum them, and write the same .shd file."""
    waveguide, case = load_waveguide(path), folder / "grid.env"
    base = waveguide.profiles[0].depth[0, -1]
    depths = np.linspace(0, base, 501)[1:]
    plan = FieldPlan(np.linspace(0, reach, 1001)[1:], depths[100:101], depths)
    modes = find_modes(waveguide, depths, "builtin")[1][0]
    write_mod(case.with_suffix(".mod"), "grid", depths, [(waveguide.profiles[0], modes)])
    case.with_suffix(".flp").write_text(flp_text(plan))
    ours, theirs = folder / "ours.shd", case.with_suffix(".shd")

    def from_file() -> object:
        return uwsim.transmission_loss(uwsim.pressure_field(path, plan.ranges, depths, plan.source_depths))

    rivals = {
        "field": program("field", case),
        "written": lambda: write_field(find_field(waveguide, plan, "builtin"), ours),
        "loss": from_file,
    }
    times = best_of(
        rivals, rounds=25, before=lambda: [file.unlink(missing_ok=True) for file in (ours, theirs)]
    )
    cells = [
        f"{1e3 * times[name]:.3g} ms ({times['field'] / times[name]:.1f}×)" for name in ("written", "loss")
    ]
    difference = error(read_field(theirs).pressure, read_field(ours).pressure)
    return [f"{path.stem}, {modes.count[0]} modes", f"{1e3 * times['field']:.3g} ms", *cells, difference]


def main() -> None:
    if not has_toolbox():
        return
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        rows = [[path.stem, *solvers(path, folder)] for path in sorted(REFERENCES.glob("*.env"))]
        array = np.append(30, 50 + 2.5 * np.arange(48))
        rows.append(["maple4 at 49 depths", *solvers(REFERENCES / "maple4.env", folder, array)])
        print_table(["Ocean", "Built-in", "KRAKEN", "KRAKENC", "Times faster than the faster"], rows)
        grids = {"maple4": 50e3, "deep": 200e3, "mud": 10e3}
        print_table(
            [
                "1000 ranges × 500 depths",
                "FIELD",
                "Solved and written as .shd",
                "From .env to loss",
                "Difference",
            ],
            [grid(REFERENCES / f"{ocean}.env", folder, reach) for ocean, reach in grids.items()],
        )


if __name__ == "__main__":
    main()
