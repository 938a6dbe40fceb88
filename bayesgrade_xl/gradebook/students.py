"""Reads who the students are, and refuses two rows for one of them."""

import re
from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import GradebookError, Problem
from bayesgrade_xl.gradebook.entries import is_failure, tidy
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.layouts.identity import IDENTIFIERS
from bayesgrade_xl.gradebook.model import Layout, Student

_UNTIDY = re.compile(r"[#='\n\t]|  |[^\x00-\x7f]|\.0")
_WHOLE = re.compile(r"(\d+)\.0+")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_NO_VALUE = {"-", "--", "–", "—", "?", "n/a", "N/A", "none", "None", "NULL", "nan", "TBD"}


def read_students(
    grid: Grid, rows: Sequence[list[str]], layout: Layout, warnings: list[Problem]
) -> tuple[Student, ...]:
    """Return the student of each row. `rows` are the layout's student rows."""

    def field(name: str) -> list[str]:
        at = layout.identity.get(name)
        if at is None:
            return [""] * len(rows)
        texts = [row[at].strip() for row in rows]
        if _UNTIDY.search("\0".join(texts)):
            if failed := [k for k, text in enumerate(texts) if is_failure(text)]:
                problem = f"Holds {texts[failed[0]]}, so the student is taken to have no {name}."
                place = grid.place(layout.student_rows[failed[0]], at)
                warnings.append(Problem(place, problem.replace("_", " ")))
            texts = ["" if is_failure(text) else " ".join(tidy(text).split()) for text in texts]
            if name in IDENTIFIERS:
                texts = [_identifier(text, layout.lms) for text in texts]
        if name in IDENTIFIERS and not _NO_VALUE.isdisjoint(texts):
            texts = ["" if text in _NO_VALUE else text for text in texts]
        return texts

    names = field("name")
    if "first_name" in layout.identity or "last_name" in layout.identity:
        names = list(map(_whole_name, names, field("first_name"), field("last_name")))
    school, lms, logins, emails = map(field, IDENTIFIERS)
    ids = [
        a or b or c or d or e
        for a, b, c, d, e in zip(school, lms, logins, emails, names, strict=True)
    ]
    students = tuple(map(Student, ids, names, school, lms, logins, emails, field("section")))
    if (
        any(
            len(set(map(str.casefold, filter(None, each)))) < len(each) - each.count("")
            for each in (ids, lms)
        )
        or "" in ids
    ):
        students = with_distinct_ids(students)
        if problems := list(_repeats(grid, layout, students)):
            raise GradebookError(problems[:1000])
    rounded = next(
        (at for at, text in enumerate(school) if "+" in text and _ROUNDED.fullmatch(text)), None
    )
    if rounded is not None:
        warnings.append(
            Problem(grid.place(layout.student_rows[rounded]), _rounded(school[rounded]))
        )
    return students


def with_distinct_ids(students: Sequence[Student]) -> tuple[Student, ...]:
    """Pass over a fallback id that happens to be somebody else's school id."""
    taken = {student.school_id.casefold() for student in students}

    def distinct(student: Student) -> Student:
        if student.school_id or student.id.casefold() not in taken:
            return student
        others = (student.login, student.email, student.name if student.lms_id else "")
        return student._replace(
            id=next((each for each in others if each.casefold() not in taken and each), student.id)
        )

    return tuple(map(distinct, students))


def _identifier(text: str, lms: str) -> str:
    found = _WHOLE.fullmatch(text)
    return found[1] if found else text.removeprefix("#") if lms == "Brightspace" else text


def _whole_name(name: str, first: str, last: str) -> str:
    # Beside a given name, `Name` is often the family name, and beside a family name the given one.
    if not name or (first and last and name in (first, last)):
        return f"{first} {last}".strip()
    if bool(first) == bool(last) or set((first or last).split()) < set(
        name.replace(",", " ").split()
    ):
        return name
    return f"{first or name} {last or name}"


def _rounded(text: str) -> str:
    return f"A spreadsheet has rounded the id to {text}. Export the file again, with ids as text."


def _repeats(grid: Grid, layout: Layout, students: Sequence[Student]) -> Iterator[Problem]:
    seen: dict[tuple[str, str], int] = {}
    for student, row in zip(students, layout.student_rows, strict=True):
        if not student.id:
            yield Problem(
                grid.place(row), "Does not say who the student is.", "Add a name or an id."
            )
        for kind, text in (("id", student.id), ("lms", student.lms_id)):
            first = seen.setdefault((kind, text.casefold()), row)
            if first == row or not text:
                continue
            problem, fix = (
                f"Has the same id as row {first + 1}: {text}.",
                "Keep one row for each student.",
            )
            if not any(student[2:6]):
                problem = f"Has the same name as row {first + 1}, and no id: {text}."
                fix = "If they are two students, tell them apart in a column headed ID."
            yield Problem(
                grid.place(row), problem, _rounded(text) if _ROUNDED.fullmatch(text) else fix
            )
            break
