"""Support vector regression with linear, RBF, polynomial and sigmoid kernels."""

from gaugewise.models.svr.estimator import SVR

__all__ = ["SVR"]
