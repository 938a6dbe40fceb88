"""Gathers each child's guardians from a roster, the gradebook and the rest of its workbook."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from bayesgrade_xl.errors import GradebookError, MailError, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.addresses import AddressLookup
from bayesgrade_xl.mail.guardian_tables import GuardianTable, Reading
from bayesgrade_xl.output.sources import Source
from bayesgrade_xl.spreadsheet.reading import read_grid, read_grids

HEADING_FIX = "Head each column of their addresses like Parent Email or Guardian 2 Email."


class Guardians:
    """The guardians of one class. A child who is in the roster has no others."""

    def __init__(self, students: Sequence[Student], sources: Sequence[Source]) -> None:
        self._students, self._sources = students, sources
        self._sheets = [each.sheet for each in sources if each.sheet]
        self.found: dict[str, list[AddressLookup]] = {}
        """Each address or its problem, by the child's id."""
        self.notes: list[str] = []
        """Which columns were used, and which were not."""

    def add_roster(self, path: Path) -> None:
        self._add([], [GuardianTable(grid) for grid in read_grids(path)])

    def add_gradebooks(self, home: Path) -> None:
        """Read the files as they are now, so a corrected address needs no new grading."""
        graded, others = [], []
        for path in dict.fromkeys(each.path for each in self._sources):
            own = {each.sheet: each for each in self._sources if each.path == path}
            try:
                graded += [
                    GuardianTable(read_grid(home / path, sheet, source.encoding), source)
                    for sheet, source in own.items()
                ]
                rest = () if None in own else read_grids(home / path)
                others += [GuardianTable(grid) for grid in rest if grid.sheet not in own]
            except GradebookError as error:
                self.notes.append(f"No guardians were read from {error}")
        self._add(graded, others)

    def _add(self, graded: Sequence[GuardianTable], others: Sequence[GuardianTable]) -> None:
        for table in (*graded, *others):
            if table.unclear_headings:
                self.notes.append(
                    f"Not used for guardians, as the heading does not say that it is theirs: "
                    f"{listed(table.unclear_headings, 4)} in {table.name}."
                )
        readings = [each.read(self._students, self._sheets) for each in graded if each.columns]
        readings += self._of_this_class([each for each in others if each.columns], bool(readings))
        found: dict[str, list[AddressLookup]] = defaultdict(list)
        for reading in readings:
            self.notes.append(reading.note)
            for id_, lookups in reading.found.items():
                found[id_] += lookups
        self.found = {id_: _each_once(own) for id_, own in found.items()} | self.found

    def _of_this_class(self, tables: Sequence[GuardianTable], has_own: bool) -> Iterator[Reading]:
        """Pass over the sheets that may be other classes', which can repeat our ids and names."""
        is_alone = len(tables) == 1 and not has_own
        for table in tables:
            try:
                reading = table.read(self._students, self._sheets)
            except MailError:
                if is_alone:
                    raise
                doubt = "its ids stand beside other students' names"
            else:
                known, doubt = len(reading.found), ""
                if known < reading.strays and 2 * known < len(self._students):
                    doubt = f"its rows fit only {known:,} of this class, and most are for others"
                elif not (is_alone or reading.has_names):
                    doubt = "it has no students' names, and may be another class's list"
                else:
                    yield reading
            if doubt:
                self.notes.append(f"Not used for guardians, as {doubt}: {table.name}.")


def _each_once(lookups: Sequence[AddressLookup]) -> list[AddressLookup]:
    once: dict[str, AddressLookup] = {}
    for each in lookups:
        once.setdefault(each.address.lower() or each.problem, each)
    return list(once.values())
