"""Grades every class of a workbook under one policy."""

from pathlib import Path
from typing import Literal, NamedTuple

from bayesgrade_xl.api.grading import as_course_policy, grade_class
from bayesgrade_xl.errors import BayesgradeError, GradebookError, Problem, listed
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import find_classes, read_gradebook
from bayesgrade_xl.plan.other_classes import OtherClasses
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.progress import progress
from bayesgrade_xl.questions import OpenQuestionsError

_MAY_BE_NO_CLASS = "If a sheet is no class, list it under 'ignore_sheets' in the policy."


class Classes(NamedTuple):
    """The graded classes of one workbook."""

    results: dict[str, Results]
    """By their sheets' names. A class whose terms are sheets goes by the workbook's."""
    passed_over: dict[str, str]
    """Why each other sheet is no class."""

    @property
    def warnings(self) -> list[str]:
        """What concerns the whole workbook. Each class has its own warnings besides."""
        sheets = "; ".join(f"{name}, as {why}" for name, why in self.passed_over.items())
        return [f"These sheets were passed over: {sheets}."] if sheets else []


def grade_sheets(
    workbook: str | Path,
    policy: str | Path | Policy | None = None,
    *,
    adjustments: str | Path | Literal[False] | None = None,
    term: str | None = None,
    final: bool = False,
    forecast: bool = True,
) -> Classes:
    """Grade each sheet that is a class, whichever one the policy names. Nothing is written.

    The other arguments are those of `grade`. The adjustments may be for any of the classes.

    Raises:
        BayesgradeError: With the problems of all the classes.
    """
    path, policy = Path(workbook), as_course_policy(policy)
    names, passed_over = find_classes(path, policy)
    if any(each.sheet for each in policy.terms.values()):
        whole = read_gradebook(path, policy)
        only = grade_class(whole, policy, OtherClasses(), adjustments, term, final, forecast)
        return Classes({path.stem: only}, passed_over)
    if not names:
        problem = f"None of its sheets is a class. {Classes({}, passed_over).warnings[0]}"
        raise GradebookError.at(path, problem, "To see what one lacks, name it with `sheet`.")
    gradebooks, results, errors = {}, {}, {}
    for name in names:
        try:
            gradebooks[name] = read_gradebook(path, policy, sheet=name)
        except BayesgradeError as error:
            errors[name] = error
    for name in () if errors else progress(names, "Grading the classes"):
        others = OtherClasses(
            tuple(gradebooks[x] for x in names if x != name), share_adjustments=True
        )
        try:
            own = grade_class(gradebooks[name], policy, others, adjustments, term, final, forecast)
            results[name] = own
        except BayesgradeError as error:
            errors[name] = error
    if errors:
        raise _together(errors, len(names), path)
    return Classes(results, passed_over)


def _together(errors: dict[str, BayesgradeError], classes: int, path: Path) -> BayesgradeError:
    """List each problem once, with its classes unless it names one or concerns them all."""
    sheets: dict[Problem, list[str]] = {}
    asked: dict[tuple[str, str], Problem] = {}
    for name, error in errors.items():
        for problem in error.problems:
            if isinstance(error, OpenQuestionsError):  # One answer serves every sheet.
                problem = asked.setdefault(problem[1:], problem)
            sheets.setdefault(problem, []).append(name)
    problems = []
    for (place, text, fix), names in sheets.items():
        if len(names) < classes and not (len(names) == 1 and f"sheet {names[0]}" in place):
            where = f"{'sheet' if len(names) == 1 else 'sheets'} {listed(names)}"
            place = place.reading(f"{place} ({where})" if place else f"{path.name}, {where}")
        problems.append(Problem(place, text, fix))
    if len(errors) < classes:
        last = problems[-1]
        problems[-1] = last._replace(fix=f"{last.fix} {_MAY_BE_NO_CLASS}".lstrip())
    asking = [each for each in errors.values() if isinstance(each, OpenQuestionsError)]
    if not asking:
        return BayesgradeError(problems)
    together = OpenQuestionsError(problems)
    together.questions = tuple(question for each in asking for question in each.questions)
    return together
