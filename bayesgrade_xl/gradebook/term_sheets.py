"""A workbook with a sheet for each term: which sheets to read, and how they make one class."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product
from pathlib import Path

import numpy as np

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.errors import GradebookError, Problem, did_you_mean, listed
from bayesgrade_xl.gradebook.model import ABSENT, Column, Entry, Gradebook, State, Student
from bayesgrade_xl.gradebook.name_fit import agree, name_words
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import filled_sheets

_NEARLY_THE_SAME = 0.8


def term_sheets(path: Path, policy: Policy, is_only_file: bool) -> dict[str, str]:
    """Return the term of each of the file's sheets that has one, in the terms' order.

    A term whose sheet is empty, or has not been made, has not begun. The policy's own `sheet`,
    for items that a term names, comes last and has no term.
    """
    wanted = {term.sheet: name for name, term in policy.terms.items() if term.sheet}
    sheets = filled_sheets(path) if wanted else {}
    own = {fold(sheet): sheet for sheet in sheets}
    if own.keys().isdisjoint(map(fold, wanted)) and not (own and is_only_file):
        return {}
    if policy.sheet and fold(policy.sheet) not in map(fold, wanted):
        wanted[policy.sheet] = ""
    unclaimed = [each for each in sheets if sheets[each] and fold(each) not in map(fold, wanted)]
    absent = [sheet for sheet in wanted if fold(sheet) not in own]
    if absent and unclaimed:
        problem = f"{path.name} has no sheet called '{absent[0]}'."
        fix = f"{did_you_mean(absent[0], unclaimed)}Its sheets are: {listed(list(sheets))}. "
        fix += "If the term has not begun, add an empty sheet of that name."
        keys = ("terms", wanted[absent[0]], "sheet") if wanted[absent[0]] else ("sheet",)
        raise GradebookError.at(policy.place(*keys), problem, fix)
    found = {own[fold(sheet)]: term for sheet, term in wanted.items() if sheet not in absent}
    return {sheet: term for sheet, term in found.items() if sheets[sheet]}


def missing_workbook(parts: Sequence[Gradebook], policy: Policy) -> Iterator[Problem]:
    """Find a policy whose terms are sheets, where no file has any of them."""
    wanted = [term.sheet for term in policy.terms.values() if term.sheet]
    read = {fold(part.sheets[0].grid.sheet or "") for part in parts}
    if wanted and read.isdisjoint(map(fold, wanted)):
        problem = f"The gradebook has none of the terms' sheets: {listed(wanted)}."
        fix = "Give the workbook, and name its sheets as they are written on their tabs."
        yield Problem(policy.place("terms"), problem, fix)


def in_term(part: Gradebook, term: str) -> Gradebook:
    """Put the term's name before each column's, since every sheet may have its own `HW 1`."""

    def named(column: Column) -> Column:
        has_it = fold(column.name).startswith(f"{fold(term)} ")
        name = column.name if has_it else f"{term} {column.name}"
        return column._replace(name=name, on_sheet=(term, column.name))

    return replace(part, columns=tuple(map(named, part.columns))) if term else part


def known_by_name(parts: Sequence[Gradebook]) -> list[Gradebook]:
    """Let names stand for logins, if one workbook's sheets have nothing else to be joined on."""
    has_ids = all(student.identifiers for part in parts for student in part.students)
    if has_ids or len(parts) < 2:
        return list(parts)

    def with_login(student: Student) -> Student:
        return student._replace(login=student.login or student.name)

    return [replace(part, students=tuple(map(with_login, part.students))) for part in parts]


def as_one_class(gradebook: Gradebook) -> Gradebook:
    """Settle who is missing from a term's sheet. Its columns stand side by side with the others.

    The terms before a student's first were not set for them. A later one stays pending, so that
    whoever has left must be withdrawn or excused before the grades are final.
    """
    numbers = sorted({column.sheet for column in gradebook.columns if column.on_sheet})
    if not numbers:
        return gradebook
    students = tuple(map(_without_login_from_name, gradebook.students))
    cells, not_set = gradebook.cells.copy(), len(gradebook.entries)
    for path in {gradebook.sheets[number].grid.path for number in numbers}:
        own = [number for number in numbers if gradebook.sheets[number].grid.path == path]
        has_row = np.array([gradebook.sheets[number].rows for number in own]) >= 0
        if problems := list(_respelt(gradebook, students, own, has_row)):
            raise GradebookError(problems)
        before_first = (has_row.cumsum(axis=0) == 0) & has_row.any(axis=0)
        for number, is_late in zip(own, before_first, strict=True):
            is_there = np.array([column.sheet == number for column in gradebook.columns])
            cells[is_late[:, None] & is_there & (cells == ABSENT)] = not_set
    entries = (*gradebook.entries, Entry("not in the class yet", State.NOT_ASSIGNED))
    return replace(gradebook, students=students, entries=entries, cells=cells)


def _without_login_from_name(student: Student) -> Student:
    if fold(student.login) != fold(student.name):
        return student
    plain = student._replace(login="")
    return plain._replace(id=next(iter(plain.identifiers), plain.name))


def _respelt(
    gradebook: Gradebook, students: Sequence[Student], own: list[int], has_row: Flags
) -> Iterator[Problem]:
    """Find one student whose name is written in two ways, and who would so become two."""
    partial = np.flatnonzero(has_row.any(axis=0) & ~has_row.all(axis=0)).tolist()
    nameless = [at for at in partial if not students[at].identifiers]
    for one, other in product(nameless, partial):
        if (has_row[:, one] & has_row[:, other]).any() or (other in nameless and one < other):
            continue
        if _are_alike(students[one].name, students[other].name):
            sheet = gradebook.sheets[own[int(has_row[:, one].argmax())]]
            yield Problem(
                sheet.grid.place(sheet.rows[one]),
                f"{students[one].name} is on this sheet, and {students[other].name} on another.",
                "If they are one student, write the name alike. If they are two, give every "
                "sheet a column headed ID.",
            )


def _are_alike(one: str, other: str) -> bool:
    if name_words(one) & name_words(other) or agree(one, other):
        return True
    return SequenceMatcher(None, fold(one), fold(other)).ratio() >= _NEARLY_THE_SAME
