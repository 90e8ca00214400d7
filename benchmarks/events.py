"""Storm events: agreement with references and mescla, coverage, and growth of the run time."""

import tempfile
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd
from common import SHARED, cpu_seconds
from mescla.mixing.geometric import two_component
from mescla.uncertainty.propagation import genereux_sigma

from gaugewise import find_events, read_table
from gaugewise.examples.events import synthetic_storms


def separate(record, tracer="d18o", **options):
    return find_events(
        record,
        rain="rain_mm",
        discharge="discharge_mm",
        stream_tracer=f"stream_{tracer}",
        rain_tracer=f"rain_{tracer}",
        precision=0.1,
        **options,
    )


def agreement(name, tracer):
    result = separate(read_table(SHARED / "tracers" / f"{name}.csv"), tracer)
    found = result.events
    wanted = pd.read_csv(SHARED / "tracers" / f"{name}_events.csv", parse_dates=["start", "end"])
    exact, close = ["start", "end", "status"], ["max_fraction", "max_fraction_uncertainty"]
    samples = result.separation.dropna(subset="fraction")
    peer = [
        (
            np.ravel(two_component(s.stream, s.event, s.pre_event))[0],
            genereux_sigma(s.stream, s.event, s.pre_event, 0.1, s.event_sd, s.pre_event_sd),
        )
        for s in samples.itertuples()
    ]
    slope = result.ensemble.iloc[0]
    return {
        "record": name,
        "events the same": f"{(found[exact] == wanted[exact]).all(axis=1).sum()} of {len(wanted)}",
        "off reference": (found[close] - wanted[close]).abs().max(axis=None),
        f"off mescla {version('mescla')}": abs(
            samples[["fraction", "uncertainty"]] - np.array(peer)
        ).max(axis=None),
        "ensemble slope": f"{slope.new_water_fraction:.6f} ± {slope.standard_error:.6f}",
    }


def flat_peaks(samples, storms=500):
    """The hard case: the largest of many noisy samples of one true value is too large."""
    rng = np.random.default_rng(samples)
    fraction = np.tile(np.r_[np.zeros(10), np.full(samples, 0.3), np.zeros(10)], storms)
    rain = np.diff(fraction, prepend=0) > 0
    columns = {
        "rain_mm": 5.0 * rain,
        "discharge_mm": 1 + fraction,
        "stream_d18o": rng.normal(-10 + 5 * fraction, 0.1),
        "rain_d18o": np.where(rain, rng.normal(-5, 0.1, len(rain)), np.nan),
    }
    return pd.DataFrame(columns, pd.date_range("2020", periods=len(rain), freq="h")), 0.3


def coverage(case, record, truth):
    events = (
        separate(record, monte_carlo=1000).events.assign(truth=truth).dropna(subset="max_fraction")
    )
    error = events["max_fraction"] - events["truth"]
    misses = error.abs() / events["max_fraction_uncertainty"]
    return {
        "case": case,
        "planted storms": len(events),
        "bias": error.mean(),
        "within W (claims 0.683)": (misses <= 1).mean(),
        "within 2W (claims 0.954)": (misses <= 2).mean(),
        "Monte Carlo (claims 0.95)": events["truth"]
        .between(events["max_fraction_mc_lower"], events["max_fraction_mc_upper"])
        .mean(),
    }


def five_minute_record(years):
    """The synthetic catchment at a 5-minute step, its stream sampled every 90 minutes."""
    hourly = synthetic_storms(storms=int(years * 110))[0].iloc[: years * 8760]
    fine = hourly.drop(columns=["stream_d2h", "rain_d2h"]).resample("5min").bfill()
    fine[["rain_mm", "discharge_mm"]] /= 12
    fine["stream_d18o"] = fine["stream_d18o"].ffill().where(np.arange(len(fine)) % 18 == 0)
    return fine


def growth(years):
    record = five_minute_record(years)
    result, finding = cpu_seconds(partial(separate, record))
    with tempfile.TemporaryDirectory() as out:
        written, saving = cpu_seconds(partial(result.save, out))
        megabytes = written[0].stat().st_size / 1e6
    return {
        "years": years,
        "rows": len(record),
        "events": len(result.events),
        "find (CPU s)": finding,
        "per year": finding / years,
        "save (CPU s)": saving,
        "report (MB)": megabytes,
    }


def show(rows):
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format), end="\n\n")


if __name__ == "__main__":
    if SHARED.is_dir():
        show([agreement("erlenbach", "d18o"), agreement("upper_hafren", "cl")])
    flat = [coverage(f"flat peak of {n} samples", *flat_peaks(n)) for n in (1, 5, 20)]
    show([coverage("synthetic catchment", *synthetic_storms(storms=4500, seed=7)), *flat])
    growth(1)  # pays for the imports
    show([growth(years) for years in (3, 10, 30)])
