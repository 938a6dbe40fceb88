"""Sorts the rows into students, points possible, and what is neither."""

import re
from bisect import bisect_left
from itertools import islice

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.entries import is_failure, tidy
from bayesgrade_xl.gradebook.notation import Notation
from bayesgrade_xl.gradebook.plain_sheet.class_statistics import (
    SheetNumbers,
    could_be_points,
    is_statistic,
    share_above,
)
from bayesgrade_xl.gradebook.plain_sheet.header import Header
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.plain_sheet.labels import (
    Kind,
    cannot_be_a_name,
    is_likely_a_name,
    is_phrase,
    is_remark,
    is_test_student,
    kind_of,
    looks_like_a_name,
    may_be_a_name,
    names_a_group,
)
from bayesgrade_xl.gradebook.plain_sheet.points import split_heading
from bayesgrade_xl.gradebook.plain_sheet.row_ids import RowIds
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import Grid

_Labels = dict[int, str]
"""The name of each of some rows, or its id if it has no name."""

_LETTER_GRADE = re.compile(r"[A-F][+\u2212-]?")
_REAL_ID = re.compile(r".*@.*|(?=.*\d)[\w-]{4,}(?<!-\d\d)(?<!-100)")
_MOST_ROWS_COMPARED = 8
_MOST_NOTES = 60


class Rows:
    """The rows of one sheet, by what they hold."""

    def __init__(self, grid: Grid, header: Header, notation: Notation) -> None:
        self._grid, self._header, self._notation = grid, header, notation
        self._names = [header.identity[each] for each in NAMES if each in header.identity]
        self._ids = [header.identity[each] for each in IDENTIFIERS if each in header.identity]
        self._numbers = SheetNumbers(grid, notation, set(header.identity.values()))
        self._rows_compared = 0
        self.students: list[int] = []
        self.nameless: list[int] = []
        self.labelled: dict[Kind, list[int]] = {}
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        for at in range(header.row):
            if kind := kind_of(next(filter(None, grid.rows[at]), "").strip()):
                self._record_label(at, kind, is_early=True)
        self._sort()

    @property
    def points(self) -> int | None:
        """The row of points possible."""
        return next(iter(self.labelled.get("points") or self.labelled.get("maximum", [])), None)

    def is_statistic_of(self, at: int, others: list[int], is_labelled: bool = False) -> bool:
        """Say whether a row's numbers are a statistic of the other rows'."""
        # A sheet has few statistics, and comparing every row with every other would take long.
        self._rows_compared += 1
        if self._rows_compared > _MOST_ROWS_COMPARED:
            return False
        return is_statistic(self._numbers.compare(at, others), is_labelled)

    def _sort(self) -> None:
        rows, first = self._grid.rows, self._header.row + 1
        names, ids = self._texts(self._names), self._texts(self._ids)
        lone: _Labels = {}  # rows with nothing but their label
        labelled: _Labels = {}  # rows whose label is a heading and also a name, like Max
        partial: _Labels = {}  # other rows with a name or an id, but not both
        ordinary, enrolled = self._students_by_id(names, ids)
        notes = self._notes(names, ids, enrolled)
        for at, name, identifiers in zip(range(first, len(rows)), names, ids, strict=True):
            label = name or identifiers
            if at in notes:
                continue
            if at in ordinary or at in enrolled:
                self.students.append(at)
            elif not label:
                self._sort_nameless(at)
            elif self._repeats_heading(at):
                self._check_repeated_header(at)
            elif (kind := kind_of(label)) and not may_be_a_name(label):
                self._record_label(at, kind, is_early=not self.students)
            elif is_test_student(name):
                self._leave_out(at, name)
            elif name and identifiers and not kind:
                self.students.append(at)
            else:
                (lone if self._is_lone(at) else labelled if kind else partial)[at] = label
        self._settle(lone, labelled, partial)

    def _students_by_id(self, names: list[str], ids: list[str]) -> tuple[set[int], set[int]]:
        """Return the rows with a student's id: those with an ordinary name, and the others."""
        if not (self._names and self._ids):
            return set(), set()
        plain: list[int] = []
        doubtful: _Labels = {}
        has_points = self._has_points()
        for at, (name, identifiers) in enumerate(
            zip(names, ids, strict=True), self._header.row + 1
        ):
            if not identifiers:
                has_points |= kind_of(name) in ("points", "maximum") and not plain
            elif self._repeats_heading(at):
                continue
            elif not name or _is_label(name):
                doubtful[at] = name
            else:
                plain.append(at)
        if not doubtful:
            return set(plain), set()
        row_ids = RowIds(self._grid, self._numbers, self._ids, plain)
        enrolled = set()
        for at, verdict in row_ids.judge(doubtful, has_points):
            if verdict == "student":
                enrolled.add(at)
            elif verdict == "unclear":
                problem = f"'{doubtful[at][:60]}' has an id, but its numbers look computed."
                fix = "If it is no student, clear its id. If it is one, add to the name."
                self.problems.append(Problem(self._grid.place(at), problem, fix))
        return set(plain), enrolled

    def _notes(self, names: list[str], ids: list[str], enrolled: set[int]) -> set[int]:
        """Find the weights, the grading scale and the like, below the last plain student."""
        first = self._header.row + 1
        labels = [name or identifiers for name, identifiers in zip(names, ids, strict=True)]
        tops = (
            k
            for k, text in enumerate(labels)
            if first + k in enrolled or (text and not kind_of(text))
        )
        top = next(tops, None)
        if top is None:
            return set()
        has_letters = bool(_LETTER_GRADE.fullmatch(labels[top]))
        notes: set[int] = set()
        block: list[int] = []
        is_block_of_notes = False
        filled = (k for k in range(len(labels) - 1, top, -1) if labels[k] or labels[k - 1])
        for k in islice(filled, _MOST_NOTES):
            label, at = labels[k], first + k
            if not label:  # the rows between two gaps are all notes if one of them is
                notes.update(block if is_block_of_notes else ())
                block, is_block_of_notes = [], False
                continue
            if at in enrolled:
                break
            kind, is_full = kind_of(label), self._is_well_filled(at, first + top)
            is_letter = not has_letters and bool(_LETTER_GRADE.fullmatch(label))
            is_subheading = self._is_lone(at) and re.search(r"\d| \w$|[Ss]tudents", label)
            if kind in ("points", "maximum", "statistic", "due") or is_subheading:
                continue
            is_note = (
                is_letter or cannot_be_a_name(label) or (bool(kind) and not may_be_a_name(label))
            )
            has_both = bool(names[k] and ids[k])
            has_real_id = _REAL_ID.fullmatch(ids[k]) or (has_both and self._numbers.count(at))
            is_note &= not (has_both and (is_full or (" " in label and _REAL_ID.fullmatch(ids[k]))))
            if not is_note and (is_full or has_real_id):
                break
            block.append(at)
            if is_note and (is_letter or not is_full):
                is_block_of_notes = True
                notes.update(block)
            elif is_note:
                notes.add(at)
        if shown := [labels[at - first][:30] for at in sorted(notes) if not self._is_lone(at)]:
            problem = f"These were taken for notes, and not for students: {listed(shown)}."
            fix = "If one is a student, move the row up among the others."
            self.warnings.append(Problem(self._grid.place(min(notes)), problem, fix))
        return notes

    def _stated_points(self) -> dict[int, float]:
        """Return the points possible that the headings or a row have given so far, by column."""
        texts = [split_heading(heading)[1] for heading in self._header.headings]
        if self.points is not None:
            texts = [a or b for a, b in zip(self._grid.rows[self.points], texts, strict=True)]
        numbers = enumerate(map(self._notation.number, texts))
        return {column: points for column, points in numbers if points is not None}

    def _has_points(self) -> bool:
        return self.points is not None or bool(self._stated_points())

    def _is_well_filled(self, at: int, like: int) -> bool:
        """Say whether a row has over half as many numbers as a student's."""
        return 2 * self._numbers.count(at) > self._numbers.count(like)

    def _settle(self, lone: _Labels, labelled: _Labels, partial: _Labels) -> None:
        """Decide on the rows that have only a name or only an id."""
        for labels in (lone, partial):
            for at in [at for at, label in labels.items() if cannot_be_a_name(label)]:
                label = labels.pop(at)
                if labels is partial:
                    self._leave_out(at, label)
        # Where most students have both a name and an id, a row with only one needs more evidence.
        have_both = len(self.students) >= max(len(partial), 1)
        kept = [at for at, label in lone.items() if self._is_lone_student(at, label, have_both)]
        self.students = sorted([*self.students, *kept, *(() if have_both else partial)])
        if not have_both and len(phrases := [at for at in partial if is_phrase(partial[at])]) < 4:
            inner = [at for at in self.students if at not in phrases]
            for at in (at for at in phrases if inner and not inner[0] < at < inner[-1]):
                self._refuse(at, partial[at], "Write it with capitals")
        doubts = labelled | partial if have_both else labelled
        kept = [at for at, label in doubts.items() if self._is_student(at, label, have_both)]
        self.students = sorted(self.students + kept)

    def _texts(self, columns: list[int]) -> list[str]:
        """Return the text of some columns in each row below the header."""
        rows = self._grid.rows[self._header.row + 1 :]
        cells = ([row[at] for at in columns if not is_failure(row[at])] for row in rows)
        return [tidy(" ".join(texts)) for texts in cells]

    def _is_lone(self, at: int) -> bool:
        row = self._grid.rows[at]
        return sum(map(bool, row)) <= 1

    def _is_bare_id(self, at: int, label: str) -> bool:
        return " " not in label and any(self._grid.rows[at][each] for each in self._ids)

    def _record_label(self, at: int, kind: Kind, is_early: bool) -> None:
        # Below the students, `Maximum` is the best score and not the points possible.
        if (is_early or kind == "points") and not self._is_lone(at):
            self.labelled.setdefault(kind, []).append(at)

    def _sort_nameless(self, at: int) -> None:
        texts = [text for text in map(str.strip, self._grid.rows[at]) if text]
        # The label stands before the numbers, or after them if the names are on the right.
        if kind := texts and (kind_of(texts[0]) or kind_of(texts[-1])):
            self._record_label(at, kind, is_early=not self.students)
        elif texts:
            self.nameless.append(at)

    def _repeats_heading(self, at: int) -> bool:
        column = (self._ids or self._names)[0]
        heading = self._header.headings[column].casefold()
        return bool(heading) and self._grid.rows[at][column].strip().casefold() == heading

    def _check_repeated_header(self, at: int) -> None:
        pairs = zip(self._grid.rows[at], self._grid.rows[self._header.row], strict=True)
        if any(again and first and fold(again) != fold(first) for again, first in pairs):
            problem = "Starts a second table, with other headings."
            fix = "Give each table a sheet or a file of its own."
            self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _is_lone_student(self, at: int, label: str, others_have_both: bool) -> bool:
        """Tell a student who has no scores yet from a footnote or a subheading."""
        if kind_of(label) and not (is_likely_a_name(label) and " " in label):
            return may_be_a_name(label) and self._leave_out(at, label)
        if is_remark(label):
            return False
        if self._is_bare_id(at, label) or not others_have_both:
            return not (is_phrase(label) and label.count(" ") > 1) or self._leave_out(at, label)
        # A student who joined late stands right under a classmate, with a name of the same form.
        k = bisect_left(self.students, at - 1)
        above = " ".join(self._grid.rows[at - 1][each] for each in self._names)
        is_alike = all((sign in label) == (sign in above) for sign in ", ")
        is_next = self.students[k : k + 1] == [at - 1]
        if not (is_next and is_alike and looks_like_a_name(label) and not names_a_group(label)):
            return self._leave_out(at, label)
        self._warn_or_refuse(at, label, at - 1)
        return True

    def _is_student(self, at: int, label: str, others_have_both: bool) -> bool:
        """Tell a student from the points or a statistic, which stand above or below the rest."""
        sure, kind = self.students, kind_of(label)
        if sure and sure[0] < at < sure[-1]:
            return True
        is_early = not sure or at < sure[0]
        is_whole_name = " " in label and may_be_a_name(label) and not others_have_both
        if kind == "maximum" and is_whole_name and not self._could_be_maximum(at):
            problem = f"'{label}' has neither the points nor the best scores, so is a student."
            fix = "If it is not one, correct or delete the row."
            self.warnings.append(Problem(self._grid.place(at), problem, fix))
            return True
        gives_points = kind == "maximum" and is_early and self.points is None
        if kind and not (is_likely_a_name(label) and (" " in label or not others_have_both)):
            self._record_label(at, kind, is_early)
            if kind == "statistic" or (kind == "maximum" and not gives_points):
                return not self.is_statistic_of(at, sure, is_labelled=True) and self._leave_out(
                    at, label
                )
            return False
        if (
            gives_points
            and not self._has_points()
            and could_be_points(self._numbers.compare(at, sure))
        ):
            self._record_label(at, "maximum", is_early)
            return self._leave_out(at, label)
        # `Max` may label the best scores, but `Mark Low` is a student even with the lowest ones.
        if not (kind and " " in label) and self.is_statistic_of(at, sure, bool(kind)):
            return self._leave_out(at, label)
        if others_have_both and not self._is_bare_id(at, label):
            self._warn_or_refuse(at, label, sure[0] if is_early else sure[-1])
        return True

    def _could_be_maximum(self, at: int) -> bool:
        """Say whether a row like `Max Mark` could hold the points possible or the best scores."""
        own, stated = dict(self._numbers.scores(at)), self._stated_points()
        if shared := own.keys() & stated.keys():
            repeats_points = all(own[column] == stated[column] for column in shared)
            return repeats_points or self.is_statistic_of(at, self.students, is_labelled=True)
        return share_above(self._numbers.compare(at, self.students)) <= 0.5

    def _warn_or_refuse(self, at: int, label: str, nearest: int) -> None:
        """Report a row without an id that stands above or below all the students who have one."""
        between = self._grid.rows[min(at, nearest) + 1 : max(at, nearest)][:_MOST_NOTES]
        is_apart = not all(any(row[each] for each in self._names + self._ids) for row in between)
        place = self._grid.place(at)
        if looks_like_a_name(label) and (not is_apart or self._is_well_filled(at, nearest)):
            problem = f"'{label[:60]}' has no id, and was taken for a student."
            self.warnings.append(Problem(place, problem, "If it is not one, delete the row."))
        else:
            self._refuse(at, label, "Give it an id")

    def _refuse(self, at: int, label: str, remedy: str) -> None:
        problem = f"'{label[:60]}' may or may not be a student."
        fix = f"{remedy} if it is one. Otherwise delete the row, or move it to another sheet."
        self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _leave_out(self, at: int, label: str) -> bool:
        """Warn that a row is left out. Return False, for the callers that say who is a student."""
        problem = f"'{label[:60]}' was not taken for a student."
        self.warnings.append(Problem(self._grid.place(at), problem, "If it is one, add an id."))
        return False


def _is_label(name: str) -> bool:
    """Say whether a name could also label a row that is not a student's."""
    return bool(
        kind_of(name)
        or cannot_be_a_name(name)
        or is_test_student(name)
        or _LETTER_GRADE.fullmatch(name)
    )
