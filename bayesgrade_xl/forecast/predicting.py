"""Forecasts each student's official final grade."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import listed
from bayesgrade_xl.forecast.concerns import concerns
from bayesgrade_xl.forecast.defaults import DEFAULTS, Defaults
from bayesgrade_xl.forecast.model import Model, fit_model
from bayesgrade_xl.forecast.outcomes import outcomes
from bayesgrade_xl.forecast.term import Term, scores_to_come, term_of
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.forecast import QUANTILES, Forecast
from bayesgrade_xl.rules import letters

_EARLY = 0.2


def forecast_course(
    results: Results, history: Sequence[Model] = (), defaults: Defaults = DEFAULTS
) -> Forecast:
    """Forecast every student who has a grade. With nothing to come, the forecast is the grade."""
    plan, is_overridden = results.plan, results.is_overridden
    grade = np.where(is_overridden, results.official, results.belief.official)
    tail = (1 - plan.policy.interval) / 2
    levels = np.array([tail, 1 - tail, *QUANTILES])
    every_letter = np.arange(len(plan.letters))
    figures = np.tile(grade[:, None], 1 + len(levels))
    if_all = figures[:, :3].copy()
    letter = letters.letters_of(plan, grade, results.best_letter_allowed * ~is_overridden)
    chances = 1.0 * (letter[:, None] == every_letter)

    term, model = term_of(results), None
    is_open = scores_to_come(results).any(axis=1) & ~np.isnan(grade) & ~is_overridden
    if is_open.any() and len(term.items):
        model = fit_model(term, history, defaults)
        for block in outcomes(results, model):
            wanted = is_open[block.students]
            rows = block.students[wanted]
            figures[rows] = _summary(block.grade[wanted], levels)
            if_all[rows] = _summary(block.grade_if_all_handed_in[wanted], levels[:2])
            chances[rows] = (block.letter[wanted, :, None] == every_letter).mean(axis=1)
    for each in results.decisions:
        if each.letter in plan.letters:
            chances[each.student] = every_letter == plan.letters.index(each.letter)
    chances[np.isnan(grade)] = np.nan
    return Forecast(
        mean=figures[:, 0],
        low=figures[:, 1],
        high=figures[:, 2],
        quantiles=figures[:, 3:],
        letter_probabilities=chances,
        fail_chance=chances[:, -1],
        if_all_handed_in=if_all,
        concerns=concerns(results, term, model, chances[:, -1], if_all[:, 1]),
        for_students=all(category.expected is not None for category in plan.categories),
        warnings=tuple(_warnings(results, term, bool(history))),
    )


def _summary(grades: Floats, levels: Floats) -> Floats:
    """Return the mean and the quantiles of each row of draws."""
    quantiles = np.quantile(grades, levels, axis=1, method="hazen")
    return np.column_stack([grades.mean(axis=1), *quantiles])


def _warnings(results: Results, term: Term, has_history: bool) -> Iterator[str]:
    plan = results.plan
    if results.final:
        return
    if unsized := [each.name for each in plan.categories if each.expected is None]:
        yield (
            "The forecast takes the gradebook's columns for the whole course, and students do "
            f"not see it. To change that, give 'expected' for: {listed(unsized)}."
        )
    if plan.policy.missing == "skip" and results.provisional:
        yield "The forecast is of the final grade, in which work that never comes counts as 0."
    if not has_history and 0 < term.reached < _EARLY * len(term.items):
        yield (
            "So little is marked that the forecast is wide, and still allows for many students "
            "leaving. An earlier offering under 'history' would tell it what to expect."
        )
