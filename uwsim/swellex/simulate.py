"""Writing the stand-in as a recording, or as the data set that `convert` makes of that recording."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError
from ..files import PathLike, written_whole
from ..recordings.contents import Contents, check_out
from ..recordings.options import flag
from ..recordings.sio import open_sio, write_sio
from .convert import event_options, prepare_event
from .experiment import S5, find_event
from .standin import simulate_sound
from .tow import DURATION, MARK, TRACK

if TYPE_CHECKING:
    import xarray as xr


def simulate_swellex(out: PathLike | None = None, *, seed: int = 0, **options: Any) -> "xr.Dataset":
    """The data set of a simulated stand-in for S5. `out` and the options are those of `convert_swellex`."""
    with _converted(out, seed, options) as contents:
        return contents.to_dataset(out)


def write_standin(out: PathLike, seed: int = 0, event: str = "S5", **options: Any) -> list[Path]:
    """Write a data set, or a recording and its track, as the name ends in .nc, or in .sio or .sio.gz."""
    out = Path(out)
    if find_event(event) != S5:
        raise InputError(f"only S5 has a stand-in, not {event}. Leave out --event.")
    if out.suffix.lower() == ".nc":
        with _converted(out, seed, options) as contents:
            contents.write(out)
        return [out]
    if not out.name.lower().endswith((".sio", ".sio.gz")):
        raise InputError(f"cannot write {out}: its name must end in .nc, .sio or .sio.gz")
    if needless := [flag(name) for name in options if name != "source"]:
        raise InputError(
            f"{out} is the whole recording. Give {' and '.join(needless)} to uwsim swellex convert."
        )
    if out.exists() and open_sio(out).comment != MARK:
        raise InputError(f"{out} is a recording that uwsim did not simulate. Choose another name.")
    track = out.with_name(out.name[: out.name.lower().rindex(".sio")] + ".track.csv")
    times = np.arange(DURATION + 1)
    with written_whole(track) as temporary:
        rows = np.column_stack([times, TRACK.ranges(times)])
        np.savetxt(temporary, rows, ("%d", "%.2f"), ",", header=f"# {MARK}\ntime_s,range_m", comments="")
        write_sio(out, simulate_sound(seed), comment=MARK)
    return [out, track]


@contextmanager
def _converted(out: PathLike | None, seed: int, options: dict[str, Any]) -> Iterator[Contents]:
    # Bad arguments fail here, before the long work.
    event_options(**{name: value for name, value in options.items() if name != "event"})
    if out is not None:
        check_out(out)
    with tempfile.TemporaryDirectory(prefix="uwsim-") as folder:
        recording = Path(folder) / "simulated-s5.sio"
        write_sio(recording, simulate_sound(seed), comment=MARK)
        contents = prepare_event(recording, **options)
        contents.attributes["seed"] = seed
        yield contents
