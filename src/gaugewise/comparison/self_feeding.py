"""How a model behaves when the target's past is its own estimate."""

from dataclasses import replace

import numpy as np

from gaugewise.arrays import Floats
from gaugewise.comparison.rows import Rows
from gaugewise.features.lags import earlier_rows
from gaugewise.fitted.feedback import Feedback, Run
from gaugewise.fitted.regression import Regression

# Long records run as stretches side by side, each restarted from a measured value.
SCORED_STRETCH, TRAINING_STRETCH = 2500, 512
MOST_TRAINING_ROWS = 20_000
DIVERGENT_RANGES = 2
FEWEST_ROWS_A_BIN = 8


def self_fed(model: Regression, rows: Rows, stretch: int = SCORED_STRETCH) -> Run:
    """Run through `rows`, using measured values only to start and after a gap in the inputs."""
    assert model.feedback is not None
    columns, part = dict(rows.columns), np.arange(len(rows)) // stretch
    for name, lag in model.feedback.lags.items():
        source = earlier_rows(rows.days, lag, model.feedback.step_days)
        columns[name] = np.where((source >= 0) & (part[source] == part), np.nan, columns[name])
    return model.feedback.run(model.ensemble, model.inputs, columns, rows.days)


def with_feedback(
    model: Regression, rows: Rows, lags: dict[str, int], step_days: float
) -> tuple[Regression, bool]:
    """The model made ready to feed itself, and whether it diverges on its training rows."""
    low, high = rows.y.min(), rows.y.max()
    limit = 1000 * float(np.abs(rows.y).max())
    feedback = Feedback(lags, step_days, float(np.median(rows.y)), limit, np.ones(1))
    model, rows = replace(model, feedback=feedback), rows.take(slice(-MOST_TRAINING_ROWS, None))
    run = self_fed(model, rows, TRAINING_STRETCH)
    margin = DIVERGENT_RANGES * (high - low)
    strays = not np.all((run.estimate >= low - margin) & (run.estimate <= high + margin))
    astray = np.sqrt(np.mean((run.estimate - rows.y) ** 2)) > max(high - low, 1e-300) / 2
    # Persistence only ever repeats a measured value: it may be poor, but it cannot diverge.
    diverges = bool(strays or astray) and model.name != "persistence"
    if np.isfinite(run.estimate).all():
        model = replace(model, feedback=replace(feedback, widening=_widening(model, rows, run)))
    return model, diverges


def _widening(model: Regression, rows: Rows, run: Run) -> Floats:
    """Drift from the estimate on measured values adds, in quadrature, to that estimate's error."""
    size = model.interval.size(model.circumstances(run.columns, rows.days, run.estimate))
    drift = np.abs(run.estimate - model.ensemble.predict(rows.columns)) / size
    ordinary = model.interval.multiple(0.95)
    bins = np.floor(np.log2(np.maximum(run.steps, 0.5))).astype(int)
    factors = [1.0]
    for doubling in range(max(bins.max(), 3) + 1):
        seen = drift[bins == doubling]
        extra = np.quantile(seen, 0.95) / ordinary if len(seen) >= FEWEST_ROWS_A_BIN else 0.0
        factors.append(max(float(np.hypot(1, extra)), 1.02 * factors[-1]))
    return np.array(factors[1:])
