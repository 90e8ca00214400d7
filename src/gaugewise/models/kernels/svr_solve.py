"""Solve many SVR problems that share one kernel matrix, by whichever method suits it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gaugewise.arrays import Floats, Ints, Mask
from gaugewise.models.kernels.svr_active import follow
from gaugewise.models.kernels.svr_kernel import Kernel
from gaugewise.models.kernels.svr_smo import WIDTH, descend, subtract_rows

FEW_ROWS = 120  # up to here the exact solver is also the faster one for the RBF kernel
SMO_TOLERANCE = 1e-3  # libsvm's default
EXACT_TOLERANCE = 1e-7
_WORK = 500_000_000  # multiplications between returns to Python, where Ctrl-C is noticed
_BATCH_VALUES = 2**19  # coefficients held at once


@dataclass(frozen=True)
class Solutions:
    """A row for each problem: f(x) = Σ β K(x, ·) + intercept."""

    betas: Floats
    intercepts: Floats
    converged: Mask


def solve(
    kernel: Kernel, x: Floats, y: Floats, costs: Floats, epsilons: Floats
) -> Iterator[tuple[slice, Solutions]]:
    """Solutions in batches of bounded size. ``costs`` must not decrease: see ``solving_order``."""
    rows = len(y)
    exact = kernel.convex and (rows <= FEW_ROWS or kernel.name != "rbf")
    padded = _padded(np.arange(rows))
    gram = kernel.matrix(x, x[padded], np.float64 if exact else np.float32)
    batch = max(1, _BATCH_VALUES // rows)
    for start in range(0, len(costs), batch):
        part = slice(start, start + batch)
        if exact:
            yield part, _by_active_set(gram, y[padded], costs[part], epsilons[part])
        else:
            yield part, _by_smo(gram, y[padded], costs[part], epsilons[part], warm=kernel.convex)


def solving_order(costs: Floats, epsilons: Floats) -> Ints:
    """Rising C, with ε swept to and fro, so that each problem is close to the one before."""
    odd = np.unique(costs, return_inverse=True)[1] % 2 == 1
    return np.lexsort((np.where(odd, epsilons, -epsilons), costs))


def _padded(rows: Ints) -> Ints:
    return np.concatenate([rows, np.full(-len(rows) % WIDTH, rows[0])])


def _by_active_set(gram: Floats, y: Floats, costs: Floats, epsilons: Floats) -> Solutions:
    count, rows = len(costs), len(gram)
    betas, intercepts = np.zeros((count, rows)), np.empty(count)
    steps_left = np.full(count, 1000 + 50 * rows, dtype=np.int64)
    tolerance = EXACT_TOLERANCE * np.abs(y).max()
    done = 0
    while done < count:
        rest = (part[done:] for part in (costs, epsilons, betas, intercepts, steps_left))
        done += follow(gram, y, *rest, tolerance, _WORK)
    return Solutions(betas, intercepts, steps_left > 0)


def _by_smo(gram: Floats, y: Floats, costs: Floats, epsilons: Floats, *, warm: bool) -> Solutions:
    """A dual with local minima starts from zero, or its answer would depend on its neighbours."""
    count, rows = len(costs), len(gram)
    betas, residuals = np.zeros((count, rows)), np.tile(y, (count, 1))
    intercepts, gaps = np.empty(count), np.full(count, np.inf)
    diagonal = gram.diagonal()[_padded(np.arange(rows))].astype(np.float64)
    state = costs, epsilons, betas, residuals, intercepts, gaps
    if not warm and rows <= FEW_ROWS:
        descend(gram, diagonal, *state, SMO_TOLERANCE, 2000)
    for k in np.flatnonzero(gaps >= SMO_TOLERANCE):
        if warm and k:
            bounded = np.abs(betas[k - 1]).max() == costs[k - 1]
            reach = costs[k] if bounded else costs[k - 1]
            betas[k] = betas[k - 1] / costs[k - 1] * reach
            residuals[k] = y - (y - residuals[k - 1]) * (reach / costs[k - 1])
        _descend_with_shrinking(gram, diagonal, *(part[k : k + 1] for part in state))
    return Solutions(betas, intercepts, gaps < SMO_TOLERANCE)


def _descend_with_shrinking(
    gram: Floats,
    diagonal: Floats,
    cost: Floats,
    epsilon: Floats,
    beta: Floats,
    residual: Floats,
    intercept: Floats,
    gap: Floats,
) -> None:
    """One problem. Most rows soon stay at a bound, so most steps are taken among the others."""
    rows = len(gram)
    for _ in range(ROUNDS):
        descend(
            gram,
            diagonal,
            cost,
            epsilon,
            beta,
            residual,
            intercept,
            gap,
            SMO_TOLERANCE,
            max(rows // BURST, 100),
        )
        if not gap[0] >= SMO_TOLERANCE:
            return
        error = residual[0, :rows] - intercept
        slack = np.where(beta[0] == 0, epsilon - np.abs(error), error * np.sign(beta[0]) - epsilon)
        free = (beta[0] != 0) & (np.abs(beta[0]) < cost)
        near = np.flatnonzero(free | (slack < gap * NEAR))
        if not 1 < len(near) <= rows // SHARE:
            continue
        padded = _padded(near)
        moved = beta.take(near, axis=1)
        descend(
            gram[near[:, None], padded],
            diagonal[padded],
            cost,
            epsilon,
            moved,
            residual.take(padded, axis=1),
            np.empty(1),
            np.empty(1),
            max(gap[0] * DROP, SMO_TOLERANCE * 0.8),
            50 * len(near),
        )
        subtract_rows(gram, near, moved[0] - beta[0, near], residual[0])
        beta[0, near] = moved[0]
    descend(gram, diagonal, cost, epsilon, beta, residual, intercept, gap, SMO_TOLERANCE, 0)


ROUNDS = 500
BURST = 4
NEAR = 0.5
SHARE = 3
DROP = 0.05
