"""Finds the changes on a Policy sheet that the policy file lacks, so that none is forgotten."""

import io
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.entries import read_entry
from bayesgrade_xl.gradebook.model import Sheet, State
from bayesgrade_xl.headings import CHECK
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.as_workbook import reporting_damage
from bayesgrade_xl.output.live_sheets import POLICY, TABLES, support_of, supports_in
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.spreadsheet.addresses import Area
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.package import seal_of
from bayesgrade_xl.spreadsheet.grid import Grid
from bayesgrade_xl.spreadsheet.reading import tabs_of
from bayesgrade_xl.workbook.form import Form
from bayesgrade_xl.workbook.policy_sheet import ONLY_ON_THE_SHEET, Settings
from bayesgrade_xl.workbook.refusals import WorkbookError, refuse
from bayesgrade_xl.workbook.working import Tables

_TABLES = ("Course", "Term", "Category", "Letter", "Item", "Other rules")
_RECORD = ("Policy cell", "Its text at the export")


class _Cell(NamedTuple):
    area: Area
    text: str
    table: str
    label: str
    heading: str
    """Empty for a label, a note, or anything else that is not under a column's heading."""


def record_policy(form: Form, tables: Tables) -> None:
    """Store what the Policy sheet says now, to tell later edits from changes to the file."""
    cells = _cells(form.texts())
    tables.row(_RECORD[0], list(cells))
    tables.row(_RECORD[1], [cell.text for cell in cells.values()])


def refuse_forgotten_edits(plan: Plan, sheet: Sheet, *, only_if_sure: bool = False) -> list[str]:
    """Stop if the sheet's Policy sheet was changed and the policy was not changed to match.

    Without a record of the export, a difference may be a change to the policy file instead.
    With `only_if_sure`, that is let through. Return a notice of anything else that was typed there.
    """
    grid = sheet.grid
    page, before, following = _policy_sheet_of(sheet)
    if page is None or (only_if_sure and not before):
        return []
    form = Settings("", plan, {}).form
    wanted = _cells(_as_on_sheet(form.texts(), plan, grid.sheet or ""))
    problems, others = [], []
    for key, cell in _cells(page.rows).items():
        known = [before.get(key, ""), *([wanted[key].text] if key in wanted else [])]
        if cell.area in following or any(_is_same(cell.text, each) for each in known):
            continue
        if cell.label in ONLY_ON_THE_SHEET and cell.heading:
            continue
        if cell.heading and key in wanted and (before or wanted[key].area in form.inputs):
            problems.append(_disagreement(page, cell, f"has {wanted[key].text}"))
        elif cell.heading and key not in wanted and cell.table == "Letter":
            problems.append(_disagreement(page, cell, "has no such letter"))
        elif before and cell.text:
            others.append(f"{cell.area} ('{cell.text[:40]}')")
    refuse(problems)
    if grid.format != "xlsx" or (before and not others):  # other formats keep the old sheet
        return []
    lacking = f"what was typed in {listed(others)}" if before else "any notes that you typed there"
    return [
        f"The sheet '{page.sheet}' was written anew from the policy file, without {lacking}. "
        f"{grid.path.name} is unchanged."
    ]


def _as_on_sheet(rows: list[list[str]], plan: Plan, sheet: str) -> list[list[str]]:
    """A term's sheet may have been made live by itself, and then calls `Q1 Test` just `Test`."""
    own = {
        name for name, term in plan.policy.terms.items() if fold(term.sheet or "") == fold(sheet)
    }
    names = {
        each.name: each.on_sheet[1]
        for each in plan.items
        if each.on_sheet and each.on_sheet[0] in own
    }
    return [[names.get(row[0], row[0]), *row[1:]] if row else row for row in rows]


def _policy_sheet_of(sheet: Sheet) -> tuple[Grid | None, Mapping[str, str], set[Area]]:
    """Return the Policy sheet, its record, and its cells that still follow another cell."""
    grid = sheet.grid
    if grid.format == "csv":
        return None, {}, set()
    tabs = tabs_of(grid.path, grid.data)
    if grid.format != "xlsx":
        # Only values are read from other formats, so the sheets are known by their usual names.
        workings = [name for name in tabs if name.startswith(TABLES)]
        if not workings or CHECK not in grid.rows[sheet.layout.header_row]:
            return None, {}, set()
        if workings != [TABLES] or POLICY not in tabs:
            problem = f"Its Policy sheet cannot be told from the others in an {grid.format} file."
            raise WorkbookError.at(grid.path, problem, "Save the workbook as xlsx, and use that.")
        return tabs[POLICY].read(), _recorded(tabs[TABLES].read().rows), set()
    with reporting_damage(grid):
        book = Book(grid.data)
        support = support_of(book, grid.sheet or "")
        if not support.policy:
            return None, {}, set()
        following = {area for area, text in book.formulas_in(support.policy) if "$" in text}
    record = _recorded(tabs[support.tables].read().rows if support.tables else [])
    # Release 0.1.0 kept no record, but wrote its one Policy sheet anew before it sealed a file.
    if not record and len(supports_in(book)) == 1 and seal_of(io.BytesIO(grid.data)) is not None:
        return None, {}, set()
    return tabs[support.policy].read(), record, following


def _disagreement(page: Grid, cell: _Cell, in_the_policy: str) -> Problem:
    setting = cell.label if cell.table == "Course" else f"{cell.heading} for {cell.label}"
    problem = f"'{setting}' is {cell.text[:40] or 'empty'} here, but the policy {in_the_policy}."
    fix = "Change the policy file or this cell, so that the two agree."
    return Problem(page.place(cell.area.top, cell.area.left), problem, fix)


def _recorded(rows: Sequence[Sequence[str]]) -> Mapping[str, str]:
    labelled = {row[0]: row[1:] for row in rows}
    return dict(zip(*(labelled.get(label, ()) for label in _RECORD), strict=False))


def _cells(rows: Sequence[Sequence[str]]) -> dict[str, _Cell]:
    """Name each cell by its table, row label and heading, which hold when rows are added."""
    seen: Counter[str] = Counter()
    cells = {}
    table, headings = "", dict[int, str]()
    for at, row in enumerate(rows):
        if at and row and row[0] in _TABLES and not any(rows[at - 1]):
            table, headings = row[0], dict(enumerate(row[1:], 1))
            continue
        for column, text in enumerate(row):
            heading = headings.get(column, "") if row[0] else ""
            if text or heading:
                name = f"{table} / {row[0][:150]} / {heading or column}"
                seen[name] += 1
                cell = _Cell(Area.cell(at, column), text, table, row[0], heading)
                cells[f"{name} / {seen[name]}"] = cell
    return cells


def _is_same(one: str, other: str) -> bool:
    numbers = [_number_in(text) for text in (one, other)]
    return one.casefold() == other.casefold() or math.isclose(*numbers)


def _number_in(text: str) -> float:
    """Return a cell's number, or NaN. A dash is a drop that is not in use, and so counts as 0."""
    entry = read_entry("0" if text == "–" else text, ".")
    amount = entry.amount / (100 if entry.is_percent else 1)
    return amount if entry.state is State.SCORED else math.nan
