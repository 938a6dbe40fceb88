"""What a student can do from here: the work that is missing, and what the rest of it needs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.needed import OUT_OF_REACH, needed_scores, remaining_work
from bayesgrade_xl.render.numbers import fixed
from bayesgrade_xl.reports.opening import counts_as_zero
from bayesgrade_xl.rules.letters import letters_of


class Target(NamedTuple):
    """A letter to aim for, and the percentage that it takes on each remaining item."""

    aim: str
    needs: str


class NextSteps(NamedTuple):
    """Item names, joined by commas, and what the remaining ones need."""

    zeros: str
    """Blanks that are in the grade as 0."""
    forgiven: str
    """Blanks that were dropped or made up."""
    unmarked: str
    remaining: str
    """The work to come that has not been handed in."""
    targets: tuple[Target, ...]
    at_best: str
    """The grade and letter with full marks."""
    minimums: tuple[str, ...]
    """A sentence for each minimum that bears on the letters within reach."""


def next_steps(results: Results) -> Iterator[NextSteps]:
    """Yield the next steps of each student."""
    plan, needed = results.plan, needed_scores(results)
    zeros, remaining = counts_as_zero(results), remaining_work(results)
    unmarked = remaining & (results.states == State.PENDING)
    forgiven = results.missed & ~zeros
    named = (_names(results, each) for each in (zeros, forgiven, unmarked, remaining & ~unmarked))
    figures = zip(*(each.tolist() for each in needed), strict=True)
    bests = fixed(needed.best, plan.policy.round)
    stated = _minimums(results, remaining, needed.best)
    for own, shown, minimums, *names in zip(figures, bests, stated, *named, strict=True):
        applies, letter, to_keep, to_rise, _, best = own
        targets = []
        if applies and letter > 0:
            targets.append(Target(f"To reach {plan.letters[letter - 1]}", _needs(to_rise)))
        if applies and letter < len(plan.letters) - 1:
            targets.append(Target(f"To keep {plan.letters[letter]}", _needs(to_keep)))
        at_best = f"{shown} ({plan.letters[best]})" if applies else ""
        yield NextSteps._make((*names, tuple(targets), at_best, minimums))


def _minimums(results: Results, remaining: Flags, best: Floats) -> list[tuple[str, ...]]:
    """State the minimums on remaining work, and the missed ones that full marks would not undo."""
    plan, standing = results.plan, results.evaluation.minimums
    said: list[tuple[str, ...]] = [()] * len(results.students)
    uncapped = letters_of(plan, best)
    for number, minimum in enumerate(standing.minimums):
        is_open = remaining[:, minimum.items].any(axis=1)
        for student in np.flatnonzero(is_open).tolist():
            said[student] += (minimum.warning(plan),)
        is_limit = standing.is_under[:, number] & ~is_open & (minimum.letter > uncapped)
        for student in np.flatnonzero(is_limit).tolist():
            said[student] += (minimum.reason(plan, standing.percent[student, number]).text,)
    return said


def _needs(percent: int) -> str:
    if percent == OUT_OF_REACH:
        return "Out of reach"
    return f"{percent}%" if percent else "Any score"


def _names(results: Results, where: Flags) -> list[str]:
    """Return the names of each student's items that `where` picks, category by category."""
    plan = results.plan
    order = np.array([index for each in plan.categories for index in each.items], dtype=np.intp)
    names: list[list[str]] = [[] for _ in results.students]
    students, places = np.nonzero(where[:, order])
    for student, item in zip(students.tolist(), order[places].tolist(), strict=True):
        names[student].append(plan.items[item].name)
    return list(map(", ".join, names))
