"""Rain and discharge in the units people record them in, brought to millimetres per step."""

import re
import unicodedata

import numpy as np

from gaugewise.errors import GaugewiseError

MM_PER_INCH = 25.4
# unit: (millimetres, per this many hours; None for a depth per step)
DEPTHS: dict[str, tuple[float, float | None]] = {
    "mm": (1.0, None),
    "cm": (10.0, None),
    "in": (MM_PER_INCH, None),
    "mm/h": (1.0, 1.0),
    "mm/d": (1.0, 24.0),
    "in/h": (MM_PER_INCH, 1.0),
    "in/d": (MM_PER_INCH, 24.0),
}
# unit: cubic metres per second
FLOWS = {"m3/s": 1.0, "l/s": 1e-3, "cfs": 0.3048**3}

_INCH = "in|inch|inches"
_PER_HOUR = "(per )?(h|hr|hour)( 1)?"
_PER_DAY = "(per )?(d|day)( 1)?"
# Most specific first, so that "rain in mm" is millimetres and "mm/h" is a rate.
_SPELLINGS = {
    "m3/s": r"m ?3 ?(per )?s(ec)?( 1)?|cumecs?|cms|cubic met(re|er)s per second",
    "l/s": r"l ?(per )?s(ec)?( 1)?|lps",
    "cfs": r"cfs|ft ?3 ?s|cubic feet per second",
    "mm/h": rf"mm ?{_PER_HOUR}",
    "mm/d": rf"mm ?{_PER_DAY}",
    "mm": "mm",
    "cm": "cm",
    "in/h": rf"({_INCH}) {_PER_HOUR}",
    "in/d": rf"({_INCH}) {_PER_DAY}",
    "in": r"inch|inches|in( (total|tot|cum|cumulative))?$",
}


def words(column: str) -> str:
    """A column's name as lower-case words: `Q (m³/s)` gives `q m3 s`."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(column)).casefold()))


def unit_of(column: str, given: str | None, *, among: list[str]) -> str | None:
    """The unit given, else the one that the column's name states, else None."""
    if given is not None:
        if given not in among:
            raise GaugewiseError(f"The unit of {column} must be one of {', '.join(among)}.")
        return given
    for unit, spelling in _SPELLINGS.items():
        if unit in among and re.search(rf"\b({spelling})\b", words(column)):
            return unit
    return None


def mm_per_step(unit: str, *, hours: float, area_km2: float | None = None) -> float | None:
    """Millimetres in a step of `hours` for one of `unit`; None for a flow without an area."""
    if unit in FLOWS:
        return None if area_km2 is None else FLOWS[unit] * 3.6 * hours / area_km2
    depth, per_hours = DEPTHS[unit]
    return depth if per_hours is None else depth * hours / per_hours


def is_depth(unit: str | None) -> bool:
    """Whether readings in this unit add up over time, as opposed to being a rate."""
    return unit in DEPTHS and DEPTHS[unit][1] is None


def looks_cumulative(rain: np.ndarray) -> bool:
    """Whether known readings behave as a running total: above zero and hardly ever falling."""
    change = np.diff(rain)
    rises, falls = (change > 0).sum(), (change < 0).sum()
    holds_level = ((change == 0) & (rain[1:] > 0)).sum()
    if len(rain) < 12 or rises < 3:
        return False
    if falls == 0:
        return bool(holds_level > 0 or rises >= 24)
    return bool(holds_level > 0.25 * len(rain) and rises > 2 * falls)


def increments(total: np.ndarray) -> np.ndarray:
    """Rain per step from a running total on a regular grid.

    A fall to under half is a reset. A smaller one is a weighing gauge's evaporation or noise, and
    rain resumes once it is made up. Where the total rose across a gap, nobody knows when the rain
    fell, so the gap stays unknown; where it did not, the gap was dry.
    """
    rows = np.flatnonzero(np.isfinite(total))
    readings = total[rows]
    resets = np.flatnonzero(readings[1:] < 0.5 * readings[:-1])
    level = np.concatenate([np.maximum.accumulate(run) for run in np.split(readings, resets + 1)])
    rise = np.diff(level).round(9)
    # After a reset the reading is new rain, unless the gauge was only partly emptied.
    restart = readings[resets + 1]
    rise[resets] = np.where(restart <= rise.max(initial=0.0), restart, np.nan)
    gaps = np.diff(rows)
    rise[resets[gaps[resets] > 1]] = np.nan
    rain = np.full(len(total), np.nan)
    rain[rows[0] + 1 : rows[-1] + 1] = np.repeat(
        np.where((gaps == 1) | (rise == 0), rise, np.nan), gaps
    )
    return rain
