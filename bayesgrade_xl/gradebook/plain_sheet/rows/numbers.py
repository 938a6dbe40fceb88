"""Tells a row of statistics, points or weights from a student's, by its numbers alone."""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook.entries import Notation, as_fraction, rounding_of
from bayesgrade_xl.gradebook.plain_sheet.stated import are_weights, points_in
from bayesgrade_xl.spreadsheet.grid import Grid

_MOST_COLUMNS = 20
_OF_ONE_STUDENT = ("highest", "lowest", "median")
"""Some student has each of these figures, so another may well have it too."""


def statistics_of(scores: Floats) -> Iterator[tuple[str, float]]:
    """Yield the usual statistics of two or more scores, by name."""
    yield from (("mean", scores.mean()), ("sum", scores.sum()), ("count", len(scores)))
    yield from zip(_OF_ONE_STUDENT, np.quantile(scores, [1, 0, 0.5]), strict=True)
    yield "range", np.ptp(scores)
    for variance in (scores.var(), scores.var(ddof=1)):
        yield from (("variance", variance), ("standard deviation", math.sqrt(variance)))


class SheetNumbers:
    """The numbers of one sheet. `identity` are the columns that hold no scores."""

    def __init__(self, grid: Grid, notation: Notation, identity: Collection[int]) -> None:
        self.rows, self._notation, self._identity = grid.rows, notation, identity
        self._number = cache(self._read)
        self._columns: dict[int, Floats] = {}
        self.scores = cache(self._scores)

    def _read(self, text: str) -> float | None:
        fraction = as_fraction(text, self._notation)
        return fraction[0] if fraction else self._notation.number(text)

    def _scores(self, row: int) -> dict[int, float]:
        """Return a row's scores, by column."""
        cells = ((at, self._number(text)) for at, text in enumerate(self.rows[row]) if text)
        return {at: each for at, each in cells if each is not None and at not in self._identity}

    def count(self, row: int) -> int:
        return len(self.scores(row))

    def _down(self, column: int, rows: Sequence[int]) -> Floats:
        if column not in self._columns:
            numbers = [self._number(row[column]) for row in self.rows]
            self._columns[column] = np.array(numbers, dtype=float)
        return self._columns[column][np.asarray(rows, dtype=np.intp)]

    def column(self, column: int, rows: Sequence[int]) -> list[float]:
        numbers = self._down(column, rows)
        return list(numbers[~np.isnan(numbers)].tolist())

    def statistics(self, row: int, students: Sequence[int]) -> dict[str, float]:
        """Return each statistic of the students that gives a row, with the bits of evidence.

        Each bit halves the chance that a student's own scores would fit so well.
        """
        found: dict[str, dict[bytes, float]] | None = None
        own, indexes = list(self.scores(row).items())[:_MOST_COLUMNS], np.array(students, np.intp)
        is_twin, is_count = np.ones(len(students), dtype=bool), True
        for column, number in own:
            theirs = self._down(column, indexes)  # type: ignore[arg-type]
            is_twin &= theirs == number
            marked = theirs[~np.isnan(theirs)]
            if len(marked) < 2:
                is_count &= number in (len(marked), len(theirs))
                continue
            slack = rounding_of(np.array([number])) + 1e-9
            ways = (marked, np.nan_to_num(theirs))[: 1 + (len(marked) < len(theirs))]
            gaps = [(a, abs(b - number)) for way in ways for a, b in statistics_of(way)]
            names = {name for name, gap in gaps if gap <= slack}
            # A statistic of a computed column rests on its unrounded figures, which we lack.
            blur = rounding_of(marked) if number % 1 else 0
            near = {name for name, gap in gaps if gap <= slack + blur}
            found = {name: {} for name in near} if found is None else found
            if not (found := {name: bits for name, bits in found.items() if name in near}):
                break
            # Columns that rise and fall together are one witness.
            pattern = np.abs(marked - marked.mean()) / (marked.std() or 1)
            for name, bits in ((name, found[name]) for name in names & found.keys()):
                witness = b"" if name == "count" else pattern.round(3).tobytes()
                bits[witness] = _surprise(number, marked, slack) / (1 + (name in _OF_ONE_STUDENT))
        fitting = {a: b for a, b in (found or {}).items() if b and (is_count or a != "count")}
        return {name: 0 if is_twin.any() else sum(bits.values()) for name, bits in fitting.items()}

    def as_the_mean(self, row: int, students: Sequence[int]) -> float:
        """Return the bits by which a row is the mean, from the numbers that no student shares."""
        if self.count(row) < 2 or not self.statistics(row, students).get("mean"):
            return 0.0
        own = list(self.scores(row).items())[:_MOST_COLUMNS]
        columns = [(number, np.array(self.column(at, students))) for at, number in own]
        rare = [(number, x) for number, x in columns if len(x) > 1 and number not in x]
        bits = [_surprise(number, x, rounding_of(np.array([number]))) for number, x in rare]
        # Scores go together, and a total follows from them, so further columns add less.
        return sum(each / k for k, each in enumerate(sorted(bits, reverse=True), start=1))

    def near_the_mean(self, rows: Sequence[int]) -> list[int]:
        """Return those of the rows that are near the mean in their first columns."""
        columns = sorted({at for row in rows[:50] for at in self.scores(row)})[:_MOST_COLUMNS]
        is_near = np.full(len(rows), bool(columns))
        for numbers in (self._down(at, rows) for at in columns):
            is_near &= ~(np.abs(numbers - np.nanmean(numbers)) > 0.51)
        near = (at for at, each in zip(rows, is_near.tolist(), strict=True) if each)
        return [at for at in near if self.count(at)]

    def is_finer(self, row: int, students: Sequence[int]) -> bool:
        """Say whether a row has decimals where no student has as many, in two columns or more."""
        own = list(self.scores(row).items())[:_MOST_COLUMNS]
        finer = (rounding_of(np.array([b])) < rounding_of(self._down(a, students)) for a, b in own)
        return sum(finer) > 1

    def share_above(self, row: int, students: Sequence[int]) -> float:
        """Return the share of the students' scores that are higher than the row's."""
        own = list(self.scores(row).items())[: 3 * _MOST_COLUMNS]
        higher = [score > number for at, number in own for score in self.column(at, students)]
        return sum(higher) / max(len(higher), 1)

    def could_be_points(self, row: int, students: Sequence[int]) -> bool:
        """Say whether a row could be points possible, which only a little extra credit exceeds."""
        return self.count(row) > 0 and self.share_above(row, students) <= 0.05

    def looks_like_points(self, row: int, students: Sequence[int]) -> bool:
        """Say whether a row has round numbers that the best scores come near, and hardly pass."""
        cells = {
            at: points_in(text.strip(), self._notation)
            for at, text in enumerate(self.rows[row][: 6 * _MOST_COLUMNS])
            if text and at not in self._identity
        }
        points = {at: each for at, each in cells.items() if each}
        if (
            not points
            or 2 * len(points) <= len(cells)
            or any(each % 0.5 for each in points.values())
        ):
            return False
        theirs = {at: np.array(self.column(at, students)) / each for at, each in points.items()}
        best = [each.max() for each in theirs.values() if len(each)]
        over = np.concatenate(list(theirs.values())) > 1
        return bool(best and np.median(best) >= 0.5 and max(best) <= 1.5 and over.mean() <= 0.1)

    def is_out_of_reach(self, row: int, students: Sequence[int]) -> bool:
        """Say whether, in some column, nobody has even half of the row's number."""
        own = self.scores(row).items()
        return any(2 * max(self.column(at, students), default=x) < x for at, x in own)

    def looks_like_weights(self, row: int) -> bool:
        """Say whether a row's numbers add up to 100%, counting a repeated one once if need be."""
        numbers = list(self.scores(row).values())
        once = [each for k, each in enumerate(numbers) if numbers[k - 1 : k] != [each]]
        return are_weights(numbers) or (self.has_percent_signs(row) and are_weights(once))

    def has_percent_signs(self, row: int) -> bool:
        return bool(self.scores(row)) and all("%" in self.rows[row][at] for at in self.scores(row))


def _surprise(number: float, scores: Floats, slack: float) -> float:
    """Return how unlikely a student would be to have just this number, in bits."""
    spread = float(scores.std(ddof=1))
    distance = min(abs(number - scores.mean()) / (spread or 1e-9), 4)
    by_chance = 2 * slack * math.exp(-(distance**2) / 2) / (2.5 * spread or 1e-9)
    shared = float((np.abs(scores - number) <= slack).sum()) / (len(scores) + 1)
    return -math.log2(min(max(by_chance, shared, 1e-3), 1))
