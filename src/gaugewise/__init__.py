"""Estimate what is costly to measure from what is cheap, and say how far to trust it."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

__version__ = version("gaugewise")

# Imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "GaugewiseError": "errors",
    "read_table": "tables",
    "compare": "comparison",
    "fit_rating": "rating",
    "find_events": "events",
    "fit_sites": "sites",
    "explain": "explanation",
    "load_model": "store",
    "save_model": "store",
}
_MODULES = ("models", "swmm", "tables")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"gaugewise.{name}")
    if name in _HOMES:
        return getattr(import_module(f"gaugewise.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'gaugewise' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
