"""Running on this machine: threads compute blocks while the caller's thread writes them."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from threadpoolctl import threadpool_limits

from ..simulation.simulator import Block
from .shard import Shard


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def write_locally(threads: int, shards: list[Shard], advance: Callable[[float], None]) -> None:
    """Write the shards in turn, with a few blocks in flight. The kernels release the GIL."""
    pool = ThreadPoolExecutor(threads)

    def jobs() -> Iterator[Future[Block]]:
        ahead: deque[Future[Block]] = deque()
        for shard in shards:
            for start, stop in shard.spans():
                ahead.append(pool.submit(shard.simulator, start, stop))
                if len(ahead) > threads + 1:
                    yield ahead.popleft()
        yield from ahead

    def finished(job: Future[Block]) -> Block:
        block = job.result()
        advance(len(block["sample"]))
        return block

    stream = jobs()
    with threadpool_limits(1):
        try:
            for shard in shards:
                own = islice(stream, len(list(shard.spans())))
                shard.write(map(finished, own))
                for job in own:  # left over where another run finished the shard first
                    job.cancel()
        finally:
            pool.shutdown(cancel_futures=True)
