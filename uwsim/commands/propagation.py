"""`uwsim modes`, `field`, `compare` and `convert`."""

from pathlib import Path
from typing import Any

import click

from ..console import quick_imports
from ..limits import LIMITS
from ..outputs import check_replaceable
from .options import engine_option, overrides_option


def _grid(context: object, parameter: object, text: str | None) -> list[float] | None:
    if text is None:
        return None
    try:
        if ":" not in text:
            return [float(value) for value in text.split(",")]
        first, last, count = (float(value) for value in text.split(":"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither A,B,C nor FIRST:LAST:COUNT") from None
    if not 2 <= count <= LIMITS["ranges"] or count % 1:
        raise click.BadParameter(
            f"COUNT in FIRST:LAST:COUNT must be a whole number from 2 to {LIMITS['ranges']:,}"
        )
    return [first + (last - first) * step / (count - 1) for step in range(int(count) - 1)] + [last]


def _grid_option(name: str, what: str) -> Any:
    return click.option(
        name, callback=_grid, metavar="GRID", help=f"{what} in m, as A,B,C or FIRST:LAST:COUNT."
    )


def _out_option(*suffixes: str) -> Any:
    def check(context: object, parameter: object, path: Path) -> Path:
        if path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"its name must end in {' or '.join(suffixes)}")
        if path.suffix.lower() == ".nc":
            check_replaceable(path, recording=False)
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(
        "--out", required=True, type=kind, callback=check, help=f"A {' or '.join(suffixes)} file."
    )


@click.command()
@click.argument("env")
@_out_option(".nc", ".mod")
@_grid_option("--depths", "Depths")
@overrides_option
@engine_option
def modes(env: str, out: Path, depths: list[float] | None, overrides: dict[str, Any], engine: str) -> None:
    """Find the normal modes of ENV: a bundled name, a scenario file or a Toolbox .env file."""
    if out.suffix.lower() == ".nc":
        with quick_imports():
            from ..dataset.memory import save_dataset
            from ..propagation.labelled import solve_modes

        save_dataset(solve_modes(env, depths, engine=engine, overrides=overrides), out)
    else:
        with quick_imports():
            from ..propagation.solving import find_modes
            from ..propagation.waveguide import load_waveguide
            from ..toolbox.mod import write_mod

        waveguide = load_waveguide(env, overrides)
        depth, solved = find_modes(waveguide, depths and sorted(set(depths)), engine)
        write_mod(out, waveguide.title, depth, list(zip(waveguide.profiles, solved, strict=True)))
    click.echo(out)


@click.command()
@click.argument("env")
@_out_option(".nc", ".shd", ".png")
@_grid_option("--ranges", "Ranges")
@_grid_option("--depths", "Receiver depths")
@_grid_option("--source-depths", "Source depths")
@click.option("--coherent/--incoherent", default=None, help="Sum the modes' pressures (default) or powers.")
@click.option("--flp", type=click.Path(), help="FIELD's parameters.  [default: the .flp beside a .env file]")
@overrides_option
@engine_option
def field(env: str, out: Path, overrides: dict[str, Any], engine: str, **geometry: Any) -> None:
    """Compute the pressure and transmission loss in ENV, as numbers or a picture."""
    with quick_imports():
        from ..propagation.solving import find_field, plan_field
        from ..propagation.waveguide import load_waveguide
        from ..toolbox.shd import write_field

    waveguide = load_waveguide(env, overrides)
    plan = plan_field(waveguide, **geometry)
    found = find_field(waveguide, plan, engine)
    if out.suffix.lower() == ".shd":
        write_field(found, out)
    else:
        with quick_imports():
            from ..dataset.memory import save_dataset
            from ..propagation.labelled import field_array, field_dataset

        pressure = field_array(found, engine=engine, coherent=int(plan.coherent))
        if out.suffix.lower() == ".nc":
            save_dataset(field_dataset(pressure), out)
        else:
            from ..propagation.picture import save_picture

            save_picture(pressure, out, waveguide.seabed(plan))
    click.echo(out)


@click.command()
@click.argument("env")
@overrides_option
def compare(env: str, overrides: dict[str, Any]) -> None:
    """Solve ENV on every engine that is installed, and print how far apart they are.

    Wavenumber and loss are median differences. The complex field's is the relative RMS difference.
    """
    with quick_imports():
        from ..propagation.comparing import comparison
        from ..propagation.waveguide import load_waveguide

    click.echo(comparison(load_waveguide(env, overrides)))


@click.command()
@click.argument("source")
@_out_option(".toml", ".env", ".nc", ".png")
@click.option("--profile", type=int, help="Which profile of a .env file that has several, from 1.")
@click.option("--force", is_flag=True, help="Replace a .toml or .env file that says something else.")
@overrides_option
def convert(source: str, out: Path, **options: Any) -> None:
    """Turn a .env file into a scenario to edit, or the reverse; or a .mod or .shd file into netCDF."""
    with quick_imports():
        from ..toolbox.convert import convert

    convert(source, out, **options)
    click.echo(out)
