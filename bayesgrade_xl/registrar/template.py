"""Fills the grade column of the registrar's own file, and changes nothing else in it."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import OutputError, Problem, counted, listed
from bayesgrade_xl.gradebook.matching import described
from bayesgrade_xl.names import fold
from bayesgrade_xl.registrar.records import Record
from bayesgrade_xl.registrar.template_columns import (
    Listing,
    find_grade_column,
    find_students,
    mismatched_names,
)
from bayesgrade_xl.spreadsheet.grid import Grid, column_letters
from bayesgrade_xl.spreadsheet.one_column import with_cells
from bayesgrade_xl.spreadsheet.reading import read_grids

_MOST_NAMED = 100
_CELLS_QUOTED = 2


class Template:
    """A registrar's file, with the row of each student of the class who is in it."""

    def __init__(
        self, path: Path, records: Sequence[Record], id_column: str | None, encoding: str | None
    ) -> None:
        self._records, students = records, [each.student for each in records]
        grids = list(read_grids(path, encoding=encoding))
        self.grid = grids[0]
        if self.grid.format not in ("csv", "xlsx"):
            problem = f"Is an {self.grid.format} file, which cannot be filled in without loss."
            raise OutputError.at(path, problem, "Download it, or save it, as xlsx or CSV.")
        found = filter(None, (find_students(grid, students, id_column) for grid in grids))
        # A few matches among many strangers are another class's list, or chance.
        self._listings = [
            each
            for each in found
            if 2 * len(each.students)
            >= min(len(each.students) + len(each.other_rows), len(records))
        ]
        if not self._listings:
            where = f"The column '{id_column}' does not hold" if id_column else "No column holds"
            problem = f"{where} the ids, logins or emails of this class."
            fix = "Check that it is this class's file. Grades are never entered by name, so if "
            fix += "the gradebook lacks the registrar's ids, give a roster with them beside it."
            raise OutputError.at(path, problem, fix)
        misnamed = (x for each in self._listings for x in mismatched_names(each, students))
        if problems := [*self._repeats(), *misnamed]:
            raise OutputError(problems)

    def filled(
        self, column: str | None, letters: Collection[str], *, is_whole_course: bool, replace: bool
    ) -> "Filled":
        """Enter the grades. Another of the course's `letters` needs `replace`; a mark stays."""
        data, entered, headings = self.grid.data, 0, []
        kept: list[str] = []
        replaced: list[str] = []
        ours = set(map(fold, letters))
        for listing in self._listings:
            at = find_grade_column(listing, column, is_whole_course)
            heading = "".join(listing.headings[at : at + 1])
            headings.append(f"'{heading}'" if heading else f"column {column_letters(at)}")
            cells, marks = {}, []
            for row, who in listing.students.items():
                student, grade, *_ = self._records[who]
                old = "".join(listing.grid.rows[row][at : at + 1]).strip()
                change = f"{described(student)} has {old[:20]} there and {grade or 'none'} here"
                if fold(old) == fold(grade):
                    entered += bool(grade)
                elif old and (fold(old) not in ours or not grade):
                    marks.append(change)
                else:
                    cells[row] = grade
                    replaced += [change] * bool(old)
            if len(marks) > max(len(listing.students) / 2, 1):
                problem = f"Under {headings[-1]} it has something else for most of the class: "
                fix = "Name another column with `grade_column`, or empty this one."
                raise OutputError.at(listing.grid.whole, f"{problem}{listed(marks, 2)}.", fix)
            data = with_cells(listing.grid._replace(data=data), at, cells)
            entered += len(cells)
            kept += marks
        if replaced and not replace:
            problem = f"Has other grades already: {listed(replaced, _MOST_NAMED)}."
            raise OutputError.at(self.grid.whole, problem, "To overwrite them, give `replace`.")
        notes = [*self._about_marks(kept, replaced), *self._on_one_list()]
        return Filled(data, entered, listed(list(dict.fromkeys(headings))), notes)

    def _repeats(self) -> Iterator[Problem]:
        """A second row may be for another course or term."""
        first: dict[int, str] = {}
        for listing in self._listings:
            for row, who in listing.students.items():
                place = listing.grid.place(row)
                if first.setdefault(who, place) != place:
                    problem = f"{described(self._records[who].student)} is also in {first[who]}."
                    yield Problem(place, problem, "Keep only this course's rows and sheets.")

    def _about_marks(self, kept: list[str], replaced: list[str]) -> Iterator[str]:
        name = self.grid.path.name
        if kept:
            yield f"The marks that {name} has already were kept: {listed(kept, _MOST_NAMED)}."
        if replaced:
            yield f"Grades in {name} were overwritten: {listed(replaced, _MOST_NAMED)}."

    def _on_one_list(self) -> Iterator[str]:
        name = self.grid.path.name
        if rows := [_quoted(each, row) for each in self._listings for row in each.other_rows]:
            yield (
                f"Only in {name}, and left as they are ({counted(len(rows), 'row')}): "
                f"{listed(rows, _MOST_NAMED)}."
            )
        there = {who for each in self._listings for who in each.students.values()}
        absent = [each for at, each in enumerate(self._records) if at not in there]
        if names := [f"{described(x.student)} with {x.grade or 'no grade'}" for x in absent]:
            yield (
                f"Not in {name}, so the registrar gets no grade for "
                f"{counted(len(names), 'student')}: {listed(names, _MOST_NAMED)}."
            )


class Filled(NamedTuple):
    """A template with the grades in it."""

    data: bytes
    grades: int
    column: str
    notes: list[str]


def _quoted(listing: Listing, row: int) -> str:
    """Show a row by its id and by the cells that tell it from other rows, such as its name."""
    grid: Grid = listing.grid
    other, cells = grid.rows[min(listing.students)], grid.rows[row]
    own = [
        text.strip()[:40]
        for at, text in enumerate(cells)
        if at != listing.id_column and text != other[at] and sum(map(str.isalpha, text)) > 2
    ]
    return f"{' '.join(own[:_CELLS_QUOTED])} ({cells[listing.id_column].strip()[:40]})".lstrip()
