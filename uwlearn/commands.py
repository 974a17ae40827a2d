"""The `uwlearn` command. Each command imports its work when it runs, so that `--help` is instant."""

import json
from pathlib import Path
from typing import Any

import click

import uwlearn
import uwsim

from .registry import FEATURES, MODELS, REPRODUCTIONS, SPLITS, TASKS, resolve

phone_option = click.option("--phone", type=int, help="For the task range: which phone, counted from 1.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
figure_option = click.option(
    "--figure", type=click.Path(dir_okay=False), help="Draw the scores in a .png, .pdf or .svg file."
)
MODEL_NAMES = "; ".join(
    f"{task}: {', '.join(name for its_task, name in MODELS if its_task == task)}" for task in TASKS
)


def quickly(name: str) -> Any:
    """One of the package's functions, imported as fast as can be."""
    with uwsim.quick_imports():
        return getattr(uwlearn, name)


@click.group(cls=uwsim.CommandGroup)
@click.version_option(uwsim.__version__)
def main() -> None:
    """Train, score and run underwater source classifiers and localizers."""


@main.command()
@click.argument("data", nargs=-1)
@click.option("--env", help="A scenario to simulate from. Beside DATA, the ocean that the data comes from.")
@click.option("--task", type=click.Choice(list(TASKS)), required=True)
@click.option("--model", help=f"By default the best for the task. {MODEL_NAMES}.")
@click.option("--features", type=click.Choice(FEATURES), help="For rf, svm, fnn and vgg16. [default: pcsdm]")
@phone_option
@click.option("--epochs", type=click.IntRange(1), help="For networks: passes over the data.")
@click.option("--autoencoder-epochs", type=click.IntRange(1), help="For encoder-mlp. [default: --epochs]")
@click.option("--structure", type=click.Choice(["original", "1", "2"]), help="For encoder-mlp. [default: 1]")
@click.option("--supervised", is_flag=True, default=None, help="For encoder-mlp: skip the autoencoder.")
@click.option("--selection/--no-selection", default=None, help="For encoder-mlp: select frequencies or not.")
@click.option("--n", type=click.IntRange(8), help="With --env: samples to simulate for each epoch.")
@seed_option
@uwsim.overrides_option
@uwsim.engine_option
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The model's file."
)
def train(data: tuple[str, ...], out: Path, **options: Any) -> None:
    """Train a model on DATA, or on samples simulated from --env."""
    quickly("train")(data or None, out=out, **options)
    click.echo(out)


@main.command()
@click.argument("model")
@click.argument("data", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option("--split", type=click.Choice([*SPLITS, "all"]), help="Score this split only.")
@phone_option
@figure_option
def evaluate(model: str, data: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Score MODEL on the labelled samples of DATA that it did not learn from."""
    scores = quickly("evaluate")(model, data, **options)
    from .evaluation import describe

    click.echo(json.dumps(scores, indent=2) if as_json else describe(scores))


@main.command()
@click.argument("model")
@click.argument("data")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="A .csv or .nc file."
)
@phone_option
def predict(model: str, data: str, out: Path, phone: int | None) -> None:
    """Write MODEL's answer for every sample of DATA."""
    quickly("predict")(model, data, phone=phone, out=out)
    click.echo(out)


@main.command()
@click.argument("model")
@click.argument("data")
@click.option("--out", type=click.Path(dir_okay=False), required=True, help="A .png, .pdf or .svg file.")
@click.option("--sample", type=int, help="For a localizer: draw the ambiguity surface of this sample.")
@phone_option
def plot(model: str, data: str, out: str, **options: Any) -> None:
    """Draw MODEL's answers along DATA: the track of a recording."""
    quickly("plot")(model, data, out, **options)
    click.echo(out)


def numbers(context: object, parameter: object, text: str) -> list[float]:
    try:
        return [int(number) if number.is_integer() else number for number in map(float, text.split(","))]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a list of numbers, as in -5,0,5") from None


@main.command()
@click.argument("model")
@click.option("--key", required=True, help="A key of the scenario: signal.snr, water.depth, array.tilt, ...")
@click.option("--values", required=True, callback=numbers, metavar="V,V,...", help="Its values.")
@click.option("--env", help="The scenario. By default the one that MODEL was trained for.")
@click.option("--n", type=click.IntRange(2), default=500, show_default=True, help="Samples for each value.")
@seed_option
@figure_option
def sweep(model: str, **options: Any) -> None:
    """Print MODEL's error on simulated data against one key of the scenario, beside Bartlett's."""
    errors = quickly("sweep")(model, **options)
    from .sweeping import describe

    click.echo(describe(errors))


@main.command()
@click.argument("paper", type=click.Choice(list(REPRODUCTIONS)))
@click.argument("data", required=False)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The report's folder."
)
@click.option("--quick", is_flag=True, help="A small run, of a few minutes.")
@click.option("--small", is_flag=True, help="For zhu2021: the grid in the docs, in about 20 minutes.")
def reproduce(paper: str, data: str | None, out: Path, quick: bool, small: bool) -> None:
    """Repeat a paper's experiment, and write a report. Run it again to resume.

    DATA is the real recording, for zhu2021.
    """
    if small and (quick or paper != "zhu2021"):
        raise click.UsageError("--small is for zhu2021, in place of --quick.")
    size = {"small": True} if small else {"quick": quick}
    click.echo(resolve(REPRODUCTIONS[paper])(out, data=data, **size))
