"""Turning recordings into data sets in the layout of the simulations."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..dataset.layout import parse_store
from ..errors import InputError
from ..files import PathLike
from ..limits import check_limit
from ..version import VERSION
from .contents import Arrays, Contents
from .deployment import AUDIO_SUFFIXES, SIO_SUFFIXES, channel_indices, open_deployment
from .options import Options, flag
from .saga import read_saga
from .segments import Segmenter
from .splits import split_samples
from .tones import SHORTEST_SEGMENT, ToneFollower
from .tracks import Track, read_track

if TYPE_CHECKING:
    import xarray as xr

log = logging.getLogger(__name__)

_MATRICES = ("pcsdm", "mcsdm")
_FOR_SOUND_ONLY = ("sample_rate", "segment", "snapshots", "split", "start", "time_format", "track")
_BLOCK_ELEMENTS = 1 << 20  # of matrices, formed at a time


def ingest(files: PathLike | Iterable[PathLike], out: PathLike | None = None, **options: Any) -> "xr.Dataset":
    """A data set from an SIO, WAV, FLAC or SAGA file, or from a deployment's many time-stamped files.

    It is streamed to the netCDF file `out` and opened lazily, or without `out` is held in memory. The options
    are those of `uwsim ingest`: env, phone_depths, channels (from 1), frequency, sample_rate, segment, snapshots,
    max_speed, store, split, start, time_format, track, array_position and source_depth.
    """
    return prepare(files, Options(**options)).to_dataset(out)


def prepare(files: PathLike | Iterable[PathLike], options: Options) -> Contents:
    """Check the files' headers, the track and the options. The sound is read as the blocks are taken."""
    paths = [Path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise InputError("no recording was given")
    for path in paths:
        if not path.is_file():
            raise InputError(f"there is no file {path}")
    others = [path for path in paths if path.suffix.lower() not in SIO_SUFFIXES + AUDIO_SUFFIXES]
    if 0 < len(others) < len(paths):
        raise InputError(f"{others[0]} is not an SIO, WAV or FLAC file, as the others are. Leave it out.")
    contents, store = (_from_saga if others else _from_sound)(paths, options)
    contents.attributes.update(recording=paths[0].name, store=",".join(store), package_version=VERSION)
    simulated = contents.attributes.get("comment", "").startswith("SIMULATED")
    contents.attributes["origin"] = "simulated" if simulated else "recorded"
    depth = np.full(contents.size, np.nan if options.source_depth is None else float(options.source_depth))
    contents.labels["source_depth"] = depth
    if options.scenario:
        _place_in_scenario(contents, options, store)
    elif "mcsdm" in store:
        raise InputError("mcsdm needs the modes of an ocean. Give --env.")
    return replace(contents, blocks=_stored(contents.blocks, store, contents.coordinates.get("mode_filter")))


def _from_sound(paths: Sequence[Path], options: Options) -> tuple[Contents, tuple[str, ...]]:
    deployment = open_deployment(paths, options.sample_rate, options.start_time, options.time_format)
    first, rate, frequencies = deployment.first, deployment.sample_rate, options.frequencies
    default = "spectrum" if frequencies is None else "pcsdm"
    store = parse_store(options.store or default, (*_MATRICES, "snapshots", "spectrum"))
    channels = channel_indices(options.channels, first.channels, first.path)
    length = round((options.segment or 1.0) * rate)
    if length < SHORTEST_SEGMENT:
        raise InputError(
            f"--segment holds {length} points at {rate:g} Hz, and needs {SHORTEST_SEGMENT}. Lengthen it."
        )
    segmenter = Segmenter(deployment, channels, length, options.snapshot_count)
    if (longest := max(run.length for run in deployment.runs) / rate) < segmenter.duration:
        raise InputError(
            f"{first.path}: a sample takes {segmenter.duration:g} s, and the longest stretch of sound lasts "
            f"{longest:g} s. Lower --segment or --snapshots."
        )
    check_limit("points in a segment of every channel", length * len(channels), "--segment")

    coordinates = {
        "phone_depth": _depths(options, channels, first.channels, first.path, store != ("spectrum",))
    }
    follower = None
    if store != ("spectrum",):
        coordinates["frequency"] = _tones(frequencies, rate, length)
        follower = ToneFollower(coordinates["frequency"], rate, length, options.max_speed)
    if "spectrum" in store:
        coordinates["bin"] = segmenter.bins
    times, track = segmenter.times(), options.track
    if track is not None and not isinstance(track, Track):
        track = read_track(track, deployment.start, options.array_position)
    labels = {
        "time": times,
        "source_range": _ranges(track, times + segmenter.duration / 2, options),
        "split": split_samples(times, options.split),
    }
    attributes = {
        "fingerprint": _fingerprint(deployment.digest(), length, segmenter.snapshots),
        "sample_rate": rate,
        "segment": length / rate,
        "snapshots": segmenter.snapshots,
        "channels": np.array(channels) + 1,
        **({"start_time": deployment.start.isoformat()} if deployment.start else {}),
        **({"comment": first.comment} if first.comment else {}),
    }
    return Contents(coordinates, labels, segmenter.blocks(follower, "spectrum" in store), attributes), store


def _from_saga(paths: Sequence[Path], options: Options) -> tuple[Contents, tuple[str, ...]]:
    first, *rest = files = [read_saga(path) for path in paths]
    if needless := [flag(name) for name in _FOR_SOUND_ONLY if getattr(options, name) is not None]:
        raise InputError(f"{paths[0]} holds matrices, not sound. Leave out {' and '.join(needless)}.")
    store = parse_store(options.store or "pcsdm", _MATRICES)
    for path, other in zip(paths[1:], rest, strict=True):
        if not all(
            np.array_equal(getattr(other, key), getattr(first, key))
            for key in ("frequencies", "phone_depths")
        ):
            raise InputError(f"{path} has other frequencies or phones than {paths[0]}. Ingest them apart.")
    tones = np.arange(len(first.frequencies))
    if options.frequency is not None:
        wanted = np.ravel(options.frequency)
        tones = abs(first.frequencies - wanted[:, None]).argmin(axis=1)
        if not np.allclose(first.frequencies[tones], wanted, rtol=1e-3) or len(set(tones)) < len(tones):
            raise InputError(
                f"--frequency: {paths[0]} holds {', '.join(f'{f:g}' for f in first.frequencies)} Hz."
            )
    phones = channel_indices(options.channels, len(first.phone_depths), paths[0])
    depths = first.phone_depths[phones]
    if options.phone_depths is not None:
        depths = _depths(options, phones, len(first.phone_depths), paths[0], needed=True)
    matrices = np.concatenate([file.matrices for file in files])
    attributes = {
        "fingerprint": _fingerprint(hashlib.sha256(matrices.tobytes()).hexdigest()),
        "comment": first.title,
    }
    coordinates = {"frequency": first.frequencies[tones], "phone_depth": depths}
    blocks = [{"pcsdm": matrices[:, tones][:, :, phones][..., phones]}]
    return Contents(coordinates, {"source_range": np.full(len(matrices), np.nan)}, blocks, attributes), store


def _depths(options: Options, channels: list[int], count: int, path: Path, needed: bool) -> np.ndarray:
    """The chosen channels' depths, from a list of theirs or of all `count` channels'."""
    if (depths := options.depths) is None:
        if needed:
            raise InputError(f"{path} does not hold its phones' depths. Give --phone-depths or --env.")
        return np.full(len(channels), np.nan)
    if len(depths) not in (len(channels), count):
        given = "--env" if options.phone_depths is None else "--phone-depths"
        chosen = f", of which --channels names {len(channels)}" if options.channels is not None else ""
        raise InputError(
            f"{given} gives {len(depths)} depths, but {path} has {count} channels{chosen}. "
            "Give one depth for each, or choose among them with --channels."
        )
    return depths if len(depths) == len(channels) else depths[channels]


def _tones(frequencies: np.ndarray | None, rate: float, length: int) -> np.ndarray:
    if frequencies is None:
        raise InputError("matrices and snapshots need the tones to measure. Give --frequency or --env.")
    if frequencies.max() >= rate / 2:
        raise InputError(
            f"--frequency: {frequencies.max():g} Hz is not below the Nyquist frequency, {rate / 2:g} Hz. "
            "Leave it out, or check the sample rate."
        )
    # Closer than two bins, a tone lies in the window's main lobe about another, or about its own mirror image.
    lines = np.sort([-frequencies.min(), *frequencies, rate - frequencies.max()])
    if (closest := np.diff(lines).min()) * length / rate < 1.95:
        raise InputError(
            f"--frequency: segments of {length / rate:g} s cannot tell the tone at "
            f"{abs(lines[np.diff(lines).argmin()]):g} Hz from its neighbour or its mirror image. "
            f"Give a --segment of at least {2 / closest:.3g} s."
        )
    return frequencies


def _ranges(track: Track | None, times: np.ndarray, options: Options) -> np.ndarray:
    if track is None:
        return np.full(len(times), np.nan)
    ranges = track.ranges(times)
    if np.isnan(ranges).all():
        raise InputError(
            f"{options.track} runs from {track.times[0]:,.0f} to {track.times[-1]:,.0f} s after the recording's "
            f"start, and labels none of its {times[-1]:,.0f} s. Check the start, the dates and the time zone."
        )
    if unlabelled := np.isnan(ranges).sum():
        log.info("%d of %d samples lie outside the track, and have no range.", unlabelled, len(ranges))
    return ranges


def _fingerprint(*facts: object) -> str:
    """Of the samples alone, so that another choice of variables, labels or split is still the same set."""
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


def _place_in_scenario(contents: Contents, options: Options, store: tuple[str, ...]) -> None:
    """Record the ocean with the phones and tones that were measured, and add what follows from it."""
    assert options.scenario
    measured = {
        "array.depths": contents.coordinates["phone_depth"],
        "frequency": contents.coordinates.get("frequency"),
    }
    scenario = options.scenario.changed(
        {key: values.tolist() for key, values in measured.items() if values is not None}
    )
    contents.attributes["scenario"] = json.dumps(scenario.to_dict())
    if (reference := scenario.source.reference_depth) is not None:
        depth = contents.labels["source_depth"]
        contents.labels["submerged"] = np.where(np.isnan(depth), -1, depth > reference).astype(np.int8)
    if "mcsdm" in store:
        from ..processing.mode_filter import mode_filter

        contents.coordinates["mode_filter"] = mode_filter(scenario)


def _stored(
    blocks: Iterable[Arrays], store: tuple[str, ...], mode_filter: np.ndarray | None
) -> Iterator[Arrays]:
    """The variables of `store`, in blocks that are small even where their matrices are large."""
    if not set(store) & set(_MATRICES):
        yield from blocks
        return
    from ..processing.matrices import csdm, filter_csdm

    for whole in blocks:
        samples, tones, _, phones = whole.get("snapshots", whole.get("pcsdm")).shape  # type: ignore[union-attr]
        step = max(1, _BLOCK_ELEMENTS // (tones * phones**2))
        for first in range(0, samples, step):
            block = {name: values[first : first + step] for name, values in whole.items()}
            if "pcsdm" not in block:
                block["pcsdm"] = csdm(block["snapshots"])
            if mode_filter is not None:
                block["mcsdm"] = filter_csdm(block["pcsdm"], mode_filter)
            yield {name: block[name] for name in store}
