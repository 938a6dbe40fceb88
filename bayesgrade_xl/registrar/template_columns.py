"""Finds a template's students by their ids, and the column that takes their grades."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.errors import OutputError, Problem, did_you_mean, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.gradebook.matching import described
from bayesgrade_xl.gradebook.name_fit import name_words
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import Grid, column_letters

_KINDS = ("school_id", "login", "email", "lms_id")
_PLAIN_HEADINGS = ("grade", "final grade", "roster grade", "course grade", "letter grade")
_LETTERS_OFFERED = 26


class Listing(NamedTuple):
    """The students on one sheet of a template."""

    grid: Grid
    id_column: int
    students: dict[int, int]
    """Each matched row's index into the class."""

    @property
    def header_row(self) -> int | None:
        """The row of headings, above the class and above any rows of other students."""
        rows = self.grid.rows
        above = [row for row in range(min(self.students)) if rows[row][self.id_column].strip()]
        worded = [row for row in above if _has_word_grade(rows[row])]
        without_digits = [x for x in above if not re.search(r"[\d@]", rows[x][self.id_column])]
        return max(worded, default=max(without_digits, default=None))

    @property
    def headings(self) -> list[str]:
        header = self.header_row
        return [] if header is None else [each.strip() for each in self.grid.rows[header]]

    @property
    def other_rows(self) -> list[int]:
        """The rows under the headings whose ids are nobody's in the class."""
        first = 0 if self.header_row is None else self.header_row + 1
        rows = range(first, len(self.grid.rows))
        filled = (row for row in rows if self.grid.rows[row][self.id_column].strip())
        return [row for row in filled if row not in self.students]


def find_students(grid: Grid, students: Sequence[Student], named: str | None) -> Listing | None:
    """Return the column that holds most of the class's ids, unless another contradicts it."""
    indexes = [_index(students, kind) for kind in _KINDS]
    listings = []
    for at, cells in enumerate(zip(*grid.rows, strict=True)):
        keys = list(map(_key, cells))
        by_kind = [{row: x[key] for row, key in enumerate(keys) if key in x} for x in indexes]
        matches = max(by_kind, key=len)
        # A column that repeats one value, like a section's number, is not one of ids.
        if matches and 2 * len(set(matches.values())) >= len(matches):
            listings.append(Listing(grid, at, matches))
    if named:
        listings = [x for x in listings if x.id_column in _columns_called(named, x.headings)]
    if not listings:
        return None
    best = max(listings, key=lambda each: len(each.students))
    for other in listings:
        differ = sum(best.students.get(row, who) != who for row, who in other.students.items())
        if 2 * differ > len(other.students) and 2 * len(other.students) > len(best.students):
            both = " and ".join(column_letters(each.id_column) for each in (best, other))
            problem = f"The columns {both} both hold this class's ids, but of different students."
            raise OutputError.at(grid.whole, problem, "Name the right one with `id_column`.")
    return best


def mismatched_names(listing: Listing, students: Sequence[Student]) -> Iterator[Problem]:
    """Where a template has names, find the rows in which the id is of somebody else."""
    grid, known = listing.grid, {word for each in students for word in name_words(each.name)}
    words = {row: set().union(*map(name_words, grid.rows[row])) for row in listing.students}
    everywhere = set.intersection(*words.values()) if len(words) > 1 else set()
    known = {word for word in known - everywhere if len(word) > 1 and not word.isdecimal()}
    if 2 * sum(not known.isdisjoint(each) for each in words.values()) <= len(words):
        return
    for row, who in listing.students.items():
        own = name_words(students[who].name)
        # A registrar may write a name from another alphabet in Latin letters.
        if own and "".join(own).isascii() and own.isdisjoint(words[row]):
            yield Problem(
                grid.place(row, listing.id_column),
                f"This is the id of {described(students[who])}, but the row has another name.",
                "Check that the files use the same ids. If they do, write the name alike in both.",
            )


def find_grade_column(listing: Listing, named: str | None, is_whole_course: bool) -> int:
    """Return the column that was named, or the only one that is plainly headed as the grade."""
    headings, place = listing.headings, listing.grid.whole
    worded = [at for at, each in enumerate(headings) if _has_word_grade([each])]
    choices = [headings[at] for at in worded] or list(filter(None, headings))
    fix = "Name it with `grade_column`, by its heading or its letter."
    fix += f" The likeliest headings are: {listed(choices)}." * bool(choices)
    if named:
        found = _columns_called(named, headings)
        if len(found) != 1:
            problem = f"{'More than one' if found else 'No'} column is headed '{named}'."
            raise OutputError.at(place, problem, did_you_mean(named, headings) * (not found) + fix)
    else:
        found = [at for at in worded if " ".join(_words(headings[at])) in _PLAIN_HEADINGS]
        # A mid-term grade may belong under Midterm Grade, although Final Grade is there too.
        if len(found) != 1 or not (is_whole_course or len(worded) == 1):
            raise OutputError.at(place, "Does not show which column takes these grades.", fix)
    if found[0] == listing.id_column:
        raise OutputError.at(place, f"Column {column_letters(found[0])} holds the ids.", fix)
    return found[0]


def _columns_called(name: str, headings: Sequence[str]) -> list[int]:
    """Go by the heading, or else by the letter, which may be past the last filled column."""
    letters = map(column_letters, range(max(len(headings), _LETTERS_OFFERED)))
    by_heading = [at for at, each in enumerate(headings) if fold(each) == fold(name)]
    return by_heading or [at for at, each in enumerate(letters) if each == name.strip().upper()]


def _index(students: Sequence[Student], kind: str) -> dict[str, int]:
    """One who has left is known only by what the adjustments call them, of whatever kind."""
    keys = [_key(getattr(x, kind) if x.name or x.identifiers else x.id) for x in students]
    bearers = Counter(keys)
    return {key: at for at, key in enumerate(keys) if key and bearers[key] == 1}


def _key(text: str) -> str:
    """A spreadsheet drops the zeros before a number, and an apostrophe may guard against that."""
    key = text.strip().removeprefix("'").casefold()
    return key.lstrip("0") or key if key.isdecimal() else key


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


def _has_word_grade(cells: Sequence[str]) -> bool:
    return any("grade" in _words(each) for each in cells)
