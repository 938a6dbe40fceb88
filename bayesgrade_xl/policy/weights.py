"""Reads a set of weights as the percentages that were meant."""

import math
from collections.abc import Sequence


def are_equal_parts(weights: Sequence[float]) -> bool:
    """Say whether weights are the rounded parts of a whole, such as three of 33.3."""
    if not weights or max(weights) - min(weights) > 1e-9:
        return False
    return abs(math.fsum(weights) - 100) <= 2 or abs(math.fsum(weights) - 1) <= 0.02


def as_percentages(
    weights: Sequence[float], on_top: Sequence[bool] = (), *, is_whole: bool = False
) -> tuple[float, ...]:
    """Scale up fractions of 1. With `is_whole`, what is not `on_top` is made to add up to 100."""
    pairs = list(zip(weights, on_top or [False] * len(weights), strict=True))
    total = math.fsum(weight for weight, is_extra in pairs if not is_extra)
    if not total or not (is_whole or math.isclose(total, 1)):
        return tuple(weights)
    return tuple(
        weight if is_extra and (weight >= 1 or total > 2) else round(100 * weight / total, 12)
        for weight, is_extra in pairs
    )
