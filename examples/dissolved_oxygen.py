"""The experiment of Olyaie et al. (2017): dissolved oxygen by MLP, RBF network, LGP and SVR.

    python examples/dissolved_oxygen.py delaware_trenton.csv out

The file is the daily record of the Delaware River at Trenton (USGS 01463500), with `do_mg_l`,
`temp_c`, `ph`, `cond_us_cm` and `discharge_m3s`. The paper's method is run first, then
gaugewise's defaults on the same input sets, years and split.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd

INPUT_SETS = [
    "temp_c",
    "temp_c,discharge_m3s",
    "temp_c,ph",
    "temp_c,ph,cond_us_cm",
    "temp_c,ph,discharge_m3s",
    "temp_c,ph,cond_us_cm,discharge_m3s",
]
YEARS = ["--from", "2007-07-06", "--to", "2014-01-01", "--test-from", "2012-06-05"]
METHODS = {"paper": ["--preset", "oxygen"], "default": []}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("record")
parser.add_argument("out", type=Path)
arguments, further_options = parser.parse_known_args()

for method, options in METHODS.items():
    out = arguments.out / method
    command = ["compare", arguments.record, "--target", "do_mg_l", "--out", out, *YEARS, *options]
    command += [f"--inputs={inputs}" for inputs in INPUT_SETS]
    if subprocess.call([sys.executable, "-m", "gaugewise", *command, *further_options]):
        sys.exit(1)
    table = pd.read_csv(out / "scores.csv").pivot_table("rmse", "inputs", "model").loc[INPUT_SETS]
    print(f"\nHeld-out RMSE in mg/L, {method} method\n{table.round(3).to_string()}\n", flush=True)
