"""A user's own DataFrame, brought to the conventions of a table."""

import numpy as np
import pandas as pd

from gaugewise.tables.columns import ABOVE, BELOW


def as_table(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame as `read_table` would have given it."""
    table = frame.rename(columns=lambda name: str(name).strip())
    if not isinstance(table.index, pd.DatetimeIndex):
        clocks = [name for name in table if name.lower() in ("time", "date", "datetime", "start")]
        if clocks:
            table.index = pd.DatetimeIndex(pd.to_datetime(table.pop(clocks[0]), format="ISO8601"))
        elif table.index.name != "row":
            table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    if isinstance(table.index, pd.DatetimeIndex):
        table.index = table.index.rename("time")
    for name in list(table):
        if table[name].dtype == "str" and table[name].str.match(r"[<>]\d").any():
            text = table[name]
            for sign, ending in (("<", BELOW), (">", ABOVE)):
                table[name + ending] = text.where(text.str[0] == sign).str[1:].astype(float)
            table[name] = pd.to_numeric(text, errors="coerce")
        if table[name].dtype.kind in "fi":
            codes = [-999, -9999, -99999, -999999, np.inf, -np.inf]
            table[name] = table[name].astype(float).mask(table[name].isin(codes))
    return table
