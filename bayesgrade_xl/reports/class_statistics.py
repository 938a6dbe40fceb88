"""What an instructor should notice about a class: who needs a look, and how the items did."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results

CLOSE_POINTS = 0.5
CLOSE_ODDS = 0.1
"""How far from even the chance of lying above a cut-off may be."""
MISSED_IN_A_ROW = 3
_FEWEST_FOR_CORRELATION = 5


class CloseCalls(NamedTuple):
    """For each student, the nearest cut-off that their letter could lie either side of."""

    is_close: Flags
    letter: Ints
    """The letter that starts at it."""
    distance: Floats
    chance_above: Floats


class Silence(NamedTuple):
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
    """Find who is within half a point of a cut-off, or about as likely above it as below."""
    cutoffs = results.plan.cutoffs
    is_allowed = np.arange(len(cutoffs)) >= results.best_letter_allowed[:, None]
    is_allowed[:, -1] = False
    is_allowed[[each.student for each in results.decisions if each.kind == "letter"]] = False
    distances = results.official[:, None] - cutoffs
    nearest = np.where(is_allowed, np.abs(distances), np.inf).argmin(axis=1)
    at = np.arange(len(nearest)), nearest
    distance, above = distances[at], results.letter_probabilities.cumsum(axis=1)[at]
    is_close = (np.abs(distance) <= CLOSE_POINTS + 1e-9) | (np.abs(above - 0.5) <= CLOSE_ODDS)
    return CloseCalls(is_close & is_allowed[at], nearest, distance, above)


def silences(results: Results) -> Silence:
    """Find who has a blank or a 0 on each of the last few items that were due."""
    plan, work = results.plan, results.work
    order = np.array([at for at in plan.time_order if plan.possible[at]], dtype=np.intp)
    handed_in = (work.scored & (work.earned > 0)) | (results.states == State.PENDING)
    handed_in &= results.enrolled[:, None]
    absent = (work.scored | work.zeroed | work.waiting) & ~handed_in
    # An open item is plainly due once most of the class has done it.
    is_due = handed_in.sum(axis=0) > absent.sum(axis=0)
    missed = (absent & (is_due | (~work.waiting & handed_in.any(axis=0))))[:, order]
    steps = np.arange(1, len(order) + 1)
    last = (handed_in[:, order] * steps).max(axis=1, initial=0)
    run = (missed & (steps > last[:, None])).sum(axis=1)
    # Early in the term, and in a course with few items, two in a row is already a long silence.
    enough = MISSED_IN_A_ROW - (is_due[order].sum() < 2 * MISSED_IN_A_ROW)
    return Silence(run >= enough, run, np.append(-1, order)[last])


def item_statistics(results: Results) -> ItemStatistics:
    """Return the statistics of the enrolled students' scores."""
    plan, work = results.plan, results.work
    marked = work.scored & (plan.points > 0)
    percent = 100 * ratio(work.earned, plan.points) * marked
    count = marked.sum(axis=0)
    mean = np.where(count > 0, ratio(percent.sum(axis=0), count), np.nan)
    squares = (((percent - mean) * marked) ** 2).sum(axis=0)

    required = marked & (plan.possible > 0)
    others = required.sum(axis=1, keepdims=True) - required
    rest = ratio((percent * required).sum(axis=1, keepdims=True) - percent * required, others)
    paired = marked & (others > 0)
    pairs = paired.sum(axis=0)
    x, y = ((each - ratio((each * paired).sum(axis=0), pairs)) * paired for each in (percent, rest))
    sizes = np.sqrt([(x * x).sum(axis=0), (y * y).sum(axis=0)])
    is_telling = (pairs >= _FEWEST_FOR_CORRELATION) & (sizes.min(axis=0) > 1e-6)
    return ItemStatistics(
        work.scored.sum(axis=0),
        (work.zeroed & (plan.scale > 0)).sum(axis=0),
        results.outstanding.sum(axis=0),
        mean,
        medians(np.where(marked, percent, np.nan)),
        np.where(count > 1, np.sqrt(ratio(squares, count - 1)), np.nan),
        np.where(is_telling, ratio((x * y).sum(axis=0), sizes.prod(axis=0)), np.nan),
    )


def medians(values: Floats) -> Floats:
    """Return each column's median, leaving out NaN."""
    # np.nanmedian imports numpy.ma, which takes longer than making the whole page.
    ordered = np.sort(np.vstack([values, np.full(values.shape[1], np.nan)]), axis=0)
    count, columns = (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
    return (ordered[(count - 1) // 2, columns] + ordered[count // 2, columns]) / 2  # type: ignore[no-any-return]
