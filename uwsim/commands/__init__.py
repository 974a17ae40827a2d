"""The `uwsim` command. Each command imports its work when it runs, so that `--help` is instant."""

import click

from ..console import CommandGroup
from ..version import VERSION
from .generate import generate
from .info import info
from .ingest import ingest
from .plot import plot
from .propagation import compare, convert, field, modes
from .swellex import swellex


@click.group(cls=CommandGroup)
@click.version_option(VERSION)
def main() -> None:
    """Simulate what a hydrophone array hears, and read real recordings into the same layout."""


main.add_command(generate)
main.add_command(info)
main.add_command(plot)
main.add_command(ingest)
main.add_command(swellex)
main.add_command(modes)
main.add_command(field)
main.add_command(compare)
main.add_command(convert)
