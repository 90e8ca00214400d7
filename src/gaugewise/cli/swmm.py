"""gaugewise swmm"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gaugewise import swmm
from gaugewise.cli.common import (
    cluster_option,
    deliver,
    jobs_option,
    out_option,
    progress_bar,
    seed_option,
)
from gaugewise.cli.reading import Read, reading_options
from gaugewise.swmm.parameters import DEFAULT_OUTPUT, NETWORK_OUTPUT, OUTPUTS, PARAMETERS

FILE = click.Path(dir_okay=False, path_type=Path)
_WIDTH = max(map(len, [*PARAMETERS, *OUTPUTS])) + 2
_REFERENCE = "\n".join(
    [
        "\b\nWays to write --vary:",
        "  width=100:500       a range of values, in the model's units",
        "  width=1:1000:log    on a log scale (or :linear)",
        "  width=x0.5:2        multipliers of the model's own values",
        "  width=100,250,500   levels of a full grid",
        "  S1.width=100:500    in one subcatchment or conduit only",
        "\n\b\nParameters:",
        *(f"  {name:{_WIDTH}}{each.meaning}" for name, each in PARAMETERS.items()),
        "\n\b\nOutputs:",
        *(f"  {name:{_WIDTH}}{each.meaning}" for name, each in OUTPUTS.items()),
    ]
)

output_option = click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="NAME",
    help=f"What to measure; by default {DEFAULT_OUTPUT}, and {NETWORK_OUTPUT} if conduits vary.",
)
points_option = click.option(
    "--points", type=FILE, help="Run this table's rows; it has a column for each parameter."
)
grid_option = click.option(
    "--grid", type=int, metavar="N", help="Run a full grid, with N levels along each range."
)


def samples_option(text: str) -> Callable[[Any], Any]:
    return click.option("--samples", type=click.IntRange(min=1), metavar="N", help=text)


def target_option(text: str) -> Callable[[Any], Any]:
    return click.option("--target-nse", type=float, metavar="NSE", help=text)


@click.group("swmm", epilog=_REFERENCE)
def command() -> None:
    """Sweep, emulate, rank or calibrate the parameters of a SWMM model.

    Your files are never changed. Run a killed command again and it goes on where it stopped.
    """


def subcommand(function: Callable[..., None]) -> click.Command:
    """Register a subcommand, with the options that all four share."""
    for decorate in (
        out_option,
        cluster_option,
        jobs_option,
        seed_option,
        click.option(
            "--subcatchment",
            "subcatchments",
            multiple=True,
            metavar="NAME",
            help="Vary and measure only this one. May be repeated; by default all.",
        ),
        click.option(
            "--vary", multiple=True, metavar="NAME=LOW:HIGH", help="Repeat for each parameter."
        ),
        click.argument("model", metavar="MODEL.inp", type=FILE),
    ):
        function = decorate(function)
    return command.command(epilog=_REFERENCE)(function)


def _run(job: Callable[..., Any], *, model: Path, out: Path, **options: Any) -> None:
    with progress_bar() as progress:
        result = job(model, resume=out, progress=progress, **options)
    deliver(result, out)


@subcommand
@points_option
@samples_option("How many Sobol points to run; by default 256.")
@grid_option
@output_option
@reading_options
def sweep(read: Read, points: Path | None, **options: Any) -> None:
    """Run the model at many parameter values."""
    _run(swmm.sweep, points=None if points is None else read(points), **options)


@subcommand
@points_option
@samples_option("Engine runs, a fifth of them kept for the score; by default 2000.")
@grid_option
@output_option
@target_option("Add runs until the surrogate is this good; --samples is then the budget.")
@click.option("--models", metavar="NAME,...", help="As for compare; by default elasticnet,mlp.")
@click.option(
    "--effort",
    type=click.Choice(["quick", "standard", "thorough"], case_sensitive=False),
    default="standard",
    help="How widely to search each family's settings.",
)
@click.option("--preset", type=click.Choice(["swmm"]), help="Use the published models as they are.")
@reading_options
def surrogate(read: Read, points: Path | None, outputs: tuple[str, ...], **options: Any) -> None:
    """Fit a fast stand-in for the engine, and score it on fresh runs."""
    table = None if points is None else read(points)
    _run(swmm.surrogate, points=table, output=",".join(outputs), **options)


@subcommand
@samples_option("Base samples, by default 512; each costs 2 runs plus 1 for each parameter.")
@output_option
def sensitivity(**options: Any) -> None:
    """Find which parameters matter, alone and together."""
    _run(swmm.sensitivity, **options)


@subcommand
@click.option("--observed", required=True, type=FILE, help="Times and flows.")
@click.option(
    "--at", required=True, metavar="NODE_OR_LINK", help="NAME, or node:NAME or link:NAME."
)
@click.option("--column", metavar="COL", help="The flows' column, if the file has several.")
@click.option(
    "--flow-unit",
    metavar="UNIT",
    help="m3/s, l/s, m3/h, m3/d, mld, cfs, gpm or mgd. Default: as the column's name says, else "
    "the model's.",
)
@samples_option("The most engine runs to use; by default 40 for each parameter, plus 40.")
@target_option("Stop as soon as the fit is this good.")
@reading_options
def calibrate(read: Read, observed: Path, **options: Any) -> None:
    """Fit parameters to an observed hydrograph."""
    _run(swmm.calibrate, observed=read(observed), **options)
