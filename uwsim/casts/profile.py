"""A scenario's `water.profile`, where it names cast files."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError, unknown_key
from ..files import PathLike
from ..limits import check_limit
from ..scenario.profile import ISOTHERMAL_GRADIENT
from .cast import Cast
from .eofs import needed_levels, on_common_depths, predictive_covariance, scaled_eofs
from .reader import find_files, read_casts

SPREAD = 1.2  # real casts have longer tails than a normal distribution
RESOLUTION = 0.01  # m/s, finer than a CTD's accuracy
KEPT_WHOLE = 50  # a lone cast with no more points than this is not thinned
ENOUGH_FOR_BOUNDS = 50  # casts; fewer may not have met the sea's limits
_MARGIN = 0.1  # of the casts' largest standard deviation
DEEPEST_START = 25.0  # m: a cast that starts deeper says too little of the water above


class Options(BaseModel):
    """The keys of `water.profile = { casts = ... }`, which docs/casts.md describes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    casts: Annotated[list[Path], Field(min_length=1)]
    select: list[str] = ["*"]
    salinity: Annotated[float, Field(ge=0, le=45, strict=True)] | None = None
    spread: Annotated[float, Field(ge=0, le=10, strict=True)] = SPREAD
    tolerance: Annotated[float, Field(gt=1e-6, strict=True)] | None = None


def read_profile(source: PathLike | Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`depth` and `mean` from one cast, and `eofs` too from several. File names start from `folder`."""
    options = _options(source if isinstance(source, Mapping) else {"casts": source})
    found = read_casts(find_files(options.casts, folder), salinity=options.salinity)
    casts = [cast for cast in found if any(fnmatchcase(cast.name, name) for name in options.select)]
    if not casts:
        raise InputError(f"water.profile.select matches no cast. They have names such as {found[0].name!r}.")
    return fit_profile(casts, options.spread, options.tolerance)


def fit_profile(casts: Sequence[Cast], spread: float, tolerance: float | None = None) -> dict[str, Any]:
    """The profile of some casts, rounded so that every machine gives a data set the same fingerprint."""
    for cast in casts:
        if cast.depth[0] > DEEPEST_START:
            raise InputError(
                f"cast {cast.name!r} starts at {cast.depth[0]:g} m. Add the water above it, or leave it out."
            )
    if len(casts) == 1:
        return _lone_profile(casts[0], tolerance)
    depth, speed = on_common_depths(casts)
    tolerance = tolerance or max(RESOLUTION, 0.05 * speed.std(axis=0).max())
    levels = needed_levels(depth, speed, tolerance)
    depth, speed = depth[levels], speed[:, levels]
    profile: dict[str, Any] = {"depth": depth.round(6).tolist(), "mean": speed.mean(axis=0).round(3).tolist()}
    eofs = scaled_eofs(depth, spread**2 * predictive_covariance(depth, speed), tolerance)
    if not len(eofs):
        return profile
    bounds = _bounds(depth, speed) if len(casts) >= ENOUGH_FOR_BOUNDS else {}
    return profile | {"eofs": (eofs.round(3) + 0.0).tolist()} | bounds


def _bounds(depth: np.ndarray, speed: np.ndarray) -> dict[str, float]:
    """The steepest rise of speed with depth in 95% of the casts, and a little under their least speed."""
    rises = (np.diff(speed) / np.diff(depth)).max(axis=1)
    return {
        "steepest_rise": round(max(float(np.quantile(rises, 0.95)), ISOTHERMAL_GRADIENT), 4),
        "slowest": round(float(speed.min() - _MARGIN * speed.std(axis=0).max()), 1),
    }


def _lone_profile(cast: Cast, tolerance: float | None) -> dict[str, Any]:
    check_limit("profile points", len(cast.depth), f"cast {cast.name!r}")
    depth = np.union1d(0.0, cast.depth.round(6))
    speed = np.interp(depth, cast.depth, cast.speed)
    if tolerance or len(depth) > KEPT_WHOLE:
        levels = needed_levels(depth, speed[None], tolerance or RESOLUTION)
        depth, speed = depth[levels], speed[levels]
    return {"depth": depth.tolist(), "mean": speed.round(6).tolist()}


def _options(keys: Mapping[str, Any]) -> Options:
    lists = {key: [keys[key]] for key in ("casts", "select") if isinstance(keys.get(key), str | Path)}
    for key in keys.keys() - Options.model_fields:
        raise InputError(f"water.profile: {unknown_key(key, Options.model_fields)}")
    try:
        return Options.model_validate({**keys, **lists})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"water.profile.{first['loc'][0]}: {first['msg']}") from None
