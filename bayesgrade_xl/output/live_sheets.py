"""Finds the Policy sheet and the hidden sheets behind each live sheet, and its duplicates."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import NamedTuple

from bayesgrade_xl.spreadsheet.addresses import on_sheet, sheet_of
from bayesgrade_xl.spreadsheet.editing.book import Book, first_sheet_in, unused_name
from bayesgrade_xl.spreadsheet.editing.worksheet import Worksheet

POLICY, TABLES = "Policy", "Bayes Tables"
ALL_WELL, PROBLEM = "Bayes status: OK", "Bayes problem: "
"""What a live sheet's status cell says, and how it starts when the grades cannot be trusted."""

_MARKS = ("Bayesgrade_Policy_v1", "Bayesgrade_Working", "Bayesgrade_Tables", "Bayesgrade_Test")
"""The defined names through which a later export finds each sheet, whatever it is called then."""
_EMPTIED = f"{PROBLEM}this sheet has no grades of its own yet. Export it."


class Support(NamedTuple):
    """The sheets behind one gradebook sheet. One that does not exist has an empty name."""

    number: int
    policy: str
    working: str
    tables: str
    test: str

    def named(self, book: Book, tab: str) -> "Support":
        """Choose names for the sheets that do not exist yet."""
        policy = POLICY if self.number == 1 else f"{POLICY} for {tab}"
        wanted = (policy, "Bayes Working", TABLES, "Bayes Test")
        pairs = zip(self[1:], wanted, strict=True)
        return Support(self.number, *(name or unused_name(new, book.sheets) for name, new in pairs))

    def mark(self, book: Book) -> None:
        """Let later exports find the sheets."""
        for mark, name in zip(_marks(self.number), self[1:], strict=True):
            book.define(mark, on_sheet(name, "$A$1"))


def supports_in(book: Book) -> list[Support]:
    """Return the sheets of every earlier export."""
    found = []
    for number in takewhile(lambda number: any(map(book.name, _marks(number))), count(1)):
        sheets = (sheet_of(book.name(mark) or "") for mark in _marks(number))
        found.append(Support(number, *(name if name in book.sheets else "" for name in sheets)))
    return found


def support_of(book: Book, tab: str) -> Support:
    """Return the sheets that work on this gradebook sheet, or a place for new ones."""
    earlier = supports_in(book)
    own = (each for each in earlier if _sheet_read_by(book, each) == tab)
    return next(own, Support(len(earlier) + 1, "", "", "", ""))


def _marks(number: int) -> list[str]:
    return [mark if number == 1 else f"{mark}_{number}" for mark in _MARKS]


def _sheet_read_by(book: Book, support: Support) -> str | None:
    """Return the gradebook sheet that the formulas refer to, since they follow any renaming."""
    formulas = book.formulas_in(support.working) if support.working else ()
    return next(filter(None, (first_sheet_in(formula) for _, formula in formulas)), None)


def empty_borrowed_grades(book: Book, tab: str) -> Iterator[str]:
    """Empty the results of each sheet but `tab` that shows another's, and yield a notice for it.

    A duplicate of a live sheet does that, since its formulas still look at the original's working.
    """
    supports = supports_in(book)
    ours = {name for each in supports for name in each[1:]}
    owners = {
        name: _sheet_read_by(book, each)
        for each in supports
        for name in filter(None, (each.working, each.tables))
    }
    for name in [name for name in book.sheets if owners and name not in {*ours, tab}]:
        borrowed = {
            cell: _EMPTIED if PROBLEM in formula else None
            for cell, formula in book.formulas_in(name)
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
