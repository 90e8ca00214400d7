"""The complete rows that every model of a comparison shares."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from gaugewise.arrays import Floats, Ints, Mask
from gaugewise.features.derived import Columns
from gaugewise.features.transforms import Transform
from gaugewise.fitted.pipeline import Design, take
from gaugewise.models.censored import Tobit

Logs = str | tuple[str, ...]  # "none", "skewed" or "log" for every input, or the inputs to log


@dataclass(frozen=True)
class Rows:
    """In time order, or shuffled if independent. The target lies in [low, high]."""

    columns: Columns
    days: Floats
    low: Floats
    high: Floats
    y: Floats  # the measured value; for a censored row, its expected value once `filled`
    censored_scale: str = "none"

    def __len__(self) -> int:
        return len(self.y)

    @property
    def censored(self) -> Mask:
        return self.low != self.high

    def take(self, rows: Ints | slice) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("days", "low", "high", "y")}
        return replace(self, columns=take(self.columns, rows), **arrays)

    def design(self, inputs: list[str], logs: Logs) -> Design:
        kinds = dict.fromkeys(inputs, logs) if isinstance(logs, str) else dict.fromkeys(logs, "log")
        fitted = {
            name: Transform.fit(self.columns[name], kinds.get(name, "none")) for name in inputs
        }
        return Design(fitted, [], {})

    def filled(self, training: "Rows", inputs: list[str]) -> Self:
        """Give censored rows the values that a censored regression on `training` expects.

        The regression is on the target or on its logarithm, whichever is the likelier.
        """
        if not self.censored.any():
            return self
        design = training.design(inputs, "skewed")
        x, stated = design.matrix(training.columns), training._stated()
        fits = []
        for kind in ("none", "log") if stated.min() > 0 else ("none",):
            limits = training._limits(kind)
            tobit = Tobit.fit(x, *limits)
            jacobian = np.log(stated[~training.censored]).sum() if kind == "log" else 0.0
            fits.append((tobit.log_likelihood(x, *limits) - jacobian, kind, tobit))
        _, kind, tobit = max(fits, key=lambda fit: fit[0])
        expected = tobit.expected(design.matrix(self.columns), *self._limits(kind))
        y = np.where(self.censored, np.exp(expected) if kind == "log" else expected, self.low)
        return replace(self, y=y, censored_scale=kind)

    def _stated(self) -> Floats:
        return np.where(np.isinf(self.low), self.high, self.low)

    def _limits(self, kind: str) -> tuple[Floats, Floats]:
        if kind == "none":
            return self.low, self.high
        log = np.log(np.maximum(self._stated(), 1e-300))
        return np.where(np.isinf(self.low), -np.inf, log), np.where(
            np.isinf(self.high), np.inf, log
        )
