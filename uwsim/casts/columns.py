"""From a table's columns, in whatever units they name, to depth and sound speed."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from ..tables import METRES, Column, Table

FILL_VALUES = (-9.99e-29, -99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999, 9999, 99999)


@dataclass(frozen=True)
class Quantity:
    """The names that a column may have, its factor to `unit` from each other unit, and what water allows."""

    names: str
    unit: str
    factors: dict[str, float]
    low: float
    high: float

    def column(self, table: Table) -> Column | None:
        return table.find(*self.names.split())

    def read(self, column: Column) -> np.ndarray:
        """The column in `unit`, with NaN for a fill value."""
        factor = column.factor(self.factors)
        values = column.numbers()
        values[np.isin(values, FILL_VALUES)] = np.nan
        zero = _ZEROS.get(column.unit, 0.0) if self is TEMPERATURE else 0.0
        return (values - zero) * factor

    def excludes(self, values: np.ndarray) -> np.ndarray:
        return (values < self.low) | (values > self.high)


def _each(units: str, factor: float) -> dict[str, float]:
    return dict.fromkeys(units.split(), factor)


_KELVIN, _FAHRENHEIT = "k kelvin degk", "f degf degreesf fahrenheit"
_ZEROS = _each(_KELVIN, 273.15) | _each(_FAHRENHEIT, 32.0)

DEPTH = Quantity("depth z dep depsm d", "m", METRES, -2, 11_500)
PRESSURE = Quantity(
    "pressure seapressure pres press prdm ctdprs p",
    "dbar",
    _each("dbar db decibar decibars", 1) | {"bar": 10, "pa": 1e-4, "kpa": 0.1, "mpa": 100, "psi": 0.689476},
    -2,
    12_000,
)
SPEED = Quantity(
    "soundspeed soundvelocity speedofsound soundvel speed velocity svcm svel sv ssp ss sos cp c",
    "m/s",
    _each("ms msec ms1 mps mpers meterspersecond metrespersecond", 1)
    | _each("fts ftsec fps feetpersecond", 0.3048)
    | {"kms": 1000},
    1350,
    1750,
)
TEMPERATURE = Quantity(
    "temperature temp watertemperature watertemp t090c tv290c ctdtmp t",
    "°C",
    _each(f"c degc degreec degreesc celsius degreescelsius its90 its90degc {_KELVIN}", 1)
    | _each(_FAHRENHEIT, 5 / 9),
    -3,
    40,
)
SALINITY = Quantity(
    "salinity practicalsalinity sal salt psal sal00 ctdsal sp s",
    "PSU",
    _each("psu pss pss78 ppt practicalsalinityscale 1", 1) | {"gkg": 35 / 35.16504},
    0,
    45,
)
CONDUCTIVITY = Quantity(
    "conductivity cond",
    "mS/cm",
    _each("mscm millisiemenspercentimeter", 1) | _each("uscm microsiemenspercentimeter", 1e-3) | {"sm": 10},
    0,
    90,
)
QUANTITIES = (DEPTH, PRESSURE, SPEED, TEMPERATURE, SALINITY, CONDUCTIVITY)


class Readings:
    """A table's `depth` for each row, and its `speeds`: one column, or several casts side by side, by label.

    Both are NaN where a value is missing or cannot be right. `faults` gives the cause of the latter, by row.
    """

    def __init__(self, table: Table, salinity: float | None) -> None:
        named = any(quantity.column(table) for quantity in QUANTITIES)
        self.table = table if named else _labelled(table)
        self.faults: dict[int, str] = {}
        self.depth = self._depth()
        beside = [column for column in self.table.columns if _holds_speeds(column)]
        if len(beside) > 1 and len(beside) == len(self.table.columns) - 1:
            self.speeds = {column.label: self._checked(SPEED, column) for column in beside}
        else:
            self.speeds = {"": self._speed(salinity)}

    def _find(self, quantity: Quantity) -> np.ndarray | None:
        column = quantity.column(self.table)
        return self._checked(quantity, column) if column and any(column.text) else None

    def _checked(self, quantity: Quantity, column: Column) -> np.ndarray:
        values = quantity.read(column)
        if quantity is DEPTH and not (values > 0).any():
            values = np.abs(values)  # heights, which are negative under water
        wrong = quantity.excludes(values)
        for row in np.flatnonzero(wrong).tolist():
            self.faults[row] = (
                f"{column.label!r} is {column.text[row]}, outside {quantity.low} to {quantity.high} "
                f"{quantity.unit}. Correct it, or name its unit in the header, as in 'depth (ft)'."
            )
        return np.where(wrong, np.nan, values)

    def _depth(self) -> np.ndarray:
        if (depth := self._find(DEPTH)) is not None:
            return depth
        if (pressure := self._find(PRESSURE)) is None:
            raise self._missing("depth or pressure")
        import gsw

        return -gsw.z_from_p(pressure, _latitude(self.table))

    def _speed(self, assumed_salinity: float | None) -> np.ndarray:
        if (speed := self._find(SPEED)) is not None:
            return speed
        if (temperature := self._find(TEMPERATURE)) is None:
            raise self._missing("sound speed, or temperature and salinity")
        import gsw

        pressure = gsw.p_from_z(-self.depth, _latitude(self.table))
        salinity = self._find(SALINITY)
        stated = SALINITY.column(self.table)
        if stated and not stated.unit and np.all(abs(SALINITY.read(stated) - 0.035) < 0.007):
            raise self.table.error(
                0, "it seems that salinity is a fraction. Write 'salinity (PSU)' and use that unit."
            )
        if salinity is None and (conductivity := self._find(CONDUCTIVITY)) is not None:
            salinity = self._from_conductivity(gsw.SP_from_C(conductivity, temperature, pressure))
        if salinity is None and assumed_salinity is None:
            raise self._missing("salinity", " Without one, give `salinity = 35` or the like beside `casts`.")
        reference = gsw.SR_from_SP(assumed_salinity if salinity is None else salinity)
        return gsw.sound_speed_t_exact(reference, temperature, pressure)

    def _from_conductivity(self, salinity: np.ndarray) -> np.ndarray:
        column = CONDUCTIVITY.column(self.table)
        if column and not column.unit:  # S/m and mS/cm are both usual, and both give possible water
            raise InputError(
                f"{self.table.path}: name the unit of {column.label!r}, as in 'conductivity (S/m)'"
            )
        wrong = SALINITY.excludes(salinity)
        for row in np.flatnonzero(wrong).tolist():
            self.faults[row] = f"the conductivity gives a salinity of {salinity[row]:.0f}. Check its unit."
        return np.where(wrong, np.nan, salinity)

    def _missing(self, what: str, cure: str = "") -> InputError:
        return InputError(
            f"{self.table.path}, line {len(self.table.preamble) + 1}: no column of {what} "
            f"among {', '.join(map(repr, self.table.labels))}. Add or rename one.{cure}"
        )


def _holds_speeds(column: Column) -> bool:
    """Whether a column that is not named as something else starts with a sound speed."""
    first = next(filter(None, column.text), "")
    other = column.name in f"{DEPTH.names} {PRESSURE.names}".split()
    return not other and re.match(r"1[.,]?[3-7]\d\d(?!\d)", first) is not None and column.unit in ("", "ms")


def _labelled(table: Table) -> Table:
    """A table with no names that we know, labelled by the few layouts that its numbers can confirm."""
    if table.labels and len(table.labels) > 2:
        return table  # which is then refused for the column that it lacks
    speeds = [_holds_speeds(column) for column in table.columns]
    above = " ".join([*table.preamble[-1:], *table.labels])
    labels = []
    if len(speeds) == 2:
        labels = ["speed", "depth"] if speeds == [True, False] else ["depth", "speed"]
    elif len(speeds) > 2 and all(speeds[1:]):
        labels = ["depth", *(column.label for column in table.columns[1:])]
    elif 2 < len(speeds) <= 5 and speeds[3:4] != [False] and _temperature_then_salinity(table):
        labels = ["depth", "temperature", "salinity", "speed", "density"][: len(speeds)]
    if not labels or re.search(r"(?i)(?<![a-z])(ft|feet|fathoms?|km|pressure|dbar)(?![a-z])", above):
        raise table.error(
            0, "cannot tell what the columns hold. Put a header above them, such as 'depth (m), speed (m/s)'."
        )
    return replace(table, labels=labels)


def _temperature_then_salinity(table: Table) -> bool:
    """Whether the second and third columns look like the sea's, where salinity is the larger."""
    temperature, salinity = (SALINITY.read(column) for column in table.columns[1:3])
    return bool(np.mean((temperature < salinity) & (salinity > 28) & (salinity < 42)) > 0.8)


def _latitude(table: Table) -> float:
    """Degrees from the equator, for gravity. Taking 45 where none is given moves a depth by 0.3% at most."""
    column = table.find("latitude", "lat")
    stated = column.text[0] if column else "\n".join(table.preamble)
    pattern = r"^\W*(\d\d?)\b" if column else r"(?i)(?<!default )latitude\W+(\d\d?)\b"
    match = re.search(pattern, stated)
    return min(float(match[1]) + 0.5, 90.0) if match else 45.0
