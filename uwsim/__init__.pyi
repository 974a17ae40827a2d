from .commands.options import engine_option as engine_option
from .commands.options import overrides_option as overrides_option
from .casts import Cast as Cast
from .casts import read_casts as read_casts
from .console import CommandGroup as CommandGroup
from .console import progress as progress
from .errors import EngineError as EngineError
from .errors import InputError as InputError
from .errors import UwsimError as UwsimError
from .files import written_whole as written_whole
from .jit import inlined as inlined
from .jit import kernel as kernel

__version__: str
