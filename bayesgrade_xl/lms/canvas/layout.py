"""Canvas's gradebook export, with all of its options."""

import re

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Column, Layout, Role
from bayesgrade_xl.gradebook.own_columns import with_uploads_marked
from bayesgrade_xl.gradebook.plain_sheet.header import NAMES, points_in
from bayesgrade_xl.gradebook.plain_sheet.labels import is_test_student
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.same_item import is_named
from bayesgrade_xl.names import fold

_ASSIGNMENT = re.compile(r"(.*\S)\s*[(（](\d+)[)）]", re.DOTALL)
_TOTAL = re.compile(
    r"(?:^| )(?:(?:current|final) (?:score|points|grade)|override (?:score|grade|status))"
    r"(?: \(.*\))?$"
)
_UNPOSTED = re.compile(r"manual posting|muted", re.IGNORECASE)
_MADE_UP_LOGIN = re.compile(r"[0-9a-f]{40}")


def find_layout(table: Table) -> Layout | None:
    """Return the layout if this is a Canvas export."""
    folded = [fold(text) for text in table.headings]
    titles = {
        at: found
        for at, text in enumerate(table.headings)
        if (found := _ASSIGNMENT.fullmatch(text))
    }
    if "id" not in folded or not titles or not _is_export(table, folded, titles):
        if "sis login id" in folded:  # an export with no assignments, which serves as a roster
            _leave_out_test_student(table)
        return None
    table.identify(lms_id=folded.index("id"))
    _leave_out_test_student(table)
    points_row = table.rows.points
    points = [""] * len(folded) if points_row is None else table.grid.rows[points_row]
    # `Final Grade (12)` is an assignment if it has points, and otherwise a grading period's total.
    totals = {
        at
        for at, text in enumerate(folded)
        if _TOTAL.search(text) and points_in(points[at].strip(), table.notation) is None
    }
    notices = [table.grid.rows[at] for at in table.rows.nameless if at < (points_row or 0) + 2]
    columns = [
        _assignment(table, at, found[1], points[at].strip())._replace(
            unposted=any(_UNPOSTED.search(row[at]) for row in notices)
        )
        for at, found in titles.items()
        if at not in totals and "read only" not in points[at].lower()
    ]
    _warn_of_blank_points(table, columns)
    known = totals | {column.position for column in columns}
    layout = table.layout("Canvas", [*columns, *other_columns(table, known)])
    return layout._replace(hidden_mark="N/A")


def _is_export(table: Table, folded: list[str], titles: dict[int, re.Match[str]]) -> bool:
    """Tell Canvas's ids from a plain sheet's `HW 1 (10)` or `Essay (2026)`."""
    if "sis login id" in folded or "sis user id" in folded:
        return True
    ids = [found[2] for found in titles.values()]
    if not {"student", "lastname"} & set(folded) or len(set(ids)) < len(ids):
        return False
    if table.rows.points is None:
        return "section" in folded
    points = table.grid.rows[table.rows.points]
    return 2 * len(titles) > sum(
        points_in(text.strip(), table.notation) is not None for text in points
    )


def _leave_out_test_student(table: Table) -> None:
    """Leave out Canvas's Test Student, whose name may be translated.

    It comes last, with no SIS id and a made-up login.
    """

    def texts(*fields: str) -> list[str]:
        columns = [table.identity[each] for each in fields if each in table.identity]
        return [" ".join(table.grid.rows[at][k] for k in columns).strip() for at in students]

    students = table.rows.students
    is_made_up = [bool(_MADE_UP_LOGIN.fullmatch(each)) for each in texts("login")]
    if len(students) > 1 and is_made_up[-1] and sum(is_made_up) == 1:
        students.pop()
        return
    rows = zip(students, texts(*NAMES), texts("school_id"), is_made_up, strict=True)
    table.rows.students = [
        at
        for at, name, sis_id, made_up in rows
        if not (is_test_student(name) and (made_up or not (sis_id or any(is_made_up))))
    ]


def _assignment(table: Table, at: int, title: str, points: str) -> Column:
    if not points and table.rows.points is not None:
        return table.column(at, title, 0.0, Role.OPTIONAL)
    return table.column(at, title, points_in(points, table.notation), Role.ASSIGNMENT)


def _warn_of_blank_points(table: Table, columns: list[Column]) -> None:
    settled = [*table.policy.points, *table.policy.ignore]
    for column in with_uploads_marked(columns):
        is_open = column.role is Role.OPTIONAL and not is_named(column, settled)
        if is_open and any(table.number(text) is not None for text in table.texts(column.position)):
            place = table.grid.place(table.rows.points or 0, column.position)
            problem = f"'{column.name}' has scores but no points possible, so is at most a bonus."
            fix = "If it has any, give it 'points' in the policy."
            table.warnings.append(Problem(place, problem, fix))
