"""Turbidity of Plumtree Run near Bel Air, Maryland, 2016 to 2018.

Measured by the U.S. Geological Survey (station 01581752; public domain) and distributed with
hydrofunctions 0.2.4. The file holds 6-hour means, on UTC−5, where at least 65 of the 72
five-minute readings were real: those flagged as filled in or as equipment faults were left out.
"""

from gaugewise.comparison import Comparison, compare
from gaugewise.examples import DATA
from gaugewise.progress import Progress
from gaugewise.tables import read_table

INPUTS = ("plumtree_run.csv",)


def run(progress: Progress) -> Comparison:
    return compare(
        read_table(DATA / INPUTS[0]),
        target="turbidity_fnu",
        inputs=["discharge_m3s", "cond_us_cm", "temp_c"],
        progress=progress,
    )
