"""gaugewise inspect"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaugewise.cli.common import print_table
from gaugewise.cli.reading import Read, reading_options
from gaugewise.errors import GaugewiseError
from gaugewise.files import write_files

if TYPE_CHECKING:
    import pandas as pd

MOST_CORRELATED = 12  # columns; a larger matrix does not fit a terminal


@click.command("inspect")
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--csv",
    "csv_path",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write the table as read to this file; - is standard output.",
)
@click.option("--time", metavar="COLUMN", help="The column of dates, where there are several.")
@click.option("--target", metavar="COLUMN", help="Show correlations with this column only.")
@reading_options
def command(
    file: Path, csv_path: str | None, time: str | None, target: str | None, read: Read
) -> None:
    """Show what was read from FILE and assumed, with gaps, statistics and correlations."""
    from gaugewise import tables

    table = read(file, time=time)
    if csv_path == "-":
        click.echo(tables.csv_bytes(table), nl=False)
        return
    if csv_path is not None and Path(csv_path).exists() and Path(csv_path).samefile(file):
        raise GaugewiseError(f"{csv_path} is the file being read; give --csv another name.")
    _describe(table, target)
    if csv_path is not None:
        write_files(Path(csv_path).parent, {Path(csv_path).name: tables.csv_bytes(table)})
        click.echo(f"Wrote {csv_path}.")


def _describe(table: "pd.DataFrame", target: str | None) -> None:
    from gaugewise import tables
    from gaugewise.tables import summary

    for line in summary.overview(table):
        click.echo(line)
    try:
        table = tables.widen(table)
    except GaugewiseError as error:  # it would stop a job, but the file can still be shown
        table = tables.with_notes(table, str(error))
    for note in tables.reading_notes(table):
        click.echo(f"- {note}")
    site = tables.site_column(table)
    if site is None or table[site].nunique() < 2:
        _print_figures(table, target)
    else:
        for name, rows in table.groupby(site, sort=False):
            click.echo(f"\n{site} {name}")
            _print_figures(rows, target)
    if unused := summary.unused_columns(table):
        click.echo(f"Not measurements (text, labels, constant or empty): {unused}")


def _print_figures(table: "pd.DataFrame", target: str | None) -> None:
    from gaugewise import tables
    from gaugewise.tables import summary

    columns = tables.measured_columns(table)
    if columns:
        print_table(summary.statistics(table))
    if target is not None:
        print_table(summary.correlations_with(table, target).round(2))
    elif len(columns) > MOST_CORRELATED:
        click.echo("For correlations among so many columns, name one with --target.")
    elif len(columns) > 1:
        print_table(summary.correlations(table, columns).round(2))
