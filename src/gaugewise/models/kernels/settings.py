"""Checks on a family's settings, made before any of them reaches a compiled loop."""

from collections.abc import Collection
from math import inf
from numbers import Integral, Real

from gaugewise.errors import GaugewiseError


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise GaugewiseError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def flag(name: str, value: object) -> None:
    if value not in (True, False):
        raise GaugewiseError(f"{name} must be true or false, not {value!r}.")


def number(
    name: str, value: object, *, above: float = -inf, least: float = -inf, below: float = inf
) -> None:
    if isinstance(value, Real) and above < float(value) < below and float(value) >= least:
        return
    limits = {"above": above, "at least": least, "below": below}
    wanted = " and ".join(f"{word} {limit:g}" for word, limit in limits.items() if abs(limit) < inf)
    raise GaugewiseError(f"{name} must be a number{' ' * bool(wanted)}{wanted}, not {value!r}.")


def whole(name: str, value: object, *, most: int) -> None:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise GaugewiseError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
