"""Finds the rows next to the headings that give the items' points, weights or dates."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.gradebook.entries import is_date
from bayesgrade_xl.gradebook.plain_sheet.labels import hints_at_a_note, kind_of
from bayesgrade_xl.gradebook.plain_sheet.rows.undecided import (
    FIRST_ROWS,
    LAST_ROWS,
    OR_STUDENT,
    Undecided,
    Verdict,
)

_ROWS_COMPARED = 300
_LARGEST_MULTIPLIER = 10
REPEATS_POINTS = Verdict("ignore", "it repeats the points possible")


class Figures:
    """`stated` are the points that the headings or a labelled row have given, by column."""

    def __init__(self, rows: Undecided, stated: Mapping[int, float]) -> None:
        self._rows, self._numbers, self._stated = rows, rows.numbers, stated

    def find(self, unlabelled: Sequence[int], header: int) -> None:
        """Judge the rows just above the headings, and those below them up to the first student."""
        rows = self._rows
        below = sorted({*rows.sure[:FIRST_ROWS], *rows.labels, *unlabelled} - rows.lone)
        for at in (at for at in unlabelled if at < header):
            rows.decide(at, self._verdict(at))
        for at in [at for at in below if at > header][:FIRST_ROWS]:
            rows.decide(at, None if at in rows.sure[:FIRST_ROWS] else self._verdict(at))
            if at not in rows.verdicts and (at in rows.labels or at in rows.sure[:FIRST_ROWS]):
                break
        for at in rows.remaining()[FIRST_ROWS - 1 :][-FIRST_ROWS:]:  # Weights may stand below too.
            is_unlike = rows.is_labelled(at) or rows.is_odd(at) or rows.lacks_id(at)
            verdict = self._verdict(at) if is_unlike and self._numbers.count(at) > 1 else None
            if (
                verdict
                and verdict.answer == "weights"
                and not self._numbers.statistics(at, self._class(at))
            ):
                rows.decide(at, verdict)

    def find_full_marks(self) -> None:
        """Ask about a row that no score passes, wherever it stands, if no points are known."""
        rows, numbers = self._rows, self._numbers
        if self._stated or rows.has("points") or rows.others_have_ids or not rows.remaining():
            return
        remaining = rows.remaining()
        best = max(remaining, key=lambda at: sum(numbers.scores(at).values()))
        for at in dict.fromkeys([remaining[0], best]):
            own = numbers.scores(at).values()
            is_round = len(own) > 1 and all(each % 5 == 0 for each in own)
            if is_round and not numbers.has_percent_signs(at) and self._could_be_points(at):
                evidence = "someone may have full marks, though the row could be the points"
                # One answer must settle it, so rows with the same numbers are asked about together.
                twins = [x for x in remaining if numbers.scores(x) == numbers.scores(at)]
                for each in twins if len(twins) <= 2 or at == remaining[0] else ():
                    rows.decide(each, Verdict("student", evidence, ["points"]))
                return

    def repeats_points(self, at: int) -> bool:
        own = self._numbers.scores(at)
        shared = own.keys() & self._stated.keys()
        return bool(shared) and all(own[each] == self._stated[each] for each in shared)

    def _class(self, at: int) -> list[int]:
        """Return students to compare a row with, away from the ends where other figures stand."""
        rows, students = self._rows, self._rows.students(but=at)
        if rows.others_have_ids:
            return students[:_ROWS_COMPARED]
        if at in rows.labels and at > min(students[FIRST_ROWS:], default=at):
            return [each for each in students if not rows.is_odd(each)][:_ROWS_COMPARED] or students
        inner = [each for each in students[:-LAST_ROWS] if each > at + 1]
        return (inner or students)[:_ROWS_COMPARED]

    def _could_be_points(self, at: int) -> bool:
        numbers, rest = self._numbers, self._class(at)
        if len(self._stated) > 1 or self._stated.keys() & numbers.scores(at).keys():
            return False
        is_common = 2 * sum(numbers.scores(each) == numbers.scores(at) for each in rest) > len(rest)
        is_allowed = not self._rows.has("points") and (not is_common or self._is_sure(at))
        return is_allowed and numbers.looks_like_points(at, rest)

    def _is_sure(self, at: int) -> bool:
        """Say whether a row is plainly no student's, whatever it holds."""
        rows = self._rows
        is_unlike = at not in rows.labels or rows.is_odd(at) or rows.has_gaps(at)
        return rows.is_labelled(at) or (rows.lacks_id(at) and is_unlike)

    def _verdict(self, at: int) -> Verdict | None:
        rows, label = self._rows, self._rows.labels.get(at, "")
        kind = kind_of(label) if rows.is_labelled(at) else None
        cells = [x for k, x in enumerate(rows.cells[at]) if x and k not in rows.name_columns]
        if kind in ("due", "category") or (label and 2 * sum(map(is_date, cells)) > len(cells)):
            return Verdict(kind or "ignore", "it gives the items' dates or kinds")
        if self.repeats_points(at):
            is_named = hints_at_a_note(label) or kind_of(label) == "maximum"
            return REPEATS_POINTS if is_named or self._is_sure(at) else None
        share_above = self._numbers.share_above(at, self._class(at))
        has_points = bool(self._stated) or rows.has("points")
        if kind == "maximum" and not has_points and share_above <= 0.5:
            return Verdict("points", "its label says so")
        if kind == "weight":
            return Verdict("weights", "its label says so")
        return self._by_numbers(at, is_low=share_above > 0.7)

    def _by_numbers(self, at: int, is_low: bool) -> Verdict | None:
        rows, numbers = self._rows, self._numbers
        others = () if self._is_sure(at) else OR_STUDENT
        is_foreign = rows.lacks_id(at) or rows.is_odd(at) or rows.has_gaps(at)
        is_unlike = is_foreign or bool(kind_of(rows.labels.get(at, "")))
        is_points, has_signs = self._could_be_points(at), numbers.has_percent_signs(at)
        is_weights = not rows.has("weights") and numbers.looks_like_weights(at)
        if is_weights and has_signs and not any(map(numbers.has_percent_signs, self._class(at))):
            return Verdict("weights", "it alone has percentages, and they add up to 100")
        if is_points and is_weights and not has_signs:
            if numbers.is_out_of_reach(at, self._class(at)):
                return Verdict("weights", "its numbers add up to 100", ["points", *others])
            evidence = "no score is over it, though it also adds up to 100"
            return Verdict("points", evidence, ["weights", *others])
        if is_points and is_unlike:
            return Verdict("points", "the best scores come near it, and do not pass it", others)
        if is_weights and (is_unlike or (is_low and max(numbers.scores(at).values()) < 1)):
            return Verdict("weights", "its numbers add up to 100%", others)
        values = list(numbers.scores(at).values())
        is_small = len(values) > 1 and max(values) <= _LARGEST_MULTIPLIER
        is_numbering = len(values) > 2 and values == list(range(1, len(values) + 1))
        if is_low and is_small and is_foreign and not (is_numbering or rows.has("weights")):
            evidence = "its small numbers are like those by which items are multiplied"
            return Verdict("weights", evidence, ["ignore", *OR_STUDENT * (at in rows.labels)])
        return None
