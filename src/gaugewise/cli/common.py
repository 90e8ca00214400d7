"""Options, progress and closing words that the commands share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gaugewise.progress import Progress
from gaugewise.wording import cell

if TYPE_CHECKING:
    import pandas as pd

    from gaugewise.results import Result

MAX_PRINTED_ROWS = 60
SECONDS_BETWEEN_LOG_LINES = 20

out_option = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the report and the other results.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The same seed gives the same results.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Processes to work in; results do not depend on it.",
)
cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Work on this Dask scheduler instead."
)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal's standard error; in a log, a line now and then."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda label, done, total: bar.update(
            task, description=label, completed=done, total=total
        )


def _progress_lines() -> Progress:
    last = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            click.echo(f"{label}: {done:,} of {total:,}", err=True)

    return report


def print_table(frame: "pd.DataFrame") -> None:
    if frame.index.name is not None:
        frame = frame.reset_index(allow_duplicates=True)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name, kind in frame.dtypes.items():
        table.add_column(Text(str(name)), justify="right" if kind.kind in "iuf" else "left")
    for row in frame.head(MAX_PRINTED_ROWS).itertuples(index=False):
        table.add_row(*(Text(cell(value)) for value in row))
    # Wider than any table, so that numbers are never cut short to fit the window.
    console = Console(width=1000)
    with console.capture() as drawn:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in drawn.get().splitlines()))
    if len(frame) > MAX_PRINTED_ROWS:
        click.echo(f"... and {len(frame) - MAX_PRINTED_ROWS:,} more rows")


def deliver(result: "Result", out: Path) -> None:
    """Save a result, then say what it found and where it is."""
    written = result.save(out)
    click.echo(result.headline())
    summary = result.summary()
    if summary is not None:
        print_table(summary)
    for note in result.notes:
        click.echo(f"- {note}")
    click.echo(f"Open {written[0]}. Beside it: {', '.join(path.name for path in written[1:])}.")
