"""A sheet with its headings and rows found, from which each layout is built and then checked."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from bayesgrade_xl.errors import GradebookError, Problem, listed
from bayesgrade_xl.gradebook.dates import read_due_dates
from bayesgrade_xl.gradebook.entries import WORDS, Notation, notation_of
from bayesgrade_xl.gradebook.model import MOST_PROBLEMS, Column, Companions, Layout, Role, State
from bayesgrade_xl.gradebook.plain_sheet.header import find_header
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, NAMES, with_named
from bayesgrade_xl.gradebook.plain_sheet.rows.sorting import Rows
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.spreadsheet.grid import Grid

_STUDENTS_SAMPLED = 120


class NotAGradebookError(GradebookError):
    """A sheet has no students, unlike a gradebook that has a fault."""


class Table:
    """With `by_contents`, the cells may show who the students are, where the headings do not."""

    def __init__(self, grid: Grid, policy: Policy, by_contents: bool = False) -> None:
        self.grid, self.policy = grid, policy
        given = policy.columns.model_dump(exclude_none=True) if policy.columns else {}
        self._named = {"school_id" if key == "id" else key: text for key, text in given.items()}
        self.header = find_header(grid, self._named, by_contents)
        self.headings = self.header.headings
        self.warnings: list[Problem] = []

    @property
    def identity(self) -> Mapping[str, int]:
        return self.header.identity

    @property
    def has_identity(self) -> bool:
        return any(field in self.identity for field in (*NAMES, *IDENTIFIERS))

    def identify(self, **columns: int) -> None:
        """Correct the identity columns from what the layout knows, before any row is read."""
        kept = {field: at for field, at in self.identity.items() if at not in columns.values()}
        identity = with_named(kept | columns, self.headings, self._named)
        self.header = self.header._replace(identity=identity)
        self.__dict__.pop("rows", None)  # they are sorted again when next asked for

    @cached_property
    def notation(self) -> Notation:
        skipped = set(self.identity.values())
        return notation_of(self.grid, self.policy.decimal, self.header.row + 1, skipped)

    @cached_property
    def rows(self) -> Rows:
        if not self.has_identity:
            shown = listed([text[:30] for text in self.headings if text])
            example = next(filter(None, self.headings), "Student")[:30]
            problem = f"No column says who the students are. The headings are: {shown}."
            fix = f'Head one Student or ID, or put in the policy: columns: {{id: "{example}"}}.'
            if all(text[:1].isdigit() for text in self.headings[1:] if text):
                fix = "If those are a student's scores, add a row of headings above them."
            raise NotAGradebookError.at(self.grid.place(self.header.row), problem, fix)
        rows = Rows(self.grid, self.header, self.notation, self.policy)
        if rows.points is None:
            return rows
        # Whatever its heading, a column with points possible is an item.
        points = self.grid.rows[rows.points]
        items = {field for field, at in self.identity.items() if self.number(points[at])}
        items -= self._named.keys()
        identity = {field: at for field, at in self.identity.items() if field not in items}
        if not items or identity.keys() <= {"section"}:
            return rows
        self.header = self.header._replace(identity=identity)
        return Rows(self.grid, self.header, self.notation, self.policy)

    @cached_property
    def sample(self) -> list[int]:
        """The rows of all the students, or of enough, whatever their order in the sheet."""

        def key(row: int) -> tuple[int, list[str]]:
            who = [self.grid.rows[row][at] for at in self.identity.values()]
            return zlib.crc32("".join(who).encode(errors="replace")), who

        return sorted(self.rows.students, key=key)[:_STUDENTS_SAMPLED]

    def texts(self, column: int, most: int | None = None) -> list[str]:
        """Return the students' cells in a column."""
        return [self.grid.rows[at][column] for at in self.rows.students[:most]]

    def any_number(self, texts: Iterable[str]) -> bool:
        return any(self.number(text) is not None for text in texts)

    def number(self, text: str) -> float | None:
        return self.notation.number(text)

    def column(self, at: int, name: str, points: float | None, role: Role) -> Column:
        return Column(name.strip(), self.headings[at], at, points, role)

    def layout(
        self,
        lms: str,
        columns: Iterable[Column],
        companions: Mapping[int, Companions] | None = None,
        words: Mapping[str, State] | None = None,
    ) -> Layout:
        """Finish a layout, or raise GradebookError for the rows that do not fit it."""
        rows = self.rows
        found = sorted(columns, key=lambda column: column.position)
        if due := rows.labelled.get("due"):
            texts = [self.grid.rows[due[0]][column.position] for column in found]
            dates = read_due_dates(texts, list(self.policy.due.values()))
            found = [each._replace(due=date) for each, date in zip(found, dates, strict=True)]
        items = [column.position for column in found if column.role is Role.ASSIGNMENT]
        scored = items or [column.position for column in found if column.role is Role.OPTIONAL]
        if not rows.students:
            fix = "Check that it is the right file, with a row for each student."
            place = self.grid.place(self.header.row)
            raise NotAGradebookError.at(place, "No student follows the headings.", fix)
        problems = [*self._uneven_rows(), *rows.problems, *self._nameless_rows(scored)]
        problems += self._conflicting_points(items)
        if problems:
            raise GradebookError(problems[:MOST_PROBLEMS])
        self.warnings += rows.warnings
        places = (self.header.row, rows.students, self.identity, tuple(found), rows.points)
        return Layout(lms, *places, companions or {}, {**WORDS, **(words or {})})

    def _uneven_rows(self) -> Iterator[Problem]:
        """Find the rows whose cells may have slid sideways, or been cut off."""
        grid, widths = self.grid, self.grid.widths
        if not widths:
            return
        rows = sorted([*self.rows.students, *self.rows.labelled.get("points", [])])
        last_heading = max((at + 1 for at, text in enumerate(self.headings) if text), default=0)
        headed = max(widths[self.header.row], last_heading)
        usual = Counter(widths[at] for at in rows).most_common(1)[0][0]
        fix = f"Put quotation marks around a cell that holds '{grid.dialect.delimiter}'."
        for at in rows:
            if widths[at] > headed and (widths[at] > usual or any(grid.rows[at][headed:])):
                problem = f"Has {widths[at]} cells, but the header has {headed}."
                yield Problem(grid.place(at), problem, fix)
        shorter = [at for at in rows if widths[at] < last_heading]
        # Some programs leave out a row's trailing blanks. So a short row is a fault only if another
        # row does end in a blank, or if the file ends in the middle of it.
        keeps_blanks = any(widths[at] == headed and not grid.rows[at][headed - 1] for at in rows)
        ends_a_line = grid.data.rstrip(b"\0").endswith((b"\n", b"\r"))
        is_cut_off = shorter == [len(widths) - 1] and not ends_a_line
        if len(shorter) == 1 and (keeps_blanks or is_cut_off):
            problem = f"Has {widths[shorter[0]]} cells, but the header has {headed}."
            fix = "If the file was cut off, export it again. Otherwise add the missing separators."
            yield Problem(grid.place(shorter[0]), problem, fix)

    def _nameless_rows(self, scored: Collection[int]) -> Iterator[Problem]:
        cells, rows = self.grid.rows, self.rows
        lost = [at for at in rows.nameless if self.any_number(cells[at][k] for k in scored)]
        fix = "Add the student's name or id, or a label such as 'Points Possible' or 'Average'."
        for at in (at for at in lost if not any(at in each for each in rows.labelled.values())):
            yield Problem(self.grid.place(at), "Has scores, but does not say whose.", fix)

    def _conflicting_points(self, items: Collection[int]) -> Iterator[Problem]:
        first, *others = self.rows.labelled.get("points") or [0]
        rows = self.grid.rows
        for at in others:
            if any(self.number(rows[at][k]) != self.number(rows[first][k]) for k in items):
                problem = f"Gives other points possible than row {first + 1}."
                yield Problem(self.grid.place(at), problem, "Keep one of the two rows.")
