"""Al-Abadi's (2016) experiment: discharge from stage and lags, by MLP, M5 tree and fuzzy rules.

    python examples/stage_discharge.py plumtree_run.csv out

The file needs daily `stage_m` and `discharge_m3s`. The paper's method is run first, then
gaugewise's defaults on the same input sets and the same 66/34 split.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd

INPUT_SETS = [
    "stage_m",
    "stage_m,discharge_m3s@1",
    "stage_m,stage_m@1,discharge_m3s@1",
    "stage_m,stage_m@1,discharge_m3s@1,discharge_m3s@2",
    "stage_m,stage_m@1,stage_m@2,discharge_m3s@1,discharge_m3s@2",
]
METHODS = {"paper": ["--preset", "stage-discharge"], "default": ["--test-share", "0.34"]}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("record")
parser.add_argument("out", type=Path)
arguments, further_options = parser.parse_known_args()

for method, options in METHODS.items():
    out = arguments.out / method
    command = ["compare", arguments.record, "--target", "discharge_m3s", "--out", out, *options]
    command += [f"--inputs={inputs}" for inputs in INPUT_SETS]
    if subprocess.call([sys.executable, "-m", "gaugewise", *command, *further_options]):
        sys.exit(1)
    scores = pd.read_csv(out / "scores.csv")
    # The paper's R² is 1 − SSE/SST, which is `nse` here.
    for score in ("rmse", "nse"):
        table = scores.pivot_table(score, "inputs", "model").loc[INPUT_SETS]
        print(f"\nHeld-out {score}, {method} method\n{table.round(3).to_string()}\n", flush=True)
