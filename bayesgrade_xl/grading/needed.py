"""What each student needs on the remaining work, found by trying scores under the real rules."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course import Work
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.rules import letters

OUT_OF_REACH = 101
_ROUNDS_OF_INTERPOLATION = 4


class Needed(NamedTuple):
    """For each student: the lowest whole percentage which, on every remaining item, is enough."""

    applies: Flags
    """Whether they have a letter that scores decide, and work remaining."""
    letter: Ints
    """Their letter now, as an index into the letters of their track."""
    to_keep: Ints
    to_rise: Ints
    """For the next letter up. Both are OUT_OF_REACH if full marks are not enough."""
    best: Floats
    """The official grade, from 0 to 100 and unrounded, with full marks."""
    best_letter: Ints
    to_pass: Ints
    """Only for those whom the next letter up would leave under the pass mark."""


def remaining_work(results: Results) -> Flags:
    """Students by items: the work to come that they owe. Extra credit is not counted on."""
    return results.to_come & results.is_owed


def can_still_move(results: Results) -> Flags:
    """Say who has a letter that scores decide, and work remaining."""
    has_grade: Flags = ~np.isnan(results.unrounded)
    return has_grade & remaining_work(results).any(axis=1) & ~results.has_set_letter


def completed(results: Results, remaining: Flags, rows: Ints, percent: Floats | Ints) -> Work:
    """Return some students' work with `percent` (rows by items, or by one) on what remains."""
    work, remaining = results.work.of(rows), remaining[rows]
    return work._replace(
        earned=np.where(remaining, percent * results.plan.points / 100, work.earned),
        scored=work.scored | remaining,
        zeroed=work.zeroed & ~remaining,
        waiting=work.waiting & ~remaining,
        to_come=work.to_come & ~remaining,
        supposed=remaining,
    )


def needed_scores(results: Results) -> Needed:
    """Return what keeps each student's letter, and what earns the next one."""
    remaining = remaining_work(results)
    letter = letters.letters_of(
        results.plan, results.unrounded, results.tracks, results.best_letter_allowed
    )
    applies = can_still_move(results)
    found = np.full((3, len(letter)), OUT_OF_REACH)
    best, best_letter = np.full(len(letter), np.nan), letter.copy()
    if len(rows := np.flatnonzero(applies)):
        ends = [_outcome(results, remaining, rows, np.full(len(rows), each)) for each in (0, 100)]
        best[rows], best_letter[rows] = ends[1]
        for step in (0, 1):
            found[step, rows] = _search(results, remaining, rows, letter[rows] - step, ends)
        passing = np.array([track.lowest_pass for track in results.plan.tracks])[
            results.tracks[rows]
        ]
        if (is_far := letter[rows] - 1 > passing).any():
            ends = [(grade[is_far], own[is_far]) for grade, own in ends]
            found[2, rows[is_far]] = _search(
                results, remaining, rows[is_far], passing[is_far], ends
            )
    return Needed(applies, letter, found[0], found[1], best, best_letter, found[2])


def _search(
    results: Results, remaining: Flags, rows: Ints, target: Ints, ends: list[tuple[Floats, Ints]]
) -> Ints:
    """Narrow each student's bracket until `high` earns the target and one less does not."""
    (at_low, worst), (at_high, best) = ((grade.copy(), letter) for grade, letter in ends)
    goal = letters.thresholds(results.plan, results.tracks)[rows, target]
    low = np.zeros(len(rows), dtype=np.intp)
    high = np.where(worst <= target, 0, 100)
    rounds = 0
    while len(live := np.flatnonzero((high - low > 1) & (best <= target))):
        # A grade is nearly linear in the score. Drops and minimums bend it, and then halving wins.
        rise = np.maximum(at_high[live] - at_low[live], 1e-9)
        share = (goal - at_low)[live] / rise if rounds < _ROUNDS_OF_INTERPOLATION else 0.5
        guess = np.ceil(low[live] + share * (high - low)[live])
        percent = np.clip(guess, low[live] + 1, high[live] - 1).astype(np.intp)
        grade, letter = _outcome(results, remaining, rows[live], percent)
        is_enough = letter <= target[live]
        high[live[is_enough]], at_high[live[is_enough]] = percent[is_enough], grade[is_enough]
        low[live[~is_enough]], at_low[live[~is_enough]] = percent[~is_enough], grade[~is_enough]
        rounds += 1
    return np.where(np.minimum(best, worst) <= target, high, OUT_OF_REACH)


def _outcome(results: Results, remaining: Flags, rows: Ints, percent: Ints) -> tuple[Floats, Ints]:
    """Return the official grade and letter of some students, with `percent` on what remains."""
    outcome = evaluate(results.plan, completed(results, remaining, rows, percent[:, None]))
    return outcome.belief.official, outcome.letter
