"""`uwsim info`."""

import click

from ..console import quick_imports
from ..errors import InputError


@click.command()
@click.argument("data", nargs=-1, required=True, type=click.Path())
@click.option("--check-all", is_flag=True, help="Check every sample, even of a set over 4 GB.")
def info(data: tuple[str, ...], check_all: bool) -> None:
    """Describe and check a data set: a file, DIR/NAME, or each set in a folder."""
    with quick_imports():
        from ..dataset.summary import describe_dataset, sets_in

    faults = []
    for path in (path for given in data for path in sets_in(given)):
        try:
            click.echo(describe_dataset(path, check_all=check_all))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
