"""What the registrar is told of each student."""

import datetime
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.errors import NOWHERE, Problem, counted, listed
from bayesgrade_xl.gradebook import State, Student
from bayesgrade_xl.gradebook.matching import described
from bayesgrade_xl.grading import Results

WITHDRAWN = "W"
_FAILING_MARKS = ("NP", "U", "NC")


class Record(NamedTuple):
    """One student's line."""

    student: Student
    grade: str
    """The letter or the mark. It is empty if nothing of theirs counts."""
    score: float | None = None
    """As shown, on the course's scale."""
    last_work: str = ""
    """Given only for a student who fails."""
    last_date: datetime.date | None = None
    """When that work was handed in, or else when it was due, if either is known."""
    undated_work: str = ""
    """The item without a date that leaves the last work in doubt, if any."""


def records_of(results: Results) -> list[Record]:
    """Return the class in the gradebook's order, and then those who withdrew and have left it."""
    records = []
    for row, student in enumerate(results.students):
        grade = results.official_letter[row] or ("" if results.enrolled[row] else WITHDRAWN)
        score = float(results.shown.official[row])
        record = Record(student, grade, None if np.isnan(score) or grade == WITHDRAWN else score)
        if results.is_failing[row] or grade in _FAILING_MARKS:
            work, date, undated = _last_work(results, row)
            record = record._replace(last_work=work, last_date=date, undated_work=undated)
        records.append(record)
    return records + [Record(each.student, each.letter or WITHDRAWN) for each in results.departed]


def still_open(results: Results) -> Iterator[Problem]:
    """Find the work that could yet change a letter. A letter that was set waits for nothing."""
    to_come = results.to_come & (results.enrolled & ~results.has_set_letter)[:, None]
    names = [results.plan.items[at].name for at in np.flatnonzero(to_come.any(axis=0))]
    if names := [*names, *results.terms_to_come]:
        students = int(to_come.any(axis=1).sum())
        whose = f" of {counted(students, 'student')}" * (not results.terms_to_come)
        yield Problem(
            NOWHERE,
            f"The grades{whose} are provisional, as work is still to come in: {listed(names)}.",
            "If the course is over, give `final`, which closes every item. For a mid-term "
            "report, give `provisional`.",
        )


def gaps(records: list[Record]) -> Iterator[str]:
    """Name those whose line the registrar may not be able to use."""
    if names := [described(each.student) for each in records if not each.grade]:
        yield (
            f"Nothing counts for these students, so they have no grade: {listed(names, 100)}. "
            "A 'letter' in the adjustments gives them one, or a mark such as I."
        )
    if names := [described(each.student) for each in records if each.undated_work]:
        items = list(dict.fromkeys(each.undated_work for each in records if each.undated_work))
        yield (
            f"The files do not show which work came last for: {listed(names, 100)}. "
            f"To settle it, give 'due' in the policy for: {listed(items, 100)}."
        )


class _HandedIn(NamedTuple):
    name: str
    date: datetime.date | None
    term: int | None
    files: list[int]


def _last_work(results: Results, row: int) -> tuple[str, datetime.date | None, str]:
    """Return its name, its date, and any undated item that may have come later."""
    handed_in = list(_handed_in(results, row))
    if not handed_in:
        return "None", None, ""
    # The order of columns places undated work only among the dated work of its own file.
    with_dates = {file for each in handed_in if each.date for file in each.files}
    placed = [each for each in handed_in if not with_dates or with_dates.intersection(each.files)]
    last = placed[-1]
    if last.date:  # Late work may have come in after work that was due later.
        last = max(reversed(placed), key=lambda each: each.date or datetime.date.min)
    other = next((each for each in reversed(handed_in) if each not in placed), None)
    if other is None or (other.term or 0) < (last.term or 0):
        return last.name, last.date, ""
    if (other.term or 0) > (last.term or 0):
        return other.name, None, ""
    return f"{last.name} or {other.name}", None, other.name


def _handed_in(results: Results, row: int) -> Iterator[_HandedIn]:
    """A bare 0 is how missing work is often typed, so it does not show that any was handed in."""
    plan = results.plan
    for at in plan.time_order:
        item = plan.items[at]
        if item.column is None or not plan.is_due_by_end[at]:
            continue
        is_unmarked = results.states[row, at] == State.PENDING and not results.has_no_row[row, at]
        submitted = _submitted_on(results, row, item.column)
        if results.work.earned[row, at] > 0 or is_unmarked or submitted:
            files = results.gradebook.columns[item.column].sheets
            yield _HandedIn(item.name, submitted or item.due, item.term, files)


def _submitted_on(results: Results, row: int, index: int) -> datetime.date | None:
    column = results.gradebook.columns[index]
    for number, position in ((column.sheet, column.position), *column.also):
        grid, layout, rows, *_ = results.gradebook.sheets[number]
        beside = layout.companions.get(position)
        if beside and beside.handed_in is not None and rows[row] >= 0:
            with suppress(ValueError):
                text = grid.rows[rows[row]][beside.handed_in]
                return datetime.date.fromisoformat(text.strip()[:10])
    return None
