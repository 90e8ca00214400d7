"""One demo for each job: a module with `run(progress)` and `INPUTS`, its files in `DATA`."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
