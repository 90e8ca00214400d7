"""Least squares on basis functions, a block of rows at a time, so that memory stays bounded."""

from collections.abc import Callable, Iterator

import numpy as np

from gaugewise.arrays import Floats, Ints

BLOCK_ROWS = 2048


def blocks(rows: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK_ROWS) for start in range(0, max(rows, 1), BLOCK_ROWS))


def by_blocks(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    return np.concatenate([function(x[rows]) for rows in blocks(len(x))])


def normal_equations(
    basis: Callable[[Floats], Floats], x: Floats, y: Floats
) -> tuple[Floats, Floats]:
    """BᵀB and Bᵀy, where B = basis(x)."""
    gram, moments = np.zeros(()), np.zeros(())
    for rows in blocks(len(x)):
        design = basis(x[rows])
        gram, moments = gram + design.T @ design, moments + y[rows] @ design
    return gram, moments


def spaced_rows(rows: int, most: int) -> Ints:
    """At most `most` rows from all over a record, in order.

    One is drawn from each stretch, since a fixed stride could keep meeting the same hour of day.
    """
    if rows <= most:
        return np.arange(rows)
    edges = np.arange(most + 1) * rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
