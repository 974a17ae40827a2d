"""The sections of a scenario, as frozen values that are checked when they are made."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_serializer,
    model_validator,
)

from ..errors import unknown_key
from ..limits import LIMITS, check_limit
from .numbers import Distribution, Number, Quantity, median, whole, written

_DEEPEST = 100e3
Distance = Annotated[float, Quantity("m", 0, may_vary=False)]
Depth = Annotated[Number, Quantity("m", 0, _DEEPEST, above_low=True)]
Shift = Annotated[Number, Quantity("m", -_DEEPEST, _DEEPEST)]
Roughness = Annotated[Number, Quantity("m", 0, 1e3)]
Speed = Annotated[Number, Quantity("m/s", 100, 20e3)]
WaterSpeed = Annotated[Number, Quantity("m/s", 1000, 2500)]
ShearSpeed = Annotated[Number, Quantity("m/s", 0, 20e3)]
SpeedChange = Annotated[Number, Quantity("m/s", -20e3, 20e3)]
Density = Annotated[Number, Quantity("kg/m³", 100, 25e3)]
Attenuation = Annotated[Number, Quantity("attenuation_unit", 0)]
Range = Annotated[Number, Quantity("m", 0, 20e6, above_low=True)]
Level = Annotated[Number, Quantity("dB", -150, 150)]
Count = Annotated[int, Field(strict=True, ge=1), BeforeValidator(whole)]
GAIN, PHASE = Quantity("dB", -100, 100), Quantity("degrees", -1e4, 1e4)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, dict) and cls.model_config["extra"] == "forbid":
            for key in table:
                if key not in cls.model_fields:
                    raise ValueError(unknown_key(key, cls.model_fields))
        return table


def replace_distributions(value: Any, replace: Callable[[str, Distribution], Any], key: str = "") -> Any:
    """A copy, unchecked, with each distribution replaced. Keys read as in "layer1_speed"."""
    if isinstance(value, Distribution):
        return replace(key, value)
    if isinstance(value, Section):
        prefix = key and key + "_"
        changes = {name: replace_distributions(item, replace, prefix + name) for name, item in value}
        return value.model_copy(update=changes)
    if isinstance(value, tuple) and {Distribution, Layer, Station} & set(map(type, value)):
        return tuple(replace_distributions(item, replace, f"{key}{n}") for n, item in enumerate(value, 1))
    return value


def _rising(values: Any, what: str) -> None:
    for above, below in pairwise(values):
        if below <= above:
            raise ValueError(f"the {what} must increase, but {below:g} m follows {above:g} m")


class Profile(Section):
    """Sound speed by depth: the mean, plus each EOF times a standard normal draw, within two optional bounds."""

    depth: tuple[Distance, ...] = Field(min_length=1, max_length=LIMITS["profile points"])
    mean: tuple[WaterSpeed, ...]
    eofs: tuple[tuple[Annotated[float, Quantity("m/s", may_vary=False)], ...], ...] = ()
    steepest_rise: Annotated[float, Quantity("m/s per m", -100, 100, may_vary=False)] | None = None
    slowest: Annotated[float, Quantity("m/s", 1000, 2000, may_vary=False)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_points(cls, points: Any) -> Any:
        if isinstance(points, dict | Profile):
            return points
        if not isinstance(points, list | tuple) or any(np.shape(point) != (2,) for point in points):
            raise ValueError('give [[depth, speed], ...], a file name, or { casts = "ctd/*.cnv" }')
        return {"depth": [point[0] for point in points], "mean": [point[1] for point in points]}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _rising(self.depth, "depths")
        if any(len(values) != len(self.depth) for values in (self.mean, *self.eofs)):
            raise ValueError(f"the mean and each EOF need {len(self.depth)} values, one for each depth")
        return self


class SpeedError(Section):
    sd: Annotated[Number, Quantity("m/s", 0, 100)]
    correlation_depth: Annotated[float, Quantity("m", 0, above_low=True, may_vary=False)]


class Seawater(Section):
    """What Francois and Garrison's absorption depends on."""

    temperature: Annotated[Number, Quantity("°C", -3, 45)]
    salinity: Annotated[Number, Quantity("PSU", 0, 50)] = 35.0
    ph: Annotated[Number, Quantity("1", 5, 10)] = 8.0
    depth: Annotated[Number, Quantity("m", 0, 12e3)] = 0.0


class Station(Section):
    """A point of the bathymetry: its range from the array, and its change of water depth."""

    range: Distance
    change: Shift

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, pair: Any) -> Any:
        return dict(zip(("range", "change"), pair, strict=True)) if np.shape(pair) == (2,) else pair

    @model_serializer
    def _as_pair(self) -> list[Any]:
        return [self.range, written(self.change)]


class Water(Section):
    depth: Depth
    profile: Profile
    speed_error: SpeedError | None = None
    bathymetry: tuple[Station, ...] = Field((), max_length=LIMITS["profile points"])
    density: Density = 1000.0
    attenuation: Attenuation = 0.0
    absorption: Seawater | Literal["thorp"] | None = None
    surface: Literal["vacuum", "rigid"] = "vacuum"
    roughness: Roughness = 0.0

    @field_validator("absorption", mode="before")
    @classmethod
    def _a_known_law(cls, law: Any) -> Any:
        if not isinstance(law, dict | Seawater | None) and law != "thorp":
            raise ValueError('give "thorp", or { temperature = 10, salinity = 35 } for Francois and Garrison')
        return law

    @field_validator("bathymetry")
    @classmethod
    def _from_the_array_out(cls, stations: tuple[Station, ...]) -> tuple[Station, ...]:
        _rising([station.range for station in stations], "ranges")
        if stations and stations[0].range > 0:
            return (Station(range=0.0, change=0.0), *stations)
        if stations and stations[0].change != 0:
            raise ValueError("it lists changes from water.depth, so at range 0 the change must be 0")
        return stations


class Solid(Section):
    attenuation: Attenuation = 0.0
    shear_speed: ShearSpeed = 0.0
    shear_attenuation: Attenuation = 0.0
    roughness: Roughness = 0.0


class Layer(Solid):
    thickness: Annotated[Number, Quantity("m", 0, _DEEPEST)]
    speed: Speed
    density: Density
    speed_increase: SpeedChange = 0.0
    density_increase: Annotated[Number, Quantity("kg/m³", -25e3, 25e3)] = 0.0
    attenuation_increase: Annotated[Number, Quantity("attenuation_unit")] = 0.0
    shear_speed_increase: SpeedChange = 0.0


class Halfspace(Solid):
    boundary: Literal["halfspace", "rigid", "vacuum"] = "halfspace"
    speed: Speed | None = None
    density: Density | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.boundary == "halfspace":
            if self.speed is None or self.density is None:
                raise ValueError('give its speed and density, or boundary = "rigid" or "vacuum"')
        elif self.speed or self.density or self.attenuation or self.shear_speed or self.shear_attenuation:
            raise ValueError(f"a {self.boundary} boundary has no speed, density or attenuation; remove them")
        return self


class EvenDepths(Section):
    first: Depth
    spacing: Shift
    count: Count


class Array(Section):
    depths: Any  # EvenDepths, or a tuple of depths
    anchor: Literal["surface", "seabed"] = "surface"
    offset: Shift = 0.0
    tilt: Annotated[Number, Quantity("degrees", -90, 90)] = 0.0
    gain_error: Any = 0.0  # a number, drawn for each phone, or a tuple with one for each
    phase_error: Any = 0.0

    @field_validator("depths")
    @classmethod
    def _depths(cls, depths: Any) -> EvenDepths | tuple[Number, ...]:
        if isinstance(depths, dict | EvenDepths):
            even = EvenDepths.model_validate(depths)
            check_limit("phones", even.count, "too many")
            return even
        depths = depths if isinstance(depths, list | tuple) else [depths]
        check_limit("phones", len(depths), "too many")
        if not depths:
            raise ValueError("give at least one phone")
        return tuple(map(Quantity("m", 0, _DEEPEST, above_low=True).parse, depths))

    @field_validator("gain_error", "phase_error")
    @classmethod
    def _by_phone(cls, value: Any, field: Any) -> Number | tuple[Number, ...]:
        quantity = GAIN if field.field_name == "gain_error" else PHASE
        return tuple(map(quantity.parse, value)) if isinstance(value, list | tuple) else quantity.parse(value)

    @model_validator(mode="after")
    def _one_for_each_phone(self) -> Self:
        for name, errors in (("gain_error", self.gain_error), ("phase_error", self.phase_error)):
            if isinstance(errors, tuple) and len(errors) != len(self.nominal_depths):
                raise ValueError(f"{name} has {len(errors)} values for {len(self.nominal_depths)} phones")
        return self

    @model_serializer(mode="wrap")
    def _as_written(self, serialize: Any) -> dict[str, Any]:
        table: dict[str, Any] = serialize(self)
        for name in table.keys() & {"depths", "gain_error", "phase_error"}:
            if not isinstance(value := getattr(self, name), EvenDepths):
                table[name] = list(map(written, value)) if isinstance(value, tuple) else written(value)
        return table

    @property
    def nominal_depths(self) -> np.ndarray:
        if isinstance(self.depths, EvenDepths):
            return median(self.depths.first) + median(self.depths.spacing) * np.arange(self.depths.count)
        return np.array([median(depth) for depth in self.depths])


class Source(Section):
    range: Range
    depth: Depth
    reference_depth: Annotated[float, Quantity("m", 0, above_low=True, may_vary=False)] | None = None


class Interferer(Section):
    range: Range
    depth: Depth
    inr: Level  # as the signal's snr


class Signal(Section):
    snapshots: Count = Field(default=10, le=LIMITS["snapshots"])
    snr: Level = 10.0
    surface_noise: Annotated[Number, Quantity("1", 0, 1)] = 0.0  # its share of the noise power


class ModeFilter(Section):
    modes: Count | None = Field(default=None, le=LIMITS["modes"])
    rcond: Annotated[float, Quantity("1", 0, 0.999, may_vary=False)] = 0.1


class Splits(Section):
    train: Annotated[float, Quantity("1", 0, may_vary=False)] = 0.0
    validation: Annotated[float, Quantity("1", 0, may_vary=False)] = 0.0
    test: Annotated[float, Quantity("1", 0, may_vary=False)] = 0.0

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.train + self.validation + self.test:
            raise ValueError("give a share to at least one of train, validation and test")
        return self


class SampleSet(Section):
    """A set's size and splits. Its other keys override the scenario's."""

    model_config = ConfigDict(extra="allow")

    size: Count | None = Field(default=None, le=LIMITS["samples"])
    splits: Splits = Field(default_factory=lambda: Splits(test=1.0))
