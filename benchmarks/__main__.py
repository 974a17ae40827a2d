import pkgutil
import subprocess
import sys

import click

from .timing import ROOT

# Shared parts, and `real_casts`, which takes a file of casts and is run by itself.
_LEFT_OUT = {"__main__", "dask_processes", "maple4_script", "numpy_matching", "sites", "timing", "real_casts"}
NAMES = [
    module.name for module in pkgutil.iter_modules([ROOT / "benchmarks"]) if module.name not in _LEFT_OUT
]


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
def main(names: tuple[str, ...]) -> None:
    """Run the benchmarks that are named, or all of them, each in a process of its own."""
    failed = []
    for name in names or NAMES:
        print(f"## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        raise click.ClickException(f"{', '.join(failed)} failed")


main()
