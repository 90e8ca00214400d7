"""Questions about a table's time index."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gaugewise.errors import GaugewiseError
from gaugewise.tables.columns import CLOCK_OFFSET
from gaugewise.tables.provenance import with_notes
from gaugewise.wording import count


def ticks(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    """Microseconds since 1970, in UTC where the zone is known."""
    return times.to_numpy(dtype="datetime64[us]").view(np.int64)


def own_clock(timed: pd.DataFrame | pd.Index) -> pd.DatetimeIndex:
    """Times as the file's own clock showed them, daylight saving included, with no zone."""
    if not isinstance(timed, pd.DataFrame):
        return timed.tz_localize(None)
    if CLOCK_OFFSET not in timed.columns or timed.index.tz is None:
        return timed.index.tz_localize(None)
    return timed.index.tz_convert(None) + pd.to_timedelta(timed[CLOCK_OFFSET].array, unit="min")


def _steps(index: pd.Index) -> NDArray[np.int64]:
    if not isinstance(index, pd.DatetimeIndex):
        return np.empty(0, dtype=np.int64)
    ordered = np.sort(ticks(index.dropna()), kind="stable")
    steps = ordered[1:] - ordered[:-1]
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


def in_zone(times: pd.Index | pd.Timestamp | str, like: pd.Index | pd.Timestamp) -> Any:
    """One time or many, made comparable with `like`.

    Where either side states no zone, both are taken to be on the same clock.
    """
    try:
        given = times if isinstance(times, pd.Index) else pd.Timestamp(times)
    except ValueError:
        raise GaugewiseError(f"'{times}' is not a date; write it as 2020-12-31.") from None
    zone = getattr(like, "tz", None)
    return given.tz_localize(zone) if zone is None or given.tz is None else given.tz_convert(zone)
