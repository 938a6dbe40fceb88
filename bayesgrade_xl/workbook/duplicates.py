"""Empties the results on duplicates of a live sheet, which would show other students' grades."""

from collections.abc import Iterator

from bayesgrade_xl.output.live_sheets import PROBLEM, sheet_read_by, supports_in
from bayesgrade_xl.spreadsheet.editing.book import Book
from bayesgrade_xl.spreadsheet.editing.stored_formulas import first_sheet_in, formulas_in
from bayesgrade_xl.spreadsheet.editing.worksheet import Worksheet

_EMPTIED = f"{PROBLEM}this sheet has no grades of its own yet. Export it."


def empty_borrowed_grades(book: Book, tab: str) -> Iterator[str]:
    """Empty the results of each sheet but `tab` that shows another's, and yield a notice for it.

    A duplicate of a live sheet does that, since its formulas still look at the original's working.
    """
    supports = supports_in(book)
    ours = {name for each in supports for name in each[1:]}
    owners = {
        name: sheet_read_by(book, each)
        for each in supports
        for name in filter(None, (each.working, each.tables))
    }
    for name in [name for name in book.sheets if owners and name not in {*ours, tab}]:
        borrowed = {
            cell: _EMPTIED if PROBLEM in formula else None
            for cell, formula in formulas_in(book, name)
            if (PROBLEM in formula or formula.startswith("IFERROR(INDEX("))
            and owners.get(first_sheet_in(formula), name) != name
        }
        if borrowed:
            worksheet = Worksheet(book, name, 0, max(borrowed).top)
            for (row, column, _, _), value in borrowed.items():
                worksheet.write(row, column, value, worksheet.style(row, column))
            worksheet.finish()
            yield (
                f"The sheet '{name}' showed another sheet's grades, so its result columns were "
                f'emptied. To fill them, export again with sheet: "{name}" in the policy.'
            )
