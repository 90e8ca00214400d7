"""Which rows to keep when a fit cannot afford them all."""

import numpy as np

from gaugewise.arrays import Floats, Ints
from gaugewise.models.scaling import Scaler

_GOLDEN = (5**0.5 - 1) / 2


def informative_rows(x: Floats, most: int) -> Ints:
    """At most ``most`` row numbers in order, spread over the record and favouring rare inputs.

    An even sample of a long record would lose its few floods. Only the inputs decide, so the
    relation of target to inputs is not biased. Golden-ratio steps keep the sample from locking on
    to a daily cycle, as every n-th row can.
    """
    if len(x) <= most:
        return np.arange(len(x))
    scaled = Scaler.fit(x).scale(x)
    weight = 1 + np.einsum("ij,ij->i", scaled, scaled) / x.shape[1]
    draws = np.arange(1, len(x) + 1) * _GOLDEN % 1
    return np.sort(np.argpartition(draws / weight, most)[:most])


def thinning_note(model: str, used: int, given: int) -> list[str]:
    """The sentence for the report, if rows were left out."""
    if used == given:
        return []
    return [
        f"{model} was fitted to {used:,} of {given:,} rows, "
        "spread over the record and favouring unusual inputs."
    ]
