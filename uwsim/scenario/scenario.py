"""A whole scenario, and the variants of it that a run needs."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_validator, model_validator

from ..errors import InputError
from ..limits import LIMITS, check_limit
from ..oceans import Floats
from .numbers import Quantity, median
from .overrides import overridden
from .sections import (
    Array,
    Count,
    Halfspace,
    Interferer,
    Layer,
    ModeFilter,
    SampleSet,
    Section,
    Signal,
    Source,
    Splits,
    Water,
    replace_distributions,
)

SITE_SECTIONS = ("water", "layer", "halfspace", "array")

Frequency = Annotated[float, Quantity("Hz", 1e-3, 1e7, may_vary=False)]
PhaseSpeed = Annotated[float, Quantity("m/s", 0, may_vary=False)]


def _one_set() -> dict[str, SampleSet]:
    return {"data": SampleSet(splits=Splits(train=70, validation=15, test=15))}


class Scenario(Section):
    """A site, its array and its sources. docs/scenarios.md describes each key."""

    name: str = "scenario"
    frequency: tuple[Frequency, ...] = Field(min_length=1, max_length=LIMITS["frequencies"])
    attenuation_unit: Literal["dB/wavelength", "dB/(m kHz)", "dB/m", "Np/m"] = "dB/wavelength"
    min_phase_speed: PhaseSpeed = 0.0
    max_phase_speed: PhaseSpeed | None = None
    samples_per_environment: Count = Field(1, le=LIMITS["samples"])
    water: Water
    layer: tuple[Layer, ...] = Field((), max_length=LIMITS["layers"])
    halfspace: Halfspace
    array: Array
    source: Source
    interferer: Interferer | None = None
    signal: Signal = Field(default_factory=Signal)
    mode_filter: ModeFilter = Field(default_factory=ModeFilter)
    sets: dict[str, SampleSet] = Field(default_factory=_one_set, min_length=1)

    @field_validator("frequency", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("sets")
    @classmethod
    def _usable_as_file_names(cls, sets: dict[str, SampleSet]) -> dict[str, SampleSet]:
        for name in sets:
            if not re.fullmatch(r"\w[\w .+-]{0,99}", name) or re.search(r"-\d{5,}$", name):
                raise ValueError(f"{name!r} cannot name a file; use letters, digits and underscores")
        if len({name.casefold() for name in sets}) < len(sets):
            raise ValueError("two sets differ only in letter case, and would share a file on some disks")
        return sets

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.frequency)) < len(self.frequency):
            raise ValueError("frequency: a value is listed twice")
        if self.max_phase_speed is not None and self.max_phase_speed <= self.min_phase_speed:
            raise ValueError("max_phase_speed must be above min_phase_speed")
        check_limit(
            "values in a sample", len(self.frequency) * len(self.phone_depths) ** 2, "frequencies × phones²"
        )
        return self

    @property
    def frequencies(self) -> Floats:
        return np.array(self.frequency)

    @property
    def phone_depths(self) -> Floats:
        """The nominal depths, in the scenario's order."""
        return self.array.nominal_depths

    def to_dict(self) -> dict[str, Any]:
        """The table that `load_scenario` turns back into this scenario, with what was read from other files."""
        return self.model_dump(mode="json", exclude_none=True)

    def changed(self, overrides: dict[str, Any]) -> "Scenario":
        """This scenario with some keys set by their full names, checked again."""
        return checked(overridden(self.to_dict(), overrides), self.name)

    def for_set(self, name: str) -> "Scenario":
        """The scenario of one set: its overrides applied, and no other set."""
        if name not in self.sets:
            raise InputError(f"{self.name} has no set {name!r}. It has {', '.join(self.sets)}.")
        chosen = self.sets[name]
        table = overridden(self.to_dict(), chosen.model_extra or {})
        table["sets"] = {name: {"size": chosen.size, "splits": chosen.splits}}
        return checked(table, f"{self.name}, set {name}")

    def nominal(self) -> "Scenario":
        """The same with one fixed ocean and array: each distribution's median, and the mean profile."""
        site = {
            name: replace_distributions(getattr(self, name), lambda key, number: median(number))
            for name in SITE_SECTIONS
        }
        profile = site["water"].profile.model_copy(update={"eofs": ()})
        site["water"] = site["water"].model_copy(update={"profile": profile, "speed_error": None})
        return self.model_copy(update=site)


def checked(table: dict[str, Any], where: str) -> Scenario:
    """The scenario in a table, or an error that names `where`, the key and the cause."""
    try:
        return Scenario.model_validate(table)
    except ValidationError as failure:
        error = failure.errors()[0]
    # pydantic's path counts from 0, and has the names of types in it where a key takes several.
    parts = (str(part + 1) if isinstance(part, int) else part for part in error["loc"])
    key = ".".join(part for part in parts if re.fullmatch(r"[\w +-]+", part) and part != "Seawater")
    if error["type"] == "missing":
        raise InputError(f"{where}: {key} is missing")
    if error["type"] == "tuple_type" and key == "layer":
        raise InputError(f"{where}: write each layer under [[layer]], with double brackets")
    if error["type"] == "model_type":
        raise InputError(f"{where}: {key} must be a table of keys, not {error['input']!r:.60}")
    cause = error["msg"].removeprefix("Value error, ").replace("Tuple", "The list").replace("tuple", "list")
    raise InputError(f"{where}: {key}{key and ': '}{cause}{_home(cause)}")


def _home(cause: str) -> str:
    """Where an unknown key belongs, if one other place takes it. In TOML a key falls under the heading above it."""
    unknown = re.search(r"unknown key '(\w+)'", cause)
    places: dict[str, type[Section]] = {
        "above the first heading": Scenario,
        "under [water]": Water,
        "under [[layer]]": Layer,
        "under [halfspace]": Halfspace,
        "under [array]": Array,
        "under [source]": Source,
        "under [signal]": Signal,
        "under [mode_filter]": ModeFilter,
        "under [sets.NAME]": SampleSet,
    }
    homes = [place for place, kind in places.items() if unknown and unknown[1] in kind.model_fields]
    return f". It is a key {homes[0]}." if len(homes) == 1 else ""
