"""Sharing a batch among the cores. The kernels and matrix products release the GIL."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from ..data.sources import THREADS

Result = TypeVar("Result")

_libraries = functools.cache(ThreadpoolController)


def in_parallel(work: Callable[[slice], Result], count: int) -> list[Result]:
    """The results of `work` on consecutive slices of `count` rows."""
    step = math.ceil(count / THREADS)
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(work, (slice(first, first + step) for first in range(0, count, step))))
