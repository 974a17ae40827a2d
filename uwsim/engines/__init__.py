"""Mode engines: each maps a batch of oceans, and each ocean's depths [ocean, depth], to their modes."""

import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from ..oceans import Floats, Modes, Oceans

Engine = Callable[["Oceans", "Floats"], "Modes"]

# Each entry makes its engine, and raises EngineError at once if this machine lacks what it needs.
ENGINES = {
    "builtin": "uwsim.engines.builtin:engine",
    "kraken": "uwsim.engines.kraken:real_engine",
    "krakenc": "uwsim.engines.kraken:complex_engine",
    "pelagic": "uwsim.engines.pelagic:engine",
}


def find_engine(name: str) -> Engine:
    """The engine of that name, ready to run."""
    if name not in ENGINES:
        raise InputError(f"there is no engine {name!r}. Choose from {', '.join(ENGINES)}.")
    engine: Engine = pkgutil.resolve_name(ENGINES[name])()
    return engine
