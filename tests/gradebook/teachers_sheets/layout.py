"""Put the columns on a page, with the rows above and below the students."""

import datetime
import itertools
import statistics
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from tests.gradebook.teachers_sheets.cells import Cell
from tests.gradebook.teachers_sheets.columns import (
    Marks,
    code_columns,
    identity_columns,
    remarks_column,
)
from tests.gradebook.teachers_sheets.habits import pick

POINTS_NOTATIONS = {
    "{name} ({points})": 25,
    "{name} /{points}": 20,
    "{name}/{points}": 6,
    "{name} (/{points})": 8,
    "{name} [{points}]": 8,
    "{name} ({points} {pts})": 18,
    "{name} - {points} {pts}": 6,
    "{name}\n({points})": 5,
    "{name} (max {points})": 4,
}
WEIGHT_NOTATIONS = ("{} ({}%)", "{} ({}%)", "{} {}%", "{} - {}%", "{} ({} %)")
STATISTICS = {
    "mean": ("AVERAGE", statistics.fmean),
    "median": ("MEDIAN", statistics.median),
    "highest": ("MAX", max),
    "lowest": ("MIN", min),
    "count": ("COUNT", len),
    "sd": ("STDEV", statistics.stdev),
}


class Row(NamedTuple):
    kind: str
    label: str
    cells: list
    student: int | None = None


class Addresses(NamedTuple):
    """What a formula in one row calls other cells. Rows count from 1."""

    columns: list
    row: int
    student_rows: range
    weights_row: int | None
    weights_add_up_to: int | None

    def _letter(self, column):
        return xl_col_to_name(self.columns.index(column))

    def cells(self, *columns):
        """Like `C4:E4,G4`."""
        places = enumerate(sorted(map(self.columns.index, columns)))
        runs = [list(run) for _, run in itertools.groupby(places, lambda each: each[1] - each[0])]
        ends = [sorted({run[0][1], run[-1][1]}) for run in runs]
        return ",".join(":".join(f"{xl_col_to_name(c)}{self.row}" for c in end) for end in ends)

    def all(self, column):
        letter = self._letter(column)
        return f"{letter}${self.student_rows[0]}:{letter}${self.student_rows[-1]}"

    def weight(self, column):
        return f"${self._letter(column)}${self.weights_row}"


class Layout:
    """Every choice is made before the students' order is known, so that it changes nothing else."""

    def __init__(self, rng, habits, course):
        self.rng, self.habits, self.course = rng, habits, course
        self.words = habits.language.words
        self.identity = identity_columns(rng, habits, course)
        self.marks = Marks(rng, habits, course)
        codes = code_columns(rng, habits, course)
        before, after = (codes, []) if rng.random() < 0.85 else ([], codes)
        after += [remarks_column(rng, habits, course)] if rng.random() < 0.15 else []
        self.columns = [*self.identity, *before, *self.marks.columns, *after]
        named = [c for c in self.identity if c.kind in ("name", "family", "given")]
        self.label_column = (named or [c for c in self.identity if c.kind == "id"])[0]
        self.weights_add_up_to = None
        self.headings = self._headings()
        self.top = self._top()
        self.statistics = self._pick_statistics()
        self.statistics_are_on_top = len(self.statistics) == 1 and rng.random() < 0.15
        self.has_gap = rng.random() < 0.5
        self.statistics_decimals = rng.choice((1, 1, 2, 2, None))
        self.hidden_columns = [c for c in self.columns if c.kind == "cancelled"]
        if habits.hidden == "item":
            self.hidden_columns.append(self.marks.of_item[rng.choice(course.items)])
        is_filtered = habits.hidden == "student"
        self.hidden_student = rng.randrange(len(course.names)) if is_filtered else course.leaver

    def _headings(self):
        rng, habits = self.rng, self.habits
        (notation,) = rng.choices(list(POINTS_NOTATIONS), list(POINTS_NOTATIONS.values()))
        weight_notation = rng.choice(WEIGHT_NOTATIONS)
        marks_totals, marks_percent = rng.random() < 0.6, rng.random() < 0.3

        def heading(column):
            text, category = column.name, column.category
            if habits.points_in == "headings" and self._shows_points(column, marks_totals):
                text = notation.format(name=text, points=column.out_of, pts=self.words["pts"])
            if habits.weights_in == "headings" and category:
                is_whole = column.kind == "item" and len(category.items) == 1
                if is_whole or column.kind == "subtotal":
                    return weight_notation.format(text, category.weight)
            elif habits.points_in == "percentages" and column.item and marks_percent:
                return f"{text} %"
            return text

        return {column: heading(column) for column in self.columns}

    def _shows_points(self, column, marks_totals):
        return bool(column.item) or (marks_totals and column.out_of not in (None, 1))

    def _row(self, kind, label, cell_of):
        cells = [cell_of(column) or Cell() for column in self.columns]
        cells[self.columns.index(self.label_column)] = Cell(label or None)
        return Row(kind, label, cells)

    def _top(self):
        rng, habits = self.rng, self.habits
        titles, stated = [], []
        if rng.random() < 0.3:
            texts = [self.words["title"], self.words["term"]][: rng.randint(1, 2)]
            span = rng.choice((1, len(self.columns)))
            titles = [Row("title", text, [Cell(text, span=span)]) for text in texts]
            titles += [Row("empty", "", [])] * rng.randint(0, 1)
        if habits.has_groups:
            titles.append(self._groups())
        if rng.random() < 0.06:
            stated.append(self._dates())
        if habits.points_in == "row":
            label = self.words["points"] if rng.random() < 0.8 else ""
            marks_totals = rng.random() < 0.7
            points = {
                c: Cell(c.out_of) for c in self.columns if self._shows_points(c, marks_totals)
            }
            stated.append(self._row("points", label, points.get))
        if habits.weights_in == "row":
            stated.append(self._weights())
        headings = Row("headings", "", [Cell(text or None) for text in self.headings.values()])
        is_above = rng.random() < 0.3
        return [*titles, *stated, headings] if is_above else [*titles, headings, *stated]

    def _groups(self):
        notation, cells = self.rng.choice(WEIGHT_NOTATIONS), []
        for category, run in itertools.groupby(self.columns, lambda column: column.category):
            span = len(list(run))
            if category is None:
                cells += [Cell()] * span
                continue
            is_weighted = self.habits.weights_in == "groups"
            text = notation.format(category.name, category.weight) if is_weighted else category.name
            cells += [Cell(text, span=span)] + [Cell()] * (span - 1)
        return Row("groups", "", cells)

    def _dates(self):
        items = [column for column in self.columns if column.item]
        days = sorted(self.rng.sample(range(100), len(items)))
        dates = [datetime.date(2026, 9, 1) + datetime.timedelta(day) for day in days]
        cells = {column: Cell(str(date)) for column, date in zip(items, dates, strict=True)}
        return self._row("dates", self.words["date"], cells.get)

    def _weights(self):
        """Bare numbers need a label that means something, or they could as well be points."""
        has_label = self.habits.has_coefficients or self.rng.random() < 0.85
        style = "whole" if self.habits.has_coefficients else "percent"
        if has_label and self.habits.language.has_meaning and style == "percent":
            style = pick(self.rng, percent=6, whole=2, fraction=2)
        divisor = 1 if style == "whole" else 100
        self.weights_add_up_to = sum(c.weight for c in self.course.categories) // divisor
        cells = {
            column: Cell(column.category.weight / divisor, is_percent=style == "percent")
            for column in self.columns
            if column.kind == "item"
        }
        return self._row("weights", self.words["weight"] if has_label else "", cells.get)

    def _pick_statistics(self):
        if self.rng.random() > 0.35:
            return []
        others = self.rng.sample(list(STATISTICS)[1:], self.rng.choice((0, 0, 0, 1, 2, 2, 3, 5)))
        return [kind for kind in STATISTICS if kind == "mean" or kind in others]

    def _statistic(self, kind, at):
        function, work_out = STATISTICS[kind]

        def cell(column):
            if column.kind not in ("item", "cancelled", "subtotal", "total"):
                return None
            if self.habits.points_in == "fractions" and column.item:
                numbers = [score for score in column.item.scores if score is not None]
            else:
                numbers = [each.value for each in column.cells if each.value is not None]
            if len(numbers) < 2:
                return None
            is_percent = column.out_of == 1 and kind != "count"
            decimals = self.statistics_decimals if kind in ("mean", "sd") else None
            if kind != "count" and decimals is None:
                decimals = 1 if is_percent else column.cells[0].decimals
            formula = f"{function}({at.all(column)})" if self.habits.has_formulas else None
            return Cell(work_out(numbers), decimals, is_percent, formula)

        return self._row(kind, self.words[kind], cell)

    def _student(self, student, at):
        def cell(column):
            if self.habits.has_formulas and column.formula and column.typed_over != student:
                return column.cells[student]._replace(formula=column.formula(at))
            return column.cells[student]

        label = str(self.label_column.cells[student].value)
        return Row("student", label, [cell(column) for column in self.columns], student)

    def rows(self, order):
        first = len(self.top) + self.statistics_are_on_top + 1
        lines = range(first, first + len(order))
        weights_row = next((n for n, row in enumerate(self.top, 1) if row.kind == "weights"), None)
        at = Addresses(self.columns, 0, lines, weights_row, self.weights_add_up_to)
        students = [self._student(s, at._replace(row=n)) for s, n in zip(order, lines, strict=True)]
        figures = [self._statistic(kind, at) for kind in self.statistics]
        if self.statistics_are_on_top:
            return [*self.top, *figures, *students]
        gap = [Row("empty", "", [])] if figures and self.has_gap else []
        return [*self.top, *students, *gap, *figures]
