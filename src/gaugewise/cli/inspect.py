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
WIDEST_HEADING = 70  # characters of names above the correlations; more are given by number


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
    figures = summary.statistics(table)
    if len(figures):
        print_table(figures)
    if "censored" in figures:
        click.echo("The statistics and correlations leave out censored values.")
    if target is not None:
        print_table(summary.correlations_with(table, target).round(2))
    elif len(columns) > MOST_CORRELATED:
        click.echo("For correlations among so many columns, name one with --target.")
    elif len(columns) > 1:
        matrix = summary.correlations(table, columns).round(2)
        fits = sum(map(len, matrix.columns)) <= WIDEST_HEADING
        print_table(matrix if fits else summary.numbered(matrix))
