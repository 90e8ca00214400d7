"""What the result of every job offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from gaugewise.fitted import Model

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(kw_only=True, repr=False, eq=False)
class Result(ABC):
    """Subclasses add their own fields, and narrow `model` if they fit one."""

    job: ClassVar[str]

    settings: dict[str, Any]  # for run.json, seed included
    sources: dict[str, str] = field(default_factory=dict)  # each input's path and SHA-256
    notes: list[str] = field(default_factory=list)  # what was assumed, dropped or left undone
    model: Model | None = None

    @abstractmethod
    def headline(self) -> str:
        """The answer, in a plain sentence or two."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files to write, by file name."""

    def summary(self) -> pd.DataFrame | None:
        """A short table to show under the headline in a terminal or a notebook."""
        return None

    def key_figures(self) -> dict[str, float | int | str]:
        """This result's row in an overview of many sites."""
        return {}

    def attachments(self) -> dict[str, bytes]:
        """Any other files to write, by file name."""
        return {}

    def save(self, directory: str | Path) -> list[Path]:
        """Write the report, run.json, the CSV files and the model: all of them or none."""
        from gaugewise.saving import save_result

        return save_result(self, directory)

    def figures(self) -> dict[str, "Figure"]:
        """The report's plotly figures, by name."""
        from gaugewise.report import figures_of

        return figures_of(self)

    def _repr_html_(self) -> str:
        from gaugewise.report import notebook_html

        return notebook_html(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.headline()}>"
