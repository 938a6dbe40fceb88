"""Learns from finished courses: backtests the forecast, and fits the prior and the sigmas."""

from collections.abc import Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from bayesgrade_xl.api.forecasting import read_finished, read_history
from bayesgrade_xl.api.grading import as_policy
from bayesgrade_xl.calibration.fitting import Calibration, calibrate_courses
from bayesgrade_xl.calibration.text import calibrated_policy
from bayesgrade_xl.errors import BayesgradeError, OutputError, Place, PolicyError, Problem
from bayesgrade_xl.files import Paths, as_paths
from bayesgrade_xl.forecast.backtest import POINTS_IN_TERM, Backtest, backtest_courses
from bayesgrade_xl.forecast.backtest_report import calibration_svg
from bayesgrade_xl.forecast.model import fit_model
from bayesgrade_xl.forecast.term import term_of
from bayesgrade_xl.grading import Results
from bayesgrade_xl.output.folder import write_export, write_file
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import Notify

FORMAT_VERSION = 1
_A_PLOT = rb"(?s).*Calibration of the forecast"


def backtest(
    past: Paths,
    policy: str | Path | Policy | None = None,
    *,
    sheet: str | None = None,
    at: Sequence[float] = POINTS_IN_TERM,
) -> Backtest:
    """Forecast finished courses from part of their scores, and compare with how they ended.

    Args:
        past: A gradebook for each finished course.
        policy: Their policy. A course is forecast with the offerings that come before it in
            `forecast.history`, and never with itself.
        sheet: The sheet to read in each workbook, in place of any that the policy names.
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
        for path, course in _read_past(past, policy, history, sheet).items()
    ]
    return backtest_courses(courses, at)


def _read_past(
    past: Paths, policy: Policy, history: dict[Path, Results], sheet: str | None
) -> dict[Path, Results]:
    """Grade each finished course once. One that is in the history keeps its own policy."""
    paths = as_paths(past)
    if not paths:
        raise BayesgradeError.at(Place.of_argument("past"), "No gradebook is given.")
    courses, problems = {}, list[Problem]()
    for path in paths:
        try:
            known = None if sheet else history.get(path.resolve())
            courses[path.resolve()] = known or read_finished(path, policy, sheet)
        except BayesgradeError as error:
            problems += error.problems
    if problems:
        raise BayesgradeError(problems)
    return courses


def backtest_json(record: Backtest) -> bytes:
    """Return a backtest as UTF-8 JSON."""
    return to_json({"format_version": FORMAT_VERSION, **_named(record)}) + b"\n"


def write_calibration_plot(
    record: Backtest, path: str | Path, *, notify: Notify | None = None
) -> Path:
    """Draw a backtest's calibration plot as SVG. `notify` is told if an edited one is kept."""
    path = Path(path)
    if path.suffix.lower() != ".svg":
        raise OutputError.at(path, "The plot is an SVG image.", "End its name with .svg.")
    return write_export(path, calibration_svg(record.curves).encode(), [], _A_PLOT, notify)


def calibrate(
    past: Paths, policy: str | Path | Policy | None = None, *, sheet: str | None = None
) -> Calibration:
    """Fit Driscoll's prior and each category's sigma to finished courses. Nothing is written."""
    policy = as_policy(policy)
    if policy.growth is not None:
        problem = "Describes a growth study, which has no prior or sigmas to calibrate."
        raise PolicyError.at(policy.place("growth"), problem, "Give a course's policy.")
    courses = _read_past(past, policy, read_history(policy), sheet)
    return calibrate_courses(policy, list(courses.values()))


def write_calibrated_policy(calibration: Calibration, path: str | Path | None = None) -> Path:
    """Write a copy of the policy with the fitted values, by default beside it.

    Its comments are kept, and no file is ever replaced.
    """
    policy = calibration.policy
    source = policy.source.path or Path("policy.yaml")
    if path is None:
        names = (f"{source.stem}-calibrated{f'-{n}' * (n > 1)}.yaml" for n in count(1))
        path = next(each for each in map(source.with_name, names) if not each.exists())
    path = Path(path)
    names_files = policy.adjustments or (policy.forecast and policy.forecast.history)
    if names_files and path.resolve().parent != source.resolve().parent:
        problem = "The policy names its history or adjustments by paths that would not hold here."
        raise OutputError.at(path, problem, f"Write it beside {source}.")
    return write_file(path, calibrated_policy(calibration).encode(), [], overwrite=False)


def calibration_json(calibration: Calibration) -> bytes:
    """Return a calibration as UTF-8 JSON. Priors and sigmas are fractions, as in a policy."""
    fields = _named(calibration)
    interval = fields.pop("policy").interval
    head = {"format_version": FORMAT_VERSION, "courses": calibration.courses, "interval": interval}
    return to_json(head | fields) + b"\n"


def _named(value: Any) -> Any:
    """Turn records into maps, as JSON would otherwise lose the names of their fields."""
    if hasattr(value, "_asdict"):
        return {name: _named(each) for name, each in value._asdict().items()}
    return list(map(_named, value)) if isinstance(value, tuple) else value
