"""Forecasts each student's official final grade, and says why any is at risk of failing."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, ratio
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.forecast.defaults import DEFAULTS, Defaults
from bayesgrade_xl.forecast.model import Model, fit_model
from bayesgrade_xl.forecast.outcomes import outcomes
from bayesgrade_xl.forecast.term import Term, scores_to_come, term_of
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.forecast import QUANTILES, Forecast
from bayesgrade_xl.grading.overdue import overdue
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.rules import letters

_EARLY = 0.2
_WORTH_EXPLAINING = 0.05
_NEAR_FAILING = 8
"""Points above the pass mark within which a category counts as low."""
_WIDE_INTERVAL = 0.8
"""Only the bottom of an interval this wide is sure enough to call a pass very likely."""


def forecast_course(
    results: Results, history: Sequence[Model] = (), defaults: Defaults = DEFAULTS
) -> Forecast:
    """Forecast every student who has a grade. With nothing to come, the forecast is the grade."""
    plan, is_overridden = results.plan, results.is_overridden
    grade, tracks = np.where(is_overridden, results.official, results.unrounded), results.tracks
    tail = (1 - plan.policy.interval) / 2
    levels = np.array([tail, 1 - tail, *QUANTILES])
    every_letter = np.arange(plan.cutoffs.shape[1])
    figures = np.tile(grade[:, None], 1 + len(levels))
    if_all = figures[:, :3].copy()
    letter = letters.letters_of(
        plan, results.unrounded, tracks, results.best_letter_allowed * ~is_overridden
    )
    chances = 1.0 * (letter[:, None] == every_letter)
    fail_chance = results.is_failing.astype(float)

    term, model = term_of(results), None
    to_come = scores_to_come(results) & (plan.is_reported | _stands_in(plan))
    is_open = to_come.any(axis=1) & (not results.final) & ~np.isnan(grade) & ~is_overridden
    if is_open.any() and len(term.items):
        model = fit_model(term, history, defaults)
        for block, grades, drawn_letters, grades_if_all in outcomes(results, model):
            wanted = is_open[block]
            rows = block[wanted]
            figures[rows] = _summary(grades[wanted], levels)
            if_all[rows] = _summary(grades_if_all[wanted], levels[:2])
            chances[rows] = (drawn_letters[wanted, :, None] == every_letter).mean(axis=1)
            fails = letters.fails(plan, grades, drawn_letters, tracks[block, None])
            fail_chance[rows] = fails[wanted].mean(axis=1)
    for each in results.decisions:
        if each.letter and each.letter in (own := results.track_of(each.student).letters):
            chances[each.student] = every_letter == own.index(each.letter)
            fail_chance[each.student] = results.is_failing[each.student]
    chances[np.isnan(grade)] = fail_chance[np.isnan(grade)] = np.nan
    return Forecast(
        mean=figures[:, 0],
        low=figures[:, 1],
        high=figures[:, 2],
        quantiles=figures[:, 3:],
        letter_probabilities=chances,
        fail_chance=fail_chance,
        if_all_handed_in=if_all,
        concerns=_concerns(results, term, model, fail_chance, if_all[:, 1]),
        for_students=not (_without_expected(plan) or plan.empty_terms),
        warnings=() if results.final else tuple(_warnings(results, term, bool(history))),
    )


def _summary(grades: Floats, levels: Floats) -> Floats:
    """Return the mean and the quantiles of each row of draws."""
    quantiles = np.quantile(grades, levels, axis=1, method="hazen")
    return np.column_stack([grades.mean(axis=1), *quantiles])


def _stands_in(plan: Plan) -> Flags:
    """Which items can replace another's score, and so change a term that they are not in."""
    return np.array([item.stands_in for item in plan.items], dtype=bool)


def _without_expected(plan: Plan) -> list[str]:
    return [name for name, each in plan.policy.categories_or_all.items() if each.expected is None]


def _warnings(results: Results, term: Term, has_history: bool) -> Iterator[str]:
    plan = results.plan
    if unsized := _without_expected(plan):
        yield (
            "The forecast takes the gradebook's columns for the whole course, and students do "
            f"not see it. To change that, give 'expected' for: {listed(unsized)}."
        )
    elif plan.empty_terms:
        yield (
            f"The forecast leaves out {listed(plan.empty_terms)}, where no item is expected, and "
            "students do not see it. To change that, raise a category's 'expected'."
        )
    if plan.policy.missing == "skip" and results.provisional:
        yield "The forecast is of the final grade, in which work that never comes counts as 0."
    if not has_history and 0 < term.reached < _EARLY * len(term.items):
        yield (
            "So little is marked that the forecast is wide, and still allows for many students "
            "leaving. An earlier offering under 'history' would tell it what to expect."
        )


def _concerns(
    results: Results, term: Term, model: Model | None, fail_chance: Floats, low_if_all: Floats
) -> tuple[str, ...]:
    """Return a few short sentences for each student at risk, and nothing for the others."""
    plan = results.plan
    pass_mark = letters.pass_marks(plan, results.tracks)
    is_overdue = overdue(results)[term.students][:, term.items]
    is_reported = plan.is_reported[term.items]
    blank = ((term.missed | (term.unsettled & is_overdue)) & is_reported)[:, : term.reached]
    handed_in = (term.handed_in & is_reported)[:, : term.reached]
    # Missed work is named on its own, so it is left out of the averages here.
    categories = np.array([item.category for item in plan.items])
    belongs = categories[:, None] == np.arange(len(plan.categories))
    counts = plan.bears_on_track[results.tracks] & plan.is_reported
    earned = results.earned * ((results.work.scored | results.made_up) & counts)
    possible = ((earned > 0) * plan.possible) @ belongs
    percent = 100 * ratio((earned * plan.scale) @ belongs, possible)

    def reasons(at: int, row: int) -> Iterator[str]:
        minimums = list(_minimums_at_stake(results, row))
        yield from minimums
        done, gaps = np.flatnonzero(handed_in[at]), np.flatnonzero(blank[at])
        has_stopped = model is not None and model.handing_in.states[at, -1] > 0.4
        if len(gaps) and not len(done):
            yield "Has handed nothing in."
        elif len(gaps) and has_stopped and gaps[-1] > done[-1]:
            last = plan.items[term.items[done[-1]]].name
            yield f"Has handed in nothing since {last}, and may have stopped."
        elif len(gaps):
            yield f"Has a blank or a 0 on {len(gaps)} of {counted(len(gaps) + len(done), 'item')}."
        is_low = (possible[row] > 0) & (percent[row] < pass_mark[row] + _NEAR_FAILING)
        shown = zip(compress(plan.categories, is_low), percent[row, is_low], strict=True)
        if low := [f"{category.name} ({figure:.0f}%)" for category, figure in shown]:
            yield f"Low scores in {listed(low, 4)}."
        is_safe = low_if_all[row] >= pass_mark[row] and plan.policy.interval >= _WIDE_INTERVAL
        if is_safe and not minimums and term.remaining[at].any():
            yield "Is very likely to reach the pass mark with all remaining work handed in."

    said = [""] * len(results.students)
    for at, row in enumerate(term.students.tolist()):
        if results.has_set_letter[row]:
            source = "an override in the LMS" if results.is_overridden[row] else "an adjustment"
            said[row] = f"The letter was set by {source}." if fail_chance[row] > 0 else ""
        elif fail_chance[row] >= _WORTH_EXPLAINING:
            said[row] = " ".join(reasons(at, row)) or "The remaining work could still decide it."
    return tuple(said)


def _minimums_at_stake(results: Results, row: int) -> Iterator[str]:
    """Name each minimum that fails the student as things stand, or that they have yet to meet."""
    standing, track = results.evaluation.minimums, results.track_of(row)
    is_under, figure = standing.is_under[row], standing.figure[row]
    for number, each in enumerate(standing.minimums):
        if track.caps[each.letter] <= track.lowest_pass:
            continue
        minimum = f"the minimum of {each.demand}"
        to_come = results.to_come[row, each.items]
        if is_under[number] and not to_come.all():
            yield f"Is under {minimum}, with {figure[number]:g}{'' if each.count else '%'}."
        elif to_come.any() and not (each.count and figure[number] >= each.count):
            yield f"Must still meet {minimum} to pass."
