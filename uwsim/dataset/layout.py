"""The names, dimensions and units of a data set's variables."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")


class Variable(NamedTuple):
    dimensions: tuple[str, ...]
    dtype: str  # in a file, a complex one ends in a dimension `ri` of its real and imaginary parts
    units: str
    long_name: str
    flags: tuple[str, ...] = ()

    @property
    def attributes(self) -> dict[str, Any]:
        flags = {
            "flag_values": np.arange(len(self.flags), dtype=self.dtype),
            "flag_meanings": " ".join(self.flags),
        }
        return {"units": self.units, "long_name": self.long_name} | (flags if self.flags else {})


_SAMPLE, _BAND = ("sample",), ("sample", "frequency")
VARIABLES = {
    "sample": Variable(_SAMPLE, "i8", "1", "index in the set"),
    "frequency": Variable(("frequency",), "f8", "Hz", "frequency"),
    "phone_depth": Variable(("phone",), "f8", "m", "nominal depth of the phone"),
    "mode_filter": Variable(("frequency", "mode", "phone"), "c16", "1", "mode filter H: mcsdm = H pcsdm H^H"),
    "pcsdm": Variable((*_BAND, "phone", "phone2"), "c8", "1", "phone-space cross-spectral density matrix"),
    "mcsdm": Variable((*_BAND, "mode", "mode2"), "c8", "1", "mode-space cross-spectral density matrix"),
    "snapshots": Variable((*_BAND, "snapshot", "phone"), "c8", "1", "snapshots of signal and noise"),
    "pressure": Variable((*_BAND, "phone"), "c8", "1", "noise-free field of a unit source"),
    "spectrum": Variable(("sample", "phone", "bin"), "f4", "1", "magnitude of the FFT"),
    "bin": Variable(("bin",), "f8", "Hz", "frequency of the FFT bin"),
    "time": Variable(_SAMPLE, "f8", "s", "time from the start of the recording"),
    "source_range": Variable(_SAMPLE, "f8", "m", "range of the source"),
    "source_depth": Variable(_SAMPLE, "f8", "m", "depth of the source"),
    "snr": Variable(_SAMPLE, "f8", "dB", "signal-to-noise ratio"),
    "submerged": Variable(_SAMPLE, "i1", "1", "source below the reference depth", ("surface", "submerged")),
    "split": Variable(_SAMPLE, "i1", "1", "split", SPLITS),
    "environment": Variable(_SAMPLE, "i8", "1", "index of the ocean"),
    "surface_noise": Variable(_SAMPLE, "f8", "1", "share of the noise power from the surface"),
    "interferer_range": Variable(_SAMPLE, "f8", "m", "range of the interferer"),
    "interferer_depth": Variable(_SAMPLE, "f8", "m", "depth of the interferer"),
    "interferer_inr": Variable(_SAMPLE, "f8", "dB", "interferer-to-noise ratio"),
    "profile_depth": Variable(("profile_depth",), "f8", "m", "depth of the profile's point"),
    "water_profile": Variable(("sample", "profile_depth"), "f8", "m/s", "drawn sound speed"),
}
FILL_VALUES = {"submerged": -1}


def parse_store(store: str | Iterable[str], allowed: tuple[str, ...]) -> tuple[str, ...]:
    """The variables that a list or comma-separated text names, in the order of `allowed`."""
    names = {name.strip().lower() for name in (store.split(",") if isinstance(store, str) else store)}
    if not names or names - set(allowed):
        raise InputError(
            f"cannot store {', '.join(sorted(names - set(allowed)))!r}. Choose from {', '.join(allowed)}."
        )
    return tuple(name for name in allowed if name in names)
