"""From a path to a table."""

import hashlib
from pathlib import Path

import pandas as pd

from gaugewise.tables.frames import as_table


def read_table(path: str | Path, **options: object) -> pd.DataFrame:
    """Read a table."""
    table = as_table(pd.read_csv(path, float_precision="round_trip"))
    digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()
    table.attrs["sources"] = {str(path): digest}
    return table
