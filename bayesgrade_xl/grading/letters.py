"""Rounds grades as they are shown, and gives them letters."""

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.grading.tally import Totals
from bayesgrade_xl.plan import Plan

NO_LETTER = -1
FLOAT_SLACK = 1e-10
"""79.135 is held as 79.13499..., and must still round up. This is far above float error."""


def as_shown(grades: Floats, decimals: int) -> Floats:
    """Round half up."""
    scale = 10.0**decimals
    return np.floor((grades + FLOAT_SLACK) * scale + 0.5) / scale


def thresholds(plan: Plan) -> Floats:
    """Return the lowest unrounded grade that is shown as each letter."""
    scale = 10.0**plan.policy.round
    return (np.ceil((plan.cutoffs - FLOAT_SLACK) * scale) - 0.5) / scale


def letters_of(plan: Plan, grades: Floats, best_allowed: Ints | int = 0) -> Ints:
    """Return indexes into Plan.letters, or NO_LETTER, going by the grades as shown."""
    shown = as_shown(grades, plan.policy.round)
    above = np.searchsorted(-plan.cutoffs[:-1], -shown, side="left")
    return np.where(np.isnan(grades), NO_LETTER, np.maximum(above, best_allowed))


def under_minimums(
    plan: Plan, earned: Floats, is_judged: Flags, totals: Totals
) -> tuple[Flags, Floats]:
    """Return who is under each of the Plan's letter caps, and with what percentage as shown.

    A minimum waits until some of its work counts and is no longer to come, which `is_judged` says.
    """
    percent = np.full((len(earned), len(plan.letter_caps)), np.nan)
    for number, cap in enumerate(plan.letter_caps):
        if cap.item is not None:
            top, bottom = earned[:, cap.item], plan.points[cap.item] * is_judged[:, cap.item]
        else:
            members = plan.counting_order[cap.category or 0]
            has_begun = (is_judged[:, members] & (plan.possible[members] > 0)).any(axis=1)
            top, bottom = (
                totals.earned[:, cap.category],
                totals.possible[:, cap.category] * has_begun,
            )
        percent[:, number] = np.where(bottom > 0, 100 * ratio(top, bottom), np.nan)
    percent = as_shown(percent, plan.policy.round)
    return percent < [cap.score for cap in plan.letter_caps], percent


def best_letters_allowed(plan: Plan, is_under: Flags) -> Ints:
    """Return each student's best possible letter, given the minimums that they are under."""
    letters = np.array([cap.letter for cap in plan.letter_caps], dtype=np.intp)
    return (is_under * letters).max(axis=1, initial=0)  # type: ignore[no-any-return]


def capped_chances(chances: Floats, best_allowed: Ints) -> Floats:
    """Move the chances of the letters above each student's cap onto the cap."""
    position = np.arange(chances.shape[1]) - best_allowed[:, None]
    return np.where(position > 0, chances, np.cumsum(chances, axis=1) * (position == 0))
