"""Standing in the class: the score on one item that has the same z as a score on another."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.course import Course, Work
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.course.work import ClassFigures
from bayesgrade_xl.errors import counted
from bayesgrade_xl.rules.missing import SMALLEST_SECTION

_UNMEASURED = ClassFigures(0, 0, 0, 0)
_NO_SPREAD = 1e-9
"""Where everyone has the same score, give or take float error, nobody has a standing."""


def measure(work: Work, earned: Floats, item: int) -> ClassFigures:
    """Return the population mean and sd of a whole class's marked scores on an item."""
    # Sorted, so that the order of the rows cannot change even the last digit.
    marked = np.sort(earned[work.scored[:, item], item])
    mean, sd = (float(marked.mean()), float(marked.std())) if len(marked) else (0.0, 0.0)
    return ClassFigures(len(marked), mean, sd, int(work.to_come[:, item].sum()))


def same_standing(work: Work, earned: Floats, by: int, items: Sequence[int]) -> Floats:
    """Return each row's score on each item at its z on `by`; NaN where there is no standing."""
    mean, sd = _with_own_score(work, earned, by)
    z = np.where(sd > _NO_SPREAD, ratio(earned[:, by] - mean, sd), np.nan)
    figures = (_with_own_score(work, earned, item) for item in items)
    return np.column_stack([mean + z * sd for mean, sd in figures])


def for_student(course: Course, work: Work, by: int, item: int, stand_in: float) -> str:
    """Say what a student's standing is worth on an item, and from which figures."""
    text = f"The same standing here is {round(stand_in, 2):g}."
    # In a smaller class, the figures would give away a classmate's score.
    if min(work.class_figures[at].marked for at in (by, item)) < SMALLEST_SECTION:
        return text
    return " ".join([text, *(_in_words(course, work, at) for at in (by, item))])


def for_instructor(course: Course, work: Work, by: int, items: Sequence[int]) -> str:
    """Say that classmates affect a grade, and through which figures."""
    figures = {at: work.class_figures[at] for at in (by, *items)}
    said = [
        f"Standing on {course.items[by].name} replaces scores, so classmates' scores affect a "
        "grade, and a student's own higher score can lower it.",
        *(_in_words(course, work, at) for at, each in figures.items() if each.marked),
    ]
    if figures[by].sd <= _NO_SPREAD:
        said.append("Until its scores differ, nobody has a standing and nothing is replaced.")
    elif awaited := sum(each.to_come for each in figures.values()):
        said.append(f"These figures will move with the {counted(awaited, 'score')} still to come.")
    return " ".join(said)


def _in_words(course: Course, work: Work, item: int) -> str:
    marked, mean, sd, _ = work.class_figures[item]
    return (
        f"On {course.items[item].name}, the {counted(marked, 'score')} in the class had a mean of "
        f"{short(mean)} and an sd of {short(sd)}."
    )


def _with_own_score(work: Work, earned: Floats, item: int) -> tuple[Floats, Floats]:
    """Return the mean and sd for each row. A supposed score joins the class's, as it would."""
    figures = work.class_figures.get(item, _UNMEASURED)
    mean = np.full(len(earned), figures.mean if figures.marked else np.nan)
    sd = np.full(len(earned), figures.sd)
    if work.supposed is not None:
        rows, count = work.supposed[:, item], figures.marked + 1
        gap = earned[rows, item] - figures.mean
        # Until most of the class has a score, nobody can be promised a standing.
        mean[rows] = figures.mean + gap / count if figures.is_mostly_marked else np.nan
        sd[rows] = np.sqrt(figures.marked / count * (figures.sd**2 + gap**2 / count))
    return mean, sd
