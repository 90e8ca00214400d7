"""`sweep`: run a model at many points and tabulate what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gaugewise import tables
from gaugewise.errors import GaugewiseError
from gaugewise.parallel import Workers
from gaugewise.progress import Progress, silent
from gaugewise.results import Result
from gaugewise.swmm import designs
from gaugewise.swmm.choices import choose_subcatchments, totals_of
from gaugewise.swmm.parameters import DEFAULT_OUTPUT
from gaugewise.swmm.project import Project
from gaugewise.swmm.ranges import Range, Vary, parse_ranges
from gaugewise.swmm.study import PathLike, Study
from gaugewise.wording import count, figure, listed

DEFAULT_SAMPLES = 256


@dataclass(kw_only=True, repr=False, eq=False)
class StudyResult(Result):
    """What the results of the four SWMM jobs share."""

    runs: pd.DataFrame  # a row for each point, in order
    ranges: Sequence[Range]
    units: dict[str, str]  # by column

    def label(self, column: str) -> str:
        """A column's name with its unit."""
        unit = self.units.get(column, "")
        return f"{column} ({unit})" if unit not in ("", "×") else column

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"runs.csv": self.runs}


@dataclass(kw_only=True, repr=False, eq=False)
class Sweep(StudyResult):
    """The outputs at every point."""

    job = "swmm sweep"
    outputs: Sequence[str]

    def headline(self) -> str:
        name = self.outputs[0]
        values = self.runs[name].dropna()
        low, high = figure(values.min(), 4), figure(values.max(), 4)
        extent = f"is {low}" if low == high else f"ranges from {low} to {high}"
        failed = len(self.runs) - len(values)
        ending = f" Another {failed:,} failed." if failed else ""
        return f"Over {count(len(values), 'run')}, {name} {extent} {self.units[name]}.{ending}"

    def summary(self) -> pd.DataFrame:
        values = self.runs[[*(span.column for span in self.ranges), *self.outputs]]
        summary = values.agg(["min", "median", "mean", "max"]).T.rename_axis("column")
        summary.insert(0, "unit", [self.units[name] for name in summary.index])
        return summary


@dataclass(frozen=True)
class Design:
    """Points to run, and what to record of where they came from."""

    ranges: list[Range]
    points: np.ndarray
    kind: str
    notes: list[str]
    sources: dict[str, str]


def sweep(
    model: PathLike,
    *,
    vary: Vary = (),
    points: pd.DataFrame | PathLike | None = None,
    samples: int | None = None,
    grid: int | None = None,
    subcatchments: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] = DEFAULT_OUTPUT,
    resume: PathLike | None = None,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Run the SWMM input file `model` at many parameter values.

    `vary` maps parameters to `(low, high)`, to a list of levels, or to a text such as
    `"x0.5:2:log"`. Ranges get `samples` Sobol points, or `grid` levels each; levels make a full
    grid. Instead of `vary`, `points` is a table with a column for each parameter.

    Parameters are set in, and runoff is read from, the named `subcatchments` (by default all).
    Finished runs are kept in the folder `resume`, and taken from it by a later call.
    """
    project = Project(model)
    design = make_design(vary, points, samples=samples, grid=grid, seed=seed)
    chosen = choose_subcatchments(project, subcatchments)
    totals = totals_of(project, outputs, chosen)
    workers = Workers(jobs, cluster)
    study = Study(
        project, design.ranges, chosen, totals, workers=workers, progress=progress, resume=resume
    )
    runs = study.run(design.points)
    study.require_success(runs)
    return Sweep(
        runs=study.table(design.points, runs),
        ranges=design.ranges,
        outputs=totals.outputs,
        units=study.units(),
        settings={**study.settings(), "design": design.kind, "seed": seed},
        sources=project.hashes | design.sources,
        notes=design.notes + study.notes(),
    )


def make_design(
    vary: Vary,
    points: pd.DataFrame | PathLike | None,
    *,
    samples: int | None,
    grid: int | None,
    seed: int,
) -> Design:
    ranges = parse_ranges(vary)
    if points is not None:
        if ranges or samples is not None or grid is not None:
            raise GaugewiseError(
                "--points lists every run: leave out --vary, --samples and --grid."
            )
        return _listed_design(as_table(points))
    if not ranges:
        raise GaugewiseError("Say what to vary: --vary width=100:500, say, or --points FILE.")
    on_levels = any(len(span.levels) > 1 for span in ranges) or all(s.levels for s in ranges)
    if grid is None and not on_levels:
        wanted = DEFAULT_SAMPLES if samples is None else samples
        return Design(ranges, designs.sobol_points(ranges, wanted, seed), "sobol", [], {})
    if samples is not None:
        raise GaugewiseError("A grid runs every combination of its levels: leave out --samples.")
    return Design(ranges, designs.grid_points(ranges, grid), "grid", [], {})


def as_table(source: pd.DataFrame | PathLike) -> pd.DataFrame:
    """A table from a user's frame or from a file's path."""
    return (
        tables.as_table(source) if isinstance(source, pd.DataFrame) else tables.read_table(source)
    )


def _listed_design(table: pd.DataFrame) -> Design:
    ranges, points, unused = designs.listed_points(table)
    notes = tables.reading_notes(table)
    if unused:
        notes.append(f"Not parameters, so not used: {listed(unused)}.")
    return Design(ranges, points, "listed", notes, tables.sources(table))
