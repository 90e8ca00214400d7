"""gaugewise events"""

from pathlib import Path
from typing import Any

import click

from gaugewise.cli.common import cluster_option, jobs_option, out_option, seed_option
from gaugewise.cli.reading import Read, reading_options
from gaugewise.cli.sites import by_option, run_job
from gaugewise.errors import GaugewiseError

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("events")
@click.argument("file", type=_FILE)
@click.option("--rain", required=True, metavar="COL", help="Rain in each time step.")
@click.option("--discharge", metavar="COL", help="Stream flow.")
@click.option(
    "--stream-tracer",
    multiple=True,
    metavar="COL",
    help="The tracer in the stream. Repeat it, with --rain-tracer, for a second tracer.",
)
@click.option("--rain-tracer", multiple=True, metavar="COL", help="The same tracer in the rain.")
@click.option(
    "--precision",
    type=float,
    multiple=True,
    metavar="X",
    help="Each tracer's analytical precision: 0.1 for d18O, 0.57 for d2H, required for others.",
)
@click.option(
    "--inter-event",
    default="6h",
    show_default=True,
    metavar="SPAN",
    help="The dry spell that parts two events, such as 6h or 90min.",
)
@click.option("--min-depth", default=0.0, metavar="MM", help="Leave out events with less rain.")
@click.option("--time", metavar="COL", help="The record's time column, if it is not found.")
@click.option("--stream-samples", type=_FILE, help="Stream samples at their own times.")
@click.option(
    "--rain-samples",
    type=_FILE,
    help="Rain samples at their own times; with start and end columns, bulk samples.",
)
@click.option(
    "--interval-column",
    metavar="COL",
    help="The other end of each bulk sample's interval, if it is not found.",
)
@click.option(
    "--sequential/--own-step",
    default=None,
    help="A rain sample holds its storm's rain since the sample before, or only its step's.",
)
@click.option(
    "--rain-unit",
    metavar="UNIT",
    help="mm, cm, in, mm/h, mm/d, in/h or in/d. Default: as the column's name says, else mm.",
)
@click.option(
    "--cumulative/--per-step", default=None, help="Whether the rain column is a running total."
)
@click.option(
    "--discharge-unit",
    metavar="UNIT",
    help="m3/s, l/s, cfs, another flow or a unit of rain. Default: as the column's name says.",
)
@click.option(
    "--area",
    metavar="KM2",
    help="Catchment area, to turn flow into mm: km2, a size such as 70ha or 2.5mi2, or a column.",
)
@click.option("--step", metavar="SPAN", help="Add the rain up in steps of this length.")
@click.option(
    "--stamped",
    type=click.Choice(["start", "end"]),
    help="Which end of its step a row's time is. Default: end, or start for bare dates.",
)
@click.option(
    "--unlisted",
    type=click.Choice(["missing", "dry"]),
    help="What steps without a row are. Default: missing.",
)
@click.option(
    "--before", multiple=True, metavar="COL", help="Average COL over the hour before onset."
)
@click.option("--daily", multiple=True, metavar="COL", help="Average COL over the day of onset.")
@click.option(
    "--end-at-first-dip",
    is_flag=True,
    help="Let noise end an event before the stream has responded, as the published rule does.",
)
@click.option(
    "--monte-carlo", default=0, metavar="N", help="Also simulate the uncertainty with N draws."
)
@by_option
@seed_option
@jobs_option
@cluster_option
@out_option
@reading_options
def command(file: Path, time: str | None, read: Read, **options: Any) -> None:
    """Find storms and the share of new water in each.

    FILE is a record of rain and, optionally, discharge and tracer samples. Its other columns,
    such as soil moisture and air temperature, become drivers in events.csv.
    """
    from gaugewise.events import find_events
    from gaugewise.events.options import is_number

    if options["by"] and options["area"] and is_number(options["area"]):
        raise GaugewiseError("Each site has its own area: give --area the column that holds it.")
    table = read(file, time=time)
    for samples in ("stream_samples", "rain_samples"):
        if options[samples] is not None:
            options[samples] = read(options[samples])
    run_job(find_events, table, **options)
