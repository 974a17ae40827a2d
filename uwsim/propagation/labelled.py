"""Modes and fields as xarray objects. The last dimensions are always there; the others, if there are several."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from ..errors import InputError
from ..files import PathLike
from ..oceans import Floats
from ..toolbox.mod import ModeSet, read_mode_sets
from ..toolbox.shd import Field, read_field, write_field
from .solving import find_field, find_modes, plan_field
from .waveguide import load_waveguide

if TYPE_CHECKING:
    from ..scenario.load import Env

_FIELD_AXES = ("frequency", "source_depth", "depth", "range")
_LABELS = {
    "profile": ("1", "number of the profile"),
    "frequency": ("Hz", "frequency"),
    "source_depth": ("m", "depth of the source"),
    "depth": ("m", "depth"),
    "range": ("m", "range from the source"),
    "mode": ("1", "number of the mode"),
    "mode_count": ("1", "number of modes; past it, wavenumbers and shapes are 0"),
    "wavenumber": ("1/m", "horizontal wavenumber, for time as exp(+i omega t)"),
    "shape": ("m^-1/2", "mode shape"),
    "pressure": ("1", "pressure of a source of magnitude 1 at 1 m, for time as exp(+i omega t)"),
    "transmission_loss": ("dB", "transmission loss"),
}
_MOST_LOSS = 400


def solve_modes(
    env: "Env",
    depths: ArrayLike | None = None,
    *,
    engine: str = "builtin",
    overrides: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """The normal modes of a scenario's nominal ocean, a Toolbox .env file or arlpy's dictionary.

    Returns complex `wavenumber(mode)` and `shape(mode, depth)`, and `mode_count`, after dimensions `profile`
    and `frequency` where there are several. Depths, in m, default to a file's sources and receivers, or for a
    scenario to a fine grid with its phones. Im k <= 0, and ∫ φ²/ρ dz = 1 with ρ relative to 1000 kg/m³.
    """
    waveguide = load_waveguide(env, overrides)
    depths, solved = find_modes(waveguide, depths, engine)
    profiles = [
        [
            ModeSet(
                waveguide.title, frequency, depths, modes.wavenumber[row, :count], modes.shape[row, :, :count]
            )
            for row, (frequency, count) in enumerate(zip(waveguide.frequencies, modes.count, strict=True))
        ]
        for modes in solved
    ]
    return _modes_dataset(profiles, depths, engine=engine)


def pressure_field(
    env: "Env",
    ranges: ArrayLike | None = None,
    depths: ArrayLike | None = None,
    source_depths: ArrayLike | None = None,
    *,
    coherent: bool | None = None,
    flp: PathLike | None = None,
    engine: str = "builtin",
    overrides: Mapping[str, Any] | None = None,
) -> xr.DataArray:
    """The complex pressure of a source of magnitude 1 at 1 m, with time as exp(+iωt).

    Returns complex64 (depth, range), after dimensions `frequency` and `source_depth` where there are several.
    Ranges and depths are in m, each a number or a list. What is not given comes from the .flp file, by default
    the one beside a .env file, and then from `env`. With `coherent=False` the modes' powers are summed.

    Over a scenario's bathymetry the source stands at range 0, where the array is. By reciprocity the field at
    a point is then what a phone at the source's depth hears from that point.
    """
    waveguide = load_waveguide(env, overrides)
    plan = plan_field(waveguide, ranges, depths, source_depths, coherent, flp)
    return field_array(find_field(waveguide, plan, engine), engine=engine, coherent=int(plan.coherent))


def transmission_loss(pressure: xr.DataArray) -> xr.DataArray:
    """-20 log10 |pressure|, in dB. Where there is no field it is 400, not infinite."""
    loss = pressure.copy(deep=False, data=np.asarray(np.abs(pressure.values)))
    values = loss.values
    np.log10(np.maximum(values, 10 ** (-_MOST_LOSS / 20), out=values), out=values)
    values *= -20
    loss.name, loss.attrs = "transmission_loss", pressure.attrs | _label("transmission_loss")
    return loss


def read_mod(path: PathLike) -> xr.Dataset:
    """A Toolbox .mod file, as `solve_modes` gives modes."""
    profiles = read_mode_sets(path)
    first = profiles[0]
    if any([modes.frequency for modes in sets] != [modes.frequency for modes in first] for sets in profiles):
        raise InputError(f"{path}: its profiles have different frequencies. Write each to a file of its own.")
    return _modes_dataset(profiles, np.unique(np.concatenate([sets[0].depth for sets in profiles])))


def read_shd(path: PathLike) -> xr.DataArray:
    """A Toolbox .shd file, as `pressure_field` gives pressure: with the opposite sign to the file's."""
    return field_array(read_field(path))


def write_shd(pressure: xr.DataArray, path: PathLike) -> None:
    """Write what `pressure_field` gives, or a part of it, as the Toolbox's FIELD would."""
    whole = pressure.expand_dims([name for name in _FIELD_AXES if name not in pressure.dims])
    frequency, source_depth, depth, distance = (whole[name].values for name in _FIELD_AXES)
    values = whole.transpose(*_FIELD_AXES).values
    write_field(
        Field(pressure.attrs.get("title", ""), frequency, source_depth, depth, distance, values), path
    )


def field_array(field: Field, **attributes: Any) -> xr.DataArray:
    axes = {name: getattr(field, name) for name in _FIELD_AXES}
    single = [name for name in _FIELD_AXES[:2] if len(axes[name]) == 1]
    return xr.DataArray(
        field.pressure.squeeze(tuple(map(_FIELD_AXES.index, single))),
        _coordinates(axes, single),
        [name for name in axes if name not in single],
        "pressure",
        _label("pressure") | {"title": field.title, **attributes},
    )


def field_dataset(pressure: xr.DataArray) -> xr.Dataset:
    """What a .nc file of a field holds."""
    return xr.Dataset({"pressure": pressure, "transmission_loss": transmission_loss(pressure)})


def _modes_dataset(profiles: Sequence[Sequence[ModeSet]], depths: Floats, **attributes: Any) -> xr.Dataset:
    count = np.array([[len(modes.wavenumber) for modes in sets] for sets in profiles])
    wavenumber = np.zeros((*count.shape, count.max()), complex)
    shape = np.zeros((*wavenumber.shape, len(depths)), complex)
    for (profile, row), size in np.ndenumerate(count):
        modes = profiles[profile][row]
        wavenumber[profile, row, :size], shape[profile, row, :size] = modes.wavenumber, _at(modes, depths)
    axes = {
        "profile": np.arange(1, len(profiles) + 1),
        "frequency": np.array([modes.frequency for modes in profiles[0]]),
        "mode": np.arange(1, count.max() + 1),
        "depth": depths,
    }
    single = [name for name in ("profile", "frequency") if len(axes[name]) == 1]
    chosen = tuple(0 if name in single else slice(None) for name in ("profile", "frequency"))
    variables = {
        name: (
            [axis for axis in list(axes)[: values.ndim] if axis not in single],
            values[chosen],
            _label(name),
        )
        for name, values in (("wavenumber", wavenumber), ("shape", shape), ("mode_count", count))
    }
    return xr.Dataset(variables, _coordinates(axes, single), {"title": profiles[0][0].title, **attributes})


def _at(modes: ModeSet, depths: Floats) -> Any:
    """[mode, depth]. Each profile of a .mod file may have depths of its own; outside them a shape is 0."""
    if np.array_equal(modes.depth, depths):
        return modes.shape.T
    shapes = [np.interp(depths, modes.depth, shape, 0, 0) for shape in modes.shape.T]
    return np.reshape(shapes, (-1, len(depths)))


def _coordinates(axes: Mapping[str, np.ndarray], single: Sequence[str]) -> dict[str, Any]:
    return {
        name: ((), values[0], _label(name)) if name in single else (name, values, _label(name))
        for name, values in axes.items()
    }


def _label(name: str) -> dict[str, Any]:
    return dict(zip(("units", "long_name"), _LABELS[name], strict=True))
