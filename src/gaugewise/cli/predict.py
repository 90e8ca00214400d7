"""gaugewise predict"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gaugewise.cli.reading import reading_options

if TYPE_CHECKING:
    import pandas as pd


@click.command("predict")
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--level", default=0.95, show_default=True, help="Probability of the interval.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CSV",
    help="File to write; standard output without it.",
)
@reading_options
def command(
    model_file: Path,
    file: Path,
    level: float,
    out: Path | None,
    read: Callable[[Path], "pd.DataFrame"],
) -> None:
    """Estimate every row of FILE with a saved model, with intervals."""
    from gaugewise.files import write_files
    from gaugewise.store import load_model
    from gaugewise.tables import csv_bytes, reading_notes

    model = load_model(model_file)
    table = read(file)
    estimates = model.predict(table, level=level)
    remarks = [*reading_notes(table), *model.review(table, estimates, level=level)]
    if out is None or str(out) == "-":
        click.echo(csv_bytes(estimates), nl=False)
    else:
        write_files(out.parent, {out.name: csv_bytes(estimates)}, keep=[file, model_file])
    made, flagged = estimates["estimate"].notna().sum(), (estimates["flag"] != "").sum()
    click.echo(f"Estimated {made:,} of {len(estimates):,} rows; {flagged:,} flagged.", err=True)
    for remark in remarks:
        click.echo(f"- {remark}", err=True)
