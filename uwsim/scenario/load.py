"""Finding and reading a scenario."""

import os
import tomllib
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..files import PathLike, read_text
from .overrides import flattened, overridden
from .scenario import Scenario, checked

Env = PathLike | Mapping[str, Any] | Scenario
BUNDLED = {
    path.stem: path for path in sorted(Path(str(resources.files("uwsim.environments"))).glob("*.toml"))
}


def load_scenario(env: Env, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """A checked scenario, from a bundled name, a .toml or Toolbox .env file, a table, or arlpy's dictionary.

    `overrides` sets keys by their full names first, as in {"signal.snapshots": 20, "layer.1.speed": 1550}.
    """
    if isinstance(env, Scenario) and not overrides:
        return env
    table, folder, where = _read(env)
    table = overridden(_plain(table), _plain(overrides or {}))
    if isinstance(water := table.get("water"), dict) and "profile" in water:
        # A file that an override names is relative to where the user is, not to the scenario.
        moved = any(key.startswith("water.profile") for key in overrides or ())
        table["water"] = {**water, "profile": _profile(water["profile"], Path() if moved else folder)}
    if isinstance(sets := table.get("sets"), dict):
        table["sets"] = {name: _set(keys, folder) for name, keys in sets.items()}
    scenario = checked(table, where)
    for name, chosen in scenario.sets.items():
        if chosen.model_extra:
            scenario.for_set(name)
    return scenario


def _read(env: Env) -> tuple[Mapping[str, Any], Path, str]:
    """The table, the folder that its file names are relative to, and what to call it in a message."""
    if isinstance(env, Scenario):
        return env.to_dict(), Path(), env.name
    if isinstance(env, Mapping):
        if "soundspeed" in env:
            from ..toolbox.arlpy import arlpy_to_scenario

            return arlpy_to_scenario(env), Path(), "the arlpy environment"
        return env, Path(), "scenario"
    name = os.fspath(env)
    path = BUNDLED.get(name, Path(name))
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor a bundled scenario ({', '.join(BUNDLED)})")
    if path.suffix.lower() == ".env":
        from ..toolbox.scenarios import env_to_scenario

        return env_to_scenario(path), path.parent, name
    if "\0" in (text := read_text(path)):
        raise InputError(f"{name} is not a scenario in UTF-8 text. If it is one, save it as UTF-8.")
    try:
        return {"name": path.stem} | tomllib.loads(text), path.parent, name
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}") from None


def _plain(value: Any) -> Any:
    """A deep copy with lists, numbers and text in place of NumPy's values and paths."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _profile(source: Any, folder: Path) -> Any:
    if isinstance(source, str) or (isinstance(source, dict) and "casts" in source):
        from ..casts import read_profile

        return _plain(read_profile(source, folder))
    return source


def _set(keys: Any, folder: Path) -> Any:
    """A set's table with its overrides under their full names, and the profile that they name read."""
    if not isinstance(keys, dict):
        return keys
    own = {name: keys.pop(name) for name in ("size", "splits") if name in keys}
    changes = dict(flattened(keys))
    if "water.profile" in changes:
        changes["water.profile"] = _profile(changes["water.profile"], folder)
    return own | changes
