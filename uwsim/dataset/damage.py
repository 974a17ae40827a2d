"""Finding samples that a disk has spoiled. HDF5 returns lost bytes as zeros or fill values, with no error."""

from pathlib import Path

import numpy as np

from ..errors import InputError

SOUNDS = ("pcsdm", "mcsdm", "snapshots", "pressure")
_UNWRITTEN = 9e36  # just under netCDF's fill value


def spoiled(parts: np.ndarray) -> np.ndarray:
    """Which samples of parts[sample, ..., ri] are all zero, or hold a value that is not finite."""
    axes = tuple(range(1, parts.ndim))
    peak = np.maximum(parts.max(axis=axes, initial=0), -parts.min(axis=axes, initial=0))
    return ~((peak > 0) & (peak < _UNWRITTEN))


def damage(path: Path, name: str, row: int) -> InputError:
    return InputError(
        f"{path} is damaged: {name} is zero or not finite in row {row}. "
        "Delete the file and run its generate command again."
    )
