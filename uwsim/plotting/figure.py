"""One picture of whatever is given."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import xarray as xr
from matplotlib.figure import Figure

from ..dataset.reader import open_dataset
from ..dataset.shards import files_by_set
from ..errors import InputError
from ..files import PathLike, check_writable, written_whole
from ..scenario.load import BUNDLED, Env
from .samples import draw_samples

PICTURES = (".png", ".pdf", ".svg")


def plot(
    subject: Env | xr.Dataset,
    out: PathLike | None = None,
    *,
    engine: str = "builtin",
    overrides: Mapping[str, Any] | None = None,
) -> Figure:
    """Draw a scenario or a data set, and save the figure to `out` (.png, .pdf or .svg) if that is given.

    A scenario or Toolbox file shows its water, seabed, array, mode shapes and transmission loss. A data set,
    as a path or a Dataset, shows what its labels cover and example matrices of each class.
    """
    if out is not None:
        if Path(out).suffix.lower() not in PICTURES:
            raise InputError(f"{out}: a picture's name must end in {' or '.join(PICTURES)}")
        check_writable(Path(out).parent)
    figure = Figure(layout="constrained")
    if not _is_data(subject):
        from .ocean import draw_ocean  # the solver is slow to import

        title = draw_ocean(figure, subject, engine, overrides)
    elif overrides:
        raise InputError("-D changes a scenario, and this is a data set")
    elif isinstance(subject, xr.Dataset):
        title = draw_samples(figure, subject, subject.attrs.get("set", "The data set"))
    else:
        title = draw_samples(figure, open_dataset(subject), str(subject))  # type: ignore[arg-type]
    figure.suptitle(title, parse_math=False)
    if out is not None:
        with written_whole(out) as temporary:
            figure.savefig(temporary, format=Path(out).suffix[1:].lower(), dpi=100)
    return figure


def _is_data(subject: object) -> bool:
    if not isinstance(subject, str | os.PathLike):
        return isinstance(subject, xr.Dataset)
    path = Path(subject)
    if os.fspath(subject) in BUNDLED:
        return False
    if path.is_file():
        return path.suffix.lower() == ".nc"
    if path.is_dir() or path.name.removesuffix(".nc") in files_by_set(path.parent):
        return True
    raise InputError(f"{path} is no file, data set or bundled scenario ({', '.join(BUNDLED)})")
