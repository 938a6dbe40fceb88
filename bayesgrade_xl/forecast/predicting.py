"""Forecasts the official final grade, by passing possible ends of term through the Plan."""

from collections.abc import Sequence

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.forecast.futures import Futures
from bayesgrade_xl.forecast.model import Model, fit_model
from bayesgrade_xl.forecast.term import remaining_work, term_of
from bayesgrade_xl.grading import Results, letters
from bayesgrade_xl.grading.belief import Belief
from bayesgrade_xl.grading.blanks import required
from bayesgrade_xl.grading.outlook import QUANTILES, Forecast
from bayesgrade_xl.grading.score_rules import Work, apply_score_rules
from bayesgrade_xl.grading.tally import tally
from bayesgrade_xl.plan import Plan


def forecast_course(results: Results, history: Sequence[Model] = ()) -> Forecast:
    """Forecast every student who has a grade."""
    plan, size = results.plan, len(results.students)
    term = term_of(results)
    futures = Futures(fit_model(term, history), 256)
    remaining = remaining_work(results)
    tail = (1 - plan.policy.interval) / 2
    figures = np.full((size, 3 + len(QUANTILES)), np.nan)
    chances, best = np.full((size, len(plan.letters)), np.nan), np.full((size, 3), np.nan)
    items = term.items[futures.items]
    for start in range(0, len(term.students), 16):
        block = slice(start, start + 16)
        rows = term.students[block]
        scores, handed_in = (each.transpose(1, 2, 0) for each in futures.draw(block))
        for done in (True, handed_in):
            earned = np.repeat(results.work.earned[rows, None], 256, axis=1)
            scored = np.repeat(results.work.scored[rows, None], 256, axis=1)
            new = remaining[rows][:, None, items] & done
            earned[:, :, items] += scores * new * plan.points[items]
            scored[:, :, items] |= new
            owed = ((remaining | results.work.zeroed) & required(plan))[rows, None]
            flat = (len(rows) * 256, -1)
            zeroed = (owed & ~scored).reshape(flat)
            work = Work(earned.reshape(flat), scored.reshape(flat), zeroed, zeroed & False)
            grades, letter = (each.reshape(len(rows), -1) for each in _graded(plan, work))
            figures[rows, 0] = grades.mean(axis=1)
            figures[rows, 1:] = np.quantile(grades, [tail, 1 - tail, *QUANTILES], axis=1).T
            if done is True:
                best[rows] = figures[rows, :3]
        chances[rows] = (letter[:, :, None] == np.arange(len(plan.letters))).mean(axis=1)
    concerns = tuple("Low scores so far." if each > 0.1 else "" for each in chances[:, -1])
    shown = all(category.expected is not None for category in plan.categories)
    return Forecast(*figures.T[:3], figures[:, 3:], chances, chances[:, -1], best, concerns, shown)


def _graded(plan: Plan, work: Work) -> tuple[Floats, Ints]:
    marks = apply_score_rules(plan, work)
    grades = Belief(plan, tally(plan, marks.earned, marks.counted)[1]).official
    return grades, letters.letters_of(plan, grades)
