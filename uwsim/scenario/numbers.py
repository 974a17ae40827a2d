"""The numbers of a scenario: fixed, or distributions."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, cast

import numpy as np
from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from ..oceans import Floats

KINDS = ("uniform", "normal", "loguniform", "choice")


@dataclass(frozen=True)
class Quantity:
    """What a key measures and the values it can take. As an annotation, it checks a scenario's field."""

    unit: str
    low: float = -math.inf
    high: float = math.inf
    above_low: bool = False  # `low` itself is impossible
    may_vary: bool = True

    def allows(self, values: Any) -> Any:
        return (values > self.low if self.above_low else values >= self.low) & (values <= self.high)

    def parse(self, value: object) -> "float | Distribution":
        if isinstance(value, dict) and self.may_vary:
            number: float | Distribution = Distribution.parse(value, self)
        elif isinstance(value, list) and self.may_vary:
            raise ValueError("give one number, or a distribution such as { uniform = [1, 2] }, not a list")
        else:
            number = _finite(value)
        if not self.allows(typical := median(number)):
            bounds = f"{'above' if self.above_low else 'at least'} {self.low:g}"
            bounds += f" and at most {self.high:g}" if self.high < math.inf else ""
            hint = " (1 g/cm³ is 1000 kg/m³)" if self.unit == "kg/m³" else ""
            raise ValueError(f"{typical:g} is impossible; it must be {bounds} {self.unit}{hint}")
        return number

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        as_written = core_schema.plain_serializer_function_ser_schema(written)
        return core_schema.no_info_plain_validator_function(self.parse, serialization=as_written)


def written(number: Any) -> Any:
    """A number as a scenario file has it."""
    return {number.kind: list(number.values)} if isinstance(number, Distribution) else number


def _finite(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(cast(float, value)) < 1e300:
        cure = ". Write one as 1.5 and a list as [1, 2], without quotes or units." * isinstance(value, str)
        raise ValueError(f"{value!r:.60} is not a finite number{cure}")
    return float(value)


def whole(value: Any) -> Any:
    """An int for a count that is written as 1e6 or 10.0, which TOML takes for a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


@dataclass(frozen=True)
class Distribution:
    """A random number. It is drawn by inverting its cumulative distribution, so it is easily cut to a range."""

    kind: str
    values: tuple[float, ...]
    quantity: Quantity

    @classmethod
    def parse(cls, table: dict[str, Any], quantity: Quantity) -> "Distribution":
        kind, values = next(iter(table.items()), (None, None))
        if len(table) != 1 or kind not in KINDS or not isinstance(values, list | tuple) or not values:
            raise ValueError(f"a distribution is one of {', '.join(KINDS)}, as in {{ uniform = [1, 2] }}")
        values = tuple(map(_finite, values))
        if kind == "choice":
            return cls(kind, tuple(sorted(values)), quantity)
        if kind == "normal" and (len(values) != 2 or values[1] < 0):
            raise ValueError("normal takes [mean, sd], with sd at least 0")
        if kind != "normal" and (len(values) != 2 or values[0] > values[1]):
            raise ValueError(f"{kind} takes [low, high], in that order")
        if kind == "loguniform" and values[0] <= 0:
            raise ValueError("loguniform needs bounds above 0")
        return cls(kind, values, quantity)

    def quantile(self, share: Any) -> Floats:
        """The value that this share of draws stays below."""
        if self.kind == "choice":
            places = np.ceil(np.multiply(share, len(self.values))).astype(int) - 1
            return np.array(self.values)[places.clip(0)]
        a, b = self.values
        if self.kind == "normal":
            return a + b * standard_normal(share)
        return a + (b - a) * np.asarray(share) if self.kind == "uniform" else a * (b / a) ** np.asarray(share)

    def share_up_to(self, value: Any) -> Floats:
        """The share of draws at or below a value."""
        a, b = self.values[0], self.values[-1]
        if self.kind == "choice":
            return np.searchsorted(self.values, value, side="right") / len(self.values)
        if b == (0 if self.kind == "normal" else a):
            return np.greater_equal(value, a).astype(float)
        if self.kind == "normal":
            from scipy.special import ndtr

            return ndtr((value - a) / b)
        value = np.clip(value, a, b)
        return (value - a) / (b - a) if self.kind == "uniform" else np.log(value / a) / np.log(b / a)


Number = float | Distribution


def standard_normal(share: Any) -> Floats:
    from scipy.special import ndtri  # slow to import, and a fixed ocean never needs it

    return ndtri(share)


def median(number: Number) -> float:
    if not isinstance(number, Distribution):
        return number
    return number.values[0] if number.kind == "normal" else float(number.quantile(0.5))


def extent(number: Number) -> tuple[float, float]:
    """The least and the greatest value to expect: a normal's mean ± 4 sd, within what is possible."""
    if not isinstance(number, Distribution):
        return number, number
    a, b = number.values[0], number.values[-1]
    low, high = (a - 4 * b, a + 4 * b) if number.kind == "normal" else (a, b)
    return max(low, number.quantity.low), min(high, number.quantity.high)
