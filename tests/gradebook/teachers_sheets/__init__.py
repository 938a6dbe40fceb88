"""Sheets of the kinds that teachers keep, invented from a seed, with what their makers would say.

Nothing here imports the product, but for the judge.
"""

import random
from pathlib import Path
from typing import NamedTuple

from tests.gradebook.teachers_sheets.cells import save_text, save_workbook
from tests.gradebook.teachers_sheets.course import invent_course
from tests.gradebook.teachers_sheets.habits import Habits, pick, pick_habits
from tests.gradebook.teachers_sheets.layout import Layout

WORK = {"item": "count", "extra_credit": "extra_credit", "retake": "retake"}


class StudentTruth(NamedTuple):
    known_as: tuple[str, ...]
    """The names, id and address that the sheet has."""
    grade: float


class ColumnTruth(NamedTuple):
    heading: str
    name: str
    """The heading without its points and weight."""
    kind: str
    role: str
    """`count`, `extra_credit`, `retake` or `ignore`."""
    points: int | None
    category: str | None
    is_hidden: bool


class RowTruth(NamedTuple):
    label: str
    kind: str
    role: str
    """`student` or `ignore`."""
    is_hidden: bool


class Truth(NamedTuple):
    path: Path
    students: list[StudentTruth]
    columns: list[ColumnTruth]
    rows: list[RowTruth]
    weights: dict[str, int]
    """By category. It is empty where points decide."""
    must_stop: str
    """Why the sheet alone cannot settle the grades, or nothing if it can."""
    habits: Habits


def sheet(seed, folder, shuffled=False):
    """Write a sheet and return its truth. `shuffled` changes only the order of the students."""
    rng = random.Random(seed)
    habits = pick_habits(rng)
    layout = Layout(rng, habits, invent_course(rng, habits))
    while not _is_fair(layout):
        layout = Layout(rng, habits, invent_course(rng, habits))
    order = list(range(len(layout.course.names)))
    shuffler = random.Random(seed)
    while shuffled and order == sorted(order):
        shuffler.shuffle(order)
    rows = layout.rows(order)
    path = _save(rng, layout, rows, Path(folder) / f"sheet-{seed}{'-shuffled' * shuffled}")
    return _truth(path, layout, rows)


def _is_fair(layout):
    """Say whether the sheet is plausible, and its total tells the real rules from their rivals."""
    habits, course = layout.habits, layout.course
    names = [column.name for column in layout.columns]
    if len(set(names)) < len(names) or any((c.weight or 0) > 70 for c in course.categories):
        return False
    size = len(course.names)
    if habits.has_slip and size < 8:
        return False
    if habits.weights_in != "total" and not habits.drops_a_quiz:
        return True
    if size < len(course.categories) + 3:
        return False
    total, grades = layout.marks.totals[0], course.grades()
    decimals = total.cells[0].decimals
    top = 100 if total.out_of == 1 else total.out_of
    step = 1e-6 if decimals is None else 10**-decimals * 100 / top
    for rival in course.rivals():
        gaps = [abs(theirs - ours) for theirs, ours in zip(rival.grades(), grades, strict=True)]
        if max(gaps) > 1e-6 and sum(gap > step for gap in gaps) < 2 + habits.has_slip:
            return False
    return True


def _is_hidden(layout, row):
    return row.kind == "student" and row.student == layout.hidden_student


def _save(rng, layout, rows, stem):
    grid = [row.cells for row in rows]
    if layout.habits.is_workbook:
        path = stem.with_suffix(".xlsx")
        hidden_rows = [number for number, row in enumerate(rows) if _is_hidden(layout, row)]
        save_workbook(path, grid, hidden_rows, map(layout.columns.index, layout.hidden_columns))
        return path
    has_comma = layout.habits.language.has_decimal_comma and rng.random() < 0.6
    between = pick(rng, **{";": 80, ",": 15, "\t": 5} if has_comma else {",": 88, ";": 8, "\t": 4})
    path = stem.with_suffix(".tsv" if between == "\t" else ".csv")
    save_text(path, grid, between, "," if has_comma else ".", rng.choice(("utf-8", "utf-8-sig")))
    return path


def _why_it_must_stop(layout):
    habits = layout.habits
    has_percentage = any(c.out_of in (1, 100) and not c.item for c in layout.columns)
    if habits.points_in == "nowhere" and not has_percentage:
        return "nothing shows what the work is out of"
    if layout.hidden_student is not None:
        return "nothing shows whether the hidden student is still in the class"
    if layout.hidden_columns and not habits.has_total:
        return "nothing shows whether the hidden item counts"
    return ""


def _truth(path, layout, rows):
    course = layout.course
    identity = [column for column in layout.identity if column.kind != "number"]

    def is_student(row):
        return row.kind == "student" and row.student != course.leaver

    def student(number):
        known_as = tuple(str(column.cells[number].value) for column in identity)
        return StudentTruth(known_as, course.grade(number))

    columns = [
        ColumnTruth(
            heading=layout.headings[column],
            name=column.name,
            kind=column.kind,
            role=WORK.get(column.kind, "ignore"),
            points=column.item and column.item.points,
            category=column.category and column.category.name,
            is_hidden=column in layout.hidden_columns,
        )
        for column in layout.columns
    ]
    roles = ["student" if is_student(row) else "ignore" for row in rows]
    return Truth(
        path=path,
        students=[student(row.student) for row in rows if is_student(row)],
        columns=columns,
        rows=[
            RowTruth(row.label, row.kind, role, _is_hidden(layout, row))
            for row, role in zip(rows, roles, strict=True)
        ],
        weights={c.name: c.weight for c in course.categories if c.weight is not None},
        must_stop=_why_it_must_stop(layout),
        habits=layout.habits,
    )
