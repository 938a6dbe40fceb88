"""Says who is in the class, where one of several files is an LMS's export."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import product

import numpy as np

from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.errors import GradebookError, Problem, counted, listed
from bayesgrade_xl.gradebook.matching import Coverage, described
from bayesgrade_xl.gradebook.model import MOST_PROBLEMS, Gradebook, Student
from bayesgrade_xl.gradebook.name_fit import agree, name_words
from bayesgrade_xl.names import fold

_NEARLY_THE_SAME = 0.85
_MOST_PAIRS = 50_000
"""Files that give more pairs to compare differ by whole sections, and not by slips of typing."""


def as_enrolled(gradebook: Gradebook, coverage: Coverage) -> Gradebook:
    """Leave out, and name, whoever is in no LMS's export. The files' columns are side by side."""
    exports = [at for at, each in enumerate(gradebook.sheets) if each.layout.lists_the_class]
    in_class = _in_class(coverage, exports)
    if in_class.all():
        return gradebook
    if problems := list(_mistyped(gradebook, coverage, in_class)):
        raise GradebookError(problems[:MOST_PROBLEMS])
    kept = np.flatnonzero(in_class).tolist()
    outsiders = [gradebook.students[at] for at in np.flatnonzero(~in_class)]
    files = listed([gradebook.sheets[at].grid.path.name for at in exports])
    warning = (
        f"The class is the students in {files}. It lacks {counted(len(outsiders), 'student')} "
        f"from the other files, who get no grade: {listed(list(map(described, outsiders)), 1000)}."
    )
    late, notes = gradebook.minutes_late, gradebook.notes
    return replace(
        gradebook,
        sheets=tuple(x._replace(rows=[x.rows[at] for at in kept]) for x in gradebook.sheets),
        students=tuple(gradebook.students[at] for at in kept),
        cells=gradebook.cells[kept],
        minutes_late=None if late is None else late[kept],
        notes=notes and tuple(notes[at] for at in kept),
        warnings=(*gradebook.warnings, warning),
        outsiders=(*outsiders, *gradebook.outsiders),
    )


def _in_class(coverage: Coverage, exports: Sequence[int]) -> Flags:
    """A section that keeps a file of its own, outside the LMS, is part of the class too."""
    has_row = coverage.has_row
    if not exports:
        return np.ones(has_row.shape[1], dtype=bool)
    enrolled = has_row[exports].any(axis=0)
    # A few students may have changed section, and so be in both.
    is_apart = 4 * (has_row & enrolled).sum(axis=1) < np.minimum(
        has_row.sum(axis=1), enrolled.sum()
    )
    is_section = is_apart & coverage.are_sections[exports].any(axis=0)
    in_class: Flags = enrolled | has_row[is_section].any(axis=0)
    return in_class


def _mistyped(gradebook: Gradebook, coverage: Coverage, in_class: Flags) -> Iterator[Problem]:
    """Find a row that matches nobody, and is like a student whom its file lacks."""
    students = gradebook.students
    for number, (sheet, has_row) in enumerate(zip(gradebook.sheets, coverage.has_row, strict=True)):
        elsewhere = coverage.has_row[coverage.are_sections[number]].any(axis=0)
        strays = np.flatnonzero(has_row & ~in_class).tolist()
        absent = np.flatnonzero(~has_row & in_class & ~elsewhere).tolist()
        for stray, member in product(strays, absent[: _MOST_PAIRS // max(len(strays), 1)]):
            are_two = (coverage.has_row[:, stray] & coverage.has_row[:, member]).any()
            if not are_two and _may_be_one(students[stray], students[member]):
                yield Problem(
                    sheet.grid.place(sheet.rows[stray]),
                    f"{described(students[stray])} is not in the class, but is like "
                    f"{described(students[member])}, who has no row in this file.",
                    "If they are one student, correct the id or email. If they are two, delete "
                    "this row, or give the other one too.",
                )


def _may_be_one(one: Student, other: Student) -> bool:
    """Ids are often given out in a row, so a like id counts only if the names allow it."""
    ours, theirs = name_words(one.name), name_words(other.name)
    if ours and theirs:
        spelling = SequenceMatcher(None, " ".join(sorted(ours)), " ".join(sorted(theirs)))
        if agree(one.name, other.name) or spelling.ratio() >= _NEARLY_THE_SAME:
            return True
        if ours.isdisjoint(theirs):
            return False
    return any(_is_slip(*pair) for pair in product(one.identifiers, other.identifiers))


def _is_slip(one: str, other: str) -> bool:
    """Say whether two ids differ by one character or one swap, leading zeros and domains aside."""
    one, other = (fold(each).partition("@")[0].lstrip("0") for each in (one, other))
    while one and one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    is_swapped = one == other[:2][::-1] + other[2:]
    return is_swapped or one[1:] in (other, other[1:]) or one == other[1:]
