"""Tells a sheet's own totals, averages and letters from the work that they sum up."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.layouts.table import Table
from bayesgrade_xl.gradebook.model import Column, Role
from bayesgrade_xl.names import fold

_SUMS = {"total", "totals", "subtotal", "sum", "average", "avg", "mean", "gesamt", "summe"}
_SUMS |= {"durchschnitt", "moyenne", "promedio"}
_WHOLES = _SUMS | {"overall", "letter", "rank", "gpa", "weighted"}
_SHARES = {"percent", "percentage", "pct", "%"}
_MEASURES = _SHARES | {"grade", "score", "points", "pts", "mark", "marks"}
_SCOPES = {"final", "current", "course", "term", "semester", "unposted", "override", "cumulative"}
_FILLERS = {"grand", "class", "running", "earned", "possible", "of", "out", "in", "to", "date"}
_LMS_TOTALS = tuple(
    f" {scope} {measure}"
    for scope in ("current", "unposted final")
    for measure in ("score", "points", "grade")
)
_ROWS_SAMPLED = 20
_MOST_PARTS = 100


def _words(name: str) -> list[str]:
    """Split a heading, leaving out a weight or points such as `(30%)` and `/100`."""
    return re.findall(r"[^\W\d_]+|\d+|%", re.sub(r"\([^()]*\d[^()]*\)|/ ?\d+|\d+%", "", fold(name)))


def is_course_total(name: str) -> bool:
    """Say whether a heading, such as `Total` or `Current Grade`, sums up the course."""
    words = set(_words(name))
    if not words <= _WHOLES | _MEASURES | _SCOPES | _FILLERS:
        return False
    is_bare = len(words) == 1 and words <= _SHARES | {"grade"}
    return bool(words & _WHOLES or (words & _SCOPES and words & _MEASURES) or is_bare)


def with_totals_marked(table: Table, columns: Sequence[Column]) -> list[Column]:
    """Return the columns, with the role SUMMARY for each that sums up others."""
    judge = _Judge(table, columns)
    for at, column in enumerate(columns):
        if column.role is not Role.SUMMARY and judge.is_total(at):
            judge.columns[at] = column._replace(role=Role.SUMMARY)
    return judge.columns


class _Judge:
    """Goes by a column's heading and, where that can be read two ways, by its numbers."""

    def __init__(self, table: Table, columns: Sequence[Column]) -> None:
        self._table, self.columns = table, list(columns)
        self._words = [_words(column.name) for column in columns]
        self._groups = [_words(column.group or "") for column in columns]
        self._names = {" ".join(["", *words]) for words in self._words}

    def is_total(self, at: int) -> bool:
        column, words = self.columns[at], self._words[at]
        name = " ".join(["", *words])
        is_final = " final " in name and name.replace(" final ", " current ") in self._names
        if name.endswith(_LMS_TOTALS) or is_final:
            return True
        core = [word for word in words if word not in _MEASURES]
        if core == ["final"] and len(words) > 1:
            return not self._is_exam(at)
        if words == ["letter"] and column.points:
            return not self._scores[:, at].any()  # with marks, it is a piece of writing
        if is_course_total(column.name):
            return True
        stem = [word for word in core if word not in _SUMS]
        if stem and (core[-1] in _SUMS or (core[0] in _SUMS and len(stem) == 1)):
            return self._is_subtotal(at, stem)
        if stem and words[-1] in _SHARES:
            return " ".join(["", *stem]) in self._names or self._has_parts(at, stem)
        return self._adds_up_all_before(at)

    def _warn(self, at: int, verdict: str, fix: str) -> None:
        column = self.columns[at]
        place = self._table.grid.place(self._table.header.row, column.position)
        self._table.warnings.append(Problem(place, f"'{column.name}' {verdict}.", fix))

    def _is_exam(self, at: int) -> bool:
        """`Final Score` is an exam beside `Midterm Score`, and by itself the course's total."""
        measure = self._words[at][-1]
        peers = [words for words in self._words if words[-1:] == [measure] and "final" not in words]
        if any("midterm" in words or measure != "grade" for words in peers if words[1:]):
            return True
        if self.columns[at].points is not None and measure != "grade":
            self._warn(at, "was taken for a total", "If it is an exam, name it in a category.")
        return False

    def _is_subtotal(self, at: int, stem: list[str]) -> bool:
        """`Homework Total` is an item after all if the homework itself is kept elsewhere."""
        if self._has_parts(at, stem) or self._adds_up_a_run(at):
            return True
        if self.columns[at].points is None:
            return False  # it then counts only if the policy gives it points
        self._warn(at, "sums up no other columns, so it counts", "If it should not, ignore it.")
        return False

    def _has_parts(self, at: int, stem: list[str]) -> bool:
        """Say whether other columns belong under a name, as `HW 2` does under `Homework`."""
        is_numbered = any(map(str.isdecimal, stem))
        for other, words in enumerate(self._words):
            if not words or words[-1] in _SUMS or other == at:
                continue
            if words[: len(stem)] == stem or self._groups[other] == stem:
                return True
            letters = iter(stem[0])
            is_short_for = words[0][0] == stem[0][0] and all(each in letters for each in words[0])
            if is_short_for and not is_numbered and any(map(str.isdecimal, words)):
                return True
        return False

    @cached_property
    def _scores(self) -> Floats:
        texts = [self._table.texts(column.position, _ROWS_SAMPLED) for column in self.columns]
        return np.array([[self._table.number(text) or 0.0 for text in each] for each in texts]).T

    def _adds_up_a_run(self, at: int) -> bool:
        """Say whether a column is in proportion to the sum of some neighbouring others."""
        if len(set(self._scores[:, at].tolist())) < 3:
            return False  # so few numbers are in proportion to anything
        near = range(max(at - _MOST_PARTS, 0), min(at + _MOST_PARTS, len(self.columns)))
        parts = [
            each for each in near if each != at and self.columns[each].role is not Role.SUMMARY
        ]
        own, running = self._scores[:, [at]], np.cumsum(self._scores[:, [at, *parts]], axis=1)
        for start in range(len(parts) - 1):
            sums = running[:, start + 2 :] - running[:, [start]]
            scaled = sums * own.sum() / np.maximum(np.abs(sums.sum(axis=0)), 1e-9)
            if (np.abs(scaled - own) < 0.1).all(axis=0).any():
                return True
        return False

    def _adds_up_all_before(self, at: int) -> bool:
        """Say whether a column, whatever its name, is the sum of the items to its left."""
        parts = [each for each in range(at) if self.columns[each].role is Role.ASSIGNMENT]
        points = sum(self.columns[each].points or 0 for each in parts)
        if len(parts) < 2 or self.columns[at].points != points:
            return False
        own = self._scores[:, at]
        gaps = np.abs(self._scores[:, parts].sum(axis=1) - own)
        return len(set(own.tolist())) > 3 and bool((gaps < 0.011).all())
