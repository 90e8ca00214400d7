"""Running a decoded program over many rows at once, and scoring it.

Rows are held in chunks, in single precision, so that each step is one vectorised loop over data in
the processor's nearest cache. `bank` has a row for each row of `values`, then room for the centred
terms, then the chunks, and from the end backwards each term's values at the probes.

A chunk is the root of the rows' weights, the weighted target, and the terminals. Chunk 0 holds
probes beyond the training range; the others make up FOLDS consecutive blocks of training rows.
"""

import math

import numpy as np

from gaugewise.models.kernels.compiling import helper
from gaugewise.models.kernels.lgp_decoding import (
    ADD,
    COPY,
    COS,
    DIVIDE,
    LOG,
    MULTIPLY,
    SQRT,
    SUBTRACT,
    inner,
    pasted,
)

FOLDS = 4
PROBES = 64  # the median row first; last, where RAYS leave the training range and where they end
RAYS = 16
ALL_ROWS = FOLDS + 1  # `sums` holds the probes, each fold, all folds together, then scratch space
STRAYING, TURNING_BACK = 0.05, 1.5  # the weights of the two charges in a program's cost
RESOLUTION = 1e-6  # of a sum of squares in single precision
EXACT = 1e-5  # smaller errors count alike, so that no symbols are spent on rounding
DISTINCT = 1e-4  # the share of a term's variation that the terms before it must leave unexplained

F = np.float32
vectorised = helper(fastmath={"reassoc", "contract", "nsz"})


@pasted
def _apply(bank: np.ndarray, operation: int, out: int, a: int, b: int, width: int) -> None:
    if operation == ADD:
        for i in range(width):
            bank[out, i] = bank[a, i] + bank[b, i]
    elif operation == SUBTRACT:
        for i in range(width):
            bank[out, i] = bank[a, i] - bank[b, i]
    elif operation == MULTIPLY:
        for i in range(width):
            bank[out, i] = bank[a, i] * bank[b, i]
    elif operation == DIVIDE:
        for i in range(width):
            bank[out, i] = bank[a, i] / bank[b, i]
    elif operation == COPY:
        for i in range(width):
            bank[out, i] = bank[a, i]
    elif operation <= COS:
        # The library's sine does not vectorise. Folded into a quarter turn either side of zero,
        # six terms of Taylor's series are as exact as single precision.
        phase = F(0.25 if operation == COS else 0.0)
        for i in range(width):
            turns = bank[a, i] * F(1 / math.tau) + phase
            half_turns = np.rint(turns + turns)
            x = (turns - F(0.5) * half_turns) * F(math.tau)
            if np.int32(half_turns) & 1:
                x = -x
            s = x * x
            tail = F(-1 / 5040) + s * (F(1 / 362880) + s * F(-1 / 39916800))
            bank[out, i] = x + x * s * (F(-1 / 6) + s * (F(1 / 120) + s * tail))
    elif operation == SQRT:
        for i in range(width):
            bank[out, i] = math.sqrt(abs(bank[a, i]))  # rounding may have crossed zero
    else:
        for i in range(width):
            bank[out, i] = math.log(bank[a, i]) if operation == LOG else math.exp(bank[a, i])


@pasted
def _add_products(
    bank: np.ndarray, chunk: int, first: int, terms: int, width: int, sums: np.ndarray, block: int
) -> None:
    """Add one chunk to the lower triangle of the products of [weight, target, terms...].

    Two rows meet four at a time, which takes far fewer loads than a product at a time.
    """
    for row in range(0, terms, 2):
        u = first + row
        for column in range(0, row + 4, 4):
            c = first + column
            a = c - 2 if column else chunk
            ua = ub = uc = ud = va = vb = vc = vd = F(0)
            for i in range(width):
                x, y = bank[u, i], bank[u + 1, i]
                ua += x * bank[a, i]
                ub += x * bank[a + 1, i]
                uc += x * bank[c, i]
                ud += x * bank[c + 1, i]
                va += y * bank[a, i]
                vb += y * bank[a + 1, i]
                vc += y * bank[c, i]
                vd += y * bank[c + 1, i]
            upper, lower = (ua, ub, uc, ud), (va, vb, vc, vd)
            for k in range(4):
                sums[block, row + 2, column + k] += upper[k]
                sums[block, row + 3, column + k] += lower[k]


@vectorised
def run(
    values: np.ndarray, terminals: int, end: int, bank: np.ndarray, chunks: int, sums: np.ndarray
) -> int:
    """Run the steps on every chunk and fill in each block's sums. Returns the number of terms."""
    literal = len(values) - 1
    first_term = len(values)
    first_chunk = first_term + sums.shape[1]
    terms = 0
    for row in range(terminals, end):
        terms += values[row].term
    for block in range(FOLDS + 1):
        for row in range(2, terms + 2):
            for column in range(row + 1):
                sums[block, row, column] = 0.0

    for number in range(chunks):
        chunk = first_chunk + number * (terminals + 2)
        width = bank.shape[1] if number else PROBES
        term = 0
        for row in range(terminals, end):
            step = values[row]
            a = step.left if step.left >= terminals else chunk + 2 + step.left
            b = step.right if step.right >= terminals else chunk + 2 + step.right
            if step.left < 0 or step.right < 0:
                a, b = (literal, b) if step.left < 0 else (a, literal)
                constant = F(step.constant)
                for i in range(width):
                    bank[literal, i] = constant
            _apply(bank, step.operation, row, a, b, width)
            if step.term:
                if number == 0:
                    for i in range(PROBES):
                        bank[-1 - term, i] = bank[row, i]
                centre = bank[-1 - term, 0]  # uncentred sums would lose their digits
                for i in range(width):
                    bank[first_term + term, i] = (bank[row, i] - centre) * bank[chunk, i]
                term += 1
        block = 1 + (number - 1) * FOLDS // (chunks - 1) if number else 0
        _add_products(bank, chunk, first_term, terms, width, sums, block)
    return terms


@inner
def resolved(values: np.ndarray, terminals: int, end: int, sums: np.ndarray) -> bool:
    """Whether every term varies by more than rounding error, as x − (x − 3) does not."""
    place = 2
    for row in range(terminals, end):
        step = values[row]
        if step.term:
            square = 0.0
            for fold in range(1, FOLDS + 1):
                square += sums[fold, place, place]
            if math.sqrt(square) < RESOLUTION * (abs(step.low) + abs(step.high)):
                return False
            place += 1
    return True


@pasted
def _solve(sums: np.ndarray, size: int, left_out: int) -> float:
    """Least squares without one fold (0: with all). Leaves the weights in the last row of `sums`.

    The target has weight -1. Returns the least share of a term that the others before it miss.
    """
    work, out = ALL_ROWS + 1, sums.shape[1] - 1
    for i in range(size):
        for j in range(i + 1):
            sums[work, i, j] = sums[ALL_ROWS, i, j] - (sums[left_out, i, j] if left_out else 0.0)
        sums[work, i, i] += RESOLUTION * sums[ALL_ROWS, i, i]
    for i in range(size):
        sums[work, out, i] = sums[work, i, 1] if i else sums[work, 1, 0]
    distinct = 1.0
    for k in range(size):
        if k == 1:
            continue
        share = sums[work, k, k] / sums[ALL_ROWS, k, k]
        if not share >= distinct:
            distinct = share if share > 0 else 0.0
        inverse = sums[work, k, k] = 1 / sums[work, k, k]
        for i in range(k + 1 if k else 2, size):
            factor = sums[work, i, k] * inverse
            sums[work, out, i] -= factor * sums[work, out, k]
            for j in range(k + 1, i + 1):
                sums[work, i, j] -= factor * sums[work, j, k]
    for k in range(size - 1, -1, -1):
        rest = sums[work, out, k]
        for i in range(k + 1 if k else 2, size):
            rest -= sums[work, i, k] * sums[work, out, i]
        sums[work, out, k] = rest * sums[work, k, k]
    sums[work, out, 1] = -1.0
    return distinct


@inner
def _squared_error(sums: np.ndarray, size: int, block: int) -> float:
    """Of the weights last solved for, on one block, plus what rounding may have hidden."""
    work, out = ALL_ROWS + 1, sums.shape[1] - 1
    total = 0.0
    for i in range(size):
        weight = sums[work, out, i]
        part = weight * sums[block, i, i] * (1 + RESOLUTION)
        for j in range(i):
            part += 2 * sums[work, out, j] * sums[block, i, j]
        total += weight * part
    return total


@pasted
def _reversal(bank: np.ndarray, sums: np.ndarray, terms: int) -> float:
    """The mean square of how far the output turns back once a ray has left the training range."""
    work, out = ALL_ROWS + 1, sums.shape[1] - 1
    total = 0.0
    for edge in range(PROBES - 2 * RAYS, PROBES - RAYS):
        within = beyond = 0.0
        for term in range(terms):
            weight = sums[work, out, 2 + term]
            within += weight * (bank[-1 - term, edge] - bank[-1 - term, 0])
            beyond += weight * (bank[-1 - term, edge + RAYS] - bank[-1 - term, edge])
        if within * beyond < 0:
            total += beyond * beyond
    return total / RAYS


@inner
def _charged(error: float, charge: float) -> float:
    """The charge fades as the fit becomes exact: the true formula may go where it likes."""
    excess = error - EXACT if error > EXACT else 0.0
    return math.log(EXACT + excess) + charge * excess / (excess + 10 * EXACT)


@inner
def cost(bank: np.ndarray, sums: np.ndarray, terms: int, limit: float) -> tuple[float, float]:
    """A program's cost, and the mean squared error within it. Infinite if it must pass `limit`.

    The error is on each fold with weights fitted to the others, so a term that serves one flood or
    one season counts against the program. The cost is its logarithm, plus charges for straying
    from a straight line at the probes and for turning back.
    """
    size = terms + 2
    for i in range(size):
        for j in range(i + 1):
            total = 0.0
            for fold in range(1, FOLDS + 1):
                total += sums[fold, i, j]
            sums[ALL_ROWS, i, j] = total
    error = charge = 0.0
    for fold in range(FOLDS + 1):
        distinct = _solve(sums, size, fold)
        squared = _squared_error(sums, size, fold)
        if fold:
            error += squared
            continue
        charge = STRAYING * math.log(1 + squared)
        charge += TURNING_BACK * math.log(1 + _reversal(bank, sums, terms))
        at_best = _charged(_squared_error(sums, size, fold + ALL_ROWS), charge)
        if not (distinct > DISTINCT and at_best < limit):
            return np.inf, np.inf
    return (_charged(error, charge), error) if error > 0 else (np.inf, np.inf)
