"""The phones and frequencies that a model knows, and finding them in other data."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

import uwsim

log = logging.getLogger(__name__)

DEPTH_TOLERANCE = 0.01  # m
FREQUENCY_TOLERANCE = 1e-3  # Hz


@dataclass(frozen=True)
class Sensors:
    """Frequencies in Hz and phone depths in m, both ascending.

    For a model of one phone's spectrum, `frequency` holds the bins, there are no depths, and `phone`
    (from 1) is the one that it was trained on.
    """

    frequency: tuple[float, ...]
    phone_depth: tuple[float, ...] = ()
    phone: int | None = None

    @classmethod
    def of(cls, frequency: ArrayLike, phone_depth: ArrayLike = (), phone: int | None = None) -> "Sensors":
        return cls(tuple(np.sort(frequency).tolist()), tuple(np.sort(phone_depth).tolist()), phone)

    def __str__(self) -> str:
        phones = f"{len(self.phone_depth)} phones" if self.phone_depth else f"phone {self.phone}"
        return f"{phones} at {listed(self.frequency)} Hz"


def listed(values: np.ndarray | tuple[float, ...], most: int = 6) -> str:
    shown = ", ".join(f"{value:g}" for value in values[:most])
    return shown if len(values) <= most else f"{shown}, ... {values[-1]:g} ({len(values)} in all)"


def match_phones(wanted: tuple[float, ...], found: np.ndarray, name: str, gaps: bool) -> np.ndarray:
    """For each of the model's depths, the index of the data's phone there, or -1."""
    return _match(np.array(wanted), found, DEPTH_TOLERANCE, "phones", "m", name, gaps)


def match_frequencies(wanted: tuple[float, ...], found: np.ndarray, name: str, gaps: bool) -> np.ndarray:
    """For each of the model's frequencies, its index in the data, or -1."""
    return _match(np.array(wanted), found, FREQUENCY_TOLERANCE, "frequencies", "Hz", name, gaps)


def _match(
    wanted: np.ndarray, found: np.ndarray, tolerance: float, what: str, unit: str, name: str, gaps: bool
) -> np.ndarray:
    order = np.argsort(found)
    ascending = found[order]
    if (repeated := ascending[1:][np.diff(ascending) == 0]).size:
        raise uwsim.InputError(
            f"{name} has two {what} at {listed(repeated)} {unit}, which cannot be told apart. Drop one."
        )
    nearest = order[np.searchsorted((ascending[1:] + ascending[:-1]) / 2, wanted)]
    index = np.where(np.abs(found[nearest] - wanted) <= tolerance, nearest, -1)
    missing, extra = wanted[index < 0], np.sort(np.delete(found, index[index >= 0]))
    if missing.size == wanted.size or (missing.size and not gaps):
        instead = f", and has others at {listed(extra)} {unit}" if extra.size else ""
        raise uwsim.InputError(
            f"{name} lacks the model's {what} at {listed(missing)} {unit}{instead}. "
            f"Train a model for the {what} of this data."
        )
    if missing.size:
        log.warning("%s lacks the %s at %s %s, so they are left out.", name, what, listed(missing), unit)
    if extra.size:
        log.warning(
            "%s: the model has no %s at %s %s, so they are left out.", name, what, listed(extra), unit
        )
    return index
