"""M5 beside Weka's M5P with default settings, then the readable families on a long record.

Needs Java and Weka 3.6 (Debian's `weka`); set WEKA_JAR if the jar is elsewhere.
"""

import os
import re
import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, cpu_seconds

from gaugewise.models import M5, RBF, Fuzzy

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")


def problems():
    """Each problem's name, training rows and test rows, with the target in the last column."""
    for problem in pd.read_csv(SHARED / "series" / "problems.csv").itertuples():
        table = pd.read_csv(SHARED / "series" / problem.file, index_col=0, parse_dates=True)
        names = [*problem.inputs.split(","), problem.target]
        for name in names:
            if name.endswith("@1"):
                table[name] = table[name[:-2]].shift(1, freq="D")
        table = table.loc[problem.train_from : problem.test_to, names].dropna()
        held_out = table.index >= problem.test_from
        yield problem.problem, table[~held_out].to_numpy(), table[held_out].to_numpy()


def weka(train, test):
    """Weka's held-out RMSE, number of leaves and first split."""
    with tempfile.TemporaryDirectory() as folder:
        columns = "".join(f"@attribute x{j} numeric\n" for j in range(train.shape[1]))
        layout = {"delimiter": ",", "header": f"@relation r\n{columns}@data", "comments": ""}
        np.savetxt(Path(folder, "train.arff"), train, **layout)
        np.savetxt(Path(folder, "test.arff"), test, **layout)
        command = ["java", "-cp", WEKA_JAR, "weka.classifiers.trees.M5P"]
        command += ["-t", "train.arff", "-T", "test.arff"]
        text = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout
    split = re.search(r"^x(\d+) <= (\S+)", text, re.MULTILINE)
    return (
        float(re.findall(r"Root mean squared error\s+(\S+)", text)[-1]),
        int(re.search(r"Number of Rules : (\d+)", text)[1]),
        split and (int(split[1]), float(split[2])),
    )


def beside_weka(name, train, test):
    model = M5().fit(train[:, :-1], train[:, -1])
    rmse = np.sqrt(np.mean((model.predict(test[:, :-1]) - test[:, -1]) ** 2))
    leaves = np.count_nonzero(model.left_children_ == 0)
    weka_rmse, weka_leaves, split = weka(train, test)
    same = leaves == 1
    if split:  # Weka prints three decimals
        same = split[0] == model.split_inputs_[0] and abs(split[1] - model.thresholds_[0]) < 6e-4
    return {
        "problem": name,
        "rmse": round(rmse, 4),
        "weka_rmse": weka_rmse,
        "difference_%": round(100 * (rmse / weka_rmse - 1), 2),
        "leaves": leaves,
        "weka_leaves": weka_leaves,
        "same_first_split": same,
    }


def growth(record):
    """CPU time and peak memory of one fit, on a record resampled with 1% noise."""
    rng = np.random.default_rng(0)
    for model in (M5(), Fuzzy(radius=0.2), RBF()):
        model.fit(record[:, :-1], record[:, -1])  # compiles
        for rows in (35_000, 350_000):
            data = rng.choice(record, rows) * rng.normal(1, 0.01, (rows, record.shape[1]))
            tracemalloc.start()
            _, seconds = cpu_seconds(partial(model.fit, data[:, :-1], data[:, -1]))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            yield {
                "model": model.name,
                "rows": rows,
                "seconds": round(seconds, 2),
                "MB": peak >> 20,
            }


if __name__ == "__main__":
    cases = list(problems())
    print(pd.DataFrame(beside_weka(*case) for case in cases).to_string(index=False), end="\n\n")
    print(pd.DataFrame(growth(cases[1][1])).to_string(index=False))
