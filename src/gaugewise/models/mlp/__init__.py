"""Multilayer perceptrons trained by Adam, ADADELTA or Levenberg–Marquardt."""

from gaugewise.models.mlp.estimator import MLP

__all__ = ["MLP"]
