"""Numbers for headlines, where fits are often too close for the usual rounding."""

import math


def efficiency(nse: float) -> str:
    """An NSE with enough decimals to show its distance from 1: 0.553, 0.9962, 0.9999952."""
    if math.isnan(nse):
        return ""
    nines = -math.log10(min(max(1 - nse, 1e-7), 1))
    return f"{nse:.{max(3, math.ceil(nines) + 1)}f}"
