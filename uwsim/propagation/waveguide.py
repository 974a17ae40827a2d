"""Whatever ENV is, as oceans for the engines, with the geometry to use where the caller gives none."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..limits import check_limit
from ..oceans import Floats, Oceans
from ..toolbox.env import Profile
from ..toolbox.env_reader import read_env
from ..toolbox.flp import FieldPlan, flp_beside, usual_reach
from ..toolbox.oceans import profile_oceans

if TYPE_CHECKING:
    from ..scenario.load import Env
    from ..scenario.scenario import Scenario

_RANGES, _DEPTHS = 500, 201
# On a slope the modes are found at every range asked for, and at least at each such change of depth.
_DEPTH_CHANGE = 0.002
_OCEANS_AT_ONCE = 16


@dataclass(frozen=True)
class Slope:
    """A seabed whose depth changes with range."""

    ranges: Floats
    water_depths: Floats
    oceans: Callable[[Floats, float], Oceans]  # of water depths, at a frequency

    def stations(self, ranges: Floats) -> Floats:
        """Where to find the modes for a field at these ranges. Past its last corner the seabed is level."""
        change = np.abs(np.diff(np.log(self.water_depths)))
        places = np.append(0, np.cumsum(np.ceil(change / _DEPTH_CHANGE).clip(1)))
        along = np.interp(np.arange(places[-1] + 1), places, self.ranges)
        sloping = np.append(change > 0, False)[np.searchsorted(self.ranges, ranges, "right") - 1]
        return np.union1d(along[along <= ranges.max()], ranges[sloping])

    def batches(self, stations: Floats, frequency: float) -> Iterator[Oceans]:
        depths = np.interp(stations, self.ranges, self.water_depths)
        for start in range(0, len(depths), _OCEANS_AT_ONCE):
            yield self.oceans(depths[start : start + _OCEANS_AT_ONCE], frequency)


@dataclass(frozen=True)
class Waveguide:
    title: str
    profiles: Sequence[Oceans]  # each with a row for every frequency
    mode_depths: Floats
    plan: FieldPlan
    flp: Path | None = None  # which overrules the plan
    slope: Slope | None = None

    @property
    def frequencies(self) -> Floats:
        return self.profiles[0].frequency

    def seabed(self, plan: FieldPlan) -> tuple[Floats, Floats]:
        """The ranges and depths of the line where the water ends."""
        if self.slope:
            return self.slope.ranges, self.slope.water_depths
        used = self.profiles[: len(plan.profile_ranges)]
        return plan.profile_ranges, np.array([water_extent(oceans)[1] for oceans in used])


def water_extent(oceans: Oceans) -> tuple[float, float]:
    """The depths between which the first ocean is its uppermost fluid, with that fluid's density."""
    depth, density = oceans.depth[0, 1:-1], oceans.density[0, 1:-1]
    fluid = np.ones(len(depth), bool) if oceans.shear_speed is None else oceans.shear_speed[0, 1:-1] == 0
    first = fluid.argmax()
    water = np.logical_and.accumulate((fluid & (np.abs(density / density[first] - 1) < 0.05))[first:])
    return float(depth[first]), float(depth[first + max(water.sum() - 1, 0)])


def load_waveguide(env: "Env", overrides: Mapping[str, Any] | None = None) -> Waveguide:
    overrides = overrides or {}
    # A .env file can hold what no scenario can, so it becomes one only for an override that needs it to.
    if _is_env_file(env) and overrides.keys() <= {"frequency", "min_phase_speed", "max_phase_speed"}:
        return _of_env_file(Path(env), overrides)  # type: ignore[arg-type]
    from ..scenario.load import load_scenario

    if isinstance(env, Mapping) and "soundspeed" in env:
        from ..toolbox.arlpy import arlpy_from_source

        table, plan = arlpy_from_source(env)
        waveguide = _of_scenario(load_scenario(table, overrides))
        return replace(waveguide, plan=plan, mode_depths=_merged(plan.source_depths, plan.depths))
    waveguide = _of_scenario(load_scenario(env, overrides))
    if not _is_env_file(env):
        return waveguide
    unchanged = _of_env_file(Path(env), {})  # type: ignore[arg-type]
    return replace(unchanged, profiles=waveguide.profiles, slope=waveguide.slope)


def axis(values: ArrayLike, what: str, limit: str) -> Floats:
    """A number or a flat list of them, as floats. `limit` is a key of LIMITS."""
    try:
        array = np.atleast_1d(np.asarray(values))
        usable = array.dtype.kind in "iuf" and array.ndim == 1 and array.size and (abs(array) < 1e10).all()
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{what} must be a finite number or a flat list of them, not {values!r:.80}")
    check_limit(limit, len(array), what)
    return array.astype(float)


def _is_env_file(env: object) -> bool:
    return isinstance(env, str | Path) and Path(env).suffix.lower() == ".env"


def _of_env_file(path: Path, overrides: Mapping[str, Any]) -> Waveguide:
    profiles = [_overridden(profile, overrides) for profile in read_env(path)]
    oceans = [profile_oceans(profile) for profile in profiles]
    first = profiles[0]
    ranges = first.receiver_ranges
    return Waveguide(
        title=first.title or path.stem,
        profiles=oceans,
        mode_depths=_merged(*(depths for p in profiles for depths in (p.source_depths, p.receiver_depths))),
        plan=FieldPlan(
            _up_to(usual_reach(first)) if ranges is None else ranges,
            first.source_depths,
            first.receiver_depths,
        ),
        flp=flp_beside(path) if ranges is None else None,
    )


def _overridden(profile: Profile, overrides: Mapping[str, Any]) -> Profile:
    changes: dict[str, Any] = {key: axis(value, key, "frequencies") for key, value in overrides.items()}
    frequencies = changes.pop("frequency", profile.frequencies)
    profile = replace(profile, frequencies=frequencies, **{key: value[0] for key, value in changes.items()})
    if frequencies.min() <= 0:
        raise InputError("frequency must be above 0 Hz")
    if not 0 <= profile.min_phase_speed < profile.max_phase_speed:
        raise InputError("min_phase_speed must be at least 0 and below max_phase_speed")
    return profile


def _of_scenario(scenario: "Scenario") -> Waveguide:
    from ..scenario.numbers import Distribution, median
    from ..scenario.oceans import nominal_oceans

    oceans, nominal = nominal_oceans(scenario), scenario.nominal()
    changes = np.array([station.change for station in nominal.water.bathymetry] or [0.0])
    base, source = oceans.depth[0, -1], scenario.source.depth
    if isinstance(source, Distribution):  # the median of those that are in the water, as only they are drawn
        source = float(source.quantile(source.share_up_to(nominal.water.depth) / 2))
    slope = None
    if changes.any():
        water_depths = median(nominal.water.depth) + changes
        if water_depths.min() <= 0:
            raise InputError(
                f"{scenario.name}: water.bathymetry reaches the surface. It lists changes of depth."
            )
        corners = np.array([station.range for station in nominal.water.bathymetry])
        slope = Slope(corners, water_depths, partial(_sloping_oceans, nominal))
    # Enough for a reader that interpolates linearly, as FIELD does.
    steps = np.clip(20 * base * oceans.frequency.max() / oceans.speed[0, 1:-1].min(), 100, 2000)
    return Waveguide(
        title=scenario.name,
        profiles=[oceans],
        mode_depths=_merged(scenario.phone_depths, np.array([source]), np.linspace(0, base, int(steps) + 1)),
        plan=FieldPlan(
            _up_to(oceans.max_range), np.array([source]), np.linspace(0, base + changes.max(), _DEPTHS)
        ),
        slope=slope,
    )


def _sloping_oceans(nominal: Any, water_depths: Floats, frequency: float) -> Oceans:
    from ..scenario.oceans import build_oceans
    from ..scenario.profile import profile_grid

    grid = profile_grid(nominal.water)
    speeds = np.interp(grid, nominal.water.profile.depth, nominal.water.profile.mean)[None]
    return build_oceans(nominal, grid, speeds, np.zeros(len(water_depths), int), water_depths, frequency)


def _up_to(reach: float) -> Floats:
    return np.linspace(0, reach, _RANGES + 1)[1:]


def _merged(*depths: Floats) -> Floats:
    """Sorted, with one of any that a .mod file could not tell apart."""
    merged = np.concatenate(depths)
    return merged[np.unique(merged.astype(np.float32), return_index=True)[1]]
