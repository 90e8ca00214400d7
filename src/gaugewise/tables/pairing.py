"""Bringing records onto common times: pairing samples with a sensor, and aggregating."""

import re
from datetime import timedelta
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gaugewise.arrays import Floats
from gaugewise.errors import GaugewiseError
from gaugewise.tables.clock import in_time_order, own_clock, ticks, time_step
from gaugewise.tables.columns import (
    CLOCK_OFFSET,
    bounded_columns,
    bounds,
    folded,
    is_companion,
    is_label,
    own_columns,
    words,
)
from gaugewise.tables.limits import MOST_STEPS
from gaugewise.tables.provenance import (
    reading_notes,
    some_of,
    source_name,
    sources,
    with_notes,
)
from gaugewise.tables.reshaping import one_site, widen
from gaugewise.wording import count

Duration = timedelta | str
Timed: TypeAlias = pd.Index | pd.DataFrame
_DAY = pd.Timedelta(days=1)
_MICROSECOND = pd.Timedelta(microseconds=1)


def duration(given: Duration) -> pd.Timedelta:
    """A length of time from text such as `30min`, `2h` or `1D`."""
    mistake = GaugewiseError(f"'{given}' is not a length of time; write it as 30min, 6h or 1D.")
    if isinstance(given, str):
        parts = re.fullmatch(r"(\d*\.?\d*)\s*([A-Za-z]+)", given.strip())
        if not parts or parts[2] in ("M", "MS"):  # months to pandas, whose lengths differ
            raise mistake
        unit = parts[2].upper() if parts[2] in ("d", "w", "W", "D") else parts[2].lower()
        given = f"{parts[1] or 1}{unit}"
    try:
        length = pd.Timedelta(given)
    except (ValueError, OverflowError):
        raise mistake from None
    if not length >= pd.Timedelta(0):
        raise mistake
    return length


def spoken(length: pd.Timedelta) -> str:
    """`15 min`, `6 h`, `1 day`."""
    seconds = length.total_seconds()
    if seconds >= 86400:
        return f"{seconds / 86400:.4g} day{'' if seconds == 86400 else 's'}"
    if seconds >= 3600:
        return f"{seconds / 3600:.3g} h"
    return f"{seconds / 60:.3g} min" if seconds >= 60 else f"{seconds:.3g} s"


def _times(timed: Timed, what: str) -> pd.DatetimeIndex:
    index = timed.index if isinstance(timed, pd.DataFrame) else timed
    if not isinstance(index, pd.DatetimeIndex):
        raise GaugewiseError(f"No time column was found in {what}, and this needs one.")
    return index


def _holds_days(times: pd.DatetimeIndex) -> bool:
    """Whether these are dates, each standing for a whole day and not for its first instant."""
    known = times.dropna()
    return len(known) > 0 and bool((known == known.normalize()).all())


def _tolerance(sensor_times: pd.DatetimeIndex, tolerance: Duration | None) -> pd.Timedelta:
    if tolerance is not None:
        return duration(tolerance)
    if _holds_days(sensor_times):
        return pd.Timedelta(0)
    step = time_step(sensor_times) or pd.Timedelta(0)
    return min(max(step / 2, pd.Timedelta(minutes=30)), _DAY / 2)


def match_times(
    sample_times: Timed, sensor_times: Timed, tolerance: Duration | None = None
) -> NDArray[np.intp]:
    """For each sample, the position of the nearest sensor reading, or -1 if none is near enough.

    The default tolerance is half the sensor's step, from 30 minutes to 12 hours. A record of daily
    values is matched by the sample's own date. Neither need be sorted. Pass the tables and not
    their indexes, so that where only one states a zone the other follows its daylight saving.
    """
    samples = _times(sample_times, "the samples")
    sensors = _times(sensor_times, "the sensor record")
    reach = _tolerance(sensors, tolerance) // _MICROSECOND
    if samples.tz is None or sensors.tz is None or _holds_days(samples) or _holds_days(sensors):
        samples, sensors = own_clock(sample_times), own_clock(sensor_times)
    if _holds_days(sensors):
        samples = samples.normalize()
    positions = np.full(len(samples), -1, dtype=np.intp)
    timed, dated = np.flatnonzero(~sensors.isna()), ~samples.isna()
    if len(timed) == 0:
        return positions
    readings, first = np.unique(ticks(sensors)[timed], return_index=True)
    wanted = ticks(samples)[dated]
    after = np.minimum(np.searchsorted(readings, wanted), len(readings) - 1)
    before = np.maximum(after - 1, 0)
    nearest = np.where(wanted - readings[before] <= abs(readings[after] - wanted), before, after)
    positions[dated] = np.where(abs(readings[nearest] - wanted) <= reach, timed[first[nearest]], -1)
    return positions


def pairing_note(
    sample_times: Timed, sensor_times: Timed, tolerance: Duration | None = None
) -> str:
    """What `match_times` did with these arguments, and which samples went unpaired."""
    samples = _times(sample_times, "the samples")
    sensors = _times(sensor_times, "the sensor record")
    unpaired = samples[match_times(sample_times, sensor_times, tolerance) < 0]
    reach = _tolerance(sensors, tolerance)
    rule = f"within {spoken(reach)}"
    if not reach:
        rule = "of the same day" if _holds_days(sensors) else "at the same time"
    note = (
        f"Paired {len(samples) - len(unpaired):,} of {count(len(samples), 'sample')} "
        f"with a sensor reading {rule}."
    )
    if len(unpaired):
        when = [time.isoformat() if pd.notna(time) else "no time" for time in unpaired]
        note += f" {len(unpaired):,} went unpaired: {some_of(when)}."
    if (samples.tz is None) != (sensors.tz is None):
        note += " Only one file states a time zone; both were taken to be on the same clock."
    if _holds_days(samples) and not _holds_days(sensors):
        note += " The samples have no time of day, so midnight was used; --resample 1D pairs days."
    return note


def pair(
    samples: pd.DataFrame, sensors: pd.DataFrame, *, tolerance: Duration | None = None
) -> pd.DataFrame:
    """Every sample beside the nearest sensor reading, which is NaN where none is near enough.

    A sensor column whose name the samples also use gets `sensor_` in front.
    """
    samples, sensors = one_site(widen(samples)), one_site(widen(sensors))
    positions = match_times(samples, sensors, tolerance)
    taken = {folded(name) for name in own_columns(samples)}
    renamed = {name: f"sensor_{name}" for name in own_columns(sensors) if folded(name) in taken}
    for name in filter(is_companion, sensors.columns):
        owner, _, ending = name.rpartition(" [")
        renamed[name] = f"{renamed.get(owner, owner)} [{ending}"
    readings = sensors.drop(columns=CLOCK_OFFSET, errors="ignore").rename(columns=renamed)
    readings = readings.reset_index(drop=True).reindex(positions).set_axis(samples.index)
    paired = pd.concat([samples, readings], axis=1)
    paired.attrs = {
        "sources": sources(samples) | sources(sensors),
        "notes": reading_notes(samples) + reading_notes(sensors),
    }
    for key in ("units", "readable", "aliases"):
        paired.attrs[key] = sensors.attrs.get(key, {}) | samples.attrs.get(key, {})
    return with_notes(paired, pairing_note(samples, sensors, tolerance))


_WATER_DEPTH = re.compile(
    r"\b(rain\w*|precip\w*|prcp|ppt|niederschlag\w*|pluie|neerslag|lluvia|00045)\b"
    r"|^(p|q|pet|et|evap\w*|discharge|runoff|flow|streamflow) (mm|in)$"
)
_DEPTH_WORDS = re.compile(
    r"rain(fall)?|precip\w*|prcp|ppt|niederschlag\w*|pluie|neerslag|lluvia|p|q|pet|et|evap\w*"
    r"|discharge|runoff|(stream)?flow|mm|cm|in|inch(es)?|depth|amount|tot(al)?|sum|gauge|gage|\d+"
)


def _is_depth(name: str) -> bool:
    """Whether the column is water fallen or passed in each step: `rain_mm`, but not `rain_cl`."""
    plain = words(re.sub(r"\(LGR.*", "", name))
    return bool(_WATER_DEPTH.search(plain)) and all(map(_DEPTH_WORDS.fullmatch, plain.split()))


def _expected_readings(times: pd.DatetimeIndex, length: pd.Timedelta) -> float:
    """Samples taken on no schedule cannot be missing, so one of them is enough."""
    step = time_step(times)
    if step is None:
        return 1
    on_schedule = np.isclose(np.diff(np.unique(ticks(times))), step // _MICROSECOND, rtol=0.1)
    return max(length / step, 1) if on_schedule.mean() > 0.5 else 1


def resample(table: pd.DataFrame, step: Duration, *, min_share: float = 0.75) -> pd.DataFrame:
    """One row per `step`, labelled by its start: depths such as rain summed, the rest averaged.

    A value is missing unless its step holds `min_share` of the readings expected at that column's
    own spacing. A step with a censored reading is censored, at the bound its readings imply.
    """
    length = duration(step)
    if not length or not 0 <= min_share <= 1:
        raise GaugewiseError("Resampling needs a step above zero and a share from 0 to 1.")
    table = in_time_order(one_site(widen(table)))
    times = _times(table.index, source_name(table))
    if times.empty:
        return table
    # Counted from a Monday in 1970, so that two records resampled apart share their steps.
    origin = pd.Timestamp("1970-01-05", tz=times.tz)
    slots = (ticks(times) - ticks(pd.DatetimeIndex([origin]))) // max(length // _MICROSECOND, 1)
    steps = int(slots[-1] - slots[0]) + 1
    if steps > MOST_STEPS:
        raise GaugewiseError(
            f"A step of {spoken(length)} makes {steps:,} rows; the limit is {MOST_STEPS:,}."
        )
    columns: dict[str, Floats] = {}
    summed = []
    for name in own_columns(table):
        if table[name].dtype.kind not in "fiu" or is_label(name):
            continue
        low, high = bounds(table, name)
        present = ~np.isnan(low)
        where = slots[present] - slots[0]
        readings = np.bincount(where, minlength=steps)
        expected = _expected_readings(times[present], length)
        enough = readings >= max(min_share * expected - 1e-9, 1)
        divisor = np.where(enough, 1 if _is_depth(name) else readings, np.nan)
        summed += [name] if _is_depth(name) else []
        low, high = (np.bincount(where, side[present], steps) / divisor for side in (low, high))
        columns |= bounded_columns(name, low, high)
    index = pd.date_range(origin + length * int(slots[0]), periods=steps, freq=length, name="time")
    result = pd.DataFrame(columns, index=index.as_unit("us"))
    result.attrs = table.attrs
    how = f"sums of {some_of(summed)} and means of the rest" if summed else "means"
    return with_notes(
        result,
        f"Resampled to {spoken(length)} ({how}); a step needs {min_share:.0%} of its readings.",
    )
