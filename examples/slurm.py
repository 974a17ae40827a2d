"""Generate a data set with dask workers that Slurm starts, and replaces when their time is up.

    pip install '.[cluster]'
    python examples/slurm.py --out /shared/maple4 --n 10000000 --jobs 50 --interface ib0

Run it on a node that can submit jobs, and run it again to finish after an interruption.
For PBS, put PBSCluster in the place of SLURMCluster.
"""

import argparse
import logging
import tempfile
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Client

import uwsim


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("data/slurm"), help="on a disk that all nodes share")
    parser.add_argument("--env", default="maple4-uncertain")
    parser.add_argument("--n", type=int, default=20_000)
    parser.add_argument("--shard-size", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=2, help="the most at once, of one core each")
    parser.add_argument("--queue", help="Slurm's partition")
    parser.add_argument("--walltime", default="01:00:00")
    parser.add_argument(
        "--interface", default="lo", help="the network between nodes; lo reaches only this one"
    )
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("uwsim").setLevel(logging.INFO)
    print(f"Workers must reach this node through the interface {options.interface}.")

    out = options.out.absolute()
    out.mkdir(parents=True, exist_ok=True)
    # A scheduler runs whatever it is sent, so it takes only connections with keys made for this run.
    with (
        tempfile.TemporaryDirectory(prefix=".keys-", dir=out) as keys,
        SLURMCluster(
            cores=1,
            memory="2GB",
            queue=options.queue,
            walltime=options.walltime,
            interface=options.interface,
            security=True,
            shared_temp_directory=keys,
            log_directory=str(out / "logs"),
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        ) as cluster,
        Client(cluster) as client,
    ):
        cluster.adapt(minimum_jobs=options.jobs, maximum_jobs=options.jobs)
        files = uwsim.generate(options.env, options.n, out=out, shard_size=options.shard_size, client=client)
    print(f"{len(files)} files are in {out}")


if __name__ == "__main__":
    main()
