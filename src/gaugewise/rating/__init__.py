"""Rating curves that follow a changing riverbed."""

from gaugewise.rating.job import fit_rating
from gaugewise.rating.model import RatingModel
from gaugewise.rating.result import RatingResult

__all__ = ["RatingModel", "RatingResult", "fit_rating"]
