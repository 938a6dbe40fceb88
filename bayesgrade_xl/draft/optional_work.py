"""Guesses which items are retakes and extra credit, which a student is free to leave blank."""

import copy
import math
import re

from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.lms.groups import CellValues
from bayesgrade_xl.names import fold
from bayesgrade_xl.rules.replace import SECOND_CHANCE

# "Exam 1 (with bonus)" and "Quiz 2 after retake" are required work, whose score includes the other.
_INCLUDES = re.compile(r"(?:\b(?:with|w|without|incl\w*|plus|and|after|before|no)\b|[+&])\W*$")
_OPTIONAL = re.compile(rf"{SECOND_CHANCE}|(?<![a-z])(?:extra credit|bonus)(?![a-z])")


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
    """Return the sketch with its retakes and its extra credit as such."""
    sketch, optional = copy.deepcopy(sketch), named_as_optional(sketch, gradebook)
    names = {at: gradebook.columns[at].name for group in sketch.groups for at in group.members}
    required = {at: _words(name) for at, name in names.items() if at not in optional}
    if not required:
        return sketch
    cells = CellValues.of(gradebook)
    is_blank = cells.owed & ~cells.scored
    for group in sketch.groups:
        own = [at for at in group.members if at in optional]
        if own == group.members and group.weight and _adds_up_to_100(sketch):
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
                _take_out(group, at)
    sketch.groups = [group for group in sketch.groups if group.members]
    return sketch


def _is_optional(name: str) -> bool:
    found = _OPTIONAL.search(name := fold(name))
    return found is not None and not _INCLUDES.search(name[: found.start()])


def _adds_up_to_100(sketch: Sketch) -> bool:
    return math.isclose(sum(group.weight or 0 for group in sketch.groups), 100, abs_tol=0.1)


def _words(name: str) -> list[str]:
    """Return a name's words and numbers, apart from any that says it is a retake."""
    return re.findall(r"\d+(?:\.\d+)*|[^\W\d_]+", re.sub(SECOND_CHANCE, " ", fold(name)))


def _original(retake: str, required: dict[int, list[str]]) -> int | None:
    """Return the only item that has the retake's name, or else whose name starts the same."""
    own = _words(retake)
    same = [at for at, words in required.items() if words == own]
    alike = [at for at, words in required.items() if words[: len(own)] == own[: len(words)]]
    found = same or alike
    return found[0] if own and len(found) == 1 else None


def _take_out(group: Group, at: int) -> None:
    group.members.remove(at)
    group.never_drop = [each for each in group.never_drop if each != at]
    if isinstance(group.within, dict):
        del group.within[at]
