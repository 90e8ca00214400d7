"""The `static` method: one curve for all time."""

import numpy as np
from scipy.stats import siegelslopes

from gaugewise.arrays import Floats, Mask
from gaugewise.rating.curve import Fit, Options, departure_reasons
from gaugewise.rating.gaugings import Gaugings, lone_floods, robust_sd
from gaugewise.rating.power_law import fit_power_law
from gaugewise.rating.stepped import stepped

OUTLYING = 4.5  # robust standard errors
LEAST_ERROR = 0.02  # in ln Q; no current meter does much better
ROUNDS = 3
SCREENED = 150  # gaugings enough to draw a resistant line through


def _outlying(residual: Floats, stage: Floats, stated: Floats) -> Mask:
    """Judged among gaugings of like stage, since low flows scatter more."""
    error = np.empty(len(stage))
    few = np.sqrt(1 + 12 / len(stage))
    for rows in np.array_split(np.argsort(stage), np.clip(len(stage) // 30, 1, 5)):
        error[rows] = few * max(robust_sd(residual[rows]), robust_sd(residual), LEAST_ERROR)
    return np.abs(residual) > OUTLYING * np.maximum(error, stated)


def _far_off(gaugings: Gaugings) -> Mask:
    """Wild values, found by a resistant line before they can drag a least-squares curve."""
    stage, flow = gaugings.stage, np.sqrt(gaugings.discharge)
    some = slice(None, None, 1 + len(stage) // SCREENED)
    line = siegelslopes(stage[some], flow[some])
    off = stage - line.intercept - line.slope * flow
    return np.abs(off) > max(6 * robust_sd(off), 0.1 * robust_sd(stage - np.median(stage)))


def fit_static(everything: Gaugings, options: Options) -> Fit:
    gaugings = everything.take(everything.flowing)
    stage, discharge, stated = gaugings.stage, gaugings.discharge, gaugings.relative_error()
    trusted = lone_floods(gaugings)
    kept, weight = ~_far_off(gaugings) | trusted, np.ones(len(stage))
    if len(np.unique(stage[kept])) < 3:
        kept[:] = True
    for attempt in range(ROUNDS + 1):
        law = fit_power_law(
            stage[kept], discharge[kept], weight=weight[kept], max_segments=options.max_segments
        )
        residual = np.log(discharge / np.maximum(law(stage), discharge.min() / 1000))
        # What the stated uncertainties leave unexplained is the curve's own error.
        own = max(np.mean(residual[kept] ** 2 - stated[kept] ** 2), LEAST_ERROR**2 / 4)
        new_weight = 1 / (own + stated**2)
        new_kept = ~_outlying(residual, stage, stated) | trusted
        settled = (new_kept == kept).all() and (attempt > 0 or np.ptp(stated) == 0)
        if settled or attempt == ROUNDS or len(np.unique(stage[new_kept])) < 3:
            break
        kept, weight = new_kept, new_weight
    reasons = np.full(len(everything), "", dtype=object)
    reasons[everything.flowing] = departure_reasons(~kept, below=residual < 0)
    curve = stepped(gaugings, kept, [law], firsts=np.empty(0, dtype=int), breaks=np.empty(0))
    return Fit(curve, reasons)
