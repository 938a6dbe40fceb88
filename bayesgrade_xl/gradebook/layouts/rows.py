"""Sorts the rows into students, points possible, and what is neither."""

import re
from collections.abc import Callable, Sequence

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.entries import is_failure, tidy
from bayesgrade_xl.gradebook.grid import Grid
from bayesgrade_xl.gradebook.layouts.header import Header
from bayesgrade_xl.gradebook.layouts.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.layouts.labels import Kind, kind_of, may_be_a_name
from bayesgrade_xl.gradebook.model import State
from bayesgrade_xl.gradebook.notation import Notation
from bayesgrade_xl.names import fold

_TEST_STUDENT = re.compile(r"student,?\s+test|test,?\s+student", re.IGNORECASE)
_REMARK = re.compile(
    r"[*#(†-]|.*[:=]|.*\d{4}|(?:\S+\s+){5}|(?:section|period|group|class|notes?|end|page)\b", re.I
)
_MOST_DOUBTS = 100


class Rows:
    """The rows of one sheet, by what they hold."""

    def __init__(self, grid: Grid, header: Header, notation: Notation) -> None:
        self._grid, self._header, self._notation = grid, header, notation
        self._names = [header.identity[each] for each in NAMES if each in header.identity]
        self._ids = [header.identity[each] for each in IDENTIFIERS if each in header.identity]
        self.students: list[int] = []
        self.nameless: list[int] = []
        self.labelled: dict[Kind, list[int]] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        for at in range(header.row):
            if kind := kind_of(next(filter(None, grid.rows[at]), "").strip()):
                self._label(at, kind, is_early=True)
        for at in self._sort():
            self.students.remove(at)

    @property
    def points(self) -> int | None:
        """The row of points possible."""
        return next(iter(self.labelled.get("points") or self.labelled.get("maximum", [])), None)

    def _label(self, at: int, kind: Kind, is_early: bool) -> None:
        # Below the students, `Maximum` is the best score and not the points possible.
        if (is_early or kind == "points") and sum(map(bool, self._grid.rows[at])) > 1:
            self.labelled.setdefault(kind, []).append(at)

    def _sort(self) -> set[int]:
        """Take every row with an identity for a student's, and return those that are not."""
        rows, first = self._grid.rows, self._header.row + 1
        names, ids = self._joined(self._names), self._joined(self._ids)
        heading = self._header.headings[(self._ids or self._names)[0]].casefold()
        doubts = []
        for at, name, identifiers in zip(range(first, len(rows)), names, ids, strict=True):
            if not name and not identifiers:
                self._sort_nameless(at)
            elif rows[at][(self._ids or self._names)[0]].strip().casefold() == heading != "":
                self._check_repeated_header(at)
            elif (kind := kind_of(name or identifiers)) and not may_be_a_name(name or identifiers):
                self._label(at, kind, is_early=not self.students)
            elif not _TEST_STUDENT.fullmatch(name):
                self.students.append(at)
                if not (name and identifiers) and (kind or rows[at].count("") >= len(rows[at]) - 1):
                    doubts.append((at, kind, name or identifiers))
                elif name and not identifiers and self._ids:
                    doubts.append((at, None, name))
        sure = sorted(set(self.students) - {at for at, _, _ in doubts})
        return {doubt[0] for doubt in doubts[-_MOST_DOUBTS:] if self._is_no_student(*doubt, sure)}

    def _joined(self, columns: list[int]) -> list[str]:
        rows = self._grid.rows[self._header.row + 1 :]
        cells = [[row[at] for row in rows] for at in columns] or [[""] * len(rows)]
        if any("#" in "".join(each) for each in cells):
            cells = [["" if is_failure(text) else text for text in each] for each in cells]
        return [tidy(" ".join(parts)) for parts in zip(*cells, strict=True)]

    def _sort_nameless(self, at: int) -> None:
        if label := next(filter(None, map(str.strip, self._grid.rows[at])), ""):
            if kind := kind_of(label):
                self._label(at, kind, is_early=not self.students)
            else:
                self.nameless.append(at)

    def _check_repeated_header(self, at: int) -> None:
        pairs = zip(self._grid.rows[at], self._grid.rows[self._header.row], strict=True)
        if any(again and first and fold(again) != fold(first) for again, first in pairs):
            problem = "Starts a second table, with other headings."
            fix = "Give each table a sheet or a file of its own."
            self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _is_no_student(self, at: int, kind: Kind | None, label: str, sure: list[int]) -> bool:
        """Settle a row that has only a name or only an id."""
        rows = self._grid.rows
        if not sure:
            return False
        who = self._names + self._ids
        own = sum(bool(rows[at][each].strip()) for each in who)
        is_sparse = own == 1 and all(sum(bool(rows[k][each]) for each in who) > 1 for k in sure[:5])
        if sum(bool(text.strip()) for text in rows[at]) == 1:
            is_apart = at > sure[-1] and not any(rows[at - 1])
            is_word = not label.isalnum() or not any(map(str.isdecimal, label))
            is_skipped = bool(kind) or (is_word and bool(_REMARK.match(label)))
            if is_skipped or not (is_sparse and is_apart):
                return is_skipped
        elif kind == "maximum" and at < sure[0]:
            if self.points is not None or not (is_sparse or self.is_ceiling(at, sure)):
                return False
            self._label(at, kind, is_early=True)
        elif kind in ("due", "weight", "category"):
            self._label(at, kind, is_early=at < sure[0])
            return at < sure[0]
        elif kind and at > sure[-1] and is_sparse:
            return True
        elif at < sure[-1] or not self.summarises(at, sure):
            return False
        problem = f"'{label[:60]}' was not taken for a student."
        self.warnings.append(Problem(self._grid.place(at), problem, "If it is one, add an id."))
        return True

    def _numbers(self, at: int, others: Sequence[int]) -> list[tuple[float, list[float]]]:
        """Pair each of a row's first numbers with the others' numbers in its column."""
        found = []
        for column, text in enumerate(self._grid.rows[at]):
            entry = self._notation.read(text)
            if entry.state is State.SCORED and column not in self._header.identity.values():
                theirs = (self._notation.read(self._grid.rows[row][column]) for row in others)
                amounts = [each.amount for each in theirs if each.state is State.SCORED]
                found += [(entry.amount, amounts)] if amounts else []
            if len(found) == max(2, min(12, 20_000 // max(len(others), 1))):
                break
        return found

    def is_ceiling(self, at: int, others: Sequence[int]) -> bool:
        """Say whether a row could be points possible: extra credit aside, nobody is above it."""
        pairs = self._numbers(at, others)
        above = sum(each > own for own, theirs in pairs for each in theirs)
        return bool(pairs) and 20 * above <= sum(len(theirs) for _, theirs in pairs)

    def summarises(self, at: int, others: Sequence[int]) -> bool:
        """Say whether a row holds one statistic of the others in every column."""
        import statistics

        pairs = self._numbers(at, others)
        label = fold(" ".join(self._grid.rows[at][each] for each in self._names))
        measures: list[Callable[[list[float]], float]] = [statistics.fmean, sum]
        if kind_of(label):
            measures += [max, min, statistics.pstdev, statistics.stdev]
        varied = [(own, theirs) for own, theirs in pairs if len(set(theirs)) > 1]
        return len(varied) > (not kind_of(label)) and any(
            all(abs(measure(theirs) - own) < 0.051 for own, theirs in varied)
            for measure in measures
        )
