"""Knows a row of class statistics by its numbers, where its label does not give it away."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

_Measure = Callable[..., Any]

_ROUNDING = 0.051
# A student may well have the best score in every column, but never the mean of every column.
_UNMISTAKABLE: tuple[_Measure, ...] = (np.mean, sum)
_OTHERS: tuple[_Measure, ...] = (max, min, np.std, partial(np.std, ddof=1))


def is_statistic(columns: Sequence[tuple[float, list[float]]], is_labelled: bool) -> bool:
    """Say whether one statistic gives each column's number from the students' numbers there."""
    varied = [(own, theirs) for own, theirs in columns if len(set(theirs)) > 1]
    if len(varied) < (1 if is_labelled else 2):
        return False
    return any(
        all(abs(measure(theirs) - own) < _ROUNDING for own, theirs in varied)
        for measure in _UNMISTAKABLE + (_OTHERS if is_labelled else ())
    )
