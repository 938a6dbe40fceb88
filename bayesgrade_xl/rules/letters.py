"""Rounds grades as they are shown, and gives them letters."""

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints
from bayesgrade_xl.course import Course

NO_LETTER = -1
FLOAT_SLACK = 1e-10
"""79.135 is held as 79.13499..., and must still round up. This is far above float error."""


def as_shown(grades: Floats, decimals: int) -> Floats:
    """Round half up."""
    scale = 10.0**decimals
    return np.floor((grades + FLOAT_SLACK) * scale + 0.5) / scale


def thresholds(course: Course) -> Floats:
    """Return the lowest unrounded grade that is shown as each letter."""
    scale = 10.0**course.policy.round
    return (np.ceil((course.cutoffs - FLOAT_SLACK) * scale) - 0.5) / scale


def letters_of(course: Course, grades: Floats, best_allowed: Ints | int = 0) -> Ints:
    """Return indexes into the course's letters, or NO_LETTER, going by the grades as shown."""
    shown = as_shown(grades, course.policy.round)
    above = np.searchsorted(-course.cutoffs[:-1], -shown, side="left")
    return np.where(np.isnan(grades), NO_LETTER, np.maximum(above, best_allowed))
