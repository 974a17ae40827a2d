"""The errors that users see. Each message names the cause and the cure."""


class UwsimError(Exception):
    """A failure that the commands report in a line or two, without a traceback."""


class InputError(UwsimError, ValueError):
    """A scenario, file or argument that cannot be used."""


class EngineError(UwsimError, RuntimeError):
    """A mode engine that is missing, cannot model the ocean, or failed on it."""
