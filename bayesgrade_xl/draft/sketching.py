"""Sketches a course from the best evidence at hand: the LMS's totals, headings, then names."""

from bayesgrade_xl.draft.from_headings import (
    learn_from_totals,
    place_by_name,
    sketch_from_headings,
)
from bayesgrade_xl.draft.items import find_items
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.lms import find_totals, lms_of
from bayesgrade_xl.lms.groups import CellValues, InferredCourse
from bayesgrade_xl.names import fold


def sketch_of(gradebook: Gradebook) -> Sketch:
    """Find out what the export shows of the course."""
    sketch, cells, totals = Sketch(), CellValues.of(gradebook), find_totals(gradebook)
    items = find_items(gradebook, cells, sketch)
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
    """Take over the groups that the LMS's totals show."""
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
