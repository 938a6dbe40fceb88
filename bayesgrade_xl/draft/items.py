"""Decides which columns are work, and guesses what the file leaves unsaid about them."""

import numpy as np

from bayesgrade_xl.course.item_names import kind_of, stem_of
from bayesgrade_xl.draft.sketch import Sketch
from bayesgrade_xl.gradebook import Column, Gradebook, Role, State
from bayesgrade_xl.gradebook.entries import guess_meanings
from bayesgrade_xl.lms.groups import CellValues
from bayesgrade_xl.names import fold

_USUAL_POINTS = (1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 60, 75, 80, 100, 120, 150, 200, 250)


def find_items(gradebook: Gradebook, cells: CellValues, sketch: Sketch) -> dict[int, float]:
    """Return the points of each column that holds work, and note the guesses in the sketch."""
    columns = gradebook.columns
    with_points = {each.sheet for each in columns if each.points and each.role is Role.ASSIGNMENT}
    series = {fold(stem_of(each.name)) for each in columns if each.holds == "numbers"}
    items: dict[int, float | None] = {}
    for at, column in enumerate(columns):
        if column.role is Role.SUMMARY:
            continue
        if column.doubt and column.role is Role.OPTIONAL:
            sketch.ignored[at] = f"it {column.doubt}"
        elif column.points is not None or column.holds == "percentages":
            items[at] = 100.0 if column.points is None else column.points
        elif column.role is Role.ASSIGNMENT or (
            column.sheet not in with_points and _looks_like_work(column, series)
        ):
            items[at] = None
        elif column.holds == "numbers":
            sketch.ignored[at] = "it has no points possible"
    highest = np.where(cells.is_percent, 0, cells.amounts * cells.scored).max(axis=0, initial=0)
    for at in [at for at in items if items[at] is None]:
        stem = fold(stem_of(columns[at].name))
        alike = [highest[each] for each in items if fold(stem_of(columns[each].name)) == stem]
        sketch.points[at] = _points_for(float(highest[at]), [each for each in alike if each])
        if columns[at].sheet in with_points and kind_of(columns[at].name) == "Extra Credit":
            sketch.points[at] = 0.0
    sketch.words = _words(gradebook, list(items))
    return {at: sketch.points[at] if points is None else points for at, points in items.items()}


def _looks_like_work(column: Column, series: set[str]) -> bool:
    return column.holds == "numbers" or bool(
        kind_of(column.name) or column.group or fold(stem_of(column.name)) in series
    )


def _points_for(highest: float, alike: list[float]) -> float:
    """Guess from the highest score, or from the other items of a series where they suit."""
    usual = _rounded_up(sorted(alike)[len(alike) // 2]) if alike else 100.0
    return usual if not highest or 0.7 * usual <= highest <= 1.1 * usual else _rounded_up(highest)


def _rounded_up(highest: float) -> float:
    # A best score a little over a round number is more often a bonus than a poor result.
    fitting = (each for each in _USUAL_POINTS if highest <= each * (1.1 if each % 10 == 0 else 1))
    return float(next(fitting, 100 * np.ceil(highest / 100)))


def _words(gradebook: Gradebook, items: list[int]) -> dict[str, str]:
    used = (gradebook.entries[at] for at in np.unique(gradebook.cells[:, items]).tolist())
    words = {fold(each.text) for each in used if each.state is State.UNREADABLE}
    return guess_meanings(words)
