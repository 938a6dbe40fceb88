"""Sorts the rows into students, points possible, and what is neither."""

import re
from bisect import bisect_left
from itertools import islice

from bayesgrade_xl.errors import Problem, listed
from bayesgrade_xl.gradebook.entries import Notation, is_failure, tidy
from bayesgrade_xl.gradebook.plain_sheet import labels
from bayesgrade_xl.gradebook.plain_sheet.class_statistics import RowIds, SheetNumbers
from bayesgrade_xl.gradebook.plain_sheet.header import IDENTIFIERS, NAMES, Header, split_heading
from bayesgrade_xl.gradebook.plain_sheet.labels import Kind, kind_of, may_be_a_name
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
        self._name_columns = [header.identity[each] for each in NAMES if each in header.identity]
        self._id_columns = [header.identity[k] for k in IDENTIFIERS if k in header.identity]
        self._names, self._ids = self._texts(self._name_columns), self._texts(self._id_columns)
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
        return next(iter(self.labelled.get("points") or self.labelled.get("maximum", [])), None)

    def is_statistic_of(self, at: int, others: list[int], is_labelled: bool = False) -> bool:
        # A sheet has few statistics, and comparing every row with every other would take long.
        self._rows_compared += 1
        is_allowed = self._rows_compared <= _MOST_ROWS_COMPARED
        return is_allowed and self._numbers.is_statistic(at, others, is_labelled)

    def _sort(self) -> None:
        lone: _Labels = {}  # rows with nothing but their label
        labelled: _Labels = {}  # rows whose label is a heading and also a name, like Max
        partial: _Labels = {}  # other rows with a name or an id, but not both
        ordinary, enrolled = self._students_by_id()
        notes = self._notes(enrolled)
        for at, name in self._names.items():
            label = name or self._ids[at]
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
            elif labels.is_test_student(name):
                self._leave_out(at, name)
            elif name and self._ids[at] and not kind:
                self.students.append(at)
            else:
                (lone if self._is_lone(at) else labelled if kind else partial)[at] = label
        self._settle(lone, labelled, partial)

    def _students_by_id(self) -> tuple[set[int], set[int]]:
        """Return the rows with a student's id: those with an ordinary name, and the others."""
        if not (self._name_columns and self._id_columns):
            return set(), set()
        plain: list[int] = []
        doubtful: _Labels = {}
        has_points = self.points is not None or bool(self._stated_points())
        for at, name in self._names.items():
            if not self._ids[at]:
                has_points |= kind_of(name) in ("points", "maximum") and not plain
            elif self._repeats_heading(at):
                continue
            elif not name or _is_label(name):
                doubtful[at] = name
            else:
                plain.append(at)
        if not doubtful:
            return set(plain), set()
        verdicts = RowIds(self._numbers, self._id_columns, plain).judge(doubtful, has_points)
        for at, verdict in verdicts.items():
            if verdict == "unclear":
                problem = f"'{doubtful[at][:60]}' has an id, but its numbers look computed."
                fix = "If it is no student, clear its id. If it is one, add to the name."
                self.problems.append(Problem(self._grid.place(at), problem, fix))
        return set(plain), {at for at, verdict in verdicts.items() if verdict == "student"}

    def _notes(self, enrolled: set[int]) -> set[int]:
        """Find the weights, the grading scale and the like, below the last plain student."""
        texts = {at: name or self._ids[at] for at, name in self._names.items()}
        tops = (at for at, text in texts.items() if at in enrolled or (text and not kind_of(text)))
        if (top := next(tops, None)) is None:
            return set()
        has_letters = bool(_LETTER_GRADE.fullmatch(texts[top]))
        notes: set[int] = set()
        block: list[int] = []
        is_block_of_notes = False
        filled = (at for at in range(max(texts), top, -1) if texts[at] or texts[at - 1])
        for at in islice(filled, _MOST_NOTES):
            label = texts[at]
            if not label:  # the rows between two gaps are all notes if one of them is
                notes.update(block if is_block_of_notes else ())
                block, is_block_of_notes = [], False
                continue
            if at in enrolled:
                break
            kind, is_full = kind_of(label), self._is_well_filled(at, top)
            is_letter = not has_letters and bool(_LETTER_GRADE.fullmatch(label))
            is_subheading = self._is_lone(at) and re.search(r"\d| \w$|[Ss]tudents", label)
            if kind in ("points", "maximum", "statistic", "due") or is_subheading:
                continue
            is_heading = bool(kind) and not may_be_a_name(label)
            is_note = is_letter or is_heading or labels.cannot_be_a_name(label)
            has_both = bool(self._names[at] and self._ids[at])
            has_real_id = bool(_REAL_ID.fullmatch(self._ids[at]))
            is_note &= not (has_both and (is_full or (" " in label and has_real_id)))
            if not is_note and (is_full or has_real_id or (has_both and self._numbers.count(at))):
                break
            block.append(at)
            if is_note and (is_letter or not is_full):
                is_block_of_notes = True
                notes.update(block)
            elif is_note:
                notes.add(at)
        if shown := [texts[at][:30] for at in sorted(notes) if not self._is_lone(at)]:
            problem = f"These were taken for notes, and not for students: {listed(shown)}."
            fix = "If one is a student, move the row up among the others."
            self._warn(min(notes), problem, fix)
        return notes

    def _stated_points(self) -> dict[int, float]:
        """Return the points possible that the headings or a row have given so far, by column."""
        texts = [split_heading(heading)[1] for heading in self._header.headings]
        if self.points is not None:
            texts = [a or b for a, b in zip(self._grid.rows[self.points], texts, strict=True)]
        numbers = enumerate(map(self._notation.number, texts))
        return {column: points for column, points in numbers if points is not None}

    def _is_well_filled(self, at: int, like: int) -> bool:
        """Say whether a row has over half as many numbers as a student's."""
        return 2 * self._numbers.count(at) > self._numbers.count(like)

    def _settle(self, lone: _Labels, labelled: _Labels, partial: _Labels) -> None:
        """Decide on the rows that have only a name or only an id."""
        lone = {at: label for at, label in lone.items() if not labels.cannot_be_a_name(label)}
        for at in [at for at, label in partial.items() if labels.cannot_be_a_name(label)]:
            self._leave_out(at, partial.pop(at))
        # Where most students have both a name and an id, a row with only one needs more evidence.
        have_both = len(self.students) >= max(len(partial), 1)
        kept = [at for at, label in lone.items() if self._is_lone_student(at, label, have_both)]
        self.students = sorted([*self.students, *kept, *(() if have_both else partial)])
        phrases = [] if have_both else [at for at in partial if labels.is_phrase(partial[at])]
        if 0 < len(phrases) < 4:
            inner = [at for at in self.students if at not in phrases]
            for at in (at for at in phrases if inner and not inner[0] < at < inner[-1]):
                self._refuse(at, partial[at], "Write it with capitals")
        doubts = labelled | partial if have_both else labelled
        kept = [at for at, label in doubts.items() if self._is_student(at, label, have_both)]
        self.students = sorted(self.students + kept)

    def _texts(self, columns: list[int]) -> dict[int, str]:
        """Return the text of some columns in each row below the header."""
        rows = islice(enumerate(self._grid.rows), self._header.row + 1, None)
        cells = ((at, [row[k] for k in columns if not is_failure(row[k])]) for at, row in rows)
        return {at: tidy(" ".join(texts)) for at, texts in cells}

    def _is_lone(self, at: int) -> bool:
        return sum(map(bool, self._grid.rows[at])) <= 1

    def _is_bare_id(self, at: int, label: str) -> bool:
        return " " not in label and any(self._grid.rows[at][each] for each in self._id_columns)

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
        column = (self._id_columns or self._name_columns)[0]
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
        if kind_of(label) and not (labels.is_likely_a_name(label) and " " in label):
            return may_be_a_name(label) and self._leave_out(at, label)
        if labels.is_remark(label):
            return False
        if self._is_bare_id(at, label) or not others_have_both:
            is_sentence = labels.is_phrase(label) and label.count(" ") > 1
            return self._leave_out(at, label) if is_sentence else True
        # A student who joined late stands right under a classmate, with a name of the same form.
        k = bisect_left(self.students, at - 1)
        above = " ".join(self._grid.rows[at - 1][each] for each in self._name_columns)
        is_alike = all((sign in label) == (sign in above) for sign in ", ")
        is_next = self.students[k : k + 1] == [at - 1]
        is_name = labels.looks_like_a_name(label) and not labels.names_a_group(label)
        if not (is_next and is_alike and is_name):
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
            self._warn(at, problem, "If it is not one, correct or delete the row.")
            return True
        gives_points = kind == "maximum" and is_early and self.points is None
        if kind and not (labels.is_likely_a_name(label) and (" " in label or not others_have_both)):
            self._record_label(at, kind, is_early)
            may_be_computed = kind == "statistic" or (kind == "maximum" and not gives_points)
            if may_be_computed and not self.is_statistic_of(at, sure, is_labelled=True):
                self._leave_out(at, label)
            return False
        if gives_points and not self._stated_points() and self._numbers.could_be_points(at, sure):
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
        return self._numbers.share_above(at, self.students) <= 0.5

    def _warn_or_refuse(self, at: int, label: str, nearest: int) -> None:
        """Report a row without an id that stands above or below all the students who have one."""
        between = self._grid.rows[min(at, nearest) + 1 : max(at, nearest)][:_MOST_NOTES]
        identity = self._name_columns + self._id_columns
        is_apart = not all(any(row[each] for each in identity) for row in between)
        if labels.looks_like_a_name(label) and (not is_apart or self._is_well_filled(at, nearest)):
            problem = f"'{label[:60]}' has no id, and was taken for a student."
            self._warn(at, problem, "If it is not one, delete the row.")
        else:
            self._refuse(at, label, "Give it an id")

    def _warn(self, at: int, problem: str, fix: str) -> None:
        self.warnings.append(Problem(self._grid.place(at), problem, fix))

    def _refuse(self, at: int, label: str, remedy: str) -> None:
        problem = f"'{label[:60]}' may or may not be a student."
        fix = f"{remedy} if it is one. Otherwise delete the row, or move it to another sheet."
        self.problems.append(Problem(self._grid.place(at), problem, fix))

    def _leave_out(self, at: int, label: str) -> bool:
        """Warn that a row is left out. Return False, for the callers that say who is a student."""
        self._warn(at, f"'{label[:60]}' was not taken for a student.", "If it is one, add an id.")
        return False


def _is_label(name: str) -> bool:
    """Say whether a name could also label a row that is not a student's."""
    is_heading = kind_of(name) or labels.cannot_be_a_name(name) or _LETTER_GRADE.fullmatch(name)
    return bool(is_heading) or labels.is_test_student(name)
