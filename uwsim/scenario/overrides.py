"""Changing one key of a scenario's table by its full name, as `-D` and sets do."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import InputError
from .numbers import KINDS


def overridden(table: Any, overrides: Mapping[str, Any]) -> Any:
    """A copy with each key, such as "layer.1.speed", set to its value."""
    for key, value in overrides.items():
        table = _with(table, key.split("."), value, key)
    return table


def _with(table: Any, path: list[str], value: Any, key: str) -> Any:
    if not path:
        return value
    name, rest = path[0], path[1:]
    if name.isdecimal():
        items = list(table) if isinstance(table, list | tuple) else []
        if not 1 <= int(name) <= len(items) + 1:
            raise InputError(f"{key}: there is no number {name} among {len(items)}. They count from 1.")
        place = int(name) - 1
        items[place : place + 1] = [_with(items[place] if place < len(items) else {}, rest, value, key)]
        return items
    if isinstance(table, list | tuple) and key.startswith(f"layer.{name}"):
        raise InputError(f"{key}: say which layer, as in layer.1.{name}")
    kept = table if isinstance(table, dict) and name not in KINDS else {}
    return {**kept, name: _with(kept.get(name), rest, value, key)}


def flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The full names and values of nested tables. A profile or a distribution is one value."""
    for name, value in table.items():
        if isinstance(value, dict) and not name.endswith("profile") and not value.keys() & set(KINDS):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
