"""The default surrogate from 2,000 engine runs, scored on the 300 reference checkpoints.

python benchmarks/swmm_surrogate.py [SEEDS]
"""

import sys
from functools import partial

import pandas as pd
from common import SHARED, cpu_seconds

import gaugewise as gw
from gaugewise.evaluation import scores

RANGES = {
    "width": (1, 1000),
    "slope": (1, 100),
    "imperv": (1, 100),
    "n_imperv": (0.015, 0.8),
    "n_perv": (0.015, 0.8),
    "s_imperv": (0.05, 0.3),
    "s_perv": (0.05, 0.3),
    "pct_zero": (1, 100),
}


def main(seeds):
    checkpoints = gw.read_table(SHARED / "swmm" / "paper_checkpoints.csv")
    truths = {
        "runoff_volume": 1000 * checkpoints["runoff_1e6_l"],
        "runoff_peak": checkpoints["peak_runoff"],
    }
    fit = partial(gw.swmm.surrogate, SHARED / "swmm" / "paper.inp", vary=RANGES, samples=2000)
    rows = []
    for output, truth in truths.items():
        for seed in range(seeds):
            result, seconds = cpu_seconds(partial(fit, output=output, seed=seed))
            found = result.model.predict(checkpoints)
            rows.append(
                {
                    "output": output,
                    "seed": seed,
                    "NSE": scores.nse(observed=truth, predicted=found["estimate"]),
                    "NSE it reported": result.chosen["nse"],
                    "coverage": scores.coverage(
                        observed=truth, lower=found.lower, upper=found.upper
                    ),
                    "flagged": (found["flag"] != "").sum(),
                    "CPU s": round(seconds, 1),
                }
            )
    print(pd.DataFrame(rows).to_string(index=False))
    print("The target is NSE 0.9995 for runoff_volume.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 3)
