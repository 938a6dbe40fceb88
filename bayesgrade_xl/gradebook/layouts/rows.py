"""Sorts the rows into students, points possible, and what is neither."""

import re

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.entries import is_failure, tidy
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.layouts.header import Header
from bayesgrade_xl.gradebook.layouts.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.layouts.labels import Kind, is_remark, kind_of, may_be_a_name
from bayesgrade_xl.gradebook.notation import Notation
from bayesgrade_xl.names import fold

_Labels = dict[int, str]

_TEST_STUDENT = re.compile(r"student,?\s+test|test,?\s+student", re.IGNORECASE)
_MOST_COMPARED = 8


class Rows:
    """The rows of one sheet, by what they hold."""

    def __init__(self, grid: Grid, header: Header, notation: Notation) -> None:
        self._grid, self._header, self._notation = grid, header, notation
        self._names = [header.identity[each] for each in NAMES if each in header.identity]
        self._ids = [header.identity[each] for each in IDENTIFIERS if each in header.identity]
        self._comparisons = 0
        self.students: list[int] = []
        self.nameless: list[int] = []
        self.labelled: dict[Kind, list[int]] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        for at in range(header.row):
            if kind := kind_of(next(filter(None, grid.rows[at]), "").strip()):
                self._label(at, kind, is_early=True)
        self._sort()

    @property
    def points(self) -> int | None:
        """The row of points possible."""
        return next(iter(self.labelled.get("points") or self.labelled.get("maximum", [])), None)

    def summarises(self, at: int, others: list[int], is_labelled: bool = False) -> bool:
        """Say whether a row's numbers are a statistic of the other rows'."""
        from bayesgrade_xl.gradebook.layouts.class_statistics import is_statistic

        return is_statistic(self._numbers(at, others), is_labelled)

    def _sort(self) -> None:
        rows, first = self._grid.rows, self._header.row + 1
        names, ids = self._joined(self._names), self._joined(self._ids)
        key = (self._ids or self._names)[0]
        heading = self._header.headings[key].casefold()
        lone: _Labels = {}
        labelled: _Labels = {}
        partial: _Labels = {}
        for at, name, identifiers in zip(range(first, len(rows)), names, ids, strict=True):
            label = name or identifiers
            if not label:
                self._sort_nameless(at)
            elif heading and rows[at][key].strip().casefold() == heading:
                self._check_repeated_header(at)
            elif (kind := kind_of(label)) and not may_be_a_name(label):
                self._label(at, kind, is_early=not self.students)
            elif _TEST_STUDENT.fullmatch(name):
                continue
            elif name and identifiers:
                self.students.append(at)
            else:
                (lone if self._is_lone(at) else labelled if kind else partial)[at] = label
        self._settle(lone, labelled, partial)

    def _settle(self, lone: _Labels, labelled: _Labels, partial: _Labels) -> None:
        """Decide on the rows that have only a name or only an id."""
        have_both = len(self.students) > len(partial)
        kept = [at for at, label in lone.items() if self._is_lone_student(at, label, have_both)]
        self.students = sorted([*self.students, *kept, *(() if have_both else partial)])
        doubts = labelled | partial if have_both else labelled
        kept = [at for at, label in doubts.items() if self._is_student(at, label, have_both)]
        self.students = sorted(self.students + kept)

    def _joined(self, columns: list[int]) -> list[str]:
        """Return the text of some columns in each row below the header."""
        rows = self._grid.rows[self._header.row + 1 :]
        cells = [[row[at] for row in rows] for at in columns] or [[""] * len(rows)]
        if any("#" in "".join(each) for each in cells):
            cells = [["" if is_failure(text) else text for text in each] for each in cells]
        return list(map(tidy, map(" ".join, zip(*cells, strict=True))))

    def _is_lone(self, at: int) -> bool:
        row = self._grid.rows[at]
        return row.count("") >= len(row) - 1

    def _label(self, at: int, kind: Kind, is_early: bool) -> None:
        # Below the students, `Maximum` is the best score and not the points possible.
        if (is_early or kind == "points") and not self._is_lone(at):
            self.labelled.setdefault(kind, []).append(at)

    def _sort_nameless(self, at: int) -> None:
        texts = [text for text in map(str.strip, self._grid.rows[at]) if text]
        # The label stands before the numbers, or after them if the names are on the right.
        if kind := texts and (kind_of(texts[0]) or kind_of(texts[-1])):
            self._label(at, kind, is_early=not self.students)
        elif texts:
            self.nameless.append(at)

    def _check_repeated_header(self, at: int) -> None:
        pairs = zip(self._grid.rows[at], self._grid.rows[self._header.row], strict=True)
        if any(again and first and fold(again) != fold(first) for again, first in pairs):
            problem = "Starts a second table, with other headings."
            fix = "Give each table a sheet or a file of its own."
            self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _is_lone_student(self, at: int, label: str, others_have_both: bool) -> bool:
        """Tell a student who has no scores yet from a footnote or a subheading."""
        if kind_of(label) or is_remark(label):
            return False
        is_id = " " not in label and any(self._grid.rows[at][each] for each in self._ids)
        return is_id or not others_have_both or self._left_out(at, label)

    def _is_student(self, at: int, label: str, others_have_both: bool) -> bool:
        """Tell a student from the points or a statistic, which stand above or below the rest."""
        sure, kind = self.students, kind_of(label)
        if sure and sure[0] < at < sure[-1]:
            return True
        is_early = not sure or at < sure[0]
        is_likely_name = " " in label or fold(label) in ("max", "min")
        if kind and (others_have_both or not is_likely_name):
            self._label(at, kind, is_early)
            return False
        if kind == "maximum" and is_early and self.points is None and self._is_ceiling(at):
            self._label(at, kind, is_early)
            return self._left_out(at, label)
        return not self.summarises(at, sure, bool(kind)) or self._left_out(at, label)

    def _left_out(self, at: int, label: str) -> bool:
        problem = f"'{label[:60]}' was not taken for a student."
        self.warnings.append(Problem(self._grid.place(at), problem, "If it is one, add an id."))
        return False

    def _is_ceiling(self, at: int) -> bool:
        """Say whether a row could be points possible: extra credit aside, nobody is above it."""
        pairs = self._numbers(at, self.students)
        above = sum(each > own for own, theirs in pairs for each in theirs)
        return bool(pairs) and 20 * above <= sum(len(theirs) for _, theirs in pairs)

    def _numbers(self, at: int, others: list[int]) -> list[tuple[float, list[float]]]:
        """Pair each of a row's first few numbers with the other rows' numbers in its column."""
        self._comparisons += 1
        rows, number = self._grid.rows, self._notation.number
        owns = ((column, number(text)) for column, text in enumerate(rows[at]))
        found: list[tuple[float, list[float]]] = []
        for column, own in owns if self._comparisons <= _MOST_COMPARED else ():
            if own is not None and column not in self._header.identity.values():
                texts = [rows[row][column] for row in others]
                amounts = {text: number(text) for text in set(texts)}
                found.append((own, [each for text in texts if (each := amounts[text]) is not None]))
                if len(found) == _MOST_COMPARED:
                    break
        return found
