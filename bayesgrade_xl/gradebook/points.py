"""Suggests the points possible of an item from its best score, where the file states none."""

import math
from collections.abc import Sequence

USUAL_POINTS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250)


def likely_points(best: float, alike: Sequence[float] = ()) -> float:
    """Go by the best score, or by the best scores on the other items of a series if they suit."""
    usual = _rounded_up(sorted(alike)[len(alike) // 2]) if alike else 100.0
    return usual if not best or 0.7 * usual <= best <= 1.1 * usual else _rounded_up(best)


def _rounded_up(best: float) -> float:
    # A best score a little over a round number is more often a bonus than a poor result.
    fitting = (each for each in USUAL_POINTS if best <= each * (1.1 if each % 10 == 0 else 1))
    return float(next(fitting, 100 * math.ceil(best / 100)))
