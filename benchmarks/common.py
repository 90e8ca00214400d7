"""What the benchmarks share: the real records, one thread and a CPU clock."""

import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


def cpu_seconds(work):
    """Run `work()` on one thread; return its value and the CPU time it took."""
    with threadpool_limits(limits=1):
        start = time.process_time()
        value = work()
        return value, time.process_time() - start


def geometric_mean(ratios):
    return float(np.exp(np.nanmean(np.log(np.asarray(ratios, dtype=float)))))
