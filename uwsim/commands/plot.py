"""`uwsim plot`."""

from typing import Any

import click

from ..console import quick_imports
from .options import engine_option, overrides_option


@click.command()
@click.argument("subject", metavar="ENV|DATA")
@click.option("--out", required=True, type=click.Path(dir_okay=False), help="A .png, .pdf or .svg file.")
@overrides_option
@engine_option
def plot(subject: str, out: str, **options: Any) -> None:
    """Draw a scenario's ocean, modes and loss, or a data set's labels and example matrices."""
    with quick_imports():
        from ..plotting.figure import plot

    plot(subject, out, **options)
    click.echo(out)
