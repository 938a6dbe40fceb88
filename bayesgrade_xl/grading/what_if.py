"""The grade and letter that each of a range of scores on the remaining work would give."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.errors import BayesgradeError, Place
from bayesgrade_xl.grading.evaluation import Evaluation, evaluate
from bayesgrade_xl.grading.needed import can_still_move, completed, remaining_work
from bayesgrade_xl.grading.results import Results
from bayesgrade_xl.rules import letters
from bayesgrade_xl.rules.replace import Replacements

SCORES = (40, 55, 70, 85, 100)
MOST_SCORES = 21
_CELLS_AT_A_TIME = 400_000


class WhatIf(NamedTuple):
    """The grids are students by the score on coursework by the score on exams.

    For a student with one kind of work left, the other kind's score makes no difference.
    """

    scores: Floats
    """The percentages that were tried, before any curve or penalty."""
    applies: Flags
    """Who has a grid. The others have NaN and None throughout."""
    depends_on_class: Flags
    """Who has none because their standing in the class, on work to come, may replace a score."""
    coursework: Flags
    """Students by items, like `exams`: the work that is given the score."""
    exams: Flags
    official: Floats
    """From 0 to 100, and rounded, like Results.official."""
    shown: Floats
    """The same on the scale of `grade_out_of`."""
    letter: NDArray[np.object_]
    is_capped: Flags
    """Where a minimum keeps the letter under the one that the grade earns."""


def what_if(results: Results, scores: Iterable[float] = SCORES) -> WhatIf:
    """Grade each student as if they had each score on all of their remaining work.

    Args:
        results: A graded class.
        scores: The percentages to try, on the coursework and on the exams.

    Raises:
        BayesgradeError: If the scores are not percentages.
    """
    plan, tried, remaining = results.plan, _checked(scores), remaining_work(results)
    is_exam = np.array([plan.category_of(at).kind == "exam" for at in range(len(plan.items))], bool)
    replacements = plan.rule(Replacements)
    is_compared = remaining[:, replacements.compared if replacements else []].any(axis=1)
    can_move = can_still_move(results)
    applies = can_move & ~is_compared
    coursework, exams = (remaining & applies[:, None] & each for each in (~is_exam, is_exam))

    shape = (len(applies), len(tried), len(tried))
    grades, letter = np.full(shape, np.nan), np.full(shape, letters.NO_LETTER)
    has_both = coursework.any(axis=1) & exams.any(axis=1)
    for rows, outcome in _outcomes(results, np.flatnonzero(has_both), tried, is_exam):
        grades[rows] = outcome.belief.official.reshape(-1, *shape[1:])
        letter[rows] = outcome.letter.reshape(-1, *shape[1:])
    for kind, line in ((coursework, (-1, len(tried), 1)), (exams, (-1, 1, len(tried)))):
        for rows, outcome in _outcomes(
            results, np.flatnonzero(kind.any(axis=1) & ~has_both), tried
        ):
            grades[rows] = outcome.belief.official.reshape(line)
            letter[rows] = outcome.letter.reshape(line)

    tracks = results.tracks.repeat(len(tried) ** 2)
    names = np.array(letters.names_of(plan, letter.ravel(), tracks), dtype=object)
    is_capped = letter > letters.letters_of(plan, grades.ravel(), tracks).reshape(shape)
    who = (applies, can_move & is_compared, coursework, exams)
    rounded = (results.as_shown(grades), letters.shown(plan, grades))
    return WhatIf(tried, *who, *rounded, names.reshape(shape), is_capped)


def _outcomes(
    results: Results, students: Ints, tried: Floats, is_exam: Flags | None = None
) -> Iterator[tuple[Ints, Evaluation]]:
    """Yield some students at a time, with a row for each score or, given `is_exam`, each pair."""
    remaining, percent = remaining_work(results), tried[:, None]
    if is_exam is not None:
        percent = np.where(is_exam, tried[:, None], tried[:, None, None]).reshape(-1, len(is_exam))
    block = max(_CELLS_AT_A_TIME // max(len(percent) * remaining.shape[1], 1), 1)
    for start in range(0, len(students), block):
        rows = students[start : start + block]
        work = completed(
            results, remaining, rows.repeat(len(percent)), np.tile(percent, (len(rows), 1))
        )
        yield rows, evaluate(results.plan, work)


def _checked(scores: Iterable[float]) -> Floats:
    given = list(scores) if isinstance(scores, Iterable) else []
    are_percentages = all(isinstance(each, Real) and 0 <= float(each) <= 100 for each in given)
    if not (are_percentages and 0 < len(given) <= MOST_SCORES):
        problem = f"Must be a list of 1 to {MOST_SCORES} percentages, each from 0 to 100."
        raise BayesgradeError.at(
            Place.of_argument("scores"), problem, "Write it like [60, 80, 100]."
        )
    return np.array(given, dtype=float)
