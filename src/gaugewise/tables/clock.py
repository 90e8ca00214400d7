"""Questions about a table's time index."""

from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gaugewise.errors import GaugewiseError
from gaugewise.tables.provenance import with_notes
from gaugewise.wording import count


def ticks(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Microseconds since 1970, in UTC where the zone is known."""
    return times.to_numpy(dtype="datetime64[us]").view(np.int64)


def _steps(index: pd.Index) -> NDArray[np.int64]:
    if not isinstance(index, pd.DatetimeIndex):
        return np.empty(0, dtype=np.int64)
    steps = np.diff(np.sort(ticks(index.dropna()), kind="stable"))
    return steps[steps > 0]


def time_step(index: pd.Index) -> pd.Timedelta | None:
    """The usual interval between readings, or None without two different times.

    It is the commonest interval if that makes a quarter of them all, and otherwise the median.
    """
    steps = _steps(index)
    if len(steps) == 0:
        return None
    lengths, counts = np.unique(steps, return_counts=True)
    usual = lengths[counts.argmax()] if counts.max() >= len(steps) / 4 else np.median(steps)
    return pd.Timedelta(microseconds=int(usual))


def is_regular(index: pd.Index) -> bool:
    """Whether most readings follow the one before by exactly the time step."""
    step = time_step(index)
    return step is not None and bool(np.mean(_steps(index) == step // pd.Timedelta("1us")) > 0.5)


def in_time_order(table: pd.DataFrame) -> pd.DataFrame:
    """The rows, oldest first. Rows with no time are left out, and a reading note counts them."""
    if not isinstance(table.index, pd.DatetimeIndex) or table.index.is_monotonic_increasing:
        return table
    blank = table.index.isna()
    if blank.any():
        table = with_notes(table[~blank], f"Left out {count(blank.sum(), 'row')} with no time.")
    if table.index.is_monotonic_decreasing and not table.index.is_monotonic_increasing:
        return table.iloc[::-1]  # so that rows sharing a time are turned round too
    return table.sort_index(kind="stable")


@overload
def in_zone(times: pd.Index, like: pd.Index | pd.Timestamp) -> pd.DatetimeIndex: ...
@overload
def in_zone(times: pd.Timestamp | str, like: pd.Index | pd.Timestamp) -> pd.Timestamp: ...
def in_zone(times: Any, like: pd.Index | pd.Timestamp) -> Any:
    """One time or many, made comparable with `like`.

    Where either side states no zone, both are taken to be on the same clock.
    """
    if not isinstance(times, pd.Index):
        try:
            times = pd.Timestamp(times)
        except ValueError:
            raise GaugewiseError(f"'{times}' is not a date; write it as 2020-12-31.") from None
    zone = getattr(like, "tz", None)
    return times.tz_localize(zone) if zone is None or times.tz is None else times.tz_convert(zone)
