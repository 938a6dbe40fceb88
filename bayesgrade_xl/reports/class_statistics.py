"""What an instructor should notice about a class: who needs a look, and how the items did."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.overdue import overdue
from bayesgrade_xl.rules import letters
from bayesgrade_xl.rules.replace import REPLACED

CLOSE_POINTS = 0.5
MOST_PROVISIONAL_CALLS = 20
MISSED_IN_A_ROW = 3
_FEWEST_FOR_CORRELATION = 5


class CloseCalls(NamedTuple):
    """For each student, how far they are from the next letter up."""

    is_close: Flags
    letter: Ints
    """That letter, as an index into Plan.letters."""
    short_by: Floats
    """The points that their unrounded grade lacks to be rounded into it."""
    chance_above: Floats
    left_out: int
    """How many more are close for now, and have work to come."""


class MissedRuns(NamedTuple):
    """For each student, the work that they have missed since they last handed any in."""

    has_stopped: Flags
    missed: Ints
    last_item: Ints
    """An index into Plan.items, or -1 if they never handed anything in."""


class ItemStatistics(NamedTuple):
    """For each item. Percentages are of the marked scores, before curves and penalties."""

    scored: Ints
    zeroed: Ints
    outstanding: Ints
    mean: Floats
    median: Floats
    sd: Floats
    correlation: Floats
    """With the student's mean percentage on the other items."""


def close_calls(results: Results) -> CloseCalls:
    """Find who misses the next letter by less than half a point."""
    plan, grade = results.plan, results.belief.official
    letter = letters.letters_of(plan, grade) - 1
    can_rise = (letter >= results.best_letter_allowed) & ~results.has_set_letter
    letter = letter.clip(0)
    # Rounded so that float error cannot part students who have the same grade.
    short_by = np.round(letters.thresholds(plan)[letter] - grade, 9)
    is_close = can_rise & (short_by < CLOSE_POINTS)
    # In mid-term many of a large class happen to be near a cut-off, so only the closest are kept.
    may_move = is_close & results.to_come.any(axis=1)
    first_left_out = np.sort(short_by[may_move])[MOST_PROVISIONAL_CALLS:].min(initial=np.inf)
    is_left_out = may_move & (short_by >= first_left_out)
    above = results.letter_probabilities.cumsum(axis=1)[np.arange(len(letter)), letter]
    return CloseCalls(is_close & ~is_left_out, letter, short_by, above, int(is_left_out.sum()))


def missed_runs(results: Results) -> MissedRuns:
    """Find who has a blank or a 0 on each of the last few items that were due."""
    plan, work = results.plan, results.work
    order = np.array([at for at in plan.time_order if plan.is_owed[at]], dtype=np.intp)
    handed_in = (work.scored & (work.earned > 0)) | (results.states == State.PENDING)
    # Work that stands in for a blank or a 0, such as a make-up, was handed in too.
    for _, change in results.evaluation.changes:
        if change.rule == REPLACED:
            handed_in |= change.where
    handed_in &= results.enrolled[:, None]
    absent = ((work.scored & ~handed_in) | overdue(results)) & results.enrolled[:, None]
    is_due = handed_in.sum(axis=0) > (absent | results.to_come & ~handed_in).sum(axis=0)
    missed = (absent & handed_in.any(axis=0))[:, order]
    steps = np.arange(1, len(order) + 1)
    last = (handed_in[:, order] * steps).max(axis=1, initial=0)
    run = (missed & (steps > last[:, None])).sum(axis=1)
    # Early in the term, and in a course with few items, two in a row is already a long time.
    enough = MISSED_IN_A_ROW - (is_due[order].sum() < 2 * MISSED_IN_A_ROW)
    return MissedRuns(run >= enough, run, np.append(-1, order)[last])


def item_statistics(results: Results) -> ItemStatistics:
    """Return the statistics of the enrolled students' scores."""
    plan, work = results.plan, results.work
    marked = work.scored & (plan.points > 0)
    percent = 100 * ratio(work.earned, plan.points) * marked
    required = marked & (plan.possible > 0)
    # For each score, the mean of the same student's other required scores.
    others = required.sum(axis=1, keepdims=True) - required
    rest = ratio((percent * required).sum(axis=1, keepdims=True) - percent * required, others)
    paired = marked & (others > 0)
    figures = [
        (
            *_summary(scores[marked[:, at]]),
            _correlation(scores[paired[:, at]], rest[paired[:, at], at]),
        )
        for at, scores in enumerate(percent.T)
    ]
    return ItemStatistics(
        work.scored.sum(axis=0),
        (work.zeroed & (plan.scale > 0)).sum(axis=0),
        results.outstanding.sum(axis=0),
        *np.reshape(figures, (-1, 4)).T,
    )


def _summary(scores: Floats) -> tuple[float, float, float]:
    """Return the mean, the median and the sd; each is NaN if the scores are too few for it."""
    if not len(scores):
        return np.nan, np.nan, np.nan
    sd = scores.std(ddof=1) if len(scores) > 1 else np.nan
    return scores.mean(), float(np.median(scores)), sd


def _correlation(one: Floats, other: Floats) -> float:
    """Return Pearson's correlation, or NaN if the scores are too few or all alike."""
    if len(one) < _FEWEST_FOR_CORRELATION or min(np.ptp(one), np.ptp(other)) < 1e-6:
        return np.nan
    return float(np.corrcoef(one, other)[0, 1])
