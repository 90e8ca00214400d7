"""Buczyński (2024): an elastic net and a neural network as surrogates of SWMM runoff.

    python examples/swmm_surrogates.py MODEL.inp OUT

The paper's model is tests/fixtures/example.inp in github.com/BuczynskiRafal/catchments_simulation.
Its Table 2 does not give its 103,073 samples; this grid of 99,225 is rebuilt from its Table 3.
That table's means place the other 3,848 at width 1, slope 1 and an imperviousness of 1 or 10.
"""

import sys
from pathlib import Path

import pandas as pd

import gaugewise as gw

GRID = {
    "width": [1, 250, 500, 750, 1000],
    "slope": [1, 10, 20, 40, 60, 80, 100],
    "imperv": [1, 10, 20, 40, 60, 80, 100],
    "n_imperv": [0.015, 0.4, 0.8],
    "n_perv": [0.015, 0.4, 0.8],
    "s_imperv": [0.05, 0.2, 0.3],
    "s_perv": [0.05, 0.2, 0.3],
    "pct_zero": [1, 25, 50, 75, 100],
}
RANGES = {name: (min(levels), max(levels)) for name, levels in GRID.items()}


def main(model, out):
    # Section 3.2: each parameter's rank correlation with runoff.
    ranked = gw.swmm.sensitivity(model, vary=RANGES)
    ranked.save(out / "sensitivity")
    print(ranked.summary()[["parameter", "spearman_alone", "total"]].to_string(index=False))

    # Table 4: both models, trained on 80% of the grid and scored on the rest of it.
    grid = gw.swmm.sweep(model, vary=GRID, resume=out / "grid")
    grid.save(out / "grid")
    options = {"target": "runoff_volume", "inputs": list(GRID), "independent": True}
    paper = gw.compare(grid.runs, preset="swmm", refit=False, **options)
    paper.save(out / "paper")
    print(paper.scores[["model", "rmse", "nse", "d", "si"]].to_string(index=False))

    # With those further samples, where runoff is least, the elastic net's R² is the published one.
    corner = grid.runs.query("width == 1 and slope == 1 and imperv <= 10")
    extra = corner.sample(103_073 - len(grid.runs), replace=True, random_state=0)
    padded = pd.concat([grid.runs, extra], ignore_index=True)
    again = gw.compare(padded, preset="swmm", models="elasticnet", refit=False, **options)
    print(f"On 103,073 samples the elastic net's NSE is {again.chosen['nse']:.3f}.")

    # The default, from 2,000 runs. Both are then scored between the grid's points.
    default = gw.swmm.surrogate(model, vary=RANGES)
    default.save(out / "default")
    between = gw.swmm.sweep(model, vary=RANGES, samples=1000, seed=1).runs
    truth = between["runoff_volume"].to_numpy()
    errors = {
        name: ((result.model.predict(between)["estimate"] - truth) ** 2).mean()
        for name, result in {"the paper's network": paper, "the default": default}.items()
    }
    print("NSE between the grid's points:")
    print((1 - pd.Series(errors) / truth.var()).to_string())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
