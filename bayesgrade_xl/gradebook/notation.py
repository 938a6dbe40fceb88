"""Works out whether a file's 1,234 is about one or about a thousand, and never guesses."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import TWO_WAYS, marks_used, read_entry, unreadable
from bayesgrade_xl.gradebook.model import Entry, State
from bayesgrade_xl.spreadsheet.grid import Grid

_OTHER = {".": ",", ",": "."}
_ROWS_TRIED_FIRST = 20


class Notation(NamedTuple):
    """How one file writes numbers."""

    mark: str
    """The decimal mark that it mostly uses."""
    two_ways: Mapping[str, str]
    """For the sign in 1.234 or 1,234, the decimal mark to read it under, where that is known."""

    def read(self, text: str) -> Entry:
        """Return what a cell means. 8.5 and 8,5 each have one meaning, whatever the file."""
        if found := TWO_WAYS.fullmatch(text):
            if mark := found[1] if "%" in text else self.two_ways.get(found[1]):
                return read_entry(text, mark)
            problem = f"'{text.strip()}' can be read two ways: '{found[1]}' may mark thousands."
            return unreadable(
                text, problem, "Put 'decimal: dot' or 'decimal: comma' in the policy."
            )
        entry = read_entry(text, self.mark)
        if entry.state is State.UNREADABLE:
            return read_entry(text, _OTHER[self.mark])
        return entry

    def number(self, text: str) -> float | None:
        """Return the number that a text is, if it is one."""
        entry = self.read(text)
        return entry.amount if entry.state is State.SCORED else None


def notation_of(
    grid: Grid, declared: str | None = None, first_row: int = 0, skipped: Collection[int] = ()
) -> Notation:
    """Go by the policy's `decimal`, or else by the numbers outside the skipped columns."""
    mark = {"dot": ".", "comma": ",", None: None}[declared]
    if mark:
        return Notation(mark if grid.format == "csv" else ".", dict.fromkeys(".,", mark))
    if grid.format != "csv":
        # A workbook's real numbers always come with a dot, so only commas show how it types text.
        commas = (text for text in _texts(grid.rows[first_row:], skipped) if "," in text)
        return Notation(".", {",": ","} if marks_used(commas)[","] else {".": "."})
    seen = marks_used(_texts(grid.rows[first_row : first_row + _ROWS_TRIED_FIRST], skipped))
    if not any(seen.values()):
        seen = marks_used(_texts(grid.rows[first_row + _ROWS_TRIED_FIRST :], skipped))
    if not any(seen.values()):
        return Notation(",", {}) if grid.dialect.delimiter == ";" else Notation(".", {".": "."})
    mark = max(seen, key=seen.__getitem__)
    return Notation(mark, dict.fromkeys(mark if all(seen.values()) else ".,", mark))


def _texts(rows: Iterable[list[str]], skipped: Collection[int]) -> set[str]:
    columns = (cells for at, cells in enumerate(zip(*rows, strict=True)) if at not in skipped)
    return set(chain.from_iterable(columns))
