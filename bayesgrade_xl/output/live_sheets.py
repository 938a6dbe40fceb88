"""Finds the Policy sheet and the hidden sheets that belong to each live gradebook sheet."""

from itertools import count
from typing import NamedTuple

from bayesgrade_xl.spreadsheet.addresses import on_sheet
from bayesgrade_xl.spreadsheet.editing.book import Book, unused_name
from bayesgrade_xl.spreadsheet.editing.stored_formulas import first_sheet_in, formulas_in

POLICY, TABLES = "Policy", "Bayes Tables"
ALL_WELL, PROBLEM = "Bayes status: OK", "Bayes problem: "
"""What a live sheet's status cell says, and how it starts when the grades cannot be trusted."""

_MARKS = ("Bayesgrade_Policy_v1", "Bayesgrade_Working", "Bayesgrade_Tables", "Bayesgrade_Test")
"""The defined names through which a later export finds each sheet, whatever it is called then."""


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
    for number in count(1):
        if not any(map(book.name, _marks(number))):
            break
        found.append(Support(number, *(book.sheet_marked(mark) or "" for mark in _marks(number))))
    return found


def support_of(book: Book, tab: str) -> Support:
    """Return the sheets that work on this gradebook sheet, or a place for new ones."""
    earlier = supports_in(book)
    own = (each for each in earlier if sheet_read_by(book, each) == tab)
    return next(own, Support(len(earlier) + 1, "", "", "", ""))


def _marks(number: int) -> list[str]:
    return [mark if number == 1 else f"{mark}_{number}" for mark in _MARKS]


def sheet_read_by(book: Book, support: Support) -> str | None:
    """Return the gradebook sheet that the formulas refer to, since they follow any renaming."""
    formulas = formulas_in(book, support.working) if support.working else ()
    return next(filter(None, (first_sheet_in(formula) for _, formula in formulas)), None)
