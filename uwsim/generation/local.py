"""Running on this machine: threads compute blocks while the caller's thread writes them."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from ..simulation.simulator import Block
from .plan import Shard


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def write_shards(shards: list[Shard], threads: int, advance: Callable[[float], None]) -> None:
    """Write the shards in turn, with a few blocks in flight. The kernels release the GIL."""
    pool = ThreadPoolExecutor(threads)
    jobs = (pool.submit(shard.simulator, *span) for shard in shards for span in shard.spans())
    ahead: deque[Future[Block]] = deque()

    def blocks(shard: Shard) -> Iterator[Block]:
        for start, stop in shard.spans():
            while len(ahead) < threads + 2 and (job := next(jobs, None)):
                ahead.append(job)
            yield ahead.popleft().result()
            advance(stop - start)

    try:
        for shard in shards:
            shard.write(blocks(shard))
    finally:
        pool.shutdown(cancel_futures=True)
