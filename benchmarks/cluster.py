"""Two workers against one, the scheduler's cost for each shard, and reading a set of a thousand shards."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil

import uwsim
from uwsim.generation.plan import SHARD_SAMPLES

from .dask_processes import Cluster, running_cluster
from .timing import best_of, print_table

SCENARIO, SAMPLES, SHARDS, ROUNDS = "maple4-uncertain", 100_000, 1000, 2


def generate(out: Path, n: int = SAMPLES, **options: object) -> None:
    uwsim.generate(SCENARIO, n, set="test1", out=out, **options)


def scaling(folder: Path, clusters: dict[int, Cluster]) -> float:
    """Print the table, and return the seconds that one dask worker takes for a sample."""

    def command(out: Path, workers: int) -> None:
        options = f"--env {SCENARIO} --set test1 --n {SAMPLES} --workers {workers} --out".split()
        subprocess.run(
            [sys.executable, "-m", "uwsim", "generate", *options, out], check=True, capture_output=True
        )

    ways = {
        "`generate(workers=K)`": lambda out, workers: generate(out, workers=workers),
        "`uwsim generate --workers K`, start-up included": command,
        "dask, K worker processes": lambda out, workers: generate(
            out, client=clusters[workers].client, shard_size=SAMPLES // 10
        ),
    }
    rows = []
    for name, way in ways.items():
        # Each run has a new folder, so that deleting the last is not timed.
        def run(workers: int, way=way) -> None:
            way(Path(tempfile.mkdtemp(dir=folder / "runs")), workers)

        (folder / "runs").mkdir()
        one, two = best_of({workers: partial(run, workers) for workers in (1, 2)}, ROUNDS).values()
        shutil.rmtree(folder / "runs")
        rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    print_table([f"{SAMPLES:,} samples of {SCENARIO}", "One worker, s", "Two, s", "Ratio"], rows)
    return one / SAMPLES


def cost_per_shard(out: Path, cluster: Cluster, sample_seconds: float) -> None:
    processes = {"Scheduler": psutil.Process(cluster.scheduler.pid), "Client": psutil.Process()}
    before = {name: sum(process.cpu_times()[:2]) for name, process in processes.items()}
    generate(out, SHARDS, shard_size=1, client=cluster.client)
    rows = []
    for name, process in processes.items():
        cost = (sum(process.cpu_times()[:2]) - before[name]) / SHARDS
        rows.append([name, f"{1e3 * cost:.1f}", f"{SHARD_SAMPLES * sample_seconds / cost:,.0f}"])
    print_table(
        ["Process", "CPU time for a shard, ms", f"Workers it could feed, at {SHARD_SAMPLES:,} a shard"], rows
    )


def reading(out: Path) -> None:
    runs = {
        "`open_dataset`": partial(uwsim.open_dataset, out),
        "`describe_dataset`, which checks every sample": partial(uwsim.describe_dataset, out),
        "`generate` again, with nothing to do": partial(generate, out, SHARDS, shard_size=1),
    }
    rows = [[name, f"{seconds:.2f}"] for name, seconds in best_of(runs, ROUNDS).items()]
    print_table([f"On {SHARDS:,} shards", "s"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with running_cluster(folder / "1") as one, running_cluster(folder / "2") as two:
            clusters = {1: one, 2: two}
            for workers, cluster in clusters.items():
                cluster.add_workers(workers)
                generate(folder / f"warm-{workers}", 100, shard_size=10, client=cluster.client)
            sample_seconds = scaling(folder, clusters)
            cost_per_shard(folder / "many", two, sample_seconds)
        reading(folder / "many")


if __name__ == "__main__":
    main()
