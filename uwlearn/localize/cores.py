"""Sharing a batch among the cores. The kernels and matrix products release the GIL."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from ..data.reader import Batch
from ..data.sources import THREADS, taken

Result = TypeVar("Result")

_libraries = functools.cache(ThreadpoolController)


def in_parallel(work: Callable[[Batch], Result], batch: Batch) -> list[Result]:
    """The results of `work` on consecutive parts of a batch.

    All of a batch's work belongs here: after any product outside, BLAS's idle threads spin and take a core.
    """
    count = len(batch["live"])
    step = math.ceil(count / THREADS)
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(THREADS) as pool:
        return list(
            pool.map(work, (taken(batch, slice(first, first + step)) for first in range(0, count, step)))
        )
