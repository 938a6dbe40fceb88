"""Invented Canvas classes, with totals worked out exactly and without the product's code.

Drops are found by trying every subset, and all arithmetic is in whole numbers and fractions.
Scores are held in half points. Every name is made up.
"""

import csv
import math
import random
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import combinations
from pathlib import Path

TWISTS = ("uncounted", "never-drop", "drop-highest", "reordered")
SIZES = (5, 8, 12, 20, 30, 30, 45, 60, 120, 300)
POINTS = (5, 10, 10, 12.5, 15, 20, 25, 30, 40, 50, 100, 150)
EXCUSED = "EX"


@dataclass
class Item:
    name: str
    points: int
    is_graded: bool = True
    counts: bool = True
    never_drop: bool = False


@dataclass
class Group:
    name: str
    items: list[Item]
    weight: Fraction = Fraction(0)
    drop_lowest: int = 0
    drop_highest: int = 0


@dataclass
class Course:
    groups: list[Group]
    is_weighted: bool
    columns: list[Item]
    students: list[dict[str, int | str | None]] = field(default_factory=list)


def invent(seed: int, half_graded: bool = False, twists: tuple[str, ...] = ()) -> Course:
    """Return a course of 2 to 6 groups whose item names say nothing."""
    rng = random.Random(f"{seed} {half_graded} {twists}")
    codes = iter(rng.sample(range(16**3, 16**4), 200))
    groups = []
    for number in range(rng.randint(2, 6)):
        size, usual = rng.choice((1, 2, 2, 3, 4, 5, 6, 8, 10, 12)), rng.choice(POINTS)
        is_even = rng.random() < 0.4
        items = [
            Item(f"{next(codes):X}", int(2 * (usual if is_even else rng.choice(POINTS))))
            for _ in range(size)
        ]
        drops = min(rng.choice((0, 0, 1, 1, 2, 3)), size // 2)
        if size > 3 and rng.random() < 0.1:
            items.insert(rng.randint(0, size), Item(f"{next(codes):X}", 0))
        groups.append(Group(f"Group {number + 1}", items, drop_lowest=drops))
    if len(groups) < 6 and rng.random() < 0.25:
        groups.insert(rng.randint(0, len(groups)), Group("Assignments", []))
    _weigh(rng, groups)
    columns = [item for group in groups for item in group.items]
    if half_graded:
        _leave_half_ungraded(rng, groups, columns)
    _twist(rng, groups, columns, twists)
    course = Course(groups, rng.random() < 0.7, columns)
    blanks, excused = rng.choice((0, 0.02, 0.05, 0.1)), rng.choice((0, 0.01, 0.03))
    course.students = [_scores(rng, columns, blanks, excused) for _ in range(rng.choice(SIZES))]
    return course


def _weigh(rng: random.Random, groups: list[Group]) -> None:
    weighed = [group for group in groups if group.items or rng.random() < 0.4]
    step = rng.choice((5, 5, 5, 1, 1, Fraction(5, 2)))
    cuts = [0, *sorted(rng.sample(range(1, int(100 / step)), len(weighed) - 1)), int(100 / step)]
    for group, low, high in zip(weighed, cuts, cuts[1:], strict=False):
        group.weight = Fraction(step * (high - low))
    if rng.random() < 0.1:
        weighed[-1].weight += 5


def _leave_half_ungraded(rng: random.Random, groups: list[Group], columns: list[Item]) -> None:
    if rng.random() < 0.5:
        ungraded = rng.sample(columns, len(columns) // 2)
    else:
        ungraded = [
            item
            for group in groups
            for item in group.items[(len(group.items) + rng.randint(0, 1)) // 2 :]
        ]
    for item in ungraded[: len(columns) - 1]:
        item.is_graded = False


def _twist(
    rng: random.Random, groups: list[Group], columns: list[Item], twists: tuple[str, ...]
) -> None:
    largest = max(groups, key=lambda group: len(group.items))
    if "uncounted" in twists:
        for item in rng.sample(columns, min(rng.randint(1, 3), len(columns) // 3)):
            item.counts = False
    if "never-drop" in twists and len(largest.items) > 3:
        largest.drop_lowest = max(largest.drop_lowest, 1)
        for item in rng.sample(largest.items, rng.randint(1, 2)):
            item.never_drop = True
    if "drop-highest" in twists and len(largest.items) > 2:
        largest.drop_highest = 1
    if "reordered" in twists:
        rng.shuffle(columns)


def _scores(
    rng: random.Random, columns: list[Item], blanks: float, excused: float
) -> dict[str, int | str | None]:
    ability = rng.gauss(0.8, 0.1)
    scores: dict[str, int | str | None] = {}
    for item in columns:
        luck, share = rng.random(), min(max(rng.gauss(ability, 0.12), 0), 1)
        if not item.is_graded or luck < blanks:
            scores[item.name] = None
        elif luck > 1 - excused:
            scores[item.name] = EXCUSED
        else:
            scores[item.name] = round(share * item.points) if item.points else rng.randint(0, 6)
    return scores


def group_sums(group: Group, scores: dict, blanks_count: bool) -> tuple[int, int]:
    """Return the half points earned and possible in a group, after its drops."""
    fixed, droppable = [], []
    for item in group.items:
        score = scores[item.name]
        if item.counts and score != EXCUSED and (blanks_count or score is not None):
            (fixed if item.never_drop else droppable).append((score or 0, item.points))
    lowest = max(min(group.drop_lowest, len(droppable) - 1), 0)
    highest = group.drop_highest if lowest + group.drop_highest < len(droppable) else 0
    for count, sign in ((lowest, 1), (highest, -1)):
        for pair in _to_drop(fixed, droppable, count, sign):
            droppable.remove(pair)
    return _sums(fixed + droppable)


def _sums(pairs) -> tuple[int, int]:
    return sum(earned for earned, _ in pairs), sum(possible for _, possible in pairs)


def _to_drop(fixed: list, droppable: list, count: int, sign: int) -> tuple:
    all_earned, all_possible = _sums(fixed + droppable)

    def merit(dropped: tuple) -> tuple:
        earned, possible = _sums(dropped)
        earned, possible = all_earned - earned, all_possible - possible
        if not possible:
            return (math.inf * sign if earned else -math.inf), sign * earned
        return sign * Fraction(earned, possible), possible

    return max(combinations(droppable, count), key=merit)


def course_percent(course: Course, sums: list[tuple[int, int]]) -> Fraction | None:
    """Return the course score from the sums of the groups."""
    if not course.is_weighted:
        return _percent(*_sums(sums))
    parts = [
        (group.weight, Fraction(earned, possible))
        for group, (earned, possible) in zip(course.groups, sums, strict=True)
        if possible
    ]
    weight = sum(weight for weight, _ in parts)
    return _percent(sum(weight * share for weight, share in parts), min(weight, 100))


def _percent(earned, possible) -> Fraction | None:
    return 100 * Fraction(earned) / possible if possible else None


def _shown(value: Fraction | None) -> str:
    if value is None:
        return ""
    cents = math.floor(100 * value + Fraction(1, 2))
    return f"{cents // 100}.{cents % 100:02}"


def write_export(course: Course, path: Path) -> list[tuple[str, str]]:
    """Write the export, and return each student's Current Score and Final Score."""
    kinds = ["Current Score", "Unposted Current Score", "Final Score", "Unposted Final Score"]
    kinds = kinds if course.is_weighted else ["Current Points", "Final Points", *kinds]
    totals = [f"{group.name} {kind}" for group in course.groups for kind in kinds] + kinds
    rows = [
        ["Student", "ID", "SIS Login ID", "Section"]
        + [f"{item.name} ({7000 + at})" for at, item in enumerate(course.columns)]
        + totals,
        ["    Points Possible", "", "", ""]
        + [f"{item.points / 2:.2f}" for item in course.columns]
        + ["(read only)"] * len(totals),
    ]
    expected = []
    for number, scores in enumerate(course.students, start=1):
        row = [f"Family{number}, Given{number}", str(5000 + number), f"s{number}", "A"]
        for item in course.columns:
            score = scores[item.name]
            row.append(f"{score / 2:.2f}" if isinstance(score, int) else score or "")
        both = [[group_sums(group, scores, way) for group in course.groups] for way in (0, 1)]
        for sums in zip(*both, strict=True):
            row += _total_cells(course, sums, [_percent(*each) for each in sums])
        percents = [course_percent(course, sums) for sums in both]
        rows.append(row + _total_cells(course, [_sums(sums) for sums in both], percents))
        expected.append((_shown(percents[0]), _shown(percents[1])))
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return expected


def _total_cells(course: Course, sums, percents) -> list[str]:
    points = [] if course.is_weighted else [f"{earned / 2:.2f}" for earned, _ in sums]
    return points + [_shown(percent) for percent in percents for _ in range(2)]
