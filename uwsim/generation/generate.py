"""The whole job: plan, check, write, and swap in."""

import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..console import progress
from ..errors import InputError
from ..files import PathLike, aside
from ..scenario.load import Env, load_scenario
from ..simulation.simulator import DEFAULT_STORE, Simulator
from .local import usable_cores, write_shards
from .plan import Shard, check_room, existing_files, missing_shards, plan_set, set_sizes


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
    shard_size: int | None = None,
    force: bool = False,
) -> list[Path]:
    """Write a scenario's sets, or the one that `set` names, to the folder `out`, and return their files.

    `n` is the size of the first set; the others keep their proportion to it. Files that are already there are
    kept if they are this run's own, and otherwise refused. With `force` they are replaced, once all the new
    ones are whole.
    """
    scenario = load_scenario(env, overrides)
    folder = Path("data", re.sub(r"[^\w+-]+", "_", scenario.name)) if out is None else Path(out)
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    shards: list[Shard] = []
    for name, size in set_sizes(scenario, n, set).items():
        simulator = Simulator(scenario, seed=seed, set=name, store=store, engine=engine)
        shards += plan_set(simulator, size, folder, shard_size)

    def write(todo: list[Shard]) -> None:
        check_room(folder, sum(shard.bytes for shard in todo))
        with progress(scenario.name, sum(shard.stop - shard.start for shard in todo)) as advance:
            write_shards(todo, workers or usable_cores(), advance)

    if force and (old := existing_files(shards)):
        staging = aside(folder / "new")
        try:
            write([replace(shard, path=staging / shard.path.name) for shard in shards])
            for shard in shards:
                (staging / shard.path.name).replace(shard.path)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        for path in frozenset(old) - {shard.path for shard in shards}:
            path.unlink()
    elif todo := missing_shards(shards):
        write(todo)
    return [shard.path for shard in shards]
