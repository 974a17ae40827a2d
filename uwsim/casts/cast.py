"""From the rows of one cast, in the order they were saved, to one speed at each depth."""

from dataclasses import dataclass

import numpy as np

from ..tables import Table

SAME_SPEED = 1.0  # m/s: rows at one depth that differ by more are not two readings of the same water
BIN = 0.5  # m: raw scans are reduced to a median in bins of this height


@dataclass(frozen=True, eq=False)
class Cast:
    """Sound speed in m/s at increasing depths in m."""

    name: str
    depth: np.ndarray
    speed: np.ndarray


def is_trace(depth: np.ndarray) -> bool:
    """Whether the rows follow an instrument down and up, as opposed to a list of depths in some order."""
    steps = np.diff(depth)
    if min(np.sum(steps > 0), np.sum(steps < 0)) < 3:
        return False
    bottom = depth.argmax()
    down_then_up = (steps[:bottom] >= 0).all() and (steps[bottom:] <= 0).all()
    return bool(down_then_up or np.abs(steps).max() < 0.2 * np.ptp(depth))


def from_trace(depth: np.ndarray, speed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The downcast, less the time on deck, the soak and the loops that a heaving ship makes."""
    bottom = int(depth.argmax())
    if depth[bottom] - depth[: bottom + 1].min() < 0.5 * np.ptp(depth):  # recorded on the way up
        return from_trace(depth[::-1], speed[::-1])
    depth, speed = depth[: bottom + 1], speed[: bottom + 1]
    # A soak ends where the instrument has been hauled furthest back towards the surface.
    hauled = np.where(depth < 5, np.maximum.accumulate(depth) - depth, 0)
    start = int(hauled.argmax()) if hauled.max() > 1 else 0
    depth, speed = depth[start:], speed[start:]
    last_passage = np.append(depth[:-1] < np.minimum.accumulate(depth[::-1])[-2::-1], True)
    depth, speed = depth[last_passage], speed[last_passage]
    if len(depth) < 2 or np.median(np.diff(depth)) > BIN / 4:
        return depth, speed
    # The top bin of raw scans mixes water with air.
    bins = np.floor(depth / BIN)
    edges = np.flatnonzero(np.diff(bins)) + 1
    medians = [np.median(part, axis=0) for part in np.split(np.column_stack([depth, speed]), edges)[1:]]
    depth, speed = np.reshape(medians, (-1, 2)).T
    return depth, speed


def from_list(
    depth: np.ndarray, speed: np.ndarray, table: Table, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sorted by depth, with the mean of any repeats. `rows` are the places of the values in `table`."""
    restarts = np.flatnonzero(np.diff(depth) < -0.5 * np.ptp(depth)) + 1
    runs = np.split(depth, restarts)
    if len(runs) > 1 and all(len(run) > 2 and np.mean(np.diff(run) >= 0) > 0.9 for run in runs):
        raise table.error(
            rows[restarts[0]],
            "the depths start again. Add a column 'cast' that names each cast, or sort the rows.",
        )
    levels, first, level = np.unique(depth, return_index=True, return_inverse=True)
    if (differs := np.abs(speed - speed[first][level]) > SAME_SPEED).any():
        again = differs.argmax()
        before = first[level[again]]
        raise table.error(
            rows[again],
            f"{depth[again]:g} m has {speed[again]:.1f} m/s here and {speed[before]:.1f} m/s on line "
            f"{table.lines[rows[before]]}. Remove one, or add a column 'cast' if these are different casts.",
        )
    return levels, np.bincount(level, speed) / np.bincount(level)
