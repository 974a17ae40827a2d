"""Pictures of transmission loss."""

from itertools import product

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError
from ..files import PathLike, written_whole
from ..oceans import Floats
from .labelled import transmission_loss

_SPAN = 50  # dB
_MOST_CURVES, _MOST_PANELS = 6, 12
_LABEL = "Transmission loss (dB)"


def draw_transmission_loss(
    axes: Axes, pressure: xr.DataArray, seabed: tuple[Floats, Floats] | None = None
) -> None:
    """Draw one (depth, range) field: as a map, or as curves where it has only a few depths or ranges.

    `seabed` is a line to draw over a map, as its ranges and depths in m.
    """
    loss = transmission_loss(pressure).sortby(["depth", "range"]).transpose("depth", "range")
    depth, km, values = loss["depth"].values, loss["range"].values / 1000, loss.values
    heard = values[values < values.min() + 200]
    least = 5 * np.floor(np.percentile(heard, 1) / 5)
    most = max(least + _SPAN, 5 * np.ceil(np.median(heard) / 5) + 15)
    if len(depth) <= min(_MOST_CURVES, len(km)):
        axes.plot(km, values.T, lw=1, marker="." if len(km) < 30 else "", label=[f"{z:g} m" for z in depth])
        axes.set(xlabel="Range (km)", ylabel=_LABEL, ylim=(most, min(least, heard.min()) - 2))
        axes.legend(title="Depth", loc="upper right")
    elif len(km) <= _MOST_CURVES:
        axes.plot(values, depth, lw=1, label=[f"{r:g} km" for r in km])
        axes.set(xlabel=_LABEL, ylabel="Depth (m)", xlim=(most, min(least, heard.min()) - 2))
        axes.yaxis.set_inverted(True)
        axes.legend(title="Range", loc="upper right")
    else:
        image = axes.pcolorfast(_edges(km), _edges(depth), values, cmap="viridis_r", vmin=least, vmax=most)
        axes.figure.colorbar(image, ax=axes, label=_LABEL, extend="both", pad=0.02).ax.invert_yaxis()
        if seabed is not None:
            axes.plot(np.append(seabed[0] / 1000, km[-1:]), np.append(seabed[1], seabed[1][-1]), "w", lw=1.2)
        axes.set(xlabel="Range (km)", ylabel="Depth (m)", xlim=km[[0, -1]], ylim=depth[[-1, 0]])
    axes.set_title(f"{float(loss['frequency']):g} Hz, source at {float(loss['source_depth']):g} m")


def save_picture(pressure: xr.DataArray, path: PathLike, seabed: tuple[Floats, Floats] | None = None) -> None:
    """Write a PNG with a panel for each frequency and source."""
    leading = pressure.dims[:-2]
    panels = list(product(*(range(pressure.sizes[name]) for name in leading)))
    if len(panels) > _MOST_PANELS:
        raise InputError(
            f"a picture holds {_MOST_PANELS} fields, not {len(panels)}. Choose with --source-depths or -D frequency."
        )
    columns = 1 if len(panels) < 4 else 2
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(9 * columns**0.7, 0.8 + 3.4 * rows), layout="constrained")
    figure.suptitle(pressure.attrs.get("title", ""), parse_math=False)
    for number, panel in enumerate(panels, start=1):
        draw_transmission_loss(figure.add_subplot(rows, columns, number), pressure[panel], seabed)
    with written_whole(path) as temporary:
        figure.savefig(temporary, format="png", dpi=120)


def _edges(centres: Floats) -> Floats:
    return np.concatenate([centres[:1], (centres[1:] + centres[:-1]) / 2, centres[-1:]])
