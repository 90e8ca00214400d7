"""Two local jobs against one, by the wall clock. The target is 1.7 times; use a quiet machine.

Each figure is a whole command, start-up included. Name cases to run only those.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import SHARED

TRENTON = SHARED / "series" / "delaware_trenton.csv"
OXYGEN = ["--target", "do_mg_l"]


def cases(scratch):
    # Stretches of one record stand in for stations.
    record = pd.read_csv(TRENTON).dropna(subset="do_mg_l").tail(20 * 330)
    record["site"] = [f"stretch {row // 330}" for row in range(len(record))]
    record.to_csv(scratch / "network.csv", index=False)
    sweep = ["--vary", "roughness=x0.7:1.3", "--output", "outfall_peak", "--samples", "1024"]
    return {
        "default": (["compare", TRENTON, *OXYGEN], "predictions.csv"),
        "folds": (["compare", TRENTON, *OXYGEN, "--folds", "8"], "predictions.csv"),
        "sites": (["compare", scratch / "network.csv", *OXYGEN, "--by", "site"], "sites.csv"),
        "sweep": (["swmm", "sweep", SHARED / "swmm" / "example1.inp", *sweep], "runs.csv"),
    }


def seconds(command, jobs, out):
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "gaugewise", *command, "--jobs", str(jobs), "--out", out]
    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main(scratch, wanted):
    seconds(["compare", TRENTON, *OXYGEN, "--effort", "quick"], 1, scratch / "warm")  # compiles
    print(f"{'case':8}{'1 job (s)':>11}{'2 jobs (s)':>12}{'speed-up':>10}  same numbers")
    for name, (command, result) in cases(scratch).items():
        if name in wanted or not wanted:
            one, two = (seconds(command, jobs, scratch / f"{name}{jobs}") for jobs in (1, 2))
            same = len({(scratch / f"{name}{jobs}" / result).read_bytes() for jobs in (1, 2)}) == 1
            print(f"{name:8}{one:11.1f}{two:12.1f}{one / two:10.2f}  {same}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1:])
