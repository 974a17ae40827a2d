"""Each sample's labels: its source's place, its class and its split."""

import logging
import math
from fractions import Fraction
from typing import Any

import numpy as np

from ..errors import InputError
from ..oceans import Floats, Integers
from ..scenario.numbers import Distribution, Number, extent, median
from ..scenario.scenario import Scenario
from ..scenario.sections import Splits
from .random import Stream
from .sites import Sites, balanced_about


def draw(
    number: Number, purpose: str, stream: Stream, indices: Integers, low: Any = None, high: Any = None
) -> Floats:
    """A value for each index, above `low` and at most `high`; by default, any that is possible."""
    if not isinstance(number, Distribution):
        return np.full(len(indices), number)
    bounds = number.quantity
    if low is None:
        low = bounds.low if bounds.above_low else np.nextafter(bounds.low, -np.inf)
    first, last = number.share_up_to(low), number.share_up_to(bounds.high if high is None else high)
    return number.quantile(first + (last - first) * stream.uniform(purpose, indices))


def draw_position(
    name: str, source: Any, stream: Stream, indices: Integers, sites: Sites, rows: Integers
) -> tuple[Floats, Floats]:
    """Ranges, and depths within the water there. About a reference depth, odd samples are the submerged ones."""
    ranges = draw(source.range, f"{name}_range", stream, indices)
    low, high = np.zeros(len(indices)), sites.water_depth_at(rows, ranges)
    if (reference := balanced_about(source)) is not None:
        submerged = indices % 2 == 1
        low, high = np.where(submerged, reference, low), np.where(submerged, high, reference)
    return ranges, draw(source.depth, f"{name}_depth", stream, indices, low, high)


def assign_splits(splits: Splits, groups: Integers) -> Any:
    """0, 1 or 2 for each group, spread evenly, so that any run of groups from 0 is as near the shares as can be."""
    train, validation, test = (Fraction(str(share)) for _, share in splits)
    in_training, place = _take(train / (train + validation + test), groups)
    in_validation, _ = _take(validation / (validation + test or 1), place)
    return np.where(in_training, 0, np.where(in_validation, 1, 2)).astype(np.int8)


def _take(share: Fraction, places: Integers) -> tuple[Any, Integers]:
    """Which places an even sprinkling of this share takes, and each one's place among those left."""
    part, whole = share.limit_denominator(10**7).as_integer_ratio()
    taken, taken_next = (((places + step) * part + whole // 2) // whole for step in (0, 1))
    return taken_next > taken, places - taken


def check_ranges(scenario: Scenario) -> None:
    """Refuse sources so near that a sum of trapped modes means nothing."""
    water_depth, depths = median(scenario.water.depth), scenario.phone_depths
    lean = np.ptp(depths) * math.sin(math.radians(max(0.0, -extent(scenario.array.tilt)[0])))
    for name in ("source", "interferer"):
        if (source := getattr(scenario, name)) is None:
            continue
        near, far = extent(source.range)
        if far < max(water_depth, min(200.0, 5 * water_depth)):
            raise InputError(
                f"{scenario.name}: {name}.range is at most {far:g} m, in {water_depth:g} m of water, where the "
                "far field has not formed. Ranges are in metres: were these km?"
            )
        if near <= lean:
            raise InputError(
                f"{scenario.name}: {name}.range reaches the array. Start it a few water depths out."
            )
        if near < 2 * water_depth:
            logging.getLogger(__name__).warning(
                "%s.range starts at %g m. Within a few water depths, trapped modes are not the whole field.",
                name,
                near,
            )
