"""Linear genetic programming beside gplearn (speed) and Operon (accuracy at equal CPU time).

pip install gplearn pyoperon
python benchmarks/lgp.py [speed] [accuracy] [scale]
"""

import sys
from functools import partial
from importlib.metadata import version

import numpy as np
import pandas as pd
from common import SHARED, cpu_seconds, geometric_mean

from gaugewise.models.lgp import LGP

SEEDS = 3
OPERON = {
    "operon": {},
    # Its defaults are meant for longer runs. This adds our functions, its own constant fitting and
    # its choice from a front of length and error, with a population that suits a short run.
    "operon_tuned": {
        "allowed_symbols": "add,sub,mul,div,sin,cos,constant,variable",
        "optimizer_iterations": 3,
        "population_size": 200,
        "max_length": 30,
        "objectives": ["r2", "length"],
    },
}


def problems():
    """Name, training inputs and target, test inputs and target."""
    for problem in pd.read_csv(SHARED / "series" / "problems.csv").itertuples():
        record = pd.read_csv(SHARED / "series" / problem.file, index_col="time", parse_dates=True)
        columns = {}
        for name in [*problem.inputs.split(","), problem.target]:
            column, _, lag = name.partition("@")
            columns[name] = record[column].shift(int(lag or 0), freq="D")
        table = pd.DataFrame(columns).dropna().sort_index()
        table = table[(table.index >= problem.train_from) & (table.index <= problem.test_to)]
        train, test = np.split(table.to_numpy(), [(table.index < problem.test_from).sum()])
        assert (len(train), len(test)) == (problem.train_rows, problem.test_rows)
        yield problem.problem, train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]


def speed():
    """Programs a second over whole fits, with the same six functions, each run on every row."""
    from gplearn.genetic import SymbolicRegressor

    rows = []
    for name, x, y, _, _ in problems():
        if name not in ("difficult_run", "delaware_trenton:paper", "delaware_trenton"):
            continue
        functions = ("add", "sub", "mul", "div", "sin", "cos")
        peer = SymbolicRegressor(generations=5, function_set=functions, random_state=0)
        _, peer_seconds = cpu_seconds(partial(peer.fit, x, y))
        peer_rate = peer.population_size * len(peer.run_details_["generation"]) / peer_seconds
        row = {"problem": name, "rows": len(y), "gplearn": peer_rate}
        for label, settings in {"all_rows": {"sample_rows": len(y)}, "default": {}}.items():
            ours, seconds = cpu_seconds(partial(LGP(evaluations=120_000, **settings).fit, x, y))
            row[label] = ours.evaluations_ / seconds
            row[f"{label}_ratio"] = row[label] / peer_rate
        rows.append(row)
    print(f"Programs a second, gplearn {version('gplearn')}. Target: all_rows_ratio of 50.")
    print(pd.DataFrame(rows).round().to_string(index=False), end="\n\n")


def operon(x, y, seconds, seed, settings):
    """Operon, given at least `seconds`. Its own time limit counts whole seconds, so is no use."""
    from pyoperon.sklearn import SymbolicRegressor

    data = np.asfortranarray(x, dtype=np.float32), y.astype(np.float32)
    evaluations = 2000
    while True:
        model = SymbolicRegressor(
            max_evaluations=evaluations, n_threads=1, random_state=seed, **settings
        )
        _, spent = cpu_seconds(partial(model.fit, *data))
        if spent >= seconds:
            return model, spent
        # Its programs grow as it runs, so time rises faster than the count.
        evaluations = int(evaluations * 1.1 * (seconds / spent) ** 0.6)


def accuracy():
    def rmse(estimates, observed):
        return np.sqrt(np.mean((np.nan_to_num(estimates, nan=np.inf) - observed) ** 2))

    rows = []
    for name, x, y, x_test, y_test in problems():
        for seed in range(SEEDS):
            ours, seconds = cpu_seconds(partial(LGP(random_state=seed).fit, x, y))
            row = {"problem": name, "lgp": rmse(ours.predict(x_test), y_test), "lgp_s": seconds}
            for label, settings in OPERON.items():
                peer, row[f"{label}_s"] = operon(x, y, seconds, seed, settings)
                estimates = peer.predict(np.asfortranarray(x_test, dtype=np.float32))
                row[label] = rmse(estimates.astype(float), y_test)
            rows.append(row | {"symbols": ours.symbols_})
    # Medians, so that a seed on which Operon meets a pole does not decide the comparison.
    table = pd.DataFrame(rows).groupby("problem", sort=False).median()
    print(f"Held-out RMSE and CPU seconds, median of {SEEDS} seeds, pyoperon {version('pyoperon')}")
    print(table.to_string(float_format="{:.4g}".format))
    for label in OPERON:
        ratio = geometric_mean(table["lgp"] / table[label])
        print(f"lgp / {label}, geometric mean: {ratio:.3f}. Target: 1 or less.")
    print()


def scale():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (350_000, 4))
    y = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + rng.normal(0, 0.3, len(x))
    for rows in (60, 150, 350_000):
        _, seconds = cpu_seconds(partial(LGP().fit, x[:rows], y[:rows]))
        print(f"One fit on {rows:,} rows: {seconds:.3f} CPU seconds")


if __name__ == "__main__":
    LGP(evaluations=100).fit(np.arange(20.0)[:, None], np.arange(20.0))  # compile before timing
    for part in (speed, accuracy, scale):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
