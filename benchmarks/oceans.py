"""Solving and simulating on one core, in oceans and on arrays that nothing was tuned to.

KRAKEN's time is that of its process alone, on a file that is already written, with its automatic mesh and RMAX the
longest range. NumPy's is that of a sample's noise and its matrix alone. Each is less than a script would take.
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import uwsim
from uwsim.engines.external.posing import pose
from uwsim.scenario.oceans import nominal_oceans
from uwsim.toolbox.env import write_env
from uwsim.toolbox.oceans import ocean_media

from .engines import has_toolbox, program
from .sites import CHANGES, SHELF
from .timing import best_of, duration, print_table


def write_case(scenario: uwsim.Scenario, case: Path) -> None:
    oceans = nominal_oceans(scenario)
    profile = replace(
        pose(oceans[-1:]),
        media=ocean_media(oceans, 0),
        frequencies=oceans.frequency,
        source_depths=scenario.phone_depths[:1],
        receiver_depths=scenario.phone_depths,
    )
    write_env([profile], case)


def noise_matrices(count: int, scenario: uwsim.Scenario) -> np.ndarray:
    shape = (count, len(scenario.frequency), scenario.signal.snapshots, 2 * len(scenario.phone_depths))
    noise = np.random.default_rng(0).standard_normal(shape, np.float32).view(np.complex64)
    return noise.swapaxes(2, 3) @ noise.conj()


def row(name: str, case: Path | None) -> list[object]:
    scenario = uwsim.load_scenario(SHELF, CHANGES[name])
    drawn, fixed = (uwsim.Simulator(env, store="pcsdm") for env in (scenario, scenario.nominal()))
    counts = {"drawn": drawn.block_size, "fixed": fixed.block_size}
    counts["numpy"] = min(counts["fixed"], 1 + 5000 // scenario.signal.snapshots)
    rivals = {
        "drawn": partial(drawn, 0, counts["drawn"]),
        "fixed": partial(fixed, 0, counts["fixed"]),
        "numpy": partial(noise_matrices, counts["numpy"], scenario),
    }
    if case:
        write_case(scenario, case)
        rivals["kraken"] = program("kraken", case)
    each = {rival: seconds / counts.get(rival, 1) for rival, seconds in best_of(rivals, 3).items()}
    return [
        name,
        f"{uwsim.solve_modes(scenario, 1).mode_count.sum().item():,}",
        duration(each["drawn"]),
        f"{duration(each['kraken'])} ({each['kraken'] / each['drawn']:.0f}×)" if case else "not installed",
        duration(each["fixed"]),
        f"{duration(each['numpy'])} ({each['numpy'] / each['fixed']:.2g}×)",
    ]


def main() -> None:
    header = [
        "Scenario",
        "Modes",
        "A sample in a new ocean",
        "KRAKEN alone",
        "In a fixed ocean",
        "NumPy alone",
    ]
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        case = Path(folder, "case.env") if has_toolbox() else None
        print_table(header, (row(name, case) for name in CHANGES))


if __name__ == "__main__":
    main()
