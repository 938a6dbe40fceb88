"""Reads points possible, in a cell of their own or at the end of a heading."""

import re

from bayesgrade_xl.gradebook.model import State
from bayesgrade_xl.gradebook.notation import Notation

_UNIT = r"(?:pts?|points?|marks?)\.?"
_NUMBER = r"\d[\d.,]{0,12}"
_IN_CELL = rf"(?i)\(?(?:/|out of|max\.?:?)? ?({_NUMBER}) ?(?:{_UNIT})?\)?"
# A bare number in round brackets may be a year or an id, and `Quiz 9/12` a date.
_IN_HEADING = (
    rf"(?i)(?: ?[(\[](?:/|out of|max\.?:?) ?({_NUMBER})(?: ?{_UNIT})?[)\]]"
    rf"| ?[(\[]({_NUMBER}) ?{_UNIT}[)\]]| ?\[({_NUMBER})\]| (?:/ ?|out of )({_NUMBER}))$"
)


def split_heading(heading: str) -> tuple[str, str]:
    """Return the `HW 1` and the `10` of `HW 1 (10 pts)`, or the whole heading and nothing."""
    found = re.search(_IN_HEADING, heading[-60:])
    if not found or found[0] == heading:
        return heading, ""
    return heading.removesuffix(found[0]), found[found.lastindex or 0]


def points_in(text: str, notation: Notation) -> float | None:
    """Return the points possible in a cell such as `10`, `/10` or `10 pts`."""
    found = notation.number(text) is None and re.fullmatch(_IN_CELL, text)
    entry = notation.read(found[1] if found else text)
    # Any percentage but 100 is more likely a weight.
    is_points = entry.amount == 100 if entry.is_percent else entry.amount >= 0
    return entry.amount if entry.state is State.SCORED and is_points else None
