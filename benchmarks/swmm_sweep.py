"""The 99,225-run grid of Buczyński's paper, beside swmmio plus pyswmm on a sample of it.

    python benchmarks/swmm_sweep.py [PYTHON [OUTPUTS]]

PYTHON is an interpreter with swmmio and pyswmm, if this one lacks them. Ours is the whole command,
from start-up to the saved report, with the engine's process. The peer is timed after its imports.
Memory is read with psutil, as the sum over the command's processes. With OUTPUTS set to
runoff_volume,runoff_peak, every point is simulated whole: peaks cannot be added up by surface.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODEL = Path(__file__).resolve().parents[2] / "shared" / "data" / "swmm" / "paper.inp"
PEER_RUNS = 200
GRID = {
    "width": "1,250,500,750,1000",
    "slope": "1,10,20,40,60,80,100",
    "imperv": "1,10,20,40,60,80,100",
    "n_imperv": "0.015,0.4,0.8",
    "n_perv": "0.015,0.4,0.8",
    "s_imperv": "0.05,0.2,0.3",
    "s_perv": "0.05,0.2,0.3",
    "pct_zero": "1,25,50,75,100",
}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def peer(folder):
    """Edit with swmmio and run with pyswmm, as the paper did. Runs in the peer's interpreter."""
    import pyswmm
    import swmmio

    points = json.loads((folder / "points.json").read_text())
    copy = folder / "peer.inp"
    copy.write_bytes(MODEL.read_bytes())
    model = swmmio.Model(str(copy))
    start, volumes = time.process_time(), []
    for point in points:
        areas, surfaces = model.inp.subcatchments, model.inp.subareas
        areas["Width"], areas["PercSlope"], areas["PercImperv"] = point[:3]
        for column, value in zip(surfaces.columns[:5], point[3:], strict=True):
            surfaces[column] = value
        model.inp.save()
        with pyswmm.Simulation(str(copy)) as simulation:
            for _ in simulation:
                pass
            volumes.append(pyswmm.Subcatchments(simulation)["S1"].statistics["runoff"])
    answer = {"seconds": time.process_time() - start, "volumes": volumes}
    (folder / "peer.json").write_text(json.dumps(answer))


def ours(folder, outputs):
    """CPU seconds and peak bytes of the command and its children."""
    import psutil

    vary = [f"--vary={name}={levels}" for name, levels in GRID.items()] + [f"--output={outputs}"]
    command = [sys.executable, "-m", "gaugewise", "swmm", "sweep", MODEL, *vary, "--out", folder]
    process = psutil.Popen(command, env=ONE_THREAD, stdout=subprocess.DEVNULL)
    seconds, peak = {}, 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.05)
    return sum(seconds.values()), peak


def main(python=sys.executable, outputs="runoff_volume"):
    import pandas as pd

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        seconds, peak = ours(folder, outputs)
        runs = pd.read_csv(folder / "runs.csv")
        sample = runs.sample(PEER_RUNS, random_state=0)
        (folder / "points.json").write_text(
            sample[list(GRID)].astype(float).to_json(orient="values")
        )
        subprocess.run([python, __file__, "--peer", folder], env=ONE_THREAD, check=True)
        theirs = json.loads((folder / "peer.json").read_text())
    each, peer_each = seconds / len(runs), theirs["seconds"] / PEER_RUNS
    print(f"gaugewise       {len(runs):>7,} runs  {1000 * each:7.3f} ms each  {peak / 1e6:.0f} MB")
    print(f"swmmio + pyswmm {PEER_RUNS:>7,} runs  {1000 * peer_each:7.3f} ms each")
    print(f"{peer_each / each:.0f} times faster (the target is 100, in under 1,000 MB)")
    difference = (sample["runoff_volume"] / theirs["volumes"] - 1).abs().max()
    print(f"largest relative difference from the peer: {difference:.1e}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        peer(Path(sys.argv[2]))
    else:
        main(*sys.argv[1:])
