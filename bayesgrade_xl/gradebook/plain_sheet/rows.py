"""Sorts the rows into students, points possible, and what is neither."""

import re
from bisect import bisect_left
from itertools import islice

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.entries import is_failure, tidy
from bayesgrade_xl.gradebook.notation import Notation
from bayesgrade_xl.gradebook.plain_sheet.header import Header
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.plain_sheet.labels import (
    Kind,
    is_group,
    is_no_name,
    is_personal,
    is_phrase,
    is_remark,
    is_test_student,
    kind_of,
    looks_like_a_name,
    may_be_a_name,
)
from bayesgrade_xl.gradebook.plain_sheet.points import POINTS_HEADING
from bayesgrade_xl.gradebook.plain_sheet.row_ids import RowIds, is_ceiling
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import Grid

_Labels = dict[int, str]

_LETTER_GRADE = re.compile(r"[A-F][+\u2212-]?")
_REAL_ID = re.compile(r".*@.*|(?=.*\d)[\w-]{4,}(?<!-\d\d)(?<!-100)")
_MOST_COMPARED = 8
_MOST_NOTES = 60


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
        from bayesgrade_xl.gradebook.plain_sheet.class_statistics import is_statistic

        return is_statistic(self._numbers(at, others), is_labelled)

    def _sort(self) -> None:
        rows, first = self._grid.rows, self._header.row + 1
        names, ids = self._joined(self._names), self._joined(self._ids)
        key = (self._ids or self._names)[0]
        heading = self._header.headings[key].casefold()
        lone: _Labels = {}
        labelled: _Labels = {}
        partial: _Labels = {}
        enrolled = self._enrolled(names, ids)
        notes = self._notes(names, ids, enrolled)
        for at, name, identifiers in zip(range(first, len(rows)), names, ids, strict=True):
            label = name or identifiers
            if at in notes:
                continue
            if at in enrolled:
                self.students.append(at)
            elif not label:
                self._sort_nameless(at)
            elif heading and rows[at][key].strip().casefold() == heading:
                self._check_repeated_header(at)
            elif (kind := kind_of(label)) and not may_be_a_name(label):
                self._label(at, kind, is_early=not self.students)
            elif is_test_student(name):
                self._left_out(at, name)
            elif name and identifiers and not kind:
                self.students.append(at)
            else:
                (lone if self._is_lone(at) else labelled if kind else partial)[at] = label
        self._settle(lone, labelled, partial)

    def _enrolled(self, names: list[str], ids: list[str]) -> set[int]:
        """Find the students whose id shows them to be one, though their name does not."""
        if not (self._names and self._ids):
            return set()
        plain: list[int] = []
        doubtful: _Labels = {}
        has_points = self._has_points()
        heading = self._header.headings[self._ids[0]].casefold()
        for at, (name, identifiers) in enumerate(
            zip(names, ids, strict=True), self._header.row + 1
        ):
            if not identifiers:
                has_points |= kind_of(name) in ("points", "maximum") and not plain
            elif heading and self._grid.rows[at][self._ids[0]].strip().casefold() == heading:
                continue
            elif not name or _is_label(name):
                doubtful[at] = name
            else:
                plain.append(at)
        if not doubtful:
            return set()
        identity = self._header.identity.values()
        scores = [at for at in range(len(self._grid.rows[0])) if at not in identity]
        row_ids = RowIds(self._grid, self._notation, self._ids, scores, plain)
        enrolled = set()
        for at, verdict in row_ids.judge(doubtful, has_points):
            if verdict == "student":
                enrolled.add(at)
            elif verdict == "unclear":
                problem = f"'{doubtful[at][:60]}' has an id, but its numbers look computed."
                fix = "If it is no student, clear its id. If it is one, add to the name."
                self.problems.append(Problem(self._grid.place(at), problem, fix))
        return enrolled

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
        is_notes = False
        filled = (k for k in range(len(labels) - 1, top, -1) if labels[k] or labels[k - 1])
        for k in islice(filled, _MOST_NOTES):
            label, at = labels[k], first + k
            if not label:  # a gap, so all that stands below it goes together
                notes.update(block if is_notes else ())
                block, is_notes = [], False
                continue
            if at in enrolled:
                break
            kind, is_full = kind_of(label), self._is_full(at, first + top)
            is_letter = not has_letters and bool(_LETTER_GRADE.fullmatch(label))
            is_subheading = self._is_lone(at) and re.search(r"\d| \w$|[Ss]tudents", label)
            if kind in ("points", "maximum", "statistic", "due") or is_subheading:
                continue
            is_odd = is_letter or is_no_name(label) or (bool(kind) and not may_be_a_name(label))
            has_both = bool(names[k] and ids[k])
            is_enrolled = _REAL_ID.fullmatch(ids[k]) or (has_both and self._count_numbers(at))
            is_odd &= not (has_both and (is_full or (" " in label and _REAL_ID.fullmatch(ids[k]))))
            if not is_odd and (is_full or is_enrolled):
                break
            block.append(at)
            if is_odd and (is_letter or not is_full):
                is_notes = True
                notes.update(block)
            elif is_odd:
                notes.add(at)
        if shown := [labels[at - first][:30] for at in sorted(notes) if not self._is_lone(at)]:
            problem = f"These were taken for notes, and not for students: {listed(shown)}."
            fix = "If one is a student, move the row up among the others."
            self.warnings.append(Problem(self._grid.place(min(notes)), problem, fix))
        return notes

    def _stated_points(self) -> dict[int, float]:
        """Return the points possible that the headings or a row have given so far, by column."""
        found = (re.search(POINTS_HEADING, each[-60:]) for each in self._header.headings)
        texts = [each[each.lastindex or 0] if each else "" for each in found]
        if self.points is not None:
            texts = [a or b for a, b in zip(self._grid.rows[self.points], texts, strict=True)]
        numbers = enumerate(map(self._notation.number, texts))
        return {column: points for column, points in numbers if points is not None}

    def _has_points(self) -> bool:
        return self.points is not None or bool(self._stated_points())

    def _is_full(self, at: int, like: int) -> bool:
        """Say whether a row has over half as many numbers as a student's."""
        return 2 * self._count_numbers(at) > self._count_numbers(like)

    def _count_numbers(self, at: int) -> int:
        identity, number = self._header.identity.values(), self._notation.number
        cells = enumerate(self._grid.rows[at])
        return sum(number(text) is not None for k, text in cells if k not in identity)

    def _settle(self, lone: _Labels, labelled: _Labels, partial: _Labels) -> None:
        """Decide on the rows that have only a name or only an id."""
        for labels in (lone, partial):
            for at in [at for at, label in labels.items() if is_no_name(label)]:
                label = labels.pop(at)
                if labels is partial:
                    self._left_out(at, label)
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
        if kind_of(label) and not (is_personal(label) and " " in label):
            return may_be_a_name(label) and self._left_out(at, label)
        if is_remark(label):
            return False
        is_id = " " not in label and any(self._grid.rows[at][each] for each in self._ids)
        if is_id or not others_have_both:
            return not (is_phrase(label) and label.count(" ") > 1) or self._left_out(at, label)
        # A late arrival is written straight under a classmate, and in the same way.
        k = bisect_left(self.students, at - 1)
        above = " ".join(self._grid.rows[at - 1][each] for each in self._names)
        is_alike = all((sign in label) == (sign in above) for sign in ", ")
        is_next = self.students[k : k + 1] == [at - 1]
        if not (is_next and is_alike and looks_like_a_name(label) and not is_group(label)):
            return self._left_out(at, label)
        self._query(at, label, at - 1)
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
        if kind and not (is_personal(label) and (" " in label or not others_have_both)):
            self._label(at, kind, is_early)
            if kind == "statistic" or (kind == "maximum" and not gives_points):
                return not self.summarises(at, sure, True) and self._left_out(at, label)
            return False
        if gives_points and not self._has_points() and is_ceiling(self._numbers(at, sure)):
            self._label(at, "maximum", is_early)
            return self._left_out(at, label)
        # Max may head the best scores, but no statistic is called Mark Low.
        if not (kind and " " in label) and self.summarises(at, sure, bool(kind)):
            return self._left_out(at, label)
        has_id = " " not in label and any(self._grid.rows[at][each] for each in self._ids)
        if others_have_both and not has_id:
            self._query(at, label, sure[0] if is_early else sure[-1])
        return True

    def _could_be_maximum(self, at: int) -> bool:
        """Say whether a row like `Max Mark` could hold the points possible or the best scores."""
        own, stated = self._grid.rows[at], self._stated_points()
        if given := [column for column in stated if self._notation.number(own[column]) is not None]:
            repeats_points = all(self._notation.number(own[k]) == stated[k] for k in given)
            return repeats_points or self.summarises(at, self.students, True)
        pairs = self._numbers(at, self.students)
        higher = [each > score for score, theirs in pairs for each in theirs]
        return 2 * sum(higher) <= len(higher)

    def _query(self, at: int, label: str, nearest: int) -> None:
        """Speak of a row that lacks an id, and stands outside the students who have one."""
        between = self._grid.rows[min(at, nearest) + 1 : max(at, nearest)][:_MOST_NOTES]
        is_apart = not all(any(row[each] for each in self._names + self._ids) for row in between)
        place = self._grid.place(at)
        if looks_like_a_name(label) and (not is_apart or self._is_full(at, nearest)):
            problem = f"'{label[:60]}' has no id, and was taken for a student."
            self.warnings.append(Problem(place, problem, "If it is not one, delete the row."))
        else:
            self._refuse(at, label, "Give it an id")

    def _refuse(self, at: int, label: str, remedy: str) -> None:
        problem = f"'{label[:60]}' may or may not be a student."
        fix = f"{remedy} if it is one. Otherwise delete the row, or move it to another sheet."
        self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _left_out(self, at: int, label: str) -> bool:
        problem = f"'{label[:60]}' was not taken for a student."
        self.warnings.append(Problem(self._grid.place(at), problem, "If it is one, add an id."))
        return False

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


def _is_label(name: str) -> bool:
    """Say whether a name could also label a row that is not a student's."""
    return bool(
        kind_of(name) or is_no_name(name) or is_test_student(name) or _LETTER_GRADE.fullmatch(name)
    )
