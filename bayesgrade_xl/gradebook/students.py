"""Reads who the students are, and refuses two rows for one of them."""

import re
from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import GradebookError, Problem
from bayesgrade_xl.gradebook.entries import NO_VALUE, is_failure, tidy
from bayesgrade_xl.gradebook.model import MOST_PROBLEMS, Layout, Student
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS
from bayesgrade_xl.gradebook.plain_sheet.table import Table

_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
_WITH_DECIMALS = re.compile(r"\d+\.0+")


def read_students(table: Table, layout: Layout, rows: Sequence[list[str]]) -> tuple[Student, ...]:
    """Return the student of each row. `rows` are the layout's student rows."""
    fields = {field: _field(table, layout, rows, field) for field in layout.identity}
    names, first, last, sections, school, lms, logins, emails = (
        fields.get(field) or [""] * len(rows)
        for field in ("name", "first_name", "last_name", "section", *IDENTIFIERS)
    )
    names = list(map(_whole_name, names, first, last))
    choices = zip(school, lms, logins, emails, names, strict=True)
    ids = [next(filter(None, each), "") for each in choices]
    students = tuple(map(Student, ids, names, school, lms, logins, emails, sections))
    if "" in ids or _has_repeats(ids) or _has_repeats(lms):
        students = with_distinct_ids(students)
        if problems := list(_repeats(table, layout, students)):
            raise GradebookError(problems[:MOST_PROBLEMS])
    return students


def with_distinct_ids(students: Sequence[Student]) -> tuple[Student, ...]:
    """Give a student with no school id the login or email, if the LMS's id is a classmate's."""
    taken = {"", *(student.school_id.casefold() for student in students)}

    def distinct(student: Student) -> Student:
        others = (student.id, student.login, student.email)
        free = (each for each in others if each.casefold() not in taken)
        return student._replace(id=student.school_id or next(free, student.id))

    return tuple(map(distinct, students))


def is_rounded(identifier: str) -> bool:
    """Say whether a spreadsheet has cut an id to the likes of 1.23457E+14, which many share."""
    return "+" in identifier and bool(_ROUNDED.fullmatch(identifier))


def _field(table: Table, layout: Layout, rows: Sequence[list[str]], field: str) -> list[str]:
    at = layout.identity[field]
    texts = [row[at].strip() for row in rows]
    if damaged := next((text for text in texts if is_rounded(text) or is_failure(text)), None):
        row = layout.student_rows[texts.index(damaged)]
        table.warnings.append(Problem(table.grid.place(row, at), _damage(damaged)))
    if field not in IDENTIFIERS:
        return list(map(_cleaned, texts))
    ids = (text if text.isalnum() else _cleaned_id(text, layout.id_prefix) for text in texts)
    return ["" if text in NO_VALUE else text for text in ids]


def _cleaned(text: str) -> str:
    return "" if is_failure(text) else " ".join(tidy(text).split())


def _cleaned_id(text: str, prefix: str) -> str:
    """Also undo what a spreadsheet or a script does that writes the id 17 as 17.0."""
    text = _cleaned(text).removeprefix(prefix)
    return text.partition(".")[0] if _WITH_DECIMALS.fullmatch(text) else text


def _damage(text: str) -> str:
    """Say what a spreadsheet has done to a name or an id, if anything."""
    if is_rounded(text):
        return f"A spreadsheet has rounded the id to {text}. Export the file again."
    return f"Holds {text}, which was taken for a blank." if is_failure(text) else ""


def _whole_name(name: str, first: str, last: str) -> str:
    if not name or (first and last and name in (first, last)):
        return f"{first} {last}".strip()
    parts = set((first or last).split())
    if bool(first) == bool(last) or parts < set(name.replace(",", " ").split()):
        return name
    # Beside a given name, `Name` is the family name, and beside a family name the given one.
    return f"{first or name} {last or name}"


def _has_repeats(ids: list[str]) -> bool:
    return len(set(map(str.casefold, filter(None, ids)))) < len(ids) - ids.count("")


def _repeats(table: Table, layout: Layout, students: Sequence[Student]) -> Iterator[Problem]:
    ids: dict[str, int] = {}
    lms_ids: dict[str, int] = {}
    for student, row in zip(students, layout.student_rows, strict=True):
        place = table.grid.place(row)
        first = ids.setdefault(student.id.casefold(), row)
        again = lms_ids.setdefault(student.lms_id.casefold(), row) if student.lms_id else row
        if not student.id:
            yield Problem(place, "Does not say who the student is.", "Add a name or an id.")
        elif first != row and not student.identifiers:
            problem = f"Has the same name as row {first + 1}, and no id: {student.id}."
            yield Problem(place, problem, "If they are two students, add a column headed ID.")
        elif min(first, again) != row:
            other, text = (first, student.id) if first != row else (again, student.lms_id)
            fix = _damage(text) or "Keep one row for each student."
            yield Problem(place, f"Has the same id as row {other + 1}: {text}.", fix)
