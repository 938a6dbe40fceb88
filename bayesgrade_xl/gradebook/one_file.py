"""Builds a Gradebook from one file: its sheet, its layout, its students and their cells."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import GradebookError, Place, Problem, listed
from bayesgrade_xl.gradebook.cells import Cells, student_cells
from bayesgrade_xl.gradebook.entries import is_failure
from bayesgrade_xl.gradebook.model import Column, Gradebook, Layout, Role, Sheet
from bayesgrade_xl.gradebook.own_columns import find_own_columns, with_uploads_marked
from bayesgrade_xl.gradebook.plain_sheet import layout as plain
from bayesgrade_xl.gradebook.plain_sheet.table import NotAGradebookError, Table
from bayesgrade_xl.gradebook.same_item import is_named, with_first_names
from bayesgrade_xl.gradebook.students import read_students
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.reading import read_grids

LayoutFinders = Sequence[Callable[[Table], Layout | None]]
"""Each returns the layout of one LMS's export, and None for any other table."""


class _Contents(IntEnum):
    """What a sheet has. Of a workbook's sheets, the one with the most is the gradebook."""

    NO_STUDENTS = 0
    STUDENTS = 1
    NUMBERS = 2
    ITEMS = 3


class _Candidate(NamedTuple):
    contents: _Contents
    table: Table
    outcome: Layout | GradebookError


def read_file(path: Path, policy: Policy, sheet: str | None, finders: LayoutFinders) -> Gradebook:
    """Read the named sheet, or the only one that is a gradebook."""
    grids = read_grids(path, sheet, policy.encoding)
    table, layout = _choose(path, [_candidate(Table(grid, policy), finders) for grid in grids])
    grid = table.grid
    layout = layout._replace(columns=with_uploads_marked(layout.columns))
    own = find_own_columns(grid, layout, policy.categories)
    headings, wanted = list(map(fold, table.headings)), fold(policy.note_column or "")
    note = headings.index(wanted) if wanted and wanted in headings else None
    columns = [
        column
        for column in layout.columns
        if column.position not in own
        and (column.position != note or column.role is Role.ASSIGNMENT)
    ]
    rows = student_cells(table, layout)
    students = read_students(table, layout, rows)
    cells = Cells(table, layout, rows, columns)
    if problems := [
        *_unread_points(table, layout, columns),
        *_repeated_columns(table, layout, cells),
    ]:
        raise GradebookError(problems)
    is_plain = layout.lms == "plain"
    notes = None
    if note is not None:
        notes = tuple("" if is_failure(row[note]) else row[note].strip() for row in rows)
    return Gradebook(
        (Sheet(grid, layout, layout.student_rows, table.notation.mark, own),),
        students,
        tuple(plain.with_blank_points_marked(cells.columns) if is_plain else cells.columns),
        tuple(cells.entries),
        cells.codes,
        cells.minutes_late,
        notes,
        tuple(map(str, table.warnings)),
    )


def _candidate(table: Table, finders: LayoutFinders) -> _Candidate:
    try:
        of_lms = next(filter(None, (find(table) for find in finders)), None)
        layout = with_first_names(of_lms or plain.find(table), table)
    except NotAGradebookError as error:
        return _Candidate(_Contents.NO_STUDENTS, table, error)
    except GradebookError as error:
        has_points = table.rows.points is not None
        return _Candidate(_Contents.ITEMS if has_points else _Contents.NUMBERS, table, error)
    others = [column for column in layout.columns if column.role is Role.OPTIONAL]
    has_items = any(column.role is Role.ASSIGNMENT for column in layout.columns)
    if has_items or any(is_named(column, table.policy.points) for column in others):
        return _Candidate(_Contents.ITEMS, table, layout)
    texts = (text for column in others for text in table.texts(column.position, 20))
    has_numbers = any(table.number(text) is not None for text in texts)
    return _Candidate(_Contents.NUMBERS if has_numbers else _Contents.STUDENTS, table, layout)


def _choose(path: Path, candidates: list[_Candidate]) -> tuple[Table, Layout]:
    best = max(candidate.contents for candidate in candidates)
    (_, table, outcome), *rivals = [each for each in candidates if each.contents == best]
    if rivals and best > _Contents.NO_STUDENTS:
        names = [str(each.grid.sheet) for each in (table, *(rival.table for rival in rivals))]
        fix = f'Say which to grade in the policy, like sheet: "{names[0]}".'
        raise GradebookError.at(path, f"Has more than one gradebook: {listed(names)}.", fix)
    if isinstance(outcome, GradebookError):
        raise outcome
    others = (each for each in candidates if _Contents.NUMBERS <= each.contents < best)
    if passed := [str(each.table.grid.sheet) for each in others]:
        problem = f"Only the sheet '{table.grid.sheet}' was read, and not: {listed(passed)}."
        table.warnings.append(
            Problem(Place(path.name, path), problem, "The policy's 'sheet' chooses one.")
        )
    return table, outcome


def _unread_points(table: Table, layout: Layout, columns: list[Column]) -> Iterator[Problem]:
    if layout.points_row is None:
        return
    settled = [*table.policy.points, *table.policy.ignore]
    for column in columns:
        text = table.grid.rows[layout.points_row][column.position].strip()
        is_unread = column.role is Role.ASSIGNMENT and column.points is None and text
        if is_unread and not is_named(column, settled):
            entry = table.notation.read(text)
            cell = table.grid.place(layout.points_row, column.position)
            yield Problem(
                cell.reading(f"{cell} (points for {column.name})"),
                entry.problem or f"'{text[:60]}' is not a number of points.",
                entry.fix or "Correct the cell, or give the item 'points' in the policy.",
            )


def _repeated_columns(table: Table, layout: Layout, cells: Cells) -> Iterator[Problem]:
    """Find a column that was pasted twice. Items that merely share a name both count."""
    first: dict[str, int] = {}
    for at, column in enumerate(cells.columns):
        other = first.setdefault(fold(column.heading), at)
        if other == at or column.role is Role.SUMMARY or not column.heading:
            continue
        if column.holds in ("nothing", "text") or is_named(column, table.policy.ignore):
            continue
        place = table.grid.place(layout.header_row, column.position)
        codes = cells.codes[:, at]
        if (codes == cells.codes[:, other]).all() and (codes != codes[0]).any():
            problem = f"Repeats the column '{column.name}', with the same scores."
            yield Problem(place, problem, "Delete one of the two, or rename it if both count.")
        else:
            table.warnings.append(
                Problem(place, f"Two columns are called '{column.name}'. Both count.")
            )
