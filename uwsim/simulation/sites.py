"""Drawing sites: an ocean and an array for each environment."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..oceans import Complexes, Floats, Integers, Oceans
from ..scenario.numbers import Distribution, extent, standard_normal
from ..scenario.oceans import build_oceans
from ..scenario.profile import continued, profile_grid, settled, smooth_error
from ..scenario.scenario import SITE_SECTIONS, Scenario
from ..scenario.sections import GAIN, EvenDepths, replace_distributions
from .random import Stream

BY_PHONE = ("array_gain_error", "array_phase_error")
MOST_REDRAWN = 0.1
_TRIAL_SITES, _TRIAL_BLOCK = 4096, 512
_ATTEMPT = 2**48  # a redraw takes the numbers of an index that no sample reaches


@dataclass(frozen=True)
class Sites:
    """A batch of drawn oceans and arrays."""

    scenario: Any  # with an array of draws in place of each of the site's distributions
    draws: dict[str, Floats]  # the same arrays by name, and the profiles
    grid: Floats
    speeds: Floats  # [site, grid]
    water_depth: Floats  # at the array
    phone_depth: Floats  # [site, phone], true
    lean: Floats  # [site, phone]: how much farther from the source than the deepest phone
    response: Complexes  # [site, phone], or [1, phone] where all are alike

    def oceans(self, frequency: float, rows: Integers, water_depth: Floats) -> Oceans:
        return build_oceans(self.scenario, self.grid, self.speeds, rows, water_depth, frequency)

    def bathymetry(self) -> tuple[Floats, Floats]:
        """The stations' ranges, and the water depth [site, station] there."""
        stations = self.scenario.water.bathymetry
        depths = [self.water_depth + station.change for station in stations] or [self.water_depth]
        return np.array([station.range for station in stations] or [0.0]), np.stack(depths, axis=1)

    def water_depth_at(self, rows: Integers, ranges: Floats) -> Floats:
        """The water depth at ranges [row, ...] from the arrays; level past the last station."""
        stations, depths = self.bathymetry()
        rows = rows.reshape(-1, *[1] * (ranges.ndim - 1))
        place = np.interp(ranges, stations, np.arange(len(stations)))
        before = place.astype(int)
        after = np.minimum(before + 1, len(stations) - 1)
        return depths[rows, before] + (place - before) * (depths[rows, after] - depths[rows, before])


class SiteDrawer:
    """Draws a scenario's sites. An impossible one is drawn again, before and apart from its sources."""

    def __init__(self, scenario: Scenario, nominal_water_depth: float) -> None:
        self.scenario, self.nominal_water_depth = scenario, nominal_water_depth
        self.distributions: dict[str, Distribution] = {}
        self._replace(self.distributions.setdefault)
        water = scenario.water
        self.grid = profile_grid(water)
        self.eofs = np.array([np.interp(self.grid, water.profile.depth, eof) for eof in water.profile.eofs])
        self.profile_varies = bool(water.profile.eofs or water.speed_error) or any(
            name.startswith("water_profile") for name in self.distributions
        )
        self.varies = self.profile_varies or bool(self.distributions)

    def draw(self, stream: Stream, environments: Integers) -> Sites:
        indices = environments.copy()
        while True:
            sites = self._attempt(stream, indices)
            impossible = np.zeros(len(indices), bool)
            for _, found in self._faults(sites):
                impossible |= found
            if not impossible.any():
                return sites
            indices[impossible] += _ATTEMPT

    def redrawn_share(self) -> float:
        """The share of sites that are impossible, from a trial. Too large a share is refused."""
        trials = _TRIAL_SITES if self.varies else 1
        impossible, causes = np.zeros(trials, bool), dict[str, int]()
        for first in range(0, trials, _TRIAL_BLOCK):
            indices = np.arange(first, min(first + _TRIAL_BLOCK, trials))
            for cause, found in self._faults(self._attempt(Stream.named("trial"), indices)):
                impossible[indices] |= found
                causes[cause] = causes.get(cause, 0) + int(np.broadcast_to(found, len(indices)).sum())
        share = float(impossible.mean())
        if share > MOST_REDRAWN:
            how_often = (
                f"in {share:.0%} of the drawn oceans, where at most {MOST_REDRAWN:.0%} may be redrawn, "
            )
            cause = max(causes, key=causes.__getitem__)
            raise InputError(f"{self.scenario.name}: {how_often if share < 1 else ''}{cause}")
        return share

    def _replace(self, replace: Any) -> Any:
        site = {
            name: replace_distributions(getattr(self.scenario, name), replace, name) for name in SITE_SECTIONS
        }
        return self.scenario.model_copy(update=site)

    def _attempt(self, stream: Stream, indices: Integers) -> Sites:
        count, phones = len(indices), len(self.scenario.phone_depths)
        draws = {
            name: distribution.quantile(stream.uniform(name, indices, *[phones] * (name in BY_PHONE)))
            for name, distribution in self.distributions.items()
        }
        drawn = self._replace(lambda name, distribution: draws[name])
        speeds = self._profiles(drawn.water, stream, indices)
        if self.profile_varies:
            draws["water_profile"] = speeds
        water_depth = np.full(count, drawn.water.depth)

        array = drawn.array
        if isinstance(array.depths, EvenDepths):
            depth = _column(array.depths.first) + _column(array.depths.spacing) * np.arange(phones)
        else:
            depth = _table(array.depths)
        depth = np.broadcast_to(depth + _column(array.offset), (count, phones))
        if array.anchor == "seabed":
            depth = depth + _column(water_depth - self.nominal_water_depth)
        height, tilt = depth.max(axis=1, keepdims=True) - depth, np.radians(_column(array.tilt))
        gain, phase = (
            _table(e) if isinstance(e, tuple) else e for e in (array.gain_error, array.phase_error)
        )
        gain = np.clip(gain, GAIN.low, GAIN.high)  # an impossible draw must not overflow before it is redrawn
        response = np.exp(np.log(10) / 20 * gain + 1j * np.radians(phase)) * np.ones((1, phones))
        depth, lean = depth + height * (1 - np.cos(tilt)), height * np.sin(tilt)
        return Sites(drawn, draws, self.grid, speeds, water_depth, depth, lean, response)

    def _profiles(self, water: Any, stream: Stream, indices: Integers) -> Floats:
        depth = np.array(water.profile.depth)
        means = np.array([continued(depth, mean, self.grid) for mean in _table(water.profile.mean)])
        speeds = np.broadcast_to(means, (len(indices), len(self.grid)))

        def normals(purpose: str, count: int) -> Floats:
            return standard_normal(stream.uniform(purpose, indices, count))

        if len(self.eofs):  # unlike BLAS, einsum gives the same bits in any batch
            speeds = speeds + np.einsum("sk,kz->sz", normals("water_profile", len(self.eofs)), self.eofs)
            speeds = settled(self.grid, speeds, water.profile)
        if error := water.speed_error:
            shape = smooth_error(self.grid, error.correlation_depth, partial(normals, "water_speed_error"))
            speeds = speeds + _column(error.sd) * shape
        return speeds

    def _faults(self, sites: Sites) -> Iterator[tuple[str, Any]]:
        """Each way in which a site can be impossible, with the cure, and which sites are so."""
        drawn, count = sites.scenario, len(sites.water_depth)
        for name, distribution in self.distributions.items():
            allowed = distribution.quantity.allows(sites.draws[name]).reshape(count, -1).all(axis=1)
            yield f"{name} takes an impossible value. Narrow its distribution.", ~allowed
        yield (
            "the sound speed is under 1000 m/s. Shrink the EOFs or speed_error.",
            sites.speeds.min(axis=1) < 1000,
        )
        for number, layer in enumerate(drawn.layer, 1):
            for name, least in (("speed", 100), ("density", 100), ("attenuation", 0), ("shear_speed", 0)):
                at_base = getattr(layer, name) + getattr(layer, f"{name}_increase")
                yield (
                    f"layer.{number}.{name}_increase takes the {name} under {least}. Raise it.",
                    at_base < least,
                )
        yield (
            "a phone is at or above the surface. Make array.depths deeper.",
            sites.phone_depth.min(axis=1) <= 0,
        )
        yield (
            "a phone is under the seabed. Make array.depths shallower or water.depth deeper.",
            sites.phone_depth.max(axis=1) > sites.water_depth,
        )
        shallowest = sites.bathymetry()[1].min(axis=1)
        yield "water.bathymetry reaches the surface. It lists changes from water.depth.", shallowest <= 0
        for name in ("source", "interferer"):
            if source := getattr(drawn, name):
                yield (
                    f"the {name} has no room above the seabed. Make {name}.depth shallower or the water deeper.",
                    self._shallowest_between(sites, *extent(source.range)) < _room_needed(source),
                )

    @staticmethod
    def _shallowest_between(sites: Sites, near: float, far: float) -> Floats:
        ranges = np.clip(np.append(sites.bathymetry()[0], [near, far]), near, far)
        return sites.water_depth_at(np.arange(len(sites.water_depth)), ranges[None]).min(axis=1)


def balanced_about(source: Any) -> float | None:
    """The reference depth, if the source can be drawn on both sides of it."""
    reference = getattr(source, "reference_depth", None)
    low, high = extent(source.depth)
    return reference if reference is not None and low <= reference < high else None


def _room_needed(source: Any) -> float:
    """The least water depth in which the deeper class of source can be drawn."""
    if not isinstance(source.depth, Distribution):
        return float(source.depth)
    above = source.depth.share_up_to(balanced_about(source) or 0.0)
    return float(source.depth.quantile(above + 1e-6 * (1 - above)))


def _column(value: Any) -> Floats:
    return np.reshape(value, (-1, 1))


def _table(values: tuple[Any, ...]) -> Floats:
    """Numbers, some of them arrays of draws, as [site, number]; one row if none is drawn."""
    if np.ndarray not in map(type, values):
        return np.array([values])
    return np.stack(np.broadcast_arrays(*values), axis=1)
