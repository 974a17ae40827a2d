"""`uwsim ingest`, and its options, which `uwsim swellex` shares."""

import re
from collections.abc import Callable
from typing import Any

import click

from ..console import quick_imports
from ..limits import LIMITS


def numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(number) for number in text.replace(",", " ").split())
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers separated by commas, as in 49,64.5,79") from None


def channel_list(text: str) -> list[int]:
    channels: list[int] = []
    for part in text.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        first, last = (int(span[1]), int(span[2] or span[1])) if span else (0, 0)
        if not 1 <= min(first, last) <= max(first, last) <= LIMITS["phones"]:
            raise click.BadParameter(
                f"{part!r} is not a channel or a span of them, counted from 1, as in 1,3,5-9"
            )
        step = 1 if first <= last else -1
        channels += range(first, last + step, step)
    return channels


_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "--env": (str, "ENV", "A scenario, which supplies the phones, the frequencies and L."),
    "--phone-depths": (numbers, "D,D,...", "In m, one for each channel."),
    "--channels": (channel_list, "LIST", "Counted from 1, as in 1,3,5-9.  [default: all]"),
    "--frequency": (numbers, "F,F,...", "The tones to measure, in Hz."),
    "--sample-rate": (float, "HZ", "Needed for SIO files, which do not hold it."),
    "--segment": (float, "SECONDS", "Length of a snapshot.  [default: 1]"),
    "--snapshots": (int, "L", "Segments in a sample.  [default: 1]"),
    "--max-speed": (float, "M/S", "Follow tones over the Doppler shift of this speed.  [default: 5]"),
    "--store": (str, "LIST", "Any of pcsdm,mcsdm,snapshots,spectrum."),
    "--split": (str, "blocks:SECONDS|every:K", "[default: blocks:60]"),
    "--start": (str, "TIME", "When the recording began, as in 2024-05-13T11:45:00Z."),
    "--time-format": (str, "FORMAT", "The start in each file's name, as in %Y%m%d_%H%M%S."),
    "--track": (click.Path(), "FILE", "A table of time, and range or latitude and longitude."),
    "--array-position": (numbers, "LAT,LON", "In degrees north and east, for a GPS track."),
    "--source-depth": (float, "M", "Labels every sample with this depth."),
}


def ingest_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, (kind, metavar, help) in reversed(_OPTIONS.items()):
        command = click.option(name, type=kind, metavar=metavar, help=help)(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path())
@click.option("--out", required=True, type=click.Path(dir_okay=False), help="The data set, a .nc file.")
@ingest_options
def ingest(files: tuple[str, ...], out: str, **options: Any) -> None:
    """Turn SIO, WAV, FLAC or SAGA files into a data set.

    It holds pcsdm if tones are given, by --frequency or --env, and otherwise spectrum.
    """
    with quick_imports():
        from ..recordings.ingest import prepare
        from ..recordings.options import Options

    prepare(files, Options(**given(options))).write(out)
    click.echo(out)
