"""Ingesting a SWellEx-96 recording with its event's geometry, tones and ranges."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..files import PathLike
from ..recordings.contents import Contents
from ..recordings.deployment import channel_indices, open_sound
from ..recordings.ingest import prepare
from ..recordings.options import Options
from .experiment import EVENTS, PHONE_DEPTHS, S5, SAMPLE_RATE, SOURCES, Event, find_event
from .fetch import fetched_folder
from .tow import MARK, TRACK

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger(__name__)

_MAX_SPEED = 3.0  # m/s; the tow made 2.5, and the two sources' tones lie only 3 Hz apart


def convert_swellex(
    file: PathLike | None = None, out: PathLike | None = None, **options: Any
) -> "xr.Dataset":
    """The data set of a vertical-array recording, by default the fetched one, streamed to `out` if that is given.

    `event` is "S5" or "S59". `source`, "deep" or "shallow", picks its tones and labels its depth. The other
    options are those of `ingest`.
    """
    return prepare_event(file, **options).to_dataset(out)


def prepare_event(
    file: PathLike | None, event: str | None = None, source: str | None = None, **options: Any
) -> Contents:
    path = Path(file) if file else fetched_folder() / find_event(event or "S5").recording
    if not path.is_file():
        raise InputError(f"there is no file {path}. Give one that you have, or run uwsim swellex fetch.")
    sound = open_sound(path)
    simulated = sound.comment == MARK
    chosen = _event(path, event, simulated)
    if sound.channels != len(PHONE_DEPTHS) and "phone_depths" not in options:
        raise InputError(
            f"{path} has {sound.channels} channels, and the vertical array has {len(PHONE_DEPTHS)}. "
            "For another array, give --phone-depths and --sample-rate."
        )
    if "track" not in options:
        options["track"] = TRACK if simulated else _range_table(path, chosen)
    if "time_format" not in options:
        options.setdefault("start", chosen.start)
    contents = prepare(path, event_options(source, **options))
    contents.attributes["event"] = chosen.name
    if simulated:
        log.info("This is the simulated stand-in, not a recording of the sea.")
    if source == "deep":
        _unlabel(contents, chosen.deep_gaps)
    return contents


def event_options(source: str | None = None, **options: Any) -> Options:
    """The options of `ingest`, with the experiment's values for those that are not given."""
    if source not in (None, *SOURCES):
        raise InputError(f"there is no source {source!r}. Choose from {', '.join(SOURCES)}.")
    sources = [SOURCES[source]] if source else SOURCES.values()
    defaults: dict[str, Any] = {
        "env": "swellex96",
        "frequency": sorted(tone for each in sources for tone in each.tones),
        "sample_rate": SAMPLE_RATE,
        "snapshots": 1,
        "max_speed": _MAX_SPEED,
        "store": "pcsdm,spectrum",
        "source_depth": SOURCES[source].depth if source else None,
    }
    if "env" in options:  # the user's scenario has the say, as in `ingest`
        del defaults["snapshots"]
        if not source:
            del defaults["frequency"]
    if "phone_depths" not in options:
        channels = channel_indices(options.get("channels"), len(PHONE_DEPTHS), "the vertical array")
        options["phone_depths"] = np.take(PHONE_DEPTHS, channels)
    return Options(**defaults | options)


def _event(path: Path, name: str | None, simulated: bool) -> Event:
    known = (
        S5
        if simulated
        else next((event for event in EVENTS.values() if event.stamp in path.name.upper()), None)
    )
    event = find_event(name) if name else known or S5
    if known and known != event:
        raise InputError(f"{path} is from event {known.name}, not {event.name}. Leave out --event.")
    return event


def _range_table(recording: Path, event: Event) -> Path | None:
    """Beside the recording, as it was unpacked there, or in the cache."""
    for folder in (recording.parent, recording.parent / f"RangeEvent{event.name}", fetched_folder()):
        if (table := folder / event.range_table).is_file():
            return table
    log.warning(
        "%s is not beside the recording, so the samples have no ranges. Give it with --track.",
        event.range_table,
    )
    return None


def _unlabel(contents: Contents, gaps: tuple[tuple[float, float], ...]) -> None:
    """Take the labels from every sample that touches a gap."""
    starts = contents.labels["time"]
    ends = starts + contents.attributes["segment"] * contents.attributes["snapshots"]
    for first, last in gaps:
        for name, unknown in (("source_range", np.nan), ("source_depth", np.nan), ("submerged", -1)):
            if name in contents.labels:
                contents.labels[name][(ends > first) & (starts < last)] = unknown
