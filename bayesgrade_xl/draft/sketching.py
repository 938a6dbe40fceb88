"""Sketches a course from the best evidence at hand: the LMS's totals, headings, then names."""

import copy
import math
import re

import numpy as np

from bayesgrade_xl.course.item_names import kind_of, stem_of
from bayesgrade_xl.draft.from_headings import (
    learn_from_totals,
    place_by_name,
    sketch_from_headings,
)
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Gradebook, Role, State
from bayesgrade_xl.gradebook.entries import guess_meanings
from bayesgrade_xl.lms import find_totals, lms_of
from bayesgrade_xl.lms.groups import CellValues, InferredCourse
from bayesgrade_xl.names import fold
from bayesgrade_xl.rules.replace import SECOND_CHANCE

_USUAL_POINTS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250)
# "Exam 1 (with bonus)" and "Quiz 2 after retake" are required work, whose score includes the other.
_INCLUDES = re.compile(r"(?:\b(?:with|w|without|incl\w*|plus|and|after|before|no)\b|[+&])\W*$")
_OPTIONAL = re.compile(rf"{SECOND_CHANCE}|(?<![a-z])(?:extra credit|bonus)(?![a-z])")


def sketch_of(gradebook: Gradebook) -> Sketch:
    sketch, cells, totals = Sketch(), CellValues.of(gradebook), find_totals(gradebook)
    items = _find_items(gradebook, cells, sketch)
    if totals:
        lms = lms_of(totals.sheet)
        if course := lms.infer_course(gradebook, items, totals):
            _adopt(course, totals.lms, sketch)
        sketch.letters = lms.infer_letters(totals)
    if not (is_from_totals := bool(sketch.groups)):
        sketch.ignored = {at: why for at, why in sketch.ignored.items() if at not in items}
        sketch.empty_groups = []
        sketch_from_headings(gradebook, items, sketch)
    place_by_name(gradebook, items, sketch)
    if totals and sketch.groups and not is_from_totals:
        learn_from_totals(cells, items, totals, sketch)
    _keep_twins_together(gradebook, sketch)
    for group in sketch.groups:
        for column in (gradebook.columns[at] for at in group.members):
            if column.doubt:
                group.guesses["items"] = f"{' '.join(column.name.split())!r} {column.doubt}"
    return sketch


def _adopt(course: InferredCourse, lms: str, sketch: Sketch) -> None:
    sketch.source, sketch.asks_for_weights = f"{lms}'s group totals", course.hides_weights
    sketch.empty_groups = course.empty_groups
    sketch.ignored |= dict.fromkeys(course.uncounted, f"{lms}'s totals leave it out")
    sketch.groups = [
        Group(name, members, weight, lowest, highest, never_drop, guesses=doubts)
        for name, members, lowest, highest, never_drop, doubts, weight in course.groups
    ]


def _keep_twins_together(gradebook: Gradebook, sketch: Sketch) -> None:
    """A policy cannot tell apart two columns of the same heading, so they share a category."""
    homes: dict[str, Group] = {}
    for group in sketch.groups:
        for at in list(group.members):
            home = homes.setdefault(fold(gradebook.columns[at].heading), group)
            if home is not group and len(group.members) > 1:
                group.members.remove(at)
                home.members.append(at)
                home.guesses["items"] = "columns with the same heading cannot be told apart"


def _find_items(gradebook: Gradebook, cells: CellValues, sketch: Sketch) -> dict[int, float]:
    """Return the points of each column that holds work, and note the guesses in the sketch."""
    columns = gradebook.columns
    with_points = {each.sheet for each in columns if each.points and each.role is Role.ASSIGNMENT}
    stems = [fold(stem_of(each.name)) for each in columns]
    series = {stems[at] for at, each in enumerate(columns) if each.holds == "numbers"}
    items: dict[int, float | None] = {}
    for at, column in enumerate(columns):
        if column.role is Role.SUMMARY:
            continue
        is_like_work = stems[at] in series or kind_of(column.name) or column.group
        if column.doubt and column.role is Role.OPTIONAL:
            sketch.ignored[at] = f"it {column.doubt}"
        elif column.points is not None or column.holds == "percentages":
            items[at] = 100.0 if column.points is None else column.points
        elif column.role is Role.ASSIGNMENT or (is_like_work and column.sheet not in with_points):
            items[at] = None
        elif column.holds == "numbers":
            sketch.ignored[at] = "it has no points possible"
    highest = np.where(cells.is_percent, 0, cells.amounts * cells.scored).max(axis=0, initial=0)
    for at in [at for at in items if items[at] is None]:
        alike = [highest[each] for each in items if stems[each] == stems[at] and highest[each]]
        sketch.points[at] = _points_for(float(highest[at]), alike)
        if columns[at].sheet in with_points and kind_of(columns[at].name) == "Extra Credit":
            sketch.points[at] = 0.0
    used = (gradebook.entries[at] for at in np.unique(gradebook.cells[:, list(items)]).tolist())
    words = {fold(each.text) for each in used if each.state is State.UNREADABLE}
    sketch.words = guess_meanings(words)
    return {at: sketch.points[at] if points is None else points for at, points in items.items()}


def _points_for(highest: float, alike: list[float]) -> float:
    """Guess from the highest score, or from the other items of a series where they suit."""
    usual = _rounded_up(sorted(alike)[len(alike) // 2]) if alike else 100.0
    return usual if not highest or 0.7 * usual <= highest <= 1.1 * usual else _rounded_up(highest)


def _rounded_up(highest: float) -> float:
    # A best score a little over a round number is more often a bonus than a poor result.
    fitting = (each for each in _USUAL_POINTS if highest <= each * (1.1 if each % 10 == 0 else 1))
    return float(next(fitting, 100 * np.ceil(highest / 100)))


def named_as_optional(sketch: Sketch, gradebook: Gradebook) -> list[int]:
    """Return the items that the sketch makes everyone owe, though their names say otherwise."""
    return [
        at
        for group in sketch.groups
        for at in group.members
        if at not in group.extra_credit
        and sketch.points.get(at, gradebook.columns[at].points) != 0
        and _is_optional(gradebook.columns[at].name)
    ]


def with_optional_work(sketch: Sketch, gradebook: Gradebook) -> Sketch:
    """Return the sketch with its retakes and extra credit, which are free to be left blank."""
    sketch, optional = copy.deepcopy(sketch), named_as_optional(sketch, gradebook)
    names = {at: gradebook.columns[at].name for group in sketch.groups for at in group.members}
    required = {at: _name_words(name) for at, name in names.items() if at not in optional}
    if not required:
        return sketch
    cells = CellValues.of(gradebook)
    is_blank = cells.owed & ~cells.scored
    adds_up = math.isclose(sum(group.weight or 0 for group in sketch.groups), 100, abs_tol=0.1)
    for group in sketch.groups:
        own = [at for at in group.members if at in optional]
        if own == group.members and group.weight and adds_up:
            continue  # The file gives this work a share of the course.
        for at in own:
            if not re.search(SECOND_CHANCE, fold(names[at])):
                group.extra_credit.append(at)
                group.guesses["extra_credit"] = "from the names; a blank costs nothing"
                continue
            original = _original(names[at], required)
            # What replaces no known item, and everyone has done, is just work with such a name.
            if original is not None or is_blank[:, at].any():
                sketch.retakes[at] = original
                group.members.remove(at)
                group.never_drop = [each for each in group.never_drop if each != at]
                if isinstance(group.within, dict):
                    del group.within[at]
    sketch.groups = [group for group in sketch.groups if group.members]
    return sketch


def _is_optional(name: str) -> bool:
    found = _OPTIONAL.search(name := fold(name))
    return found is not None and not _INCLUDES.search(name[: found.start()])


def _name_words(name: str) -> list[str]:
    """Return a name's words and numbers, apart from any that says it is a retake."""
    return re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", re.sub(SECOND_CHANCE, " ", fold(name)))


def _original(retake: str, required: dict[int, list[str]]) -> int | None:
    """Return the only item that has the retake's name, or else whose name starts the same."""
    own = _name_words(retake)
    same = [at for at, words in required.items() if words == own]
    alike = [at for at, words in required.items() if words[: len(own)] == own[: len(words)]]
    found = same or alike
    return found[0] if own and len(found) == 1 else None
