"""Which subcatchments and outputs the user means, and what to warn them of."""

from collections.abc import Iterator, Sequence

import numpy as np

from gaugewise.errors import GaugewiseError
from gaugewise.swmm.batches import Hydrograph, Totals
from gaugewise.swmm.packing import needs_routing
from gaugewise.swmm.parameters import OUTPUTS
from gaugewise.swmm.project import Project
from gaugewise.swmm.ranges import Range


def choose_subcatchments(project: Project, names: str | Sequence[str] | None) -> tuple[int, ...]:
    """Indices of the named subcatchments; of all if there are no names, or the word `all`."""
    rows = project.subcatchments
    chosen: set[int] = set()
    texts = [] if names is None else np.atleast_1d(names).tolist()
    for text in map(str, texts or ["all"]):
        if (index := project.find(text, rows)) is not None:
            chosen.add(index)
        elif text.strip().lower() == "all":
            chosen.update(range(len(rows)))
        else:
            chosen.update(project.require(name, rows, "subcatchment") for name in text.split(","))
    return tuple(sorted(chosen))


def totals_of(project: Project, outputs: str | Sequence[str], chosen: tuple[int, ...]) -> Totals:
    """What to measure, from the outputs' names."""
    texts = [outputs] if isinstance(outputs, str) else outputs
    names = tuple(dict.fromkeys(name.strip().lower() for name in ",".join(texts).split(",")))
    for name in names:
        if name not in OUTPUTS:
            raise GaugewiseError(f"No output is named {name!r}. Choose from: {', '.join(OUTPUTS)}.")
        if OUTPUTS[name].routed:
            check_routed(project, name)
        elif not chosen:
            raise GaugewiseError(f"{project.path} has no subcatchments, so it has no {name}.")
    return Totals(names, chosen)


def check_routed(project: Project, wanted: str) -> None:
    inp = project.inp
    if (
        inp.option(b"IGNORE_ROUTING", b"NO") == b"YES"
        or inp.option(b"FLOW_ROUTING", b"") == b"NONE"
    ):
        raise GaugewiseError(f"{project.path} has flow routing off, so it gives no {wanted}.")


def check_target(target_nse: float | None) -> None:
    if target_nse is not None and not 0 < target_nse < 1:
        raise GaugewiseError(f"--target-nse must be above 0 and below 1, not {target_nse:g}.")


def cautions(
    project: Project, ranges: Sequence[Range], measure: Totals | Hydrograph
) -> Iterator[str]:
    """Notes on requests that are valid but may not give what the user expects."""
    if isinstance(measure, Hydrograph):
        return
    conduits = any(span.name == "roughness" for span in ranges)
    if conduits and not measure.routed and not needs_routing(project):
        yield "Conduit roughness does not affect runoff; --output outfall_peak shows its effect."
    rows = {
        project.subcatchments[i][0].key: project.subcatchments[i] for i in measure.subcatchments
    }
    cascade = any(row[2].key in rows and row[2].key != name for name, row in rows.items())
    if cascade and "runoff_volume" in measure.outputs:
        yield (
            "Some chosen subcatchments drain onto others, so runoff_volume counts that water "
            "each time it leaves one."
        )
