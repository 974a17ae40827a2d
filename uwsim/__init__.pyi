from .casts import Cast as Cast
from .casts import read_casts as read_casts
from .commands.options import engine_option as engine_option
from .commands.options import overrides_option as overrides_option
from .console import CommandGroup as CommandGroup
from .console import progress as progress
from .console import quick_imports as quick_imports
from .dataset.memory import save_dataset as save_dataset
from .dataset.memory import select_phones as select_phones
from .dataset.reader import open_dataset as open_dataset
from .errors import EngineError as EngineError
from .errors import InputError as InputError
from .errors import UwsimError as UwsimError
from .files import written_whole as written_whole
from .generation.generate import generate as generate
from .jit import inlined as inlined
from .jit import kernel as kernel
from .processing.matrices import csdm as csdm
from .processing.matrices import filter_csdm as filter_csdm
from .processing.mode_filter import mode_filter as mode_filter
from .scenario.load import load_scenario as load_scenario
from .scenario.scenario import Scenario as Scenario
from .simulation.noise import noisy_snapshots as noisy_snapshots
from .simulation.samples import sample_scenario as sample_scenario
from .simulation.samples import simulate as simulate
from .simulation.simulator import Simulator as Simulator

__version__: str
