"""Dividing a recording's samples into training, validation and test."""

import re

import numpy as np

from ..errors import InputError

_TRAIN, _VALIDATION, _TEST = range(3)
_BLOCK_CYCLE = np.array([_TRAIN, _TRAIN, _TEST, _TRAIN, _TRAIN, _VALIDATION, _TRAIN], np.int8)
_DEFAULT_BLOCK = 60.0  # s


def split_samples(times: np.ndarray, rule: str | None = None) -> np.ndarray:
    """The split of samples that start at `times`, in s: 0 train, 1 validation, 2 test.

    "blocks:SECONDS" gives five of every seven blocks to training and one to each of the others. "every:K"
    trains on every Kth sample and tests on the rest. The default is blocks of a minute, or shorter ones where
    the recording does not last seven minutes.
    """
    if every := re.fullmatch(r"every:([1-9]\d{0,11})", rule or ""):
        return np.where(np.arange(len(times)) % int(every[1]), _TEST, _TRAIN).astype(np.int8)
    if rule is None:
        seconds = min(_DEFAULT_BLOCK, np.ptp(times) / len(_BLOCK_CYCLE)) or _DEFAULT_BLOCK
    elif not (blocks := re.fullmatch(r"blocks:(\d*\.?\d+)", rule)) or not (seconds := float(blocks[1])):
        raise InputError(f"--split {rule!r} must be blocks:SECONDS or every:K, as in blocks:120 or every:2.")
    # Empty blocks are not counted, or a duty cycle could keep step with the cycle of splits.
    _, block = np.unique(np.floor(times / seconds + 1e-9), return_inverse=True)
    return _BLOCK_CYCLE[block % len(_BLOCK_CYCLE)]
