"""Which parameters decide the runoff of a small, invented housing estate?

`estate-flow.csv`, for trying `calibrate`, is simulated: the flow at the outfall with imperv × 1.25,
width × 0.6 and conductivity × 1.5, with 3% noise.
"""

from gaugewise.examples import DATA
from gaugewise.progress import Progress
from gaugewise.results import Result
from gaugewise.swmm.sensitivities import sensitivity

INPUTS = ("estate.inp", "estate-flow.csv")
VARY = {
    "imperv": "x0.7:1.3",
    "width": "x0.5:2:log",
    "n_imperv": "0.01:0.03",
    "s_imperv": "0.5:3",
    "s_perv": "2:8",
    "conductivity": "x0.3:3:log",
}


def run(progress: Progress) -> Result:
    outputs = ("runoff_volume", "runoff_peak")
    return sensitivity(DATA / INPUTS[0], vary=VARY, outputs=outputs, progress=progress)
