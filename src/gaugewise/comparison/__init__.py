"""Compare models on a record, choose one on training rows alone, and score it on the rest."""

from gaugewise.comparison.job import compare
from gaugewise.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
