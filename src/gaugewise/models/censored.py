"""Censored (Tobit) regression, for values known only to lie beyond a limit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import erfcx, log_ndtr

from gaugewise.arrays import Floats
from gaugewise.models.scaling import Scaler

MOST_STEPS = 2000


@dataclass(frozen=True)
class Tobit:
    """A line with normal errors, fitted by maximum likelihood (Tobin 1958).

    Each target lies in [low, high]: the two are equal if measured, and one is infinite if censored.
    Least squares on `expected` values gives the same line, so they can stand in for any family.
    """

    scaler: Scaler
    coefficients: Floats
    sigma: float

    @classmethod
    def fit(cls, x: Floats, low: Floats, high: Floats) -> Self:
        """By expectation and maximisation (Dempster, Laird and Rubin 1977)."""
        scaler = Scaler.fit(x)
        design = _design(scaler, x)
        solver = np.linalg.pinv(design, rcond=1e-9)
        filled: Floats = np.where(np.isinf(low), high, low)
        variance: Floats = np.zeros(len(x))
        unit = float(filled.std()) or 1.0
        for _ in range(MOST_STEPS):
            coefficients = solver @ filled
            line = design @ coefficients
            sigma = float(np.sqrt(np.mean((filled - line) ** 2 + variance))) + 1e-9 * unit
            before = filled
            filled, variance = _conditional_moments(line, sigma, low, high)
            if np.abs(filled - before).max() < 1e-7 * unit:
                break
        return cls(scaler, coefficients, sigma)

    def expected(self, x: Floats, low: Floats, high: Floats) -> Floats:
        """Measured values as they are; censored ones as their mean, given the side they lie on."""
        line = _design(self.scaler, x) @ self.coefficients
        return _conditional_moments(line, self.sigma, low, high)[0]

    def log_likelihood(self, x: Floats, low: Floats, high: Floats) -> float:
        line = _design(self.scaler, x) @ self.coefficients
        below, above = (high - line) / self.sigma, (line - low) / self.sigma
        density = -(below**2) / 2 - np.log(self.sigma * np.sqrt(2 * np.pi))
        return float(np.where(low == high, density, log_ndtr(np.minimum(below, above))).sum())


def _design(scaler: Scaler, x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), scaler.scale(x)])


def _conditional_moments(
    line: Floats, sigma: float, low: Floats, high: Floats
) -> tuple[Floats, Floats]:
    """Mean and variance of a normal value, given that it lies beyond its limit."""
    limit, side = np.where(np.isinf(low), high, low), np.where(np.isinf(low), -1.0, 1.0)
    beyond = side * (limit - line) / sigma
    hazard = np.sqrt(2 / np.pi) / erfcx(beyond / np.sqrt(2))
    variance = sigma**2 * np.clip(1 + beyond * hazard - hazard**2, 0, 1)
    censored = low != high
    return np.where(censored, line + side * sigma * hazard, low), np.where(censored, variance, 0)
