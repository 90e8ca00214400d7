"""The blend: the tuned families, and kernel models given what a hydrologist knows, averaged."""

from dataclasses import dataclass

import numpy as np

from gaugewise.arrays import Floats
from gaugewise.comparison.entry import Entry
from gaugewise.comparison.lineup import Borrowed, Contender
from gaugewise.comparison.recipe import Recipe
from gaugewise.comparison.rows import Rows
from gaugewise.comparison.rules import Rules
from gaugewise.evaluation.significance import lead
from gaugewise.evaluation.tuning import errors_of
from gaugewise.features.derived import SEASON, TIME_OF_DAY, saturation_name, trailing_name
from gaugewise.models.trend_kernel import TrendKernel
from gaugewise.wording import listed

MOST_MEMBERS = 16
# Weights fall with the fourth power of the error. Sharper weights trust a few folds too much.
SHARPNESS = 4
FADE, FULL_FADE_DAYS = 2.5, 730
LEAST_WIDENING_WITHOUT_HISTORY = 1.1


@dataclass(frozen=True)
class View:
    """Which derived inputs one kernel member is given."""

    logs: bool
    saturation: bool = True
    season: bool = False
    windows: tuple[int, ...] = ()


VIEWS = (
    View(logs=False, saturation=False),
    View(logs=True),
    View(logs=False, season=True, windows=(1,)),
    View(logs=True, season=True, windows=(1, 3)),
    View(logs=True, windows=(3, 30)),
    View(logs=True, season=True, windows=(10, 90)),
    View(logs=True, season=True, windows=(1, 3, 10, 30, 90)),
)


@dataclass(frozen=True)
class Mixture:
    members: list[Entry]
    weights: Floats

    @property
    def estimates(self) -> Floats:
        """On the tuning folds."""
        return self.weights @ [member.tuned.estimates for member in self.members]


def kernel_members(input_set: int, rows: Rows, rules: Rules) -> list[Contender]:
    inputs, contenders = rules.input_sets[input_set], {}
    transforms = rules.transforms(Recipe("kernel", TrendKernel, inputs), rows)
    span = np.nan_to_num(np.ptp(rows.days))
    fade = FADE * min(1, span / FULL_FADE_DAYS) if rules.ordered and not rules.nested else 0.0
    for view in VIEWS:
        extras, departures, label = _derived_inputs(view, inputs, rules)
        logs = transforms[-1 if view.logs else 0][0]
        for target in dict.fromkeys(target for _, target in transforms):
            recipe = Recipe(label, TrendKernel, inputs, {}, logs, target, extras, departures)
            candidates = [
                settings | {"fade": float(fade), "minor": len(departures)}
                for settings in TrendKernel.candidates(len(rows), len(inputs), rules.effort)
            ]
            contenders[label, logs, target] = Contender(input_set, recipe, candidates)
    return list(contenders.values())


def _derived_inputs(
    view: View, inputs: list[str], rules: Rules
) -> tuple[list[str], dict[str, str], str]:
    derived, extras, parts = rules.derived, [], []
    if view.saturation and (temperatures := [t for t in inputs if t in derived.temperatures]):
        extras, parts = [saturation_name(temperatures[0])], ["oxygen saturation"]
    if view.season and derived.season:
        extras, parts = [*extras, *SEASON], [*parts, "season"]
    if view.windows and derived.time_of_day:
        extras, parts = [*extras, *TIME_OF_DAY], [*parts, "time of day"]
    pairs = [(n, d) for n in inputs for d in derived.trailing.get(n, ()) if d in view.windows]
    if pairs:
        days = "/".join(dict.fromkeys(str(days) for _, days in pairs))
        parts.append(f"departures from trailing {days}-day means")
    departures = {trailing_name(name, days): name for name, days in pairs}
    return extras, departures, "kernel" + (f" with {listed(parts)}" if parts else "")


def mix(entries: list[Entry], observed: Floats, rules: Rules) -> tuple[Mixture, float]:
    """The blend, and how much wider its interval must be when only its plain members can run."""
    entries = [
        entry
        for entry in entries
        if entry.recipe.label not in ("mean", "persistence") and entry.recipe.family is not Borrowed
    ]
    plain = _weighted([e for e in entries if not e.recipe.uses_derived_inputs], observed)
    full = _weighted(entries, observed)
    plain_error, full_error = (errors_of(m.estimates, observed, "rmse") for m in (plain, full))
    if GATE(plain, full, plain_error, full_error, observed, rules):
        return plain, 1.0
    return full, max(float(plain_error / full_error), LEAST_WIDENING_WITHOUT_HISTORY)


def GATE(plain, full, a, b, observed, rules):
    return not b < a


def _weighted(entries: list[Entry], observed: Floats) -> Mixture:
    ranked = sorted(entries, key=lambda entry: entry.tuned.error)
    errors = np.array([entry.tuned.error for entry in ranked]) + 1e-12 * np.abs(observed).max()
    weights = ((errors + 1e-300) / (errors[0] + 1e-300)) ** -SHARPNESS
    kept = (np.arange(len(ranked)) < MOST_MEMBERS) & (weights > 0.02)
    # One member must be able to run on a file with no history.
    kept[next(i for i, entry in enumerate(ranked) if not entry.recipe.uses_derived_inputs)] = True
    members = [entry for entry, keep in zip(ranked, kept, strict=True) if keep]
    return Mixture(members, weights[kept] / weights[kept].sum())
