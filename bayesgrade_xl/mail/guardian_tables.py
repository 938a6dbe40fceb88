"""Reads guardians' addresses from one table. No column's owner and no row's child is guessed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.gradebook.address_columns import Owner, mentions_guardians, owner_of, owners
from bayesgrade_xl.gradebook.entries import NO_VALUE
from bayesgrade_xl.gradebook.plain_sheet.header import Header, find_header
from bayesgrade_xl.gradebook.plain_sheet.identity import NAMES, identity_in
from bayesgrade_xl.mail import roster
from bayesgrade_xl.mail.addresses import AddressLookup, read_addresses
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.sources import Source
from bayesgrade_xl.spreadsheet.grid import Grid

_CHILD = re.compile(r"\b(?:child|pupil|learner|student)(?:['’]s)?(?![a-z])")
_TELLS_NAMESAKES_APART = re.compile(
    r"(?:student )?(?:class|homeroom|form|grade|grade level|year|room|dob|date of birth|birthdate)"
)
_FORBIDS = re.compile(r"do ?n.t (?:e-?mail|contact|mail|send)|\bno contact|opt.?(?:ed.)?out")
_PERMITS = re.compile(
    r"receives?\b|consent|custod|opt.?in|contact allowed|(?:may|can|ok to) contact"
)
_NO = ("no", "n", "false", "0")
_FIX = "Correct these rows of guardians"


class GuardianTable:
    """A roster, a sheet that was graded, or another sheet of its workbook."""

    def __init__(self, grid: Grid, source: Source | None = None) -> None:
        self.name = f"{grid.path.name}{f', sheet {grid.sheet}' if grid.sheet else ''}"
        header = find_header(grid, source.identity if source else {}, by_contents=bool(source))
        if source is None:
            header = header._replace(identity=_childs_columns(grid, header))
        self._grid, self._header = _with_merged_cells_filled(grid), header
        self._is_list = source is None
        self._body = self._grid.rows[header.row + 1 :]
        title = roster.title_of(grid) if source is None else None
        owner = owners(header, "families" if source and source.is_a_study else title)
        self._owners: dict[int, Owner] = {
            at: owner[at] for at in owner if any("@" in cells[at] for cells in self._body)
        }
        self.columns = [at for at, whose in self._owners.items() if whose == "guardian"]

    @property
    def unclear_headings(self) -> list[str]:
        """The columns of addresses that are said to be neither the guardians' nor the students'."""
        own = self._header.identity.values() if self.columns else ()
        return [
            f"'{self._header.headings[at]}'"
            for at, whose in self._owners.items()
            if whose == "unclear" or (whose == "unsaid" and at not in own)
        ]

    def read(self, students: Sequence[Student], sheets: Sequence[str]) -> "Reading":
        """Match the rows to the class. `sheets` names the sheets that were graded.

        Raises:
            MailError: If most rows contradict the gradebook.
        """
        cells = [list(self._address_cells(row)) for row in range(len(self._body))]
        fields = dict(self._header.identity)
        if fields.get("email") in self.columns:
            del fields["email"]
        texts = [" ".join(text for _, text in own) for own in cells]
        rows, is_by_name = roster.match_rows(self._grid, self._header, fields, texts, students)
        doubts = self._settle_namesakes(rows, students, sheets) if is_by_name else {}
        pairs = [(at, each) for at, row in enumerate(rows) if row.address for each in row.students]
        conflicts = (
            {} if is_by_name else dict([*roster.name_conflicts(rows, students, pairs)][::-1])
        )
        roster.refuse_another_class(self._grid.path, rows, students, pairs, conflicts)
        found: dict[str, list[AddressLookup]] = defaultdict(list)
        for at, student in pairs:
            problem = conflicts.get(at) or doubts.get(at) or self._objection(at)
            if len(rows[at].students) > 1:
                problem = "fits more than one student"
            own = self._lookups(at, cells[at])
            refusal = AddressLookup("", f"{rows[at].place}: {problem}", _FIX)
            found[students[student].id] += [refusal] if problem else own
        strays = [str(row.place.line) for row in rows if row.address and not row.students]
        headings = listed([f"'{self._header.headings[at]}'" for at in self.columns], 4)
        note = f"Guardians are from {self.name}: {headings}."
        if strays:
            note += (
                f" Not used, for want of a student of this class: "
                f"{counted(len(strays), 'row')} ({listed(strays, 6)})."
            )
        has_names = is_by_name or any(row.name for row in rows)
        return Reading(found, note, len(strays), has_names)

    def _address_cells(self, row: int) -> Iterator[tuple[int, str]]:
        for at in self.columns:
            text = self._body[row][at].strip()
            # A column headed `Mother` may have a name or a telephone number in other rows.
            is_meant = "@" in text or "mail" in fold(self._header.headings[at])
            if text and is_meant and text not in NO_VALUE:
                yield at, text

    def _lookups(self, row: int, cells: Sequence[tuple[int, str]]) -> Iterator[AddressLookup]:
        for at, text in cells:
            place = self._grid.place(self._header.row + 1 + row, at)
            for each in read_addresses(text):
                yield AddressLookup("", f"{place}: {each.problem}", _FIX) if each.problem else each

    def _objection(self, row: int) -> str:
        """Give any sign that this guardian is not to be written to."""
        if self._is_list and self._header.row + 1 + row in self._grid.hidden_rows:
            return "is hidden"
        for heading, cell in zip(self._header.headings, self._body[row], strict=True):
            if not (answer := fold(cell)):
                continue
            is_forbidden = _FORBIDS.search(fold(heading)) and answer not in _NO
            is_withheld = answer in _NO and _PERMITS.search(fold(heading))
            if is_forbidden or is_withheld or _FORBIDS.search(answer):
                return f"has {cell.strip()[:40]!r} under {heading!r}"
        return ""

    def _settle_namesakes(
        self, rows: list[roster.Row], students: Sequence[Student], sheets: Sequence[str]
    ) -> dict[int, str]:
        """Find the rows that may be a namesake's, since a list may cover a whole school."""
        doubts: dict[int, str] = {}
        for at, heading in enumerate(self._header.headings):
            is_section = at == self._header.identity.get("section")
            if not (is_section or _TELLS_NAMESAKES_APART.fullmatch(fold(heading))):
                continue
            values = [fold(cells[at]) for cells in self._body]
            ours = [{fold(each.section), *map(fold, sheets)} - {""} for each in students]
            names_our_class = not set(values).isdisjoint(set().union(*ours))
            seen: dict[int, set[str]] = defaultdict(set)
            for number, (row, value) in enumerate(zip(rows, values, strict=True)):
                if value and names_our_class:
                    fitting = [each for each in row.students if value in ours[each]]
                    rows[number] = row._replace(students=fitting)
                for each in rows[number].students if value else ():
                    seen[each].add(value)
            for number, row in enumerate(rows):
                if any(len(seen[each]) > 1 for each in row.students):
                    doubts[number] = f"may be a namesake's: rows of this name differ in {heading!r}"
        return doubts


class Reading(NamedTuple):
    """What one table gives for a class."""

    found: dict[str, list[AddressLookup]]
    """By the child's id."""
    note: str
    strays: int
    """How many rows with an address are for nobody in the class."""
    has_names: bool
    """It names the children, so its ids could be checked."""


def _childs_columns(grid: Grid, header: Header) -> dict[str, int]:
    """Find the columns that say who the child is. Beside `Student`, a bare `Name` is a parent's."""
    headings = []
    for group, text in zip(header.groups, map(fold, header.headings), strict=True):
        if mentions_guardians(text):
            headings.append("student" if text.endswith(" of") else "")
        elif owner_of(text) == "student" or not mentions_guardians(group):
            headings.append(_CHILD.sub("student", text))
        else:
            headings.append("")
    if "student" in headings:
        at = headings.index("student")
        cells = [row[at] for row in grid.rows[header.row + 1 :] if row[at]]
        holds_ids = 2 * sum(any(map(str.isdecimal, cell)) for cell in cells) > len(cells)
        headings[at] = "student id" if holds_ids else "student name"
    says_student = identity_in([text * ("student" in text) for text in headings], {})
    fields = identity_in(headings, {})
    if says_student.keys() & set(NAMES):
        fields = {field: at for field, at in fields.items() if field not in NAMES}
    return fields | says_student


def _with_merged_cells_filled(grid: Grid) -> Grid:
    """Repeat a cell down the rows that it is merged over, as a child's name is over two parents."""
    rows = list(grid.rows)
    for down, across in grid.merged:
        at = across.start
        for row in range(down.start + 1, min(down.stop, len(rows))) if at < len(rows[0]) else ():
            rows[row] = [*rows[row][:at], rows[down.start][at], *rows[row][at + 1 :]]
    return grid._replace(rows=rows)
