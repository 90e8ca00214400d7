"""Tune and fit one contender on training rows."""

import time
from dataclasses import dataclass, replace

from gaugewise.comparison.lineup import Contender
from gaugewise.comparison.recipe import Recipe
from gaugewise.comparison.rows import Rows
from gaugewise.comparison.rules import Rules
from gaugewise.errors import GaugewiseError
from gaugewise.evaluation.tuning import Exam, Tuned, tune
from gaugewise.fitted.pipeline import Pipeline
from gaugewise.models.trend_kernel import TrendKernel


@dataclass(frozen=True)
class Entry:
    input_set: int
    recipe: Recipe  # with the settings and transforms that won
    tuned: Tuned
    pipeline: Pipeline
    seconds: float


@dataclass(frozen=True)
class Failure:
    input_set: int
    name: str
    reason: str


def enter(task: tuple[Contender, Rows, Rules]) -> Entry | Failure:
    contender, rows, rules = task
    try:
        return _tune_and_fit(contender, rows, rules)
    except Exception as error:  # whatever stops one family must not stop the rest
        if contender.set_by_user and isinstance(error, GaugewiseError):
            raise
        kind = "" if isinstance(error, GaugewiseError) else f"{type(error).__name__}: "
        return Failure(contender.input_set, contender.name, kind + " ".join(str(error).split()))


def _tune_and_fit(contender: Contender, rows: Rows, rules: Rules) -> Entry:
    started = time.process_time()
    recipe, folds, bounds = contender.recipe, rules.tuning_folds(len(rows)), rules.bounds(rows)

    def exams(recipe: Recipe) -> list[Exam]:
        return [recipe.exam(rows, fold, rules.tuning_rows(recipe), bounds) for fold in folds]

    def scouted(recipe: Recipe) -> float:
        return tune(
            recipe.family, [contender.scout], exams(recipe), criterion=rules.criterion
        ).error

    if recipe.family is not TrendKernel:  # the blend's members come with their transforms
        variants = [
            replace(recipe, input_transform=inputs, target_transform=target)
            for inputs, target in rules.transforms(recipe, rows)
        ]
        recipe = min(variants, key=scouted) if len(variants) > 1 else variants[0]
    tuned = tune(
        recipe.family,
        contender.candidates,
        exams(recipe),
        criterion=rules.criterion,
        race=rules.race,
    )
    recipe = replace(recipe, settings=tuned.settings)
    return Entry(
        contender.input_set, recipe, tuned, recipe.fit(rows), time.process_time() - started
    )
