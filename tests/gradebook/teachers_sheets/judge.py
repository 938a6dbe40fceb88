"""Take a sheet through the public API by three routes, and compare the result with its truth."""

import math
import re
from typing import NamedTuple

from openpyxl.utils.cell import coordinate_to_tuple

import bayesgrade_xl

TOLERANCE = 0.0051  # grades are shown to two decimals
FAULTS = ("wrong", "guessed", "crashed")


class Outcome(NamedTuple):
    verdict: str
    """`right`, `stopped`, `wrong`, `crashed`, or `guessed`: right where only a stop is."""
    detail: str = ""


class Suggestion(NamedTuple):
    kind: str
    subject: str
    value: str
    wanted: str | None
    """The teacher's answer, or None where only the grades can tell."""
    is_right: bool


class Judgement(NamedTuple):
    no_policy: Outcome
    draft: Outcome
    suggested: Outcome | None
    """None while the product makes no suggestions."""
    questions: int | None
    """None if there is no draft to ask them."""
    suggestions: list[Suggestion]

    @property
    def faults(self):
        """What must never happen. A bad suggestion is no fault, since the teacher sees it."""
        routes = {"no policy": self.no_policy, "draft": self.draft}
        faults = {name: each for name, each in routes.items() if each.verdict in FAULTS}
        if self.suggested and self.suggested.verdict == "crashed":
            faults["suggested"] = self.suggested
        return [f"{name}: {verdict}, {detail}" for name, (verdict, detail) in faults.items()]

    @property
    def verdicts(self):
        """All that the order of the students must not change."""
        routes = [each and each.verdict for each in (self.no_policy, self.draft, self.suggested)]
        return routes, self.questions, sorted(each[:3] for each in self.suggestions)


def judge(truth):
    drafts = {}

    def drafted(**options):
        drafts[bool(options)] = draft = bayesgrade_xl.draft_policy(truth.path, **options)
        return bayesgrade_xl.parse_policy(draft.text)

    no_policy = _try(truth, lambda: None, truth.must_stop)
    draft = _try(truth, drafted, truth.must_stop)
    suggested = _try(truth, lambda: drafted(yes=True), must_stop="")
    if False not in drafts:
        return Judgement(no_policy, draft, suggested, None, [])
    questions = drafts[False].questions
    suggestions = [
        _judge_suggestion(truth, question.kind, entry, suggested.verdict == "right")
        for question in questions
        for entry in question.cases
    ]
    return Judgement(no_policy, draft, suggested, len(questions), suggestions)


def _try(truth, policy, must_stop):
    try:
        results = bayesgrade_xl.grade(truth.path, policy(), final=True, forecast=False)
        graded = list(zip(results.students, results.traditional, strict=True))
    except bayesgrade_xl.BayesgradeError as error:
        return Outcome("stopped", " ".join(error.problems[0].problem.split()))
    except Exception as error:
        return Outcome("crashed", repr(error))
    if mistake := first_mistake(truth, [each for each in graded if not math.isnan(each[1])]):
        return Outcome("wrong", mistake)
    return Outcome("guessed", must_stop) if must_stop else Outcome("right")


def first_mistake(truth, graded):
    if len(graded) != len(truth.students):
        return f"{len(graded)} students, not {len(truth.students)}"
    for (student, grade), (known_as, wanted) in zip(graded, truth.students, strict=True):
        if abs(grade - wanted) > TOLERANCE:
            return f"{known_as[0]} has {grade:.2f}, not {wanted:.2f}"
        said = _words(f"{student.name} {student.id} {student.email} {student.login}")
        if not any(_words(text) <= said for text in known_as):
            return f"{known_as[0]} is called {student.name or student.id!r}"
    return ""


def _words(text):
    return frozenset(re.findall(r"[\w%]+", text.casefold()))


def _judge_suggestion(truth, kind, entry, grades_are_right):
    value = str(entry.suggestion.value) if entry.suggestion else "nothing"
    value = "retake" if value.startswith("retake of ") else value.replace(" ", "_")
    value = "ignore" if kind == "row" and value in ("points", "weights") else value
    wanted = teachers_answer(truth, kind, entry)
    if wanted is None:
        is_right = grades_are_right
    else:
        is_right = wanted == (value.removesuffix(".0") if kind == "points" else value)
    return Suggestion(kind, entry.subject, value, wanted, is_right)


def teachers_answer(truth, kind, entry):
    """What the teacher would answer, or None if the truth does not say."""
    columns, rows = _subjects(truth, kind, entry)
    answers = set()
    if kind == "points":
        answers = {str(column.points) for column in columns if column.role != "ignore"}
    elif kind == "column" and entry.subject:
        answers = {column.role for column in columns}
    elif kind == "row":
        answers = {row.role for row in rows}
    elif kind == "hidden":
        hidden = [each for each in (*columns, *rows) if each.is_hidden]
        answers = {"leave_out" if each.role == "ignore" else "count" for each in hidden}
    return " and ".join(sorted(answers)) or None


def _subjects(truth, kind, entry):
    """The columns and the rows that an entry could be about: by its subject, or else its place."""
    if not entry.subject and kind != "row":
        return truth.columns, truth.rows
    cell, line = getattr(entry.place, "cell", None), getattr(entry.place, "line", None)
    line, place = coordinate_to_tuple(cell) if cell else (line, None)
    said = _words(entry.subject)
    columns = [each for each in truth.columns if said == _words(each.heading)]
    columns = columns or [each for each in truth.columns if said == _words(each.name)]
    rows = [each for each in truth.rows if said and said == _words(each.label)]
    if not columns and place:
        columns = truth.columns[place - 1 : place]
    if len(rows) != 1 and line:
        rows = truth.rows[line - 1 : line]
    return columns, rows
