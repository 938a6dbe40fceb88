"""Grades each possible end of term as a final grade, under the Plan's own rules."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints, ratio
from bayesgrade_xl.course import Totals, Work
from bayesgrade_xl.forecast.futures import EvenDraws, Futures
from bayesgrade_xl.forecast.model import Model
from bayesgrade_xl.forecast.term import scores_to_come
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.progress import progress
from bayesgrade_xl.rules import letters
from bayesgrade_xl.rules.late import LatePenalties

DRAWS = (2048, 1024, 512, 256)
_HUGE_CELLS, _FEWEST_DRAWS = 100_000, 192
_CELLS_IN_ALL = 5_000_000
_CELLS_AT_A_TIME = 250_000
_TOTALS_AT_A_TIME = 300_000
_FRACTION_STEPS = 4000
"""Posteriors are shared among the draws whose category percentages agree to 0.025."""


class Outcomes(NamedTuple):
    """Final grades and letters, as some students by draws."""

    students: Ints
    """Rows of the gradebook."""
    grade: Floats
    letter: Ints
    grade_if_all_handed_in: Floats


class _Tallied(NamedTuple):
    """The categories' totals, with a row for each draw."""

    earned: Floats
    possible: Floats
    n: Floats
    best_letter_allowed: Ints


def draws_for(students: int, items: int) -> int:
    """Return how many ends of term to draw: fewer for a large class, to bound the time."""
    if students * items > _HUGE_CELLS:
        return _FEWEST_DRAWS
    affordable = (draws for draws in DRAWS if draws * students * items <= _CELLS_IN_ALL)
    return next(affordable, DRAWS[-1])


def outcomes(results: Results, model: Model) -> Iterator[Outcomes]:
    """Yield the final grades of the enrolled students, a block at a time."""
    plan, students = results.plan, model.term.students
    draws = draws_for(len(students), len(plan.items))
    simulation = _Simulation(results, Futures(model, draws))
    drawn_at_once = max(_CELLS_AT_A_TIME // (draws * len(plan.items)), 1)
    batches = max(_TOTALS_AT_A_TIME // (drawn_at_once * draws * len(plan.categories)), 1)
    graded_at_once = drawn_at_once * batches
    for start in progress(range(0, len(students), graded_at_once), "Forecasting"):
        rows = students[start : start + graded_at_once]
        likely, complete, differs = zip(
            *(
                simulation.tallies(slice(at, at + drawn_at_once))
                for at in range(start, start + len(rows), drawn_at_once)
            ),
            strict=True,
        )
        tallied = _Tallied(*map(np.concatenate, zip(*likely, *complete, strict=True)))
        grades, size = _official(results, Totals(*tallied[:3])), len(rows) * draws
        letter = letters.letters_of(plan, grades[:size], tallied.best_letter_allowed[:size])
        if_all = grades[:size].copy()
        if_all[np.concatenate(differs)] = grades[size:]
        shape = (len(rows), draws)
        yield Outcomes(
            rows, grades[:size].reshape(shape), letter.reshape(shape), if_all.reshape(shape)
        )


def _official(results: Results, totals: Totals) -> Floats:
    if results.plan.policy.official != "traditional":
        rounded = np.rint(totals.fraction * _FRACTION_STEPS) / _FRACTION_STEPS * totals.possible
        totals = totals._replace(earned=np.where(totals.possible > 0, rounded, totals.earned))
    return Belief(results.plan, totals).official


class _Simulation:
    def __init__(self, results: Results, futures: Futures) -> None:
        self.plan, self.work, self.futures = results.plan, results.work, futures
        term, plan, work = futures.model.term, self.plan, self.work
        self.to_come = scores_to_come(results)
        self.owed = plan.is_required & (work.scored | work.zeroed | work.waiting | self.to_come)
        self.items = term.items[futures.items]

        # Extra credit and retakes: a student takes them up about as often as they have so far.
        is_optional = ~plan.is_required & (plan.points > 0)
        self.optional = np.flatnonzero(is_optional & self.to_come.any(axis=0))
        offered = is_optional & work.scored.any(axis=0)
        taken = (work.earned[:, offered] > 0).sum(axis=1)
        usual = (taken.sum() + 0.5) / (offered.sum() * len(term.students) + 2)
        self.take_up = np.where(
            results.states[:, self.optional] == State.PENDING,
            1.0,
            ((taken + usual) / (offered.sum() + 1))[:, None],
        )
        self.usual_fraction = ratio(work.earned.sum(axis=1), (work.earned > 0) @ plan.points)
        self.luck = EvenDraws(futures.draws, seed=1).uniform(len(self.optional)).T

    def tallies(self, block: slice) -> tuple[_Tallied, _Tallied, Flags]:
        """Return the totals of every draw, and the totals if all the work to come is handed in.

        The second are only for the draws with a new miss, which the flags mark.
        """
        plan, draws = self.plan, self.futures.draws
        rows = self.futures.model.term.students[block]
        fraction, handed_in = self.futures.draw(block)
        to_come = self.to_come[rows]

        # Items come first while the arrays are filled, so that each is one run of memory.
        shape = (len(plan.items), len(rows), draws)
        earned = np.broadcast_to(self.work.earned[rows].T[:, :, None], shape).copy()
        is_new = to_come[:, self.items].T[:, :, None]
        earned[self.items] += fraction * (is_new * plan.points[self.items, None, None])
        lost = np.zeros(shape, dtype=bool)
        lost[self.items] = is_new & ~handed_in
        scored = np.broadcast_to((self.work.scored[rows] | to_come).T[:, :, None], shape).copy()
        for at, item in enumerate(self.optional.tolist()):
            taken = (self.luck[:, at] < self.take_up[rows, at, None]) & to_come[:, item, None]
            earned[item] += taken * self.usual_fraction[rows, None] * plan.points[item]
            scored[item] = taken | self.work.scored[rows, item, None]

        flat = (len(plan.items), -1)
        points, done, missed = earned.reshape(flat).T, scored.reshape(flat).T, lost.reshape(flat).T
        student, differs = np.repeat(rows, draws), np.asarray(missed.any(axis=1))
        complete = self._tallied(student[differs], points[differs], done[differs])
        points *= ~missed
        return self._tallied(student, points, done & ~missed), complete, differs

    def _tallied(self, student: Ints, earned: Floats, scored: Flags) -> _Tallied:
        earned, scored = np.ascontiguousarray(earned), np.ascontiguousarray(scored)
        work = Work.finished(earned, scored, self.owed[student] & ~scored)
        if self.work.lateness and self.plan.rule(LatePenalties):
            work = work._replace(lateness=self.work.lateness.of(student))
        ending = evaluate(self.plan, work)
        return _Tallied(*ending.totals, ending.minimums.best_letter_allowed)
