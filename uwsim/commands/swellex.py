"""`uwsim swellex`."""

from typing import Any

import click

from ..console import quick_imports
from ..swellex.experiment import ARCHIVE, EVENTS, SOURCES
from .ingest import given, ingest_options

event_option = click.option(
    "--event",
    type=click.Choice(list(EVENTS), case_sensitive=False),
    help="[default: by the file's name, or S5]",
)
source_option = click.option(
    "--source",
    type=click.Choice(list(SOURCES)),
    help="Measure this source's tones, and label its depth.  [default: the loud tones of both, and no depth]",
)


@click.group()
def swellex() -> None:
    """The SWellEx-96 recordings of the vertical array, and a simulated stand-in."""


@swellex.command()
@event_option
@click.option("--out", type=click.Path(file_okay=False), help="Folder to keep it in.  [default: the cache]")
@click.option(
    "--url", default=ARCHIVE, show_default=True, envvar="UWSIM_SWELLEX_URL", help="The archive or a mirror."
)
def fetch(**options: Any) -> None:
    """Download an event's recording and range table, unless they are already there."""
    from ..swellex.fetch import fetch_swellex

    for path in fetch_swellex(**given(options)):
        click.echo(path)


@swellex.command()
@click.argument("file", required=False, type=click.Path())
@click.option("--out", required=True, type=click.Path(dir_okay=False), help="The data set, a .nc file.")
@event_option
@source_option
@ingest_options
def convert(file: str | None, out: str, **options: Any) -> None:
    """Turn a recording, by default the one that was fetched, into a data set with pcsdm and spectrum."""
    with quick_imports():
        from ..swellex.convert import prepare_event

    prepare_event(file, **given(options)).write(out)
    click.echo(out)


@swellex.command()
@click.option("--out", required=True, type=click.Path(dir_okay=False), help="A .nc, .sio or .sio.gz file.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@event_option
@source_option
@ingest_options
def simulate(out: str, **options: Any) -> None:
    """Simulate a stand-in for S5, as a data set or as a recording with its track."""
    with quick_imports():
        from ..swellex.simulate import write_standin

    for path in write_standin(out, **given(options)):
        click.echo(path)
