"""Turns the students' score cells into one array. Each distinct text is read only once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, count
from operator import itemgetter

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.errors import GradebookError, Problem, listed
from bayesgrade_xl.gradebook import Column, Role, State
from bayesgrade_xl.gradebook.dates import find_deadlines, read_minutes
from bayesgrade_xl.gradebook.entries import as_fraction, is_failure, tidy, unreadable
from bayesgrade_xl.gradebook.model import MOST_PROBLEMS, Companions, Entry, Holds, Layout
from bayesgrade_xl.gradebook.plain_sheet.table import Table

_FEWEST_STUDENTS_TO_SHOW_HIDING = 5
_MERGED = "#MERGED!"


def student_cells(table: Table, layout: Layout) -> list[list[str]]:
    """Return the students' rows, with a merged cell's text in every cell that it covers."""
    grid = table.grid
    rows = [grid.rows[at] for at in layout.student_rows]
    numbers = {row: number for number, row in enumerate(layout.student_rows)} if grid.merged else {}
    shared = {column.position for column in layout.columns} | {layout.identity.get("section")}
    # A damaged file may have countless overlapping areas, so fill no more cells than there are.
    room = len(rows) * len(grid.rows[0])
    for down, across in grid.merged:
        if down.start not in numbers or across.start not in shared or room < 0:
            continue
        text = grid.rows[down.start][across.start]
        # A team shares its score, but one number across two items could mean anything.
        beside = text if table.number(text) is None else _MERGED
        for number in (numbers[at] for at in down[: len(grid.rows)] if at in numbers):
            row = rows[number] = rows[number].copy()
            room -= len(across)
            for at in across[: len(row) - across.start]:
                row[at] = row[at] or (text if at == across.start else beside)
    return rows


def _coded(rows: Sequence[list[str]], positions: Sequence[int]) -> tuple[Ints, list[str]]:
    """Return the distinct texts in some columns, and each cell's index into them."""
    if not positions:
        return np.empty((len(rows), 0), dtype=np.intp), []
    codes: dict[str, int] = defaultdict(count().__next__)
    picked = map(itemgetter(*positions), rows)
    texts = chain.from_iterable(picked) if len(positions) > 1 else picked
    cells = np.fromiter(map(codes.__getitem__, texts), np.intp, len(rows) * len(positions))
    return cells.reshape(len(rows), len(positions)), list(codes)


def _as_share(full_mark: float, entry: Entry) -> Entry:
    if entry.state is not State.SCORED or entry.is_percent or "/" in entry.text:
        return entry
    return entry._replace(amount=entry.amount * (100 / full_mark), is_percent=True)


def _is_added(column: Column) -> bool:
    """Among columns that have points, a percentage does not show how much it is worth."""
    return column.points is None and column.holds != "percentages"


class Cells:
    """The entries of one sheet's score columns, with what their companion columns add."""

    def __init__(
        self, table: Table, layout: Layout, rows: Sequence[list[str]], columns: Sequence[Column]
    ) -> None:
        self._table, self._layout, self._rows = table, layout, rows
        self._companions = [layout.companions.get(each.position, Companions()) for each in columns]
        self.codes, texts = _coded(rows, [column.position for column in columns])
        self.entries = list(map(self._read, texts))
        self._read_fractions(columns)
        self._apply_companions()
        if layout.hidden_mark and len(rows) >= _FEWEST_STUDENTS_TO_SHOW_HIDING:
            self._mark_hidden_as_pending(columns, layout.hidden_mark)
        timed = [at for at, each in enumerate(self._companions) if each.lateness is not None]
        self.minutes_late = self._lateness(timed) if timed else None
        self.columns = list(columns)
        for at, holds in enumerate(self._holds(columns)):
            self.columns[at] = columns[at]._replace(holds=holds, has_lateness=at in timed)
        if self.minutes_late is not None:
            times = [each.handed_in for each in self._companions]
            for at, deadline in enumerate(find_deadlines(rows, times, self.minutes_late)):
                self.columns[at] = self.columns[at]._replace(deadline=deadline)

    def _read(self, text: str) -> Entry:
        if text == _MERGED:
            return unreadable(text, "Is merged with the score on its left.", "Unmerge the cells.")
        entry = self._table.notation.read(text)
        state = self._layout.words.get(tidy(text)) if entry.state is State.UNREADABLE else None
        return entry if state is None else Entry(text, state)

    def _where(self, test: Callable[[Entry], bool]) -> Flags:
        return np.array(list(map(test, self.entries)), dtype=bool)[self.codes]

    def _set(self, rows: list[int] | slice, columns: list[int] | int, entry: Entry) -> None:
        self.codes[rows, columns] = len(self.entries)
        self.entries.append(entry)

    def _apply_companions(self) -> None:
        is_blank = self._where(lambda entry: entry.state is State.BLANK)
        for at, (handed_in, exempt, _, full_mark) in enumerate(self._companions):
            if handed_in is not None:
                blanks = np.flatnonzero(is_blank[:, at]).tolist()
                waiting = [row for row in blanks if self._rows[row][handed_in].strip()]
                self._set(waiting, at, Entry("pending", State.PENDING))
            if exempt is not None:
                codes, texts = _coded(self._rows, [exempt])
                states = np.array([self._table.notation.read(text).state for text in texts])
                excused = np.flatnonzero(states[codes] == State.EXCUSED).tolist()
                self._set(excused, at, Entry("Exempt", State.EXCUSED))
            if full_mark:
                self._reread(at, partial(_as_share, full_mark))

    def _reread(self, at: int, reading: Callable[[Entry], Entry]) -> None:
        """Give one column entries of its own, as its texts mean something else there."""
        used, self.codes[:, at] = np.unique(self.codes[:, at], return_inverse=True)
        self.codes[:, at] += len(self.entries)
        self.entries += [reading(self.entries[code]) for code in used]

    def _read_fractions(self, columns: Sequence[Column]) -> None:
        """Read `18/20` as 18 in each column that is out of 20."""
        notation = self._table.notation
        fractions = {each.text: as_fraction(each.text, notation) for each in self.entries}
        if not any(fractions.values()):
            return

        def reading(points: float | None, entry: Entry) -> Entry:
            found = fractions[entry.text]
            return (
                Entry(entry.text, State.SCORED, found[0]) if found and found[1] == points else entry
            )

        has_any = self._where(lambda entry: bool(fractions[entry.text])).any(axis=0)
        for at in np.flatnonzero(has_any).tolist():
            self._reread(at, partial(reading, columns[at].points))

    def _mark_hidden_as_pending(self, columns: Sequence[Column], mark: str) -> None:
        """Find the items for which the LMS wrote its mark in place of every student's score."""
        is_hidden = self._where(lambda entry: entry.text == mark).all(axis=0)
        if hidden := np.flatnonzero(is_hidden).tolist():
            self._set(slice(None), hidden, Entry(mark, State.PENDING))
            names = listed([columns[at].name for at in hidden])
            effect = f"so the scores are taken to be pending, for: {names}"
            problem = f"Every student has {mark}, {effect}."
            fix = "Post them and export again or, if the work is for another class, ignore it."
            self._table.warnings.append(Problem(self._table.grid.whole, problem, fix))

    def _lateness(self, timed: list[int]) -> Floats:
        positions = [self._companions[at].lateness or 0 for at in timed]
        codes, texts = _coded(self._rows, positions)
        minutes = np.array(list(map(read_minutes, texts)))[codes]
        if self._table.policy.late and np.isnan(minutes).any():
            raise GradebookError(
                Problem(
                    self._table.grid.place(self._layout.student_rows[row], positions[at]),
                    f"'{texts[codes[row, at]][:60]}' is not a length of time.",
                    "Write it as hours:minutes:seconds, or export the file again.",
                )
                for row, at in np.argwhere(np.isnan(minutes))[:MOST_PROBLEMS].tolist()
            )
        late = np.zeros(self.codes.shape)
        late[:, timed] = np.nan_to_num(minutes)
        return late

    def _holds(self, columns: Sequence[Column]) -> list[Holds]:
        """Say what kind of thing each column mostly holds."""
        scores = self._where(lambda entry: entry.state is State.SCORED).sum(axis=0)
        percentages = self._where(lambda entry: entry.is_percent).sum(axis=0)
        is_unread = self._where(lambda entry: entry.state is State.UNREADABLE)
        # A formula's error, or a number that can be read two ways, still stands for a number.
        is_number = self._where(lambda each: is_failure(each.text.strip()) or "decimal" in each.fix)
        unread, broken = is_unread.sum(axis=0), (is_unread & is_number).sum(axis=0)
        has_items = any(column.role is Role.ASSIGNMENT and column.points for column in columns)
        found: list[Holds] = []
        for at in range(len(columns)):
            numbers = scores[at] + broken[at] * bool(scores[at] or columns[at].heading)
            if unread[at] - broken[at] > 4 * numbers:
                found.append("text")
            elif 0 < percentages[at] == scores[at] and not (has_items and _is_added(columns[at])):
                found.append("percentages")
            else:
                found.append("numbers" if numbers else "nothing")
        return found
