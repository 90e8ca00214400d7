"""Linear genetic programming: a formula evolved as a program for a small register machine."""

from gaugewise.models.lgp.estimator import LGP

__all__ = ["LGP"]
