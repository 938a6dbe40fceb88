"""Finds the rows that sum up the class, or the part of it that stands above them.

Evidence is in bits, each of which halves the chance that a student's own scores would fit so well.
"""

import math
from collections.abc import Sequence

from bayesgrade_xl.gradebook.plain_sheet.heading_words import may_sum_up
from bayesgrade_xl.gradebook.plain_sheet.labels import kind_of
from bayesgrade_xl.gradebook.plain_sheet.rows.undecided import (
    FIRST_ROWS,
    LAST_ROWS,
    OR_STUDENT,
    Undecided,
    Verdict,
)
from bayesgrade_xl.spreadsheet.grid import Grid

_MOST_COMPARED = 40
_SURE_BITS, _LIKELY_BITS, _RARE_BITS = 12, 5, 3

_Found = dict[int, tuple[str, float]]
"""The statistic that fits each of some rows best, with its bits."""


def find_statistics(rows: Undecided, grid: Grid, unlabelled: Sequence[int]) -> None:
    """Judge the remaining rows, and the `unlabelled` ones below the headings."""
    candidates = sorted({*rows.remaining(), *unlabelled} - rows.verdicts.keys())
    for at in candidates[:FIRST_ROWS] + candidates[-_MOST_COMPARED:]:
        if _has_formulas_down(rows, grid, at):
            rows.decide(at, Verdict("ignore", "its formulas sum up the rows of the class"))
    found = _fitting(rows, [at for at in candidates if at not in rows.verdicts])
    students = [at for at in rows.students() if at not in found]
    unlike = {at: _ways_unlike(rows, at, found[at][0], students) for at in found}
    # Only a row that no student could have, or that is labelled unlike one, vouches for others.
    strong = {at: x for at, (x, bits) in found.items() if unlike[at] and bits >= _least_bits(x)}
    verdicts = {at: _verdict(rows, at, *found[at], unlike[at], strong, students) for at in found}
    for at, verdict in verdicts.items():
        rows.decide(at, verdict)


def _least_bits(statistic: str) -> int:
    return _LIKELY_BITS if statistic == "mean" else _SURE_BITS


def _has_formulas_down(rows: Undecided, grid: Grid, at: int) -> bool:
    cells = (grid.formulas.get((at, column)) for column in rows.numbers.scores(at))
    if not (formulas := [each for each in cells if each]):
        return False
    from bayesgrade_xl.gradebook.plain_sheet.formulas import looks_down

    return 2 * sum(map(looks_down, formulas)) > rows.numbers.count(at)


def _best(rows: Undecided, at: int, students: Sequence[int]) -> _Found:
    others = [each for each in students if each != at]
    found = rows.numbers.statistics(at, others) if len(others) > 1 else {}
    return {at: max(sorted(found.items()), key=lambda each: each[1])} if found else {}


def _fitting(rows: Undecided, candidates: list[int]) -> _Found:
    everyone = rows.students()
    found = {} if rows.others_have_ids else _at_the_ends(rows, everyone)
    suspects = {at for at in candidates if rows.lacks_id(at) or kind_of(rows.labels[at])}
    students = [at for at in everyone if at not in found and at not in suspects]
    students = students if len(students) > 1 else everyone
    ends_a_block = (
        at for at in candidates if at + 1 < len(rows.cells) and rows.follows_a_gap(at + 2)
    )
    for at in sorted({*suspects, *ends_a_block} - found.keys())[-_MOST_COMPARED:]:
        found |= _best(rows, at, students) or _best(rows, at, _block_above(at, students))
    for at in [] if rows.others_have_ids else rows.numbers.near_the_mean(everyone)[:LAST_ROWS]:
        found = _best(rows, at, everyone) | found if at in rows.labels else found
    return found


def _at_the_ends(rows: Undecided, body: list[int]) -> _Found:
    """Find how many of the last rows, or of the first, are statistics of all the others."""

    def matches(first: int, last: int) -> _Found:
        inner, ends = body[first : len(body) - last], body[:first] + body[len(body) - last :]
        return {k: x for at in ends if at in rows.labels for k, x in _best(rows, at, inner).items()}

    def strength(found: _Found) -> float:
        return sum(bits + 0.1 for _, bits in found.values())

    sizes = range(min(LAST_ROWS, len(body)))
    last = max(sizes, key=lambda size: strength(matches(0, size)), default=0)
    return max((matches(first, last) for first in range(FIRST_ROWS + 1)), key=strength)


def _block_above(at: int, students: Sequence[int]) -> list[int]:
    """Return the students who stand together just above a row."""
    above = sorted((each for each in students if each < at), reverse=True)
    return [each for k, each in enumerate(above) if each == above[0] - k]


def _ways_unlike(rows: Undecided, at: int, statistic: str, students: list[int]) -> int:
    """Count the ways in which a row's own label and decimals are unlike a student's."""
    if (label := rows.labels.get(at)) is None:
        return 1
    is_named = bool(kind_of(label)) and statistic in ("highest", "lowest")
    is_named |= may_sum_up(label) and statistic in ("mean", "sum")
    # A whole name among first names is no more like a label for that.
    is_odd = rows.is_odd(at) and not (" " in label and label.istitle() and statistic != "mean")
    return is_named + is_odd + rows.has_gaps(at) + rows.numbers.is_finer(at, students)


def _verdict(
    rows: Undecided,
    at: int,
    name: str,
    bits: float,
    unlike: int,
    strong: dict[int, str],
    students: list[int],
) -> Verdict | None:
    """Weigh the numbers of a row that a statistic gives against how much it is like a pupil's."""
    evidence, label = f"it is the {name} of the class in each column", rows.labels.get(at)
    if label is None or (
        rows.is_labelled(at) and (" " not in label or kind_of(label) == "maximum")
    ):
        return Verdict("ignore", evidence)
    if kind_of(label) == "statistic" and " " in label and not rows.is_labelled(at):
        return None  # `Mark Low` is a student, even with the lowest scores.
    means = (each for each in strong if each != at and strong[each] == "mean")
    is_not_in_mean = any("mean" not in rows.numbers.statistics(x, [*students, at]) for x in means)
    is_below = any(0 < at - each < LAST_ROWS for each in strong)
    signs = unlike + is_not_in_mean + is_below + rows.lacks_id(at)
    is_enough = bits >= _SURE_BITS or (signs > 1 and bits >= _LIKELY_BITS) or signs > 2
    if is_enough and (unlike or is_not_in_mean):
        return Verdict("ignore", evidence)
    if signs:
        is_likely = signs > 1 or (bits > (0 if unlike else _LIKELY_BITS) and len(students) > 2)
    else:
        # Its place must play no part, and in a large class somebody will be near the mean.
        students = rows.students(but=at)
        bits = rows.numbers.as_the_mean(at, students)
        is_likely = len(students) > 2 and bits >= _RARE_BITS + math.log2(len(students) + 1)
    return Verdict("ignore", evidence, OR_STUDENT) if is_likely else None
