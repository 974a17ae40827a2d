"""What a KRAKEN .env file says, and the text that says it. Densities are in kg/m³ and ranges in m."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..files import PathLike, written_whole
from ..oceans import REFERENCE_DENSITY, Boundary, Floats
from .listed import quoted

# The columns of a medium's points, in the file's order.
DEPTH, SPEED, SHEAR_SPEED, DENSITY, ATTENUATION, SHEAR_ATTENUATION = range(6)
FILE_UNITS = np.array([1, 1, 1, REFERENCE_DENSITY, 1, 1])

BOUNDARIES: dict[str, Boundary] = {
    "V": "vacuum",
    "R": "rigid",
    "A": "halfspace",
    "F": "reflection table",
    "P": "impedance table",
}
BOUNDARY_LETTERS = {name: letter for letter, name in BOUNDARIES.items()}
# Q (quality factor), L (loss tangent) and m (dB/m, with a power law) have no name in a scenario.
ATTENUATION_UNITS = {"W": "dB/wavelength", "F": "dB/(m kHz)", "M": "dB/m", "N": "Np/m"}
# What stands for no limit on the phase speed.
ANY_SPEED = 1e9


@dataclass(frozen=True)
class Medium:
    """A layer, or a half-space, which has a single point."""

    points: Floats  # [point, column], from the top down
    roughness: float = 0.0  # RMS, m, of its upper face
    mesh: int = 0  # intervals of KRAKEN's first mesh; 0 lets it choose
    power_law: tuple[float, float] = (1.0, 0.0)  # unit m: the exponent, and the Hz above which it is 1


@dataclass(frozen=True)
class Profile:
    """One ocean of a .env file, which holds one or several."""

    title: str
    nominal_frequency: float
    frequencies: Floats
    media: Sequence[Medium]  # the half-space above, the layers, the half-space below
    source_depths: Floats
    receiver_depths: Floats
    top: Boundary = "vacuum"
    bottom: Boundary = "halfspace"
    interpolation: str = "C"  # C: linear speed; N: linear 1/speed²; S: spline; P: monotone cubic
    attenuation_unit: str = "W"
    absorption: str = " "  # T: Thorp; F: Francois-Garrison; B: fish
    # F: one row of temperature, salinity, pH, depth. B: for each shoal, top, base, resonance, Q, dB/km.
    absorption_rows: Sequence[Sequence[float]] = ()
    tables: Mapping[str, str] = field(default_factory=dict)  # text by file suffix
    min_phase_speed: float = 0.0
    max_phase_speed: float = np.inf
    max_range: float = 0.0
    receiver_ranges: Floats | None = None  # only BELLHOP's files have them


def write_env(profiles: Iterable[Profile], path: PathLike) -> None:
    """Write a file that KRAKEN, KRAKENC and `read_env` take."""
    with written_whole(path) as temporary:
        temporary.write_text("".join(map(env_text, profiles)), encoding="ascii")


def env_text(profile: Profile) -> str:
    above, *layers, below = profile.media
    broadband = profile.frequencies.tolist() != [profile.nominal_frequency]
    option = f"{profile.interpolation}{BOUNDARY_LETTERS[profile.top]}{profile.attenuation_unit}"
    option += f"{profile.absorption} {'B' if broadband else ''}"
    law = 2 if profile.attenuation_unit == "m" else 0

    lines = [
        quoted(profile.title),
        _record([profile.nominal_frequency], "frequency, Hz"),
        _record([len(layers)], "media"),
        f"'{option.rstrip()}'  ! interpolation, top boundary, attenuation unit",
    ]
    if profile.absorption == "B":
        lines.append(_record([len(profile.absorption_rows)], "shoals"))
    lines += [_record(row, "absorption") for row in profile.absorption_rows]
    if profile.top == "halfspace":
        lines += _points(above)
    for layer in layers:
        header = [layer.mesh, layer.roughness, layer.points[-1, DEPTH], *layer.power_law[:law]]
        lines += [_record(header, "mesh, roughness, depth of the base"), *_points(layer)]
    bottom = _record([below.roughness, *below.power_law[:law]], "bottom boundary, roughness")
    lines.append(f"'{BOUNDARY_LETTERS[profile.bottom]}' {bottom}")
    if profile.bottom == "halfspace":
        lines += _points(below)
    lines += [
        _record([profile.min_phase_speed, min(profile.max_phase_speed, ANY_SPEED)], "phase speeds, m/s"),
        _record([profile.max_range / 1000], "RMAX, km"),
        *vector_lines(profile.source_depths, "source depths, m"),
        *vector_lines(profile.receiver_depths, "receiver depths, m"),
        *(vector_lines(profile.frequencies, "frequencies, Hz") if broadband else []),
    ]
    return "\n".join(lines) + "\n"


def vector_lines(values: Floats, what: str) -> list[str]:
    return [_record([len(values)], what), f"{_numbers(values.tolist())} /"]


def _points(medium: Medium) -> list[str]:
    return [f"  {_numbers(point)} /" for point in (medium.points / FILE_UNITS).tolist()]


def _record(values: Iterable[float], comment: str) -> str:
    return f"{_numbers(values)}  ! {comment}"


def _numbers(values: Iterable[float]) -> str:
    return " ".join([f"{value:.14g}" for value in values])
