"""Judges the rows that have no id and no plain label, by their numbers and their form."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import is_date
from bayesgrade_xl.gradebook.plain_sheet import labels
from bayesgrade_xl.gradebook.plain_sheet.class_statistics import SheetNumbers
from bayesgrade_xl.gradebook.plain_sheet.header import Header
from bayesgrade_xl.gradebook.plain_sheet.heading_words import may_sum_up
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS, NAMES
from bayesgrade_xl.gradebook.plain_sheet.labels import kind_of
from bayesgrade_xl.spreadsheet.grid import Grid

_FIRST_ROWS, _LAST_ROWS, _MOST_OTHERS = 3, 9, 40
_SURE_BITS, _LIKELY_BITS = 12, 5
_LETTER_GRADE = re.compile(r"[A-F][+\u2212-]?")
_STUDENT = ["student"]


class Verdict(NamedTuple):
    """What a row is."""

    answer: str
    """As under the policy's `rows`."""
    evidence: str = ""
    others: Sequence[str] = ()
    """The other possible answers. With any, it is only a suggestion."""


class Judge:
    """Decides on the `undecided` rows, which it has by their labels, beside the `sure` students."""

    def __init__(
        self,
        grid: Grid,
        header: Header,
        numbers: SheetNumbers,
        sure: Sequence[int],
        undecided: Mapping[int, str],
        policy_has_points: bool,
    ) -> None:
        self._grid, self._header, self._numbers = grid, header, numbers
        self._policy_has_points = policy_has_points
        self._sure, self._labels = list(sure), dict(undecided)
        self._names, self._ids = (
            [header.identity[field] for field in fields if field in header.identity]
            for fields in (NAMES, IDENTIFIERS)
        )
        self._others_have_ids = len(sure) >= max(len(undecided) / 2, 1) and len(sure) > 0
        self._decided: dict[int, Verdict] = {}

    def verdicts(
        self, unlabelled: Sequence[int], stated: Mapping[int, float]
    ) -> Iterator[tuple[int, Verdict]]:
        """Yield every undecided row, and those `unlabelled` ones that are explained."""
        if not self._labels and not unlabelled:
            return
        self._shapes = Counter(map(self._shape, self._sure[:500] or self._scored()[:500]))
        self._stated = stated
        self._lone = {at for at in self._labels if sum(map(bool, self._grid.rows[at])) <= 1}
        below = [at for at in unlabelled if at > self._header.row]
        body = sorted({*self._sure, *self._labels, *below} - self._lone)
        for at in [*(at for at in unlabelled if at < self._header.row), *body[:_FIRST_ROWS]]:
            self._decide(at, self._figures(at, body))
        self._find_notes(only_thin=True)
        self._find_statistics(body, set(below))
        self._find_full_marks()
        self._find_notes(only_thin=False)
        yield from self._decided.items()
        yield from ((at, self._of_the_rest(at)) for at in self._labels if at not in self._decided)

    def _decide(self, at: int, verdict: Verdict | None) -> None:
        if verdict and (at in self._labels or at not in self._sure):
            self._decided.setdefault(at, verdict)

    def _scored(self) -> list[int]:
        rows = [at for at in self._labels if sum(map(bool, self._grid.rows[at])) > 1]
        return rows or list(self._labels)

    def _shape(self, at: int) -> tuple[bool, ...]:
        texts = [self._grid.rows[at][column].strip() for column in self._names or self._ids]
        return *labels.shape_of(" ".join(filter(None, texts))), all(texts)

    def _is_odd(self, at: int) -> bool:
        """Say whether a row's label is written unlike the class's names."""
        label, usual = self._labels[at], max(self._shapes.values(), default=0)
        is_rare = usual > 1 and 2 * self._shapes[self._shape(at)] <= usual - bool(self._sure)
        return is_rare or labels.hints_at_a_note(label)

    def _lacks_id(self, at: int) -> bool:
        return at not in self._labels or self._others_have_ids

    def _is_labelled(self, at: int) -> bool:
        """Say whether a label such as `Points` or `Low` is more likely a heading than a name."""
        label = self._labels.get(at, "")
        is_name = labels.is_likely_a_name(label) and (" " in label or not self._is_odd(at))
        return bool(kind_of(label)) and not is_name

    def _class(self, rows: Sequence[int]) -> list[int]:
        """Return the rows that can be taken for students, to compare another with."""
        if self._others_have_ids:
            return self._sure
        return [at for at in rows if at in self._labels and at not in self._decided] + self._sure

    def _figures(self, at: int, body: list[int]) -> Verdict | None:
        """Judge a row next to the headings, which may give the points, the weights or the dates."""
        numbers, label = self._numbers, self._labels.get(at, "")
        is_below_students = any(each < at and each not in self._decided for each in body[:4])
        if at in self._sure[:_FIRST_ROWS] or is_below_students:
            return None
        rest = [each for each in self._class(body) if each != at]
        rest = [each for each in rest[:-_LAST_ROWS] if each > at + 1][:300] or rest
        kind = kind_of(label) if self._is_labelled(at) else None
        is_sure = (self._lacks_id(at) and (not label or self._is_odd(at))) or bool(kind)
        others = [] if is_sure else _STUDENT
        cells = [
            text for k, text in enumerate(self._grid.rows[at]) if text and k not in self._names
        ]
        if kind in ("due", "category") or (2 * sum(map(is_date, cells)) > len(cells) and label):
            return Verdict(kind or "ignore", "it gives the items' dates or kinds")
        own, shared = numbers.scores(at), self._stated.keys() & numbers.scores(at).keys()
        if self._repeats_points(at):
            if is_sure or labels.hints_at_a_note(label) or kind_of(label) == "maximum":
                return Verdict("ignore", "it repeats the points possible")
            return None
        has_points = len(self._stated) > 1 or bool(shared) or self._has("points")
        is_points = not has_points and numbers.looks_like_points(at, rest)
        is_points &= is_sure or 2 * sum(numbers.scores(each) == own for each in rest) <= len(rest)
        if kind == "maximum" and not has_points and numbers.share_above(at, rest) <= 0.5:
            return Verdict("points", "its label says so")
        is_weights = not self._has("weights") and numbers.looks_like_weights(at)
        has_signs = numbers.has_percent_signs(at)
        if kind == "weight" or (is_weights and has_signs and not is_points):
            is_unlike = not any(map(numbers.has_percent_signs, rest[:20]))
            if is_sure or is_unlike or self._lacks_id(at) or self._is_odd(at):
                others = [] if is_sure or is_unlike else others
                return Verdict("weights", "its percentages add up to 100", others)
        if is_points and is_weights and not has_signs:
            evidence = "no score is over it, though it also adds up to 100"
            return Verdict("points", evidence, ["weights", *others])
        if is_points and (is_sure or self._lacks_id(at) or self._is_odd(at) or kind_of(label)):
            return Verdict("points", "the best scores come near it, and do not pass it", others)
        if is_weights and (is_sure or self._lacks_id(at) or self._is_odd(at)):
            return Verdict("weights", "its numbers add up to 100%", others)
        values = list(own.values())
        is_low = len(values) > 1 and max(values) <= 10 and numbers.share_above(at, rest) > 0.7
        is_low = is_low and not self._has("weights") and values != sorted(set(values))
        if is_low and (self._lacks_id(at) or self._is_odd(at)):
            evidence = "its small numbers are like those by which items are multiplied"
            return Verdict("weights", evidence, ["ignore", *_STUDENT * bool(label)])
        return None

    def _repeats_points(self, at: int) -> bool:
        shared = [
            (x, self._stated[k]) for k, x in self._numbers.scores(at).items() if k in self._stated
        ]
        return bool(shared) and all(own == stated for own, stated in shared)

    def _has(self, answer: str) -> bool:
        return any(each.answer == answer for each in self._decided.values())

    def _find_full_marks(self) -> None:
        """Ask about a row that no score passes, in a sheet that states no points."""
        if self._stated or self._has("points") or self._others_have_ids or self._policy_has_points:
            return
        rows = [at for at in self._labels if at not in self._decided and at not in self._lone]
        best = max(rows, key=lambda at: sum(self._numbers.scores(at).values()), default=0)
        own, rest = self._numbers.scores(best), [at for at in rows if at != best]
        is_round = len(own) > 1 and all(each % 5 == 0 for each in own.values())
        if best and is_round and self._numbers.looks_like_points(best, rest):
            answer = "points" if best == rows[0] and self._is_odd(best) else "student"
            has_signs = self._numbers.has_percent_signs(best)
            if not has_signs and not any(self._numbers.scores(at) == own for at in rest):
                evidence = "it has round numbers that no score passes"
                self._decide(best, Verdict(answer, evidence, ["points", "student"]))

    def _find_statistics(self, body: list[int], unlabelled: set[int]) -> None:
        """Find the rows that sum up the class, or the part of it that stands above them."""
        candidates = [at for at in body if at in self._labels or at in unlabelled]
        for at in candidates[:_FIRST_ROWS] + candidates[-_MOST_OTHERS:]:
            if self._has_formulas_down(at):
                self._decide(at, Verdict("ignore", "its formulas sum up the rows of the class"))
        body = [at for at in body if at not in self._decided]
        open_rows = [at for at in candidates if at not in self._decided]
        suspects = {at for at in open_rows if self._lacks_id(at) or kind_of(self._labels[at])}
        found: dict[int, tuple[str, float]] = {}
        if not self._others_have_ids:
            found = self._at_the_ends([at for at in body if at not in unlabelled])
        everyone = [at for at in self._class(body) if at not in found and at not in suspects]
        everyone = everyone if self._others_have_ids or len(everyone) > 1 else self._class(body)
        inner = [at for at in open_rows if at in suspects or self._ends_a_block(at)]
        for at in (at for at in inner[-_MOST_OTHERS:] if at not in found):
            rest = [each for each in everyone if each != at]
            if best := self._best(at, rest) or self._best(at, _block_above(at, rest)):
                found[at] = best
        whole = [] if self._others_have_ids else self._class(body)
        for at in self._numbers.near_the_mean(whole)[:_LAST_ROWS]:
            if at in self._labels and (best := self._best(at, [x for x in whole if x != at])):
                found.setdefault(at, best)
        strong = [at for at, (name, bits) in found.items() if bits >= _least_bits(name)]
        for at, (name, bits) in found.items():
            self._decide(at, self._of_statistic(at, name, bits, set(strong) - {at}, everyone))

    def _has_formulas_down(self, at: int) -> bool:
        cells = (self._grid.formulas.get((at, k)) for k in self._numbers.scores(at))
        if not (formulas := [each for each in cells if each]):
            return False
        from bayesgrade_xl.gradebook.plain_sheet.formulas import looks_down

        return 2 * sum(map(looks_down, formulas)) > self._numbers.count(at)

    def _ends_a_block(self, at: int) -> bool:
        return at + 1 < len(self._grid.rows) and not any(self._grid.rows[at + 1])

    def _best(self, at: int, students: Sequence[int]) -> tuple[str, float] | None:
        found = self._numbers.statistics(at, students) if len(students) > 1 else {}
        return max(sorted(found.items()), key=lambda each: each[1], default=None)

    def _at_the_ends(self, body: list[int]) -> dict[int, tuple[str, float]]:
        """Find how many of the last rows, or of the first, are statistics of all the others."""

        def matches(first: int, last: int) -> dict[int, tuple[str, float]]:
            inner, ends = body[first : len(body) - last], body[:first] + body[len(body) - last :]
            found = {at: self._best(at, inner) for at in ends if at in self._labels}
            return {at: best for at, best in found.items() if best} if len(inner) > 1 else {}

        def strength(found: dict[int, tuple[str, float]]) -> float:
            return sum(bits + 0.1 for _, bits in found.values())

        sizes = range(min(_LAST_ROWS, len(body)))
        last = max(sizes, key=lambda size: strength(matches(0, size)), default=0)
        return max((matches(first, last) for first in range(_FIRST_ROWS + 1)), key=strength)

    def _of_statistic(
        self, at: int, name: str, bits: float, beside: set[int], students: list[int]
    ) -> Verdict | None:
        """Weigh the numbers of a row that a statistic gives against how much it is like a pupil."""
        evidence = f"it is the {name} of the class in each column"
        if at not in self._labels or self._is_labelled(at):
            return Verdict("ignore", evidence)
        label = self._labels[at]
        if kind_of(label) and " " in label and kind_of(label) != "maximum":
            return None  # `Mark Low` is a student, even with the lowest scores.
        is_near = any(abs(each - at) < _LAST_ROWS for each in beside)
        is_named = bool(kind_of(label)) and name in ("highest", "lowest")
        is_named |= may_sum_up(label) and name in ("mean", "sum")
        unlike = self._is_odd(at) + is_near + is_named + self._numbers.is_finer(at, students)
        signs = unlike + self._lacks_id(at) + (not any(self._grid.rows[at - 1]))
        if unlike and (bits >= _SURE_BITS or (signs > 1 and bits >= _LIKELY_BITS) or signs > 2):
            return Verdict("ignore", evidence)
        needed: float = _LIKELY_BITS
        if not signs:
            # Its place must play no part, and in a large class somebody will be near the mean.
            students = [each for each in self._class(list(self._labels)) if each != at]
            bits = self._numbers.statistics(at, students).get("mean", 0)
            bits *= self._numbers.independent_share(at, students) if bits else 0
            needed += math.log2(len(students) + 1)
        if signs > 1 or ((is_named or bits >= needed) and len(students) > 2):
            return Verdict("ignore", evidence, _STUDENT)
        return None

    def _find_notes(self, only_thin: bool) -> None:
        """Find the weights, the grading scale and the like, below the last plain student."""
        rows = self._grid.rows
        plain = (at for at in self._labels if at not in self._decided and not self._is_odd(at))
        students = sorted([*self._sure, *plain])
        if not students:
            return
        usual = sorted(self._numbers.count(at) for at in students[:50])[len(students[:50]) // 2]
        full = (at for at in reversed(students) if 2 * self._numbers.count(at) > usual)
        end = max([*self._sure[-1:], next(full, students[0])])
        self._only_thin = only_thin
        is_apart = is_among_notes = False
        block: list[int] = []
        has_letters = bool(_LETTER_GRADE.fullmatch(self._labels.get(students[0], "")))
        for at in [*range(end + 1, len(rows)), -1]:
            if at < 0 or not any(rows[at]):
                for each in block:
                    self._decide(each, self._of_note(each, usual, is_apart, is_among_notes))
                block, is_apart, is_among_notes = [], True, False
            elif at not in self._labels or at in self._decided:
                for each in block if not is_apart else ():
                    self._decide(each, self._of_note(each, usual, False, False))
                block, is_apart, is_among_notes = block * is_apart, True, True
            elif not has_letters and _LETTER_GRADE.fullmatch(self._labels[at]):
                self._decide(at, Verdict("ignore", "it is part of a grading scale"))
                is_among_notes = True
            else:
                is_among_notes |= self._is_labelled(at) or (is_apart and self._is_odd(at))
                block.append(at)

    def _of_note(self, at: int, usual: int, is_apart: bool, among_notes: bool) -> Verdict | None:
        is_thin, is_odd = 2 * self._numbers.count(at) <= usual, self._is_odd(at)
        if is_thin and among_notes and (is_apart or is_odd):
            others = _STUDENT if self._is_alone(at) and not self._is_labelled(at) else []
            others = [] if at in self._lone and is_odd else others
            if self._only_thin and others:
                return None
            return Verdict("ignore", "it stands among notes below the class", others)
        if among_notes and is_apart and not self._only_thin and (is_odd or self._lacks_id(at)):
            return Verdict("ignore", "it stands below the class, and is unlike it", _STUDENT)
        return None

    def _is_alone(self, at: int) -> bool:
        return not any(map(any, self._grid.rows[at - 1 : at + 2 : 2]))

    def _of_the_rest(self, at: int) -> Verdict:
        """Take a row for a student's, unless its label and something else speak against that."""
        label = self._labels[at]
        if at in self._lone:
            return self._of_lone(at, label)
        if not (self._others_have_ids or kind_of(label) or labels.hints_at_a_note(label)):
            numbers = self._numbers.scores(at).values()
            is_count = all(x.is_integer() and x <= len(self._labels) for x in numbers)
            is_count &= len(numbers) > 1 and labels.is_phrase(label) and self._is_odd(at)
            if is_count and self._numbers.share_above(at, self._class(list(self._labels))) > 0.7:
                return Verdict("ignore", "it reads as no name, and may count students", _STUDENT)
            return _PUPIL
        if kind_of(label) == "maximum" and self._repeats_points(at):
            return Verdict("ignore", "it repeats the points possible")
        is_whole_name = " " in label and labels.may_be_a_name(label) and not self._lacks_id(at)
        if self._is_labelled(at) and not (is_whole_name and kind_of(label) == "maximum"):
            return Verdict("ignore", "its label is that of a heading or a statistic", _STUDENT)
        is_unlike = self._is_odd(at) or not labels.looks_like_a_name(label)
        if labels.hints_at_a_note(label) or (is_unlike and self._lacks_id(at)):
            return Verdict("ignore", "it has no id, and is not written like the names", _STUDENT)
        return Verdict("student", "has no id, and was taken for a student" * self._lacks_id(at))

    def _of_lone(self, at: int, label: str) -> Verdict:
        """Tell a student who has no scores yet from a footnote or a subheading."""
        note = Verdict("ignore", "it has no id and no scores, and reads as a note")
        if labels.is_remark(label) or self._is_labelled(at) or labels.hints_at_a_note(label):
            return note
        if not self._lacks_id(at):
            is_subheading = self._is_odd(at) and not any(self._grid.rows[at - 1])
            is_sentence = labels.is_phrase(label) and label.count(" ") > 1
            return note if is_sentence or is_subheading else _PUPIL
        # A student who joined late stands right beside a classmate, with a name of the same form.
        k = bisect_left(self._sure, at)
        is_next = any(abs(each - at) == 1 for each in self._sure[max(k - 1, 0) : k + 1])
        is_next &= any(self._grid.rows[at - 1])
        is_name = labels.looks_like_a_name(label) and not labels.names_a_group(label)
        if is_next and is_name and not self._is_odd(at):
            return Verdict("student", "has no id, and was taken for a student")
        return note


_PUPIL = Verdict("student")


def _least_bits(statistic: str) -> int:
    """Return the evidence by which a row vouches for its neighbours. A mean needs the least."""
    return _LIKELY_BITS if statistic == "mean" else _SURE_BITS


def _block_above(at: int, students: Sequence[int]) -> list[int]:
    """Return the students who stand together just above a row."""
    above = sorted((each for each in students if each < at), reverse=True)
    return [each for k, each in enumerate(above) if each == above[0] - k]
