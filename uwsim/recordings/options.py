"""The options of `ingest`, checked as far as they can be without the recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..files import PathLike
from ..limits import check_limit
from .times import as_utc, parse_time
from .tracks import Track

if TYPE_CHECKING:
    from ..scenario.load import Env
    from ..scenario.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class Options:
    env: "Env | None" = None
    phone_depths: ArrayLike | None = None
    channels: Sequence[int] | None = None
    frequency: ArrayLike | None = None
    sample_rate: float | None = None
    segment: float | None = None
    snapshots: int | None = None
    max_speed: float = 5.0
    store: str | Sequence[str] | None = None
    split: str | None = None
    start: str | datetime | None = None
    time_format: str | None = None
    track: PathLike | Track | None = None
    array_position: tuple[float, float] | None = None
    source_depth: float | None = None

    def __post_init__(self) -> None:
        for name in ("frequency", "sample_rate", "segment", "snapshots", "source_depth", "phone_depths"):
            values = self._numbers(name)
            lowest = 0 if name.endswith(("depth", "depths")) else math.ulp(0)
            if values is not None and not (values.size and np.all((values >= lowest) & (values < 1e12))):
                raise InputError(f"{flag(name)} must be positive and finite, not {getattr(self, name)}.")
        if not isinstance(self.snapshots or 1, Integral):
            raise InputError(f"--snapshots must be a whole number, not {self.snapshots}.")
        check_limit("snapshots", self.snapshots or 1, "--snapshots")
        if (tones := self._numbers("frequency")) is not None:
            check_limit("frequencies", len(tones), "--frequency")
            if len(set(tones)) < len(tones):
                raise InputError("--frequency lists a tone twice.")
        if not 0 <= self.max_speed <= 100:
            raise InputError(f"--max-speed must be from 0 to 100 m/s, not {self.max_speed}.")
        place = self.array_position
        if place is not None and not (len(place) == 2 and abs(place[0]) <= 90 and abs(place[1]) <= 360):
            raise InputError("--array-position must be LAT,LON in decimal degrees, as in 32.67,-117.36.")

    def _numbers(self, name: str) -> np.ndarray | None:
        if (value := getattr(self, name)) is None:
            return None
        try:
            return np.array(value, float).ravel()
        except (TypeError, ValueError):
            raise InputError(f"{flag(name)} must be numbers, not {value!r}.") from None

    @cached_property
    def scenario(self) -> "Scenario | None":
        if self.env is None:
            return None
        from ..scenario.load import load_scenario

        return load_scenario(self.env)

    @property
    def frequencies(self) -> np.ndarray | None:
        return (
            self.scenario.frequencies
            if self.scenario and self.frequency is None
            else self._numbers("frequency")
        )

    @property
    def depths(self) -> np.ndarray | None:
        given = self._numbers("phone_depths")
        return self.scenario.phone_depths if self.scenario and given is None else given

    @property
    def snapshot_count(self) -> int:
        return int(self.snapshots or (self.scenario.signal.snapshots if self.scenario else 1))

    @property
    def start_time(self) -> datetime | None:
        try:
            return (
                parse_time(self.start) if isinstance(self.start, str) else self.start and as_utc(self.start)
            )
        except ValueError as error:
            raise InputError(f"--start: {error}") from None


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
