"""`uwsim generate` as a whole process: beside a NumPy script, a loop over KRAKEN and its floor, and at scale."""

import tempfile
from pathlib import Path

import numpy as np

import uwsim
from uwsim.engines.kraken import find_program

from . import maple4_script
from .engines import has_toolbox
from .timing import Python, command, floor, least_costs, print_table

SAMPLE_BYTES = 8 * (48**2 + 20**2)
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # more only slow the script's small matrices
OUR_OCEANS, KRAKEN_OCEANS = 100_000, 1000


def generate(scenario: str, n: int, *options: object, **settings: object) -> Python:
    return command("generate", "--env", scenario, "--n", n, *options, **settings)


def with_test2(n: int) -> int:
    """The samples of both MAPLE4 sets."""
    return round(n * (6010 + 965) / 6010)


def save_inputs(path: Path) -> Path:
    """What the script is spared from computing."""
    step, profile = 0.05, uwsim.load_scenario("maple4-uncertain").water.profile
    modes = uwsim.solve_modes("maple4", np.arange(0, 171, step))
    np.savez(
        path,
        step=step,
        wavenumber=modes.wavenumber.values,
        shape=modes["shape"].values.T.copy(),
        phone_shape=uwsim.solve_modes("maple4", maple4_script.PHONES)["shape"].values.T,
        filter=uwsim.mode_filter("maple4")[0].astype(np.complex64),
        grid=profile.depth,
        mean=profile.mean,
        eofs=profile.eofs,
    )
    return path


def one_ocean(inputs: Path) -> None:
    def row(n: int) -> list[object]:
        script = Python([maple4_script.__file__, with_test2(n), inputs], env=ONE_THREAD)
        least = floor("numba,netCDF4,pydantic", with_test2(n) * SAMPLE_BYTES)
        ours, script, least = least_costs(generate("maple4", n), script, least, rounds=5)
        ratios = script.seconds / ours.seconds, ours.seconds / least.seconds
        return [f"`--n {n}`", ours, script, f"{ratios[0]:.2f}", f"{least.seconds:.2f} s", f"{ratios[1]:.2f}"]

    header = ["`maple4`", "uwsim", "NumPy script", "Times faster", "Floor", "Times the floor"]
    print_table(header, map(row, (6010, 60100)))


def many_oceans(inputs: Path) -> None:
    loop = Python([maple4_script.__file__, KRAKEN_OCEANS, inputs, find_program("kraken")], cores=1)
    ours = [generate("maple4-uncertain", OUR_OCEANS, "--set", "test1", cores=cores) for cores in (1, 2)]
    runs = {
        "KRAKEN and NumPy, one core": KRAKEN_OCEANS,
        "uwsim, one core": OUR_OCEANS,
        "uwsim, two cores": OUR_OCEANS,
    }
    each = np.array([cost.seconds for cost in least_costs(loop, *ours, rounds=2)]) / list(runs.values())
    rows = [
        [name, f"{count:,}", f"{1e6 * seconds:,.0f}", f"{each[0] / seconds:.1f}"]
        for (name, count), seconds in zip(runs.items(), each, strict=True)
    ]
    print_table(["`maple4-uncertain`", "Oceans", "µs for each", "Times faster"], rows)


def growth() -> None:
    def uncertain(n: int, frequencies: int) -> Python:
        band = np.linspace(240, 260, frequencies + 2)[1:-1].tolist()
        return generate("maple4-uncertain", n, "-D", f"frequency={band}")

    runs = {
        "`maple4-uncertain --n 6010`": uncertain(6010, 1),
        "Ten times the samples": uncertain(60100, 1),
        "Ten times the frequencies": uncertain(6010, 10),
        "`maple4 --n 601000`, 15 GB": generate("maple4", 601000),
        "`maple4 --n 6010` with an empty kernel cache": generate(
            "maple4", 6010, env={"UWSIM_CACHE": "cache"}
        ),
    }
    print_table(["Run", "Time and peak memory"], ([name, run.run()] for name, run in runs.items()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        inputs = save_inputs(Path(folder, "inputs.npz"))
        one_ocean(inputs)
        if has_toolbox():
            many_oceans(inputs)
    growth()


if __name__ == "__main__":
    main()
