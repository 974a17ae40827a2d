"""`uwsim generate`."""

import signal
from typing import Any

import click

from ..console import quick_imports
from .options import engine_option, overrides_option


@click.command()
@click.option("--env", required=True, help="A bundled name, a scenario file or a Toolbox .env file.")
@click.option("--n", type=int, help="Size of the first set; the others keep their proportions.")
@click.option("--out", type=click.Path(), help="Folder to write to.  [default: data/<scenario name>]")
@click.option("--seed", default=0, show_default=True)
@click.option("--set", help="Make only this set.")
@click.option(
    "--store", default="pcsdm,mcsdm", show_default=True, help="Any of pcsdm,mcsdm,snapshots,pressure."
)
@overrides_option
@engine_option
@click.option("--workers", type=int, help="Cores to compute on.  [default: all]")
@click.option("--scheduler", "client", metavar="ADDRESS", help="Compute on this dask scheduler's workers.")
@click.option("--part", metavar="K/N", help="Make only the Kth of N shares of the shards, counted from 1.")
@click.option("--shard-size", type=int, help="Samples in a file.  [default: 100,000 or 2 GB]")
@click.option("--force", is_flag=True, help="Replace other data under the same names, once the new is whole.")
def generate(**options: Any) -> None:
    """Simulate a scenario's data sets. Run it again to finish what is missing."""
    with quick_imports():
        from ..generation.generate import generate

    # A batch queue ends a job at its time limit with SIGTERM.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        files = generate(**options)
    except KeyboardInterrupt:
        click.echo(
            "\nInterrupted. Only whole shards are kept: run the same command again to finish.", err=True
        )
        raise SystemExit(130) from None
    finally:
        signal.signal(signal.SIGTERM, before)
    for path in files:
        click.echo(path)
