"""Replays finished courses, to show how good the forecast would have been."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course import Scores, Work
from bayesgrade_xl.errors import GradebookError, Place, listed
from bayesgrade_xl.forecast.defaults import DEFAULTS, Defaults
from bayesgrade_xl.forecast.model import Model
from bayesgrade_xl.forecast.predicting import forecast_course
from bayesgrade_xl.forecast.skill import Skill, rmse, score
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.grading import Results, grade_course
from bayesgrade_xl.grading.evaluation import evaluate
from bayesgrade_xl.plan import Plan, read_scores
from bayesgrade_xl.progress import progress

POINTS_IN_TERM = (0.25, 0.5, 0.75)


class Replay(NamedTuple):
    """Results and forecasts, for each student who had a score at that point in the term."""

    actual: Floats
    mean: Floats
    quantiles: Floats
    average: Floats
    """The LMS's running average, which skips blanks."""
    average_with_zeros: Floats


class Checkpoint(NamedTuple):
    """How the forecast did at one point in the term, over all the courses replayed."""

    point: float
    forecast: Skill
    average_rmse: float
    average_with_zeros_rmse: float

    @classmethod
    def of(cls, point: float, replays: Sequence[Replay]) -> "Checkpoint":
        """Pool the students of several replays."""
        actual, mean, quantiles, *averages = map(np.concatenate, zip(*replays, strict=True))
        return cls(
            point, score(actual, mean, quantiles), *(rmse(actual, each) for each in averages)
        )


class Backtest(NamedTuple):
    """The record of the forecast on finished courses."""

    courses: tuple[str, ...]
    checkpoints: tuple[Checkpoint, ...]
    warnings: tuple[str, ...]


def finished(plan: Plan, gradebook: Gradebook) -> Results:
    """Grade a past course. Unmarked work, and items that were never used, are left out."""
    scores = read_scores(plan, gradebook)
    is_scored = scores.states == State.SCORED
    if not (is_scored & (plan.possible > 0)).any():
        path = gradebook.sheets[0].grid.path
        raise GradebookError.at(path, "Has no scores.", "Give the gradebook of a finished course.")
    unused = ~is_scored.any(axis=0) | (scores.states == State.PENDING)
    states = np.where(unused, np.int8(State.NOT_ASSIGNED), scores.states)
    return grade_course(plan, gradebook, scores._replace(states=states), final=True)


def used_items(course: Results) -> list[int]:
    """Return the items on which somebody has a score, in time order."""
    return [index for index in course.plan.time_order if course.work.scored[:, index].any()]


def items_seen(point: float, items: int) -> int:
    """Return how many items are marked at a point in the term: at least one, and not all."""
    return min(max(math.floor(point * items + 0.5), 1), items - 1)


def as_it_stood(course: Results, hidden: Sequence[int]) -> Results:
    """Grade a finished course with some items blank, as they were before they were set."""
    is_hidden = np.isin(np.arange(len(course.plan.items)), hidden)
    earned, states, late = course.scores
    was_owed: Flags = is_hidden & (states != State.NOT_ASSIGNED)
    scores = Scores(earned * ~is_hidden, np.where(was_owed, np.int8(State.BLANK), states), late)
    return grade_course(course.plan, course.gradebook, scores)


def replay(
    course: Results, hidden: Sequence[int], history: Sequence[Model], defaults: Defaults = DEFAULTS
) -> Replay:
    """Forecast a finished course without its `hidden` items."""
    then = as_it_stood(course, hidden)
    forecast = forecast_course(then, history, defaults)
    plan, scored = then.plan, then.work.scored
    was_set = scored.any(axis=0) & (scored | then.work.zeroed | then.work.waiting)
    # With nothing graded yet, as after an item of weight 0, the plain percentage stands in.
    plain = 100 * then.work.earned.sum(axis=1) / np.maximum(scored @ plan.points, 1e-9)
    averages = [
        evaluate(plan.counting_only(), Work.finished(then.earned, counted)).belief.traditional.grade
        for counted in (scored, was_set)
    ]
    figures = (
        course.belief.official,
        forecast.mean,
        forecast.quantiles,
        *(np.where(np.isnan(each), plain, each) for each in averages),
    )
    rows = scored.any(axis=1) & ~np.isnan(forecast.mean + course.belief.official)
    return Replay(*(each[rows] for each in figures))


def backtest_courses(
    courses: Sequence[tuple[Results, Sequence[Model]]], points: Sequence[float]
) -> Backtest:
    """Replay each course, with its history, at each point in the term."""
    replays: dict[float, list[Replay]] = {point: [] for point in sorted(points)}
    warnings = []
    for course, history in progress(courses, "Replaying"):
        plan, path, used = course.plan, course.gradebook.sheets[0].grid.path, used_items(course)
        if len(used) < 2:
            problem = "Has scores on only one item, so there is nothing to forecast."
            raise GradebookError.at(path, problem, "Give the gradebook of a finished course.")
        if unused := [item.name for index, item in enumerate(plan.items) if index not in used]:
            warnings.append(f"{path}: nobody has a score on {listed(unused)}; left out.")
        for point, found in replays.items():
            found.append(replay(course, used[items_seen(point, len(used)) :], history))
    checkpoints = tuple(
        Checkpoint.of(point, found)
        for point, found in replays.items()
        if any(len(each.actual) for each in found)
    )
    names = tuple(course.gradebook.sheets[0].grid.path.name for course, _ in courses)
    if not checkpoints:
        problem = "Nobody had a grade that early in the term."
        place = Place(listed(names), argument="at")
        raise GradebookError.at(place, problem, "Choose a later point with `at`.")
    return Backtest(names, checkpoints, tuple(warnings))
