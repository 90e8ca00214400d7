"""`--by`: run a command's job once, or once for each site."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gaugewise.cli.common import deliver, progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from gaugewise.results import Result

by_option = click.option(
    "--by",
    metavar="COL",
    help="Fit each site named in COL into its own folder; a rerun skips those unchanged.",
)


def run_job(
    job: Callable[..., "Result"],
    table: "pd.DataFrame",
    *,
    by: str | None,
    out: Path,
    jobs: int = 1,
    cluster: str | None = None,
    **options: Any,
) -> None:
    """Run `job(table, **options)` with a progress bar, save the result and say what it found."""
    with progress_bar() as progress:
        running: dict[str, Any] = {"jobs": jobs, "cluster": cluster, "progress": progress}
        if by is None:
            accepted = inspect.signature(job).parameters
            result = job(table, **options, **{k: v for k, v in running.items() if k in accepted})
        else:
            from gaugewise.sites import fit_sites

            result = fit_sites(job, table, by=by, out=out, **running, **options)
    deliver(result, out)
