"""gaugewise rating"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaugewise.cli.common import cluster_option, jobs_option, out_option, seed_option
from gaugewise.cli.reading import reading_options
from gaugewise.cli.sites import by_option, run_job

if TYPE_CHECKING:
    import pandas as pd

_FILE = click.Path(dir_okay=False, path_type=Path)


def _layers(_context: click.Context, _option: click.Parameter, text: str) -> tuple[int, ...]:
    try:
        return tuple(int(size) for size in text.split(","))
    except ValueError:
        raise click.BadParameter("give the units in each layer, such as 6 or 40,40.") from None


@click.command("rating")
@click.argument("file", type=_FILE)
@click.option("--time", metavar="COL", help="The gaugings' time column, if it is not found.")
@click.option("--stage", metavar="COL", help="The stage column, if it is not found.")
@click.option("--discharge", metavar="COL", help="The discharge column, if it is not found.")
@click.option(
    "--uncertainty", metavar="COL", help="Each gauging's standard error, percentage or grade."
)
@click.option(
    "--method",
    type=click.Choice(["auto", "static", "periods", "drift", "mlp"]),
    default="auto",
    show_default=True,
    help="auto picks the best of the next three on visits left out.",
)
@click.option("--record", type=_FILE, metavar="STAGE_FILE", help="A stage record to convert.")
@click.option(
    "--table-date", metavar="DATE", help="The day of the rating table; by default the last visit."
)
@click.option(
    "--break", "breaks", multiple=True, metavar="DATE", help="A known shift. May be repeated."
)
@click.option(
    "--outlier",
    "outliers",
    multiple=True,
    metavar="DATE|ROW",
    help="A day's gaugings, or a row counted from 1, not to fit. May be repeated.",
)
@click.option("--max-periods", default=50, show_default=True, help="The cap on periods.")
@click.option("--max-segments", default=3, show_default=True, help="Power laws in one curve.")
@click.option(
    "--score/--no-score", default=True, help="Score on visits left out, which is most of the work."
)
@click.option(
    "--hidden", default="40,40", show_default=True, callback=_layers, help="mlp: units by layer."
)
@click.option(
    "--solver",
    type=click.Choice(["adam", "adadelta"]),
    default="adam",
    show_default=True,
    help="mlp: how it is trained.",
)
@click.option("--with-time/--without-time", default=True, help="mlp: whether time is an input.")
@click.option("--dbscan", is_flag=True, help="mlp: first filter outliers with DBSCAN.")
@click.option("--epsilon", type=float, metavar="X", help="mlp: DBSCAN's ε; chosen if not given.")
@by_option
@out_option
@seed_option
@jobs_option
@cluster_option
@reading_options
def command(
    file: Path,
    time: str | None,
    record: Path | None,
    read: Callable[..., "pd.DataFrame"],
    **options: Any,
) -> None:
    """Fit a stage–discharge rating that follows a changing riverbed."""
    gaugings = read(file, time=time)
    stages = None if record is None else read(record)

    from gaugewise.rating import fit_rating

    run_job(fit_rating, gaugings, record=stages, **options)
