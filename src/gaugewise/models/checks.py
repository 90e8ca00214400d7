"""Checks of the settings that users give to a family with `--set`."""

import math
from numbers import Real

from gaugewise.errors import GaugewiseError
from gaugewise.models.family import Family


def check_setting(
    model: Family, setting: str, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    """Refuse a setting that is not a finite number from `low` to `high`."""
    value = getattr(model, setting)
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and low <= number <= high) or (whole and number % 1):
        span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        kind = "a whole number" if whole else "a number"
        raise GaugewiseError(f"{model.name}.{setting} must be {kind} {span}, not {value!r}.")


def check_switch(model: Family, setting: str) -> None:
    value = getattr(model, setting)
    if value not in (True, False):
        raise GaugewiseError(f"{model.name}.{setting} must be true or false, not {value!r}.")
