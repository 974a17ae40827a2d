"""The whole job: plan, check, write, and swap in."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..console import progress
from ..cores import usable_cores
from ..errors import InputError
from ..files import PathLike
from ..scenario.load import Env, load_scenario
from ..scenario.numbers import whole
from ..simulation.simulator import DEFAULT_STORE, Simulator
from .folder import clear_leftovers, replace_files
from .local import write_locally
from .plan import check_room, existing_files, missing_shards, parse_part, plan_set, set_sizes
from .shard import Shard

if TYPE_CHECKING:
    from distributed import Client


def generate(
    env: Env,
    n: int | None = None,
    *,
    out: PathLike | None = None,
    seed: int = 0,
    set: str | None = None,
    store: str | Iterable[str] = DEFAULT_STORE,
    engine: str = "builtin",
    overrides: Mapping[str, Any] | None = None,
    workers: int | None = None,
    client: "Client | str | None" = None,
    part: str | None = None,
    shard_size: int | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a scenario's sets, or the one that `set` names, to the folder `out`, and return their files.

    `n` is the size of the first set; the others keep their proportion to it. Files that are already there are
    kept if they are this run's own, and otherwise refused. With `force` they are replaced, once all the new
    ones are whole.

    The work runs on `workers` cores of this machine (by default all), or through `client`: a dask Client or
    a scheduler's address. `part`, as in "3/16", makes that share of the shards alone. The data are the same.
    """
    scenario = load_scenario(env, overrides)
    folder = Path("data", re.sub(r"[^\w+-]+", "_", scenario.name)) if out is None else Path(out)
    sizes = set_sizes(scenario, whole(n), set)
    share = slice(None) if part is None else parse_part(part)
    if force and part is not None:
        raise InputError("--force replaces whole sets, which one --part cannot. Choose another --out.")

    with _runner(workers, client) as run:

        def write(todo: list[Shard]) -> None:
            check_room(todo[0].path.parent, sum(shard.bytes for shard in todo))
            with progress(scenario.name, sum(shard.size for shard in todo)) as advance:
                run([replace(shard, path=shard.path.absolute()) for shard in todo], advance)

        shards: list[Shard] = []
        for name, size in sizes.items():
            simulator = Simulator(scenario, seed=seed, set=name, store=store, engine=engine)
            shards += plan_set(simulator, size, folder, whole(shard_size))
        if not (shards := shards[share]):
            return []
        if force and (old := existing_files(shards)):
            replace_files(old, shards, write)
        elif todo := missing_shards(shards):
            write(todo)
    files = [shard.path for shard in shards]
    clear_leftovers(folder, files)
    return files


@contextmanager
def _runner(
    workers: int | None, client: "Client | str | None"
) -> Iterator[Callable[[list[Shard], Callable[[float], None]], None]]:
    """The function that writes shards and reports its progress."""
    if client is None:
        if workers is not None and workers < 1:
            raise InputError(f"--workers must be at least 1, not {workers}")
        yield partial(write_locally, min(workers or usable_cores(), usable_cores()))
    elif workers is None:
        from .cluster import connected, write_on_cluster  # dask is slow to import

        with connected(client) as client:
            yield partial(write_on_cluster, client)
    else:
        raise InputError("give --workers for this machine or --scheduler for a cluster, not both")
