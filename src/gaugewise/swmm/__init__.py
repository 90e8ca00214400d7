"""Sweeps, surrogates, sensitivity and calibration of SWMM drainage models, on EPA's engine."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a sweep and its workers start without scikit-learn.
_HOMES = {
    "sweep": "sweeps",
    "surrogate": "surrogates",
    "sensitivity": "sensitivities",
    "calibrate": "calibration",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
