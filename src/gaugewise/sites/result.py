"""What `fit_sites` returns."""

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from gaugewise.results import Result
from gaugewise.wording import count

FITTED, UNCHANGED, FAILED = "fitted", "unchanged", "failed"


@dataclass(kw_only=True, repr=False, eq=False)
class NetworkResult(Result):
    """`sites` is sites.csv: `site, status, rows`, the job's key figures, `folder, message`."""

    job: ClassVar[str] = "sites"

    sites: pd.DataFrame

    def headline(self) -> str:
        status = self.sites["status"]
        unchanged, failed = int((status == UNCHANGED).sum()), int((status == FAILED).sum())
        sentence = f"Fitted {len(status) - failed:,} of {count(len(status), 'site')}"
        if unchanged:
            sentence += f" ({unchanged:,} unchanged since the last run)"
        return f"{sentence}; {failed:,} failed." if failed else f"{sentence}."

    def summary(self) -> pd.DataFrame:
        return self.sites.drop(columns=["folder", "message"])

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"sites.csv": self.sites}
