"""`compare`, from the user's table to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gaugewise import tables
from gaugewise.comparison import scoring
from gaugewise.comparison.contest import Contest, hold_contest
from gaugewise.comparison.dataset import Dataset, Moment, prepare
from gaugewise.comparison.delivery import refitted
from gaugewise.comparison.inputs import InputSets, named_logs
from gaugewise.comparison.lineup import BLEND, Models, make_lineup, requested_models
from gaugewise.comparison.plan import Plan, SplitRequest, make_plan
from gaugewise.comparison.presets import preset_named
from gaugewise.comparison.remarks import remarks
from gaugewise.comparison.result import Comparison
from gaugewise.comparison.rules import Rules
from gaugewise.comparison.trial import Trial, TrialTask, run_fold, run_trial
from gaugewise.comparison.verdict import judge
from gaugewise.errors import GaugewiseError
from gaugewise.models.family import Effort
from gaugewise.parallel import Workers
from gaugewise.progress import Progress, silent

KEPT_SCORES = ["rmse", "mae", "nse", "r2", "kge", "pbias", "coverage", "self_fed_rmse"]


def compare(
    table: pd.DataFrame,
    *,
    target: str,
    inputs: InputSets | None = None,
    models: Models | None = None,
    start: Moment | None = None,
    end: Moment | None = None,
    test_from: Moment | None = None,
    test_share: float | None = None,
    test: pd.DataFrame | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    independent: bool | None = None,
    effort: Effort = "standard",
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    log: str | Sequence[str] | None = None,
    sensors: pd.DataFrame | None = None,
    tolerance: str | None = None,
    resample: str | None = None,
    refit: bool = True,
    seed: int = 0,
    jobs: int = 1,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Tune models of `target`, choose one on training rows, and score all on held-out rows.

    `inputs` is a list of names (`stage_m@1` is a lag), or a list of such lists to compare sets.
    `models` lists names and scikit-learn regressors, or maps names of your own to regressors.
    `settings` fixes a family's setting, as `{"svr.C": 16}`; a list gives values to search.
    `start` and `end` limit the rows used. `test` is a second table to hold out, and `sensors` a
    record to take the inputs from. `independent` says whether rows may be shuffled.
    `log` is `auto`, `none`, `inputs`, `target`, `both` or a list of columns. Without `refit`, the
    model that is kept is the one that was scored.
    """
    paper = preset_named(preset)
    log = paper.log if log is None else log
    if effort not in get_args(Effort):
        raise GaugewiseError(f"effort must be quick, standard or thorough, not {effort!r}.")
    requested = requested_models(models, paper)
    table, test, sensors = (t if t is None else tables.as_table(t) for t in (table, test, sensors))
    sources = {
        k: v for t in (table, test, sensors) if t is not None for k, v in tables.sources(t).items()
    }
    data = prepare(
        table if test is None else _joined(table, test),
        target=target,
        inputs=inputs,
        start=start,
        end=end,
        sensors=sensors,
        tolerance=tolerance,
        resample=resample,
        derive=requested is None or BLEND in requested,
    )
    test_rows = None if test is None else len(test)
    asked = SplitRequest(test_from, test_share, folds, repeats, test_rows, independent)
    data, plan = make_plan(data, asked, paper, effort, seed)
    lineup = make_lineup(
        requested,
        target=data.target,
        input_sets=data.input_sets,
        rows=len(plan.splits[0].train),
        preset=paper,
        settings=settings or {},
        effort=effort,
        seed=seed,
    )
    rules = Rules(
        target=data.target,
        input_sets=data.input_sets,
        lineup=lineup,
        derived=data.derived,
        step_days=data.step_days,
        clock=data.clock,
        ordered=plan.ordered,
        nested=plan.nested,
        fixed_bounds=data.events.bounds if data.events else None,
        log=named_logs(log, data.target, data.inputs),
        criterion=paper.criterion,
        effort=effort,
        race=preset is None and effort != "thorough",
    )
    workers = Workers(jobs, cluster)
    with threadpool_limits(limits=1):  # as in a worker, so that sums round the same way
        contest, trials = _run(data, plan, rules, plan.nested or bool(preset), workers, progress)
        held_out = scoring.HeldOut(data, rules, trials)
        if contest.winner not in held_out.estimates:
            raise GaugewiseError(f"{contest.winner[0]} failed on some folds; try other --models.")
        model, caveats = contest.finalists[contest.winner].model, list[str]()
        if refit:
            model, caveats = refitted(contest, held_out, workers, progress)
    scores = scoring.scores_table(held_out, contest)
    kept = scores.loc[scores["chosen"], KEPT_SCORES].iloc[0].astype(float).to_dict()
    return Comparison(
        settings={
            "target": data.target,
            "inputs": data.input_sets,
            "models": lineup.eligible,
            **{"from": start, "to": end, "test_from": test_from, "test_share": test_share},
            **{"folds": folds, "repeats": repeats, "independent": not plan.ordered},
            **{"effort": effort, "preset": preset, "set": dict(settings or {}), "log": log},
            **{"tolerance": tolerance, "resample": resample, "seed": seed},
        },
        sources=sources,
        notes=[*data.notes, plan.description, *remarks(held_out, contest), *caveats],
        model=replace(
            model,
            held_out=kept,
            resample=resample,
            status_column=data.events.status if data.events else None,
        ),
        scores=scores,
        predictions=scoring.predictions_table(held_out, contest.winner),
        folds=scoring.folds_table(held_out),
        flattery=scoring.flattery_table(held_out),
        importance=scoring.importance(trials),
        verdict=judge(held_out, contest.winner),
        plan=plan,
        contest=contest,
        held_out=held_out,
    )


def _joined(table: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    if isinstance(table.index, pd.DatetimeIndex):
        if not isinstance(test.index, pd.DatetimeIndex) or test.index.min() <= table.index.max():
            raise GaugewiseError("The test table's times must follow those of the training table.")
        return pd.concat([table, test])
    joined = pd.concat([table, test], ignore_index=True)
    return joined.set_axis(pd.RangeIndex(1, len(joined) + 1, name="row"))


def _run(
    data: Dataset, plan: Plan, rules: Rules, audit: bool, workers: Workers, progress: Progress
) -> tuple[Contest, list[Trial]]:
    """The contest that names the winner, and the trials that score everyone."""
    rows = data.rows
    measured = min(int(np.sum(~rows.censored[split.train])) for split in plan.splits)
    if measured < 3:
        raise GaugewiseError(
            f"Nearly every training value of {data.target} is censored; add samples."
        )
    if not plan.nested:
        trial, contest = run_trial(TrialTask(rows, plan.splits[0], rules, audit), workers, progress)
        return contest, [trial]
    contest = hold_contest(rules.filled(rows, rows), rules, workers, progress)
    tasks = (TrialTask(rows, split, rules, audit, contest.winner) for split in plan.splits)
    trials: list[Trial] = []
    progress("Cross-validating", 0, len(plan.splits))
    for trial in workers.map(run_fold, tasks):
        trials.append(trial)
        progress("Cross-validating", len(trials), len(plan.splits))
    return contest, trials
