"""gaugewise predict"""

from pathlib import Path

import click

from gaugewise.cli.reading import Read, reading_options
from gaugewise.wording import count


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
@click.option("--resample", metavar="1D", help="Aggregate to this time step first.")
@reading_options
def command(
    model_file: Path,
    file: Path,
    level: float,
    out: Path | None,
    resample: str | None,
    read: Read,
) -> None:
    """Estimate every row of FILE with a saved model, with intervals."""
    from gaugewise import tables
    from gaugewise.files import write_files
    from gaugewise.store import load_model

    if out is not None and out.suffix.casefold() in (".xlsx", ".xls", ".ods"):
        raise click.BadParameter(
            "estimates are written as CSV; name a .csv file.", param_hint="--out"
        )
    model = load_model(model_file)
    table = read(file) if resample is None else tables.resample(read(file), resample)
    estimates = model.predict(table, level=level)
    remarks = [*tables.reading_notes(table), *model.review(table, estimates, level=level)]
    if out is None or str(out) == "-":
        click.echo(tables.csv_bytes(estimates), nl=False)
    else:
        write_files(out.parent, {out.name: tables.csv_bytes(estimates)}, keep=[file, model_file])
    made, flagged = estimates["estimate"].notna().sum(), (estimates["flag"] != "").sum()
    click.echo(
        f"Estimated {made:,} of {count(len(estimates), 'row')}; {flagged:,} flagged.", err=True
    )
    for remark in remarks:
        click.echo(f"- {remark}", err=True)
