"""First-order Takagi–Sugeno fuzzy rules, one for each cluster of the training rows."""

from gaugewise.models.fuzzy.estimator import Fuzzy

__all__ = ["Fuzzy"]
