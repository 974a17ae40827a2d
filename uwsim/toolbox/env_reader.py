"""Reading .env files with the meaning that KRAKEN gives them."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..files import PathLike, read_text
from ..limits import check_limit
from ..oceans import Boundary, Floats
from .env import ANY_SPEED, BOUNDARIES, DENSITY, DEPTH, FILE_UNITS, SHEAR_SPEED, SPEED, Medium, Profile
from .listed import QUOTES, ListReader, real, unquoted

_POINT = "depth, speed, shear speed, density and two attenuations"
# A medium ends at the point that is this near its base: 100 steps of single precision.
_AT_BASE = 1.2e-5
_TABLE_SUFFIXES = {
    ("top", "reflection table"): ".trc",
    ("bottom", "reflection table"): ".brc",
    ("bottom", "impedance table"): ".irc",
}


def read_env(path: PathLike) -> list[Profile]:
    """The profiles in a file for KRAKEN, KRAKENC or SCOOTER, or a range-independent one for BELLHOP."""
    reader = _EnvReader(path)
    profiles = [reader.profile()]
    while reader.at_profile():
        check_limit("profiles", len(profiles) + 1, reader.where)
        profiles.append(reader.profile())
        reader.require(
            np.array_equal(profiles[-1].frequencies, profiles[0].frequencies),
            "this profile's frequencies differ from the first one's. Put it in a file of its own.",
        )
    if reader.peek(1) and profiles[-1].receiver_ranges is None:
        reader.notice("what follows this record is not a profile, and is left unread")
    for cause, where in reader.notices.items():
        logging.getLogger(__name__).warning("%s: %s", where, cause)
    return profiles


class _EnvReader(ListReader):
    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.notices: dict[str, str] = {}

    def notice(self, cause: str) -> None:
        self.notices.setdefault(cause, self.where)

    def at_profile(self) -> bool:
        """Whether a profile, even a cut one, comes next, rather than the notes that people leave there."""
        starts = [tokens[0] for tokens in self.peek(4)]
        if len(starts) == 4:
            return re.match(r"[NCPSA][VRAFP][NFMWQL]", unquoted(starts[3]), re.I) is not None or (
                len(starts[0]) > 5 and [start[0] in QUOTES for start in starts] == [True, False, False, True]
            )
        return bool(starts) and starts[0][0] in QUOTES and all(real(start) for start in starts[1:])

    def profile(self) -> Profile:
        # A value that is left out of a point carries over from the point before, whatever its medium.
        self.carried = [1500.0, 0.0, 1.0, 0.0, 0.0]
        title = self.text("the title").strip()
        (frequency,) = self.numbers("the frequency", [None])
        self.require(frequency > 0, "the frequency must be above 0 Hz")
        layer_count = self.count("media", "layers")
        option = self.option()
        interpolation, unit, absorption = option[0], option[2], option[3]
        top = self.boundary(option[1], "top")
        absorption_rows = self.absorption_rows(absorption)
        above = self.halfspace(top)
        layers: list[Medium] = []
        for _ in range(layer_count):
            layers.append(self.layer(layers, interpolation == "A", unit == "m"))
        bottom, below = self.bottom(unit == "m")
        above[DEPTH], below.points[0, DEPTH] = layers[0].points[0, DEPTH], layers[-1].points[-1, DEPTH]
        extent = above[DEPTH], below.points[0, DEPTH]
        search = self.bellhop_geometry(*extent) if self.at_bellhop() else self.kraken_geometry(*extent)
        broadband = option[5] == "B" and "receiver_ranges" not in search
        frequencies = self.vector("frequencies", "frequencies") if broadband else np.array([frequency])
        self.require((frequencies > 0).all(), "the frequencies must be above 0 Hz")
        profile = Profile(
            title=title,
            nominal_frequency=frequency,
            frequencies=frequencies,
            media=[Medium(above[None]), *layers, below],
            top=top,
            bottom=bottom,
            interpolation=interpolation,
            attenuation_unit=unit,
            absorption=absorption,
            absorption_rows=absorption_rows,
            tables=self.tables(top=top, bottom=bottom),
            **search,
        )
        if interpolation == "A":  # KRAKEN's analytic ocean takes no absorption
            return replace(profile, interpolation="S", absorption=" ", absorption_rows=())
        return profile

    def option(self) -> str:
        text = self.text("the options, such as 'CVW'").ljust(6)
        self.require(
            text[2] != "m" or text[:2].isupper(), "M and m differ: write the other options in capitals"
        )
        option = text[:2].upper() + (text[2] if text[2] == "m" else text[2].upper()) + text[3:].upper()
        self.require(
            option[0] not in "QH" and option[4] not in "*~",
            "this is a range-dependent ocean for BELLHOP. Give one profile for each range, and a .flp file.",
        )
        for letter, known, what in zip(
            option[0] + option[2:4],
            ("NCPSA", "NFMmWQL", "TFB "),
            ("interpolation", "attenuation unit", "absorption"),
            strict=True,
        ):
            self.require(letter in known, f"{letter!r} is no {what}. Use one of {', '.join(known.strip())}.")
        return option

    def boundary(self, letter: str, side: str) -> Boundary:
        known = "VRAF" if side == "top" else "VRAFP"
        self.require(letter in known, f"{letter!r} is no {side} boundary. Use one of {', '.join(known)}.")
        return BOUNDARIES[letter]

    def absorption_rows(self, absorption: str) -> list[list[float]]:
        if absorption == "F":
            row = self.numbers("temperature, salinity, pH and depth", [20, 35, 8, 0])
            plausible = -10 <= row[0] <= 100 and row[1] >= 0 and 0 <= row[2] <= 14
            self.require(plausible, "expected a temperature in °C, a salinity, a pH and a depth")
            return [row]
        rows = []
        for _ in range(self.count("shoals", "layers") if absorption == "B" else 0):
            rows.append(self.numbers("a shoal's top, base, resonance, Q and attenuation", [None] * 5))
            self.require(min(rows[-1][2:4]) > 0, "a shoal's resonance and Q must be above 0")
        return rows

    def point(self, depth: float | None) -> list[float]:
        depth, *self.carried = self.numbers(_POINT, [depth, *self.carried])
        speed, shear_speed, density = self.carried[:3]
        self.require(
            speed > 0 and density > 0 and min(self.carried) >= 0 and shear_speed < speed,
            f"expected {_POINT}, but read {', '.join(f'{value:g}' for value in [depth, *self.carried])}. "
            "A line that leaves values out must end in /.",
        )
        self.require(
            not 1000 < density < 5000, f"a density of {density:g} is in kg/m³, and this file takes g/cm³"
        )
        return [depth, *self.carried]

    def halfspace(self, boundary: Boundary) -> Floats:
        return np.array(self.point(0.0) if boundary == "halfspace" else [0.0, *self.carried]) * FILE_UNITS

    def layer(self, upper_layers: Sequence[Medium], analytic: bool, power_law: bool) -> Medium:
        mesh, roughness, base, *law = self.numbers(
            "a medium's mesh, roughness and depth", [0, 0, None] + [0, 0] * power_law
        )
        top = upper_layers[-1].points[-1, DEPTH] if upper_layers else None
        self.require(top is None or base > top, "this medium must end below the one before it")
        if analytic:
            self.require(top is None and base > 0, "the analytic profile has one medium, below 0 m")
            points = _munk_points(base)
        else:
            points = self.points(base, sum(len(layer.points) for layer in upper_layers))
        depth, first = points[:, DEPTH], points[0].copy()
        if top is not None and abs(first[DEPTH] - top) > _AT_BASE:
            self.notice(
                "this medium's points do not start at its top. As in KRAKEN, they are stretched to fit."
            )
            depth[:] = np.interp(depth, depth[[0, -1]], [top, base])
        depth[[0, -1]] = first[DEPTH] if top is None else top, base
        self.require((np.diff(depth) > 0).all(), "two of this medium's points are at the same depth")
        if first[SHEAR_SPEED] > 0:
            self.require(points[:, SHEAR_SPEED].all(), "a solid medium needs a shear speed at every point")
        else:
            if (points[:, SHEAR_SPEED : DENSITY + 1] != first[SHEAR_SPEED : DENSITY + 1]).any():
                self.notice("as in KRAKEN, a fluid medium keeps its first point's density, and has no shear")
            points[:, SHEAR_SPEED], points[:, DENSITY] = 0, first[DENSITY]
        return Medium(points, abs(roughness), int(mesh), (law[0], law[1]) if law else Medium.power_law)

    def points(self, base: float, earlier: int) -> Floats:
        rows = [self.point(None)]
        while abs(rows[-1][DEPTH] - base) >= _AT_BASE:
            self.require(
                rows[-1][DEPTH] < base,
                f"the profile passes the medium's base, {base:g} m. Its last point must be at that depth.",
            )
            check_limit("profile points", earlier + len(rows) + 1, self.where)
            rows.append(self.point(None))
            self.require(rows[-1][DEPTH] > rows[-2][DEPTH], "each point must be deeper than the one before")
        self.require(len(rows) > 1, "a medium needs a point at its top as well as at its base")
        return np.array(rows) * FILE_UNITS

    def bottom(self, power_law: bool) -> tuple[Boundary, Medium]:
        what = "the bottom's option, such as 'A', and roughness"
        text, *items = self.items(what, 4 if power_law else 2)
        option = unquoted(text).upper().ljust(2)
        boundary = self.boundary(option[0], "bottom")
        roughness, *law = (self.number(what, item, 0.0) for item in items)
        self.names_bathymetry = option[1] in "*~"
        points = self.halfspace(boundary)[None]
        return boundary, Medium(points, abs(roughness), 0, (law[0], law[1]) if law else Medium.power_law)

    def at_bellhop(self) -> bool:
        """BELLHOP has a lone count of sources where KRAKEN has two speeds, and a quoted run type later."""
        lines = self.peek(200)
        has_run_type = any(tokens[0][0] in QUOTES for tokens in lines)
        return has_run_type and not any(real(token) for token in takewhile("!".__ne__, lines[0][1:]))

    def kraken_geometry(self, top: float, base: float) -> dict[str, Any]:
        low, high = self.numbers("the phase speeds cLow and cHigh", [0.0, None])
        self.require(low < high and high > 0, f"cLow, {low:g} m/s, must be below cHigh, {high:g} m/s")
        (max_range,) = self.numbers("RMAX", [0.0])
        self.require(max_range >= 0, "RMAX must not be negative")
        limits = {"min_phase_speed": max(low, 0.0), "max_phase_speed": min(high, ANY_SPEED)}
        return limits | {"max_range": 1000 * max_range} | self.depths(top, base)

    def bellhop_geometry(self, top: float, base: float) -> dict[str, Any]:
        self.require(
            not self.names_bathymetry,
            "this file for BELLHOP has a bathymetry. Remove the * or ~, convert it, and set water.bathymetry.",
        )
        geometry = self.depths(top, base)
        geometry["receiver_ranges"] = 1000 * np.sort(self.vector("receiver ranges", "ranges"))
        self.require(real(self.text("BELLHOP's run type")) is None, "files for BELLHOP3D cannot be read")
        return geometry

    def depths(self, top: float, base: float) -> dict[str, Floats]:
        found = {}
        for kind in ("source", "receiver"):
            depths = np.sort(self.vector(f"{kind} depths", "depths"))
            if depths[0] < top or depths[-1] > base + _AT_BASE:
                self.notice(f"as in KRAKEN, {kind}s outside the media are moved to the nearest boundary")
            found[f"{kind}_depths"] = depths.clip(top, base)
        return found

    def tables(self, **boundaries: Boundary) -> dict[str, str]:
        tables = {}
        for side in boundaries.items():
            if suffix := _TABLE_SUFFIXES.get(side):
                path = Path(self.path).with_suffix(suffix)
                self.require(path.is_file(), f"the {side[0]} boundary needs the {side[1]} {path}")
                tables[suffix] = read_text(path)
        return tables


def _munk_points(base: float) -> Floats:
    """Munk's canonical profile, whose 5000 m KRAKEN stretches over the medium."""
    share = np.linspace(0, 1, 101)
    scaled = (5000 * share - 1300) / 650
    points = np.zeros((len(share), 6))
    points[:, DEPTH], points[:, DENSITY] = base * share, FILE_UNITS[DENSITY]
    points[:, SPEED] = 1500 * (1 + 0.00737 * (scaled - 1 + np.exp(-scaled)))
    return points
