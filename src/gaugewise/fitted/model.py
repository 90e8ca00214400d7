"""What the model of every job offers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gaugewise.arrays import Floats, Mask
from gaugewise.errors import GaugewiseError

if TYPE_CHECKING:  # importing a model brings in scikit-learn, which a SWMM sweep can do without
    from gaugewise.models.formula import Expression


class Model(ABC):
    @abstractmethod
    def predict(self, table: pd.DataFrame, *, level: float = 0.95) -> pd.DataFrame:
        """`estimate, lower, upper, flag` for every row of `table`, in its order.

        `lower` and `upper` bound a new measurement with probability `level`.
        """

    @abstractmethod
    def describe(self) -> str:
        """Plain text for `explain`: what is estimated, from which inputs and ranges, how well."""

    def formula(self) -> "Expression | None":
        """The estimate in terms of the user's columns, where it can be written down."""
        return None

    def review(self, table: pd.DataFrame, estimates: pd.DataFrame, *, level: float) -> list[str]:
        """Sentences on these estimates, such as whether measured values in `table` agree."""
        return []


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise GaugewiseError(f"The level must lie between 0 and 1, such as 0.95, not {level:g}.")


def index_for(given: pd.DataFrame, table: pd.DataFrame) -> pd.Index:
    """The times of `table`; without times, the caller's own labels, so that results line up."""
    if isinstance(table.index, pd.DatetimeIndex) or len(given) != len(table):
        return table.index
    return given.index


def estimates_table(
    index: pd.Index, estimate: Floats, lower: Floats, upper: Floats, flags: Mapping[str, Mask]
) -> pd.DataFrame:
    """The table that `predict` returns; each row's flag joins the reasons that apply to it."""
    # Rows share one string for each combination of reasons, which keeps long records small.
    labels, codes = [""], np.zeros(len(index), dtype=np.intp)
    for reason, applies in flags.items():
        before, position = np.unique(codes[applies], return_inverse=True)
        codes[applies] = len(labels) + position
        labels += [f"{labels[code]}; {reason}".removeprefix("; ") for code in before]
    flag = np.array(labels, dtype=object)[codes]
    return pd.DataFrame({"estimate": estimate, "lower": lower, "upper": upper, "flag": flag}, index)
