"""Replays finished courses through the forecast."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from pydantic_core import to_json

from bayesgrade_xl.api.forecasting import read_finished, read_history
from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.errors import BayesgradeError, OutputError, Place, Problem
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.forecast.backtest import POINTS_IN_TERM, Backtest, backtest_courses
from bayesgrade_xl.forecast.backtest_plot import calibration_svg
from bayesgrade_xl.forecast.model import fit_model
from bayesgrade_xl.forecast.term import term_of
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.folder import write_export
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify

FORMAT_VERSION = 1
_A_PLOT = rb"(?s).*Calibration of the forecast"


def backtest(
    past: Paths, policy: str | Path | Policy | None = None, *, at: Sequence[float] = POINTS_IN_TERM
) -> Backtest:
    """Forecast finished courses from part of their scores, and compare with how they ended.

    Args:
        past: A gradebook for each finished course.
        policy: Their policy. A course is forecast with the offerings that come before it in
            `forecast.history`, and never with itself.
        at: Points in the term, as the share of the items that is marked.
    """
    if not at or not all(0 < point < 1 for point in at):
        problem = "Each point in the term must lie between 0% and 100%."
        raise BayesgradeError.at(Place.of_argument("at"), problem)
    policy = as_policy(policy)
    history = read_history(policy)
    models = {path: fit_model(term_of(course)) for path, course in history.items()}
    courses = [
        (course, [models[earlier] for earlier in takewhile(path.__ne__, models)])
        for path, course in read_past(past, policy, history).items()
    ]
    return backtest_courses(courses, at)


def read_past(past: Paths, policy: Policy, history: dict[Path, Results]) -> dict[Path, Results]:
    """Grade each finished course once. One that is in the history keeps its own policy."""
    paths = as_paths(past)
    if not paths:
        raise BayesgradeError.at(Place.of_argument("past"), "No gradebook is given.")
    courses, problems = {}, list[Problem]()
    for path in paths:
        try:
            courses[path.resolve()] = history.get(path.resolve()) or read_finished(path, policy)
        except BayesgradeError as error:
            problems += error.problems
    if problems:
        raise BayesgradeError(problems)
    return courses


def backtest_json(record: Backtest) -> bytes:
    """Return a backtest as UTF-8 JSON."""
    checkpoints = [
        each._asdict() | {"forecast": each.forecast._asdict()} for each in record.checkpoints
    ]
    document = {"format_version": FORMAT_VERSION, **record._asdict(), "checkpoints": checkpoints}
    return to_json(document) + b"\n"


def write_calibration_plot(
    record: Backtest, path: str | Path, *, notify: Notify | None = None
) -> Path:
    """Draw a backtest's calibration plot as SVG. `notify` is told if an edited one is kept."""
    path = Path(path)
    if path.suffix.lower() != ".svg":
        raise OutputError.at(path, "The plot is an SVG image.", "End its name with .svg.")
    curves = {f"{each.point:.0%} marked": each.forecast.below for each in record.checkpoints}
    return write_export(path, calibration_svg(curves).encode(), [], _A_PLOT, notify)
