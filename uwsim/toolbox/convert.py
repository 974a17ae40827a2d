"""Turning Toolbox files into ours, and ours into the Toolbox's."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from ..errors import InputError
from ..files import PathLike
from ..outputs import write_new_text
from ..scenario.load import load_scenario
from .env import env_text
from .scenarios import Table, env_to_scenario, scenario_profile

_HEADING = """\
# A scenario converted from a Toolbox file. Units are m, m/s, Hz and kg/m³.
# Any number of the water, the seabed or the array may be a distribution, as in
# depth = { uniform = [95, 105] } or speed = { normal = [1600, 20] }.
"""
_COMMENTS = {
    "frequency": "Hz, or a list",
    "attenuation_unit": "of every attenuation below",
    "min_phase_speed": "cLow; without it, every slow mode",
    "max_phase_speed": "cHigh; without it, every trapped mode",
    "profile": "depth and speed, linear between points",
    "absorption": "added to the water's attenuation",
    "roughness": "RMS, of the upper face; needs the engine kraken, krakenc or pelagic",
    "shear_speed": "needs the engine krakenc or pelagic",
    "speed_increase": "from the layer's top to its base",
    "depths": "the file's receivers",
    "range": "from the array",
}
_ENDING = """\
# reference_depth = 30.0  # labels each source as above or below it, and balances the two classes

[signal]  # a .env file says nothing of this
snapshots = 10
snr = 10.0  # dB
"""


def convert(
    source: PathLike, out: PathLike, overrides: Mapping[str, Any], profile: int | None, force: bool
) -> None:
    """Write `source` in the format that the suffix of `out` names."""
    kind, wanted = Path(source).suffix.lower(), Path(out).suffix.lower()
    if Path(out).exists() and Path(source).exists() and Path(out).samefile(source):
        raise InputError(f"{out} is the file to convert. Choose another name for --out.")
    if kind in (".mod", ".shd"):
        return _convert_result(source, out, kind, wanted)
    if profile is not None and kind != ".env":
        raise InputError("--profile chooses among the profiles of a .env file")
    env = env_to_scenario(source, profile) if kind == ".env" else source
    scenario = load_scenario(env, overrides)
    if wanted == ".env":
        if scenario.nominal() != scenario or scenario.water.bathymetry:
            logging.getLogger(__name__).warning("%s holds only the nominal ocean, at the array.", out)
        return write_new_text(out, env_text(scenario_profile(scenario)), force)
    if wanted != ".toml" or not isinstance(env, dict):
        raise InputError(f"cannot convert {source} to {out}. A .env file becomes .toml, and a scenario .env.")
    if overrides:
        raise InputError(
            f"-D changes a scenario on its way to a .env file. Convert without it, and edit {out}."
        )
    return write_new_text(out, "\n".join([_HEADING, *_lines(env), _ENDING]), force)


def _convert_result(source: PathLike, out: PathLike, kind: str, wanted: str) -> None:
    from ..dataset.memory import save_dataset
    from ..propagation.labelled import field_dataset, read_mod, read_shd

    if wanted == ".nc":
        save_dataset(read_mod(source) if kind == ".mod" else field_dataset(read_shd(source)), out)
    elif (kind, wanted) == (".shd", ".png"):
        from ..propagation.picture import save_picture

        save_picture(read_shd(source), out)
    else:
        raise InputError(
            f"cannot convert {source} to {out}. A .mod file becomes .nc, and a .shd file .nc or .png."
        )


def _lines(table: Table, section: bool = False) -> Iterator[str]:
    for key, value in table.items():
        if key == "layer":
            for layer in value:
                yield from ("", "[[layer]]", *_lines(layer, section=True))
        elif isinstance(value, dict) and not section:
            yield from ("", f"[{key}]", *_lines(value, section=True))
        elif key == "profile":
            yield from (f"profile = [  # {_COMMENTS[key]}", *(f"    {point}," for point in value), "]")
        else:
            yield f"{key} = {_inline(value)}" + (f"  # {_COMMENTS[key]}" if key in _COMMENTS else "")


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(item)}" for key, item in value.items()) + " }"
    return str(value) if isinstance(value, list) else tomli_w.dumps({"x": value}).removeprefix("x = ").strip()
