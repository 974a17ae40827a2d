"""Options that several commands share."""

import tomllib
from typing import Any

import click

from ..engines import ENGINES


def parse_overrides(context: object, parameter: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    """KEY=VALUE pairs as a dictionary. A value that is not TOML is a string."""
    overrides = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE, as in signal.snapshots=20")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key.strip()] = text.strip()
    return overrides


overrides_option = click.option(
    "-D",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    callback=parse_overrides,
    help="Override one key of the scenario, as in -D layer.1.speed=1550.",
)
engine_option = click.option(
    "--engine", type=click.Choice(list(ENGINES)), default="builtin", show_default=True, help="Mode solver."
)
