"""The errors that users see. Each message names the cause and the cure."""

from collections.abc import Iterable


class UwsimError(Exception):
    """A failure that the commands report in a line or two, without a traceback."""


class InputError(UwsimError, ValueError):
    """A scenario, file or argument that cannot be used."""


class EngineError(UwsimError, RuntimeError):
    """A mode engine that is missing, cannot model the ocean, or failed on it."""


def unknown_key(key: object, known: Iterable[str]) -> str:
    """What to say of a misspelled key."""
    from difflib import get_close_matches

    [nearest] = get_close_matches(str(key).lower(), known, n=1, cutoff=0)
    return f"unknown key {key!r}; the nearest known one is {nearest!r}"
