"""The `periods` method: PINAX, with an exact objective in place of its blackboard search.

Every period must pass the tests, keeping as many gaugings as it can. Nearly any short period
passes, and a long one can pass across a plain shift, so the count of gaugings kept cannot choose
between partitions by itself. They are ranked by

    Σ over periods [ (n/2) ln σ² + OUTLIER_PRICE × outliers + 2 ln N + PERIOD_PRICE ]

which is BIC for a curve, a variance and a date, with a price on each gauging lost.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from gaugewise.arrays import Floats, Ints, Mask
from gaugewise.errors import GaugewiseError
from gaugewise.rating import checks
from gaugewise.rating.checks import LEAST_DEVIATION, LEAST_GAUGINGS
from gaugewise.rating.curve import Fit, Options
from gaugewise.rating.gaugings import Gaugings, lone_floods, robust_sd
from gaugewise.rating.partition import cheapest
from gaugewise.rating.power_law import PowerLaw, fit_power_law
from gaugewise.rating.stepped import Stepped, stepped
from gaugewise.rating.trimming import BY_MARGIN, KEPT, Trimmer

OUTLIER_PRICE = 5.0  # more than setting aside a departure of 2.58 gains, 2.58² / 2
PERIOD_PRICE = 3.0
FAILURE_PRICE = 1e4  # a gauging: a failing period is a last resort, and as short as can be
PRIOR_GAUGINGS = 4  # keeps six gaugings and three coefficients from looking perfect
SECOND_CHANCES = 4
EXACT_WORK, QUICK_WORK = 320**3, 60**3  # gaugings × visits², up to which every period is tried
REASONS = np.array(
    [
        "",
        "stage or discharge far from the rest of its period, without the other",
        f"more than {checks.DEPARTURE} standard deviations from its period's curve",
        "its period fails the determination or deviation test with it",
        "its period fails the test of runs with it",
    ],
    dtype=object,
)


class PeriodCosts:
    """The objective above, for periods counted in visits."""

    def __init__(self, gaugings: Gaugings, breaks: Floats, *, lenient: bool = False) -> None:
        visits, first_rows = np.unique(gaugings.day, return_index=True)
        self.rows = np.append(first_rows, len(gaugings))
        self.visits = len(visits)
        self.forced = sorted(set(np.searchsorted(visits, breaks).tolist()) - {0, self.visits})
        self.trimmer = Trimmer(gaugings, lenient=lenient)
        self._stage = gaugings.stage
        self._period_price = 2 * np.log(len(gaugings)) + PERIOD_PRICE
        # The scatter within short stretches, which shifts hardly touch.
        edges = np.linspace(0, len(gaugings), max(len(gaugings) // 10, 1) + 1).astype(int)
        _, dropped, squares = self.trimmer.assess(edges[:-1], edges[1:]).T
        variance = np.median(squares / np.maximum(np.diff(edges) - dropped - 3, 1))
        self._usual_variance = max(variance, LEAST_DEVIATION**2)

    def __call__(self, starts: Ints, ends: Ints, *, failure_price: float = FAILURE_PRICE) -> Floats:
        first, last = self.rows[starts], self.rows[ends]
        crosses = np.searchsorted(self.forced, starts, "right") < np.searchsorted(self.forced, ends)
        allowed = (last - first >= LEAST_GAUGINGS) & ~crosses
        cost, size = np.full(len(starts), np.inf), (last - first)[allowed]
        if allowed.any():
            passed, dropped, squares = self.trimmer.assess(first[allowed], last[allowed]).T
            variance = (squares + PRIOR_GAUGINGS * self._usual_variance) / (
                size - dropped + PRIOR_GAUGINGS
            )
            fit = size / 2 * np.log(np.maximum(variance, LEAST_DEVIATION**2))
            prices = OUTLIER_PRICE * dropped + failure_price * size * (1 - passed)
            cost[allowed] = fit + prices + self._period_price
        return cost

    def total(self, cuts: list[int], *, failure_price: float = FAILURE_PRICE) -> float:
        return float(
            self(np.array(cuts[:-1]), np.array(cuts[1:]), failure_price=failure_price).sum()
        )


def _partition(gaugings: Gaugings, options: Options) -> tuple[list[int], PeriodCosts]:
    costs = PeriodCosts(gaugings, options.breaks)
    exact = len(gaugings) * costs.visits**2 <= (EXACT_WORK if options.exact else QUICK_WORK)
    cuts = cheapest(costs.visits, costs, most=options.max_periods, forced=costs.forced, exact=exact)
    if not cuts:
        raise GaugewiseError(
            f"Each period needs {LEAST_GAUGINGS} gaugings with flow, in at most "
            f"{options.max_periods} periods: name fewer breaks, or use the drift method."
        )
    # A noisy or narrow record can fail as a whole and pass in pieces, only because the tests are
    # weak on few gaugings. That is no evidence of a shift: keep it whole, and show the failure.
    whole = [0, *costs.forced, costs.visits]
    if cuts != whole:
        lenient = PeriodCosts(gaugings, options.breaks, lenient=True)
        if lenient.total(whole) < costs.total(cuts, failure_price=0):
            return whole, lenient
    return cuts, costs


def period_checks(
    period: Gaugings, law: PowerLaw, trusted: Mask, limit: int
) -> list[tuple[str, float, float, bool]]:
    log_flow = np.log(period.discharge)
    residual = log_flow - np.log(np.maximum(law(period.stage), 1e-300))
    return checks.four_checks(
        log_flow=log_flow,
        residual=residual,
        day=period.day,
        trusted=trusted,
        parameters=law.parameters,
        limit=limit,
    )


def _best_curve(
    period: Gaugings, why: Ints, trusted: Mask, limit: int, max_segments: int
) -> tuple[PowerLaw, Ints]:
    """The period's final curve: with further segments, and outliers taken back, where it still passes."""

    def attempt(kept: Mask, segments: int) -> tuple[PowerLaw, int]:
        part = period.take(kept)
        law = fit_power_law(part.stage, part.discharge, max_segments=segments)
        return law, sum(passed for *_, passed in period_checks(part, law, trusted[kept], limit))

    kept = why == KEPT
    law, passes = attempt(kept, 1)
    # One power law sheds the floods of a compound channel as outliers; further segments keep them.
    wider = why != BY_MARGIN
    for _ in range(SECOND_CHANCES + len(period) // 200 if max_segments > 1 else 0):
        trial, score = attempt(wider, max_segments)
        if len(trial.b) == 1 or wider.sum() < kept.sum():
            break
        if score >= passes:
            law, passes, kept = trial, score, wider
            break
        off = np.abs(np.log(period.discharge / np.maximum(trial(period.stage), 1e-300)))
        wider = wider & (trusted | (off < checks.DEPARTURE * robust_sd(off[wider])))
    off = np.abs(np.log(period.discharge / np.maximum(law(period.stage), 1e-300)))
    for row in np.flatnonzero(~kept)[np.argsort(off[~kept])][:SECOND_CHANCES]:
        wider = kept | (np.arange(len(period)) == row)
        trial, score = attempt(wider, len(law.b))
        if score < max(passes, 4):
            break
        law, kept = trial, wider
    return law, np.where(kept, KEPT, np.where(why == KEPT, 2, why))


def fit_periods(everything: Gaugings, options: Options) -> Fit:
    gaugings = everything.take(everything.flowing)
    cuts, costs = _partition(gaugings, options)
    trimmer, edges = costs.trimmer, costs.rows[cuts]
    laws, why = [], np.zeros(len(gaugings), dtype=int)
    for start, end in pairwise(edges):
        rows = slice(start, end)
        law, why[rows] = _best_curve(
            gaugings.take(rows),
            trimmer.reasons(start, end),
            trimmer.trusted[rows],
            trimmer.run_limit,
            options.max_segments,
        )
        laws.append(law)
    reasons = np.full(len(everything), "", dtype=object)
    reasons[everything.flowing] = REASONS[why]
    curve = stepped(gaugings, why == KEPT, laws, firsts=edges[1:-1], breaks=options.breaks)
    return Fit(curve, reasons)


def checks_by_period(everything: Gaugings, curve: Stepped, kept: Mask, most: int) -> pd.DataFrame:
    gaugings, kept = everything.take(everything.flowing), kept[everything.flowing]
    trusted, limit = lone_floods(gaugings), checks.run_limit(len(gaugings))
    tables = []
    for number, law in enumerate(curve.laws):
        rows = kept & (curve.period(gaugings.day) == number)
        found = period_checks(gaugings.take(rows), law, trusted[rows], limit)
        found.append(("gaugings kept", rows.sum(), LEAST_GAUGINGS, rows.sum() >= LEAST_GAUGINGS))
        tables.append(checks.checks_table(found).assign(period=number + 1))
    tables.append(
        checks.checks_table([("periods", len(curve.laws), most, len(curve.laws) <= most)])
    )
    return pd.concat(tables, ignore_index=True).astype({"period": "Int64"})
