"""Split a table by site, fit each into its own folder, and list the outcomes."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaugewise import tables
from gaugewise.errors import GaugewiseError
from gaugewise.parallel import Workers
from gaugewise.progress import Progress, silent
from gaugewise.sites import folders
from gaugewise.sites.result import FAILED, FITTED, UNCHANGED, NetworkResult
from gaugewise.sites.tasks import Job, SiteAnswer, SiteTask, run_site
from gaugewise.wording import count

MOST_SITES = 20_000
MOST_NOTED_FAILURES = 10


def fit_sites(
    job: Job,
    table: pd.DataFrame,
    *,
    by: str,
    out: str | Path,
    jobs: int = 1,
    cluster: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> NetworkResult:
    """Run `job(rows, **options)` on the rows of each site in column `by`, saving under `out`.

    Each site is saved as it finishes, and skipped next time if its rows, the options and the
    software are the same. An option that is a table, such as a stage record, is split by site too.
    """
    out, notes = Path(out), list[str]()
    table = tables.as_table(table)
    tasks = _tasks(job, table, by, options, notes)
    sources = {
        path: digest
        for frame in (table, *options.values())
        if isinstance(frame, pd.DataFrame)
        for path, digest in tables.sources(frame).items()
    }
    names = folders.folder_names([task.site for task in tasks], out)
    fingerprints = {task.site: task.fingerprint() for task in tasks}
    rows = {}
    for task in tasks:
        receipt = folders.finished(out / names[task.site], fingerprints[task.site])
        if receipt is not None:
            answer = SiteAnswer(receipt["headline"], receipt["figures"])
            rows[task.site] = _row(task, UNCHANGED, answer, names[task.site])

    waiting = [task for task in tasks if task.site not in rows]
    progress("Fitting sites", len(rows), len(tasks))
    for task, answer in zip(waiting, Workers(jobs, cluster).map(run_site, waiting), strict=True):
        rows[task.site] = _keep(
            task, answer, out / names[task.site], fingerprints[task.site], list(sources)
        )
        progress("Fitting sites", len(rows), len(tasks))

    overview = pd.DataFrame([rows[task.site] for task in tasks])
    last = ["folder", "message"]
    result = NetworkResult(
        sites=_whole_numbers(overview[[*overview.columns.drop(last), *last]], rows),
        settings={"by": by, "each_site": getattr(job, "__name__", "job")}
        | {name: value for name, value in options.items() if not isinstance(value, pd.DataFrame)},
        sources=sources,
        notes=notes + _failures(overview),
    )
    result.save(out)
    return result


def _tasks(
    job: Job, table: pd.DataFrame, by: str, options: dict[str, Any], notes: list[str]
) -> list[SiteTask]:
    sites = _split(table, by, notes)
    if not sites:
        raise GaugewiseError(f"{tables.source_name(table)}: column '{by}' names no site.")
    companions = {
        name: _split(tables.as_table(value), by, notes)
        for name, value in options.items()
        if isinstance(value, pd.DataFrame)
    }
    for name, parts in companions.items():
        if lacking := sites.keys() - parts.keys():
            notes.append(f"The {name} table has no rows for {count(len(lacking), 'site')}.")
    return [
        SiteTask(site, job, rows, options | {name: of.get(site) for name, of in companions.items()})
        for site, rows in sites.items()
    ]


def _split(table: pd.DataFrame, by: str, notes: list[str]) -> dict[str, pd.DataFrame]:
    """Each site's rows, with the sites in the order of their first rows."""
    column = tables.find_column(table, by)
    codes, values = pd.factorize(table[column])
    if len(values) > MOST_SITES:
        raise GaugewiseError(
            f"{tables.source_name(table)}: column '{column}' has {len(values):,} different values, "
            f"and the limit is {MOST_SITES:,} sites. Is it the column that names them?"
        )
    labels = np.array([*map(_label, values), ""], dtype=object)[codes]  # a blank has code -1
    if blank := int((labels == "").sum()):
        notes.append(f"Left out {count(blank, 'row')} of {tables.source_name(table)} with no site.")
    labelled = table.copy(deep=False)
    labelled[column] = labels
    return {str(site): rows for site, rows in labelled.groupby(labels, sort=False) if site}


def _label(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value % 1 == 0 else str(value).strip()


def _keep(
    task: SiteTask, answer: SiteAnswer, folder: Path, fingerprint: str, inputs: list[str]
) -> dict[str, Any]:
    """Save what a site returned, and give its row of the overview."""
    message = answer.message
    if answer.files:
        receipt = {
            "site": task.site,
            "fingerprint": fingerprint,
            "headline": answer.message,
            "figures": answer.figures,
        }
        try:
            folders.save_site(folder, answer.files, receipt, inputs=inputs)
            return _row(task, FITTED, answer, folder.name)
        except (OSError, GaugewiseError) as error:  # say, one file open in a spreadsheet
            message = f"Could not be saved: {error}"
    if (folder / folders.RECEIPT).is_file():
        message += f" The folder {folder.name} still holds an earlier run's results."
    return _row(task, FAILED, SiteAnswer(message), "")


def _row(task: SiteTask, status: str, answer: SiteAnswer, folder: str) -> dict[str, Any]:
    row = {"site": task.site, "status": status, "rows": len(task.table)}
    figures = {name: value for name, value in answer.figures.items() if name not in row}
    return row | figures | {"folder": folder, "message": answer.message}


def _whole_numbers(overview: pd.DataFrame, rows: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """Keep counts as integers, although the blanks of failed sites would make them floats."""
    counts = [
        name
        for name in overview.columns
        if all(type(row.get(name, 0)) is int for row in rows.values())
    ]
    return overview.astype(dict.fromkeys(counts, "Int64"))


def _failures(overview: pd.DataFrame) -> list[str]:
    failed = overview[overview["status"] == FAILED]
    reasons = [f"{row.site}: {row.message}" for row in failed.itertuples()]
    if len(failed) == len(overview):
        raise GaugewiseError(" ".join(f"No site could be fitted. {reasons[0]}".split()))
    if len(reasons) > MOST_NOTED_FAILURES:
        reasons[MOST_NOTED_FAILURES:] = ["The other failures are in sites.csv."]
    return reasons
