"""Running on this machine: threads compute blocks while the caller's thread writes them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice, starmap

from threadpoolctl import threadpool_limits

from ..simulation.simulator import Block
from .shard import Shard


def write_locally(threads: int, shards: list[Shard], advance: Callable[[float], None]) -> None:
    """Write the shards in turn, on that many cores."""
    with threadpool_limits(1):
        if threads > 1:
            _write_with_pool(threads, shards, advance)
        else:
            for shard in shards:
                shard.write(_counted(starmap(shard.simulator, shard.spans()), advance))


def _write_with_pool(threads: int, shards: list[Shard], advance: Callable[[float], None]) -> None:
    """A few blocks are computed ahead of the writer, across the ends of shards. The kernels release the GIL."""
    pool = ThreadPoolExecutor(threads)

    def jobs() -> Iterator[Future[Block]]:
        ahead: deque[Future[Block]] = deque()
        for shard in shards:
            for start, stop in shard.spans():
                ahead.append(pool.submit(shard.simulator, start, stop))
                if len(ahead) > threads + 1:
                    yield ahead.popleft()
        yield from ahead

    stream = jobs()
    try:
        for shard in shards:
            own = islice(stream, len(list(shard.spans())))
            shard.write(_counted(map(Future.result, own), advance))
            for job in own:  # left over where another run finished the shard first
                job.cancel()
    finally:
        pool.shutdown(cancel_futures=True)


def _counted(blocks: Iterable[Block], advance: Callable[[float], None]) -> Iterator[Block]:
    for block in blocks:
        advance(len(block["sample"]))
        yield block
