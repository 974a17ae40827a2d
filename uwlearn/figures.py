"""Writing a figure to the file that a user names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import uwsim

from .data.reader import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def figure_file(path: PathLike | None, size: tuple[float, float] = (11, 8)) -> Iterator["Figure | None"]:
    """Yield a figure to draw in, and then save it. A bad name is refused before the block's work starts."""
    if path is None:
        yield None
        return
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in ("png", "pdf", "svg"):
        raise uwsim.InputError(f"cannot write {path}: its name must end in .png, .pdf or .svg")
    from matplotlib.figure import Figure

    with uwsim.written_whole(path) as temporary:
        figure = Figure(figsize=size, layout="constrained")
        yield figure
        figure.savefig(temporary, format=kind, dpi=120)
