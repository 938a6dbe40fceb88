"""One small module for each LMS. Each `find` returns a Layout, or None for another's file."""

from bayesgrade_xl.gradebook.layouts import (
    blackboard,
    brightspace,
    canvas,
    classroom,
    gradescope,
    moodle,
    plain,
    sakai,
)
from bayesgrade_xl.gradebook.layouts.table import Table
from bayesgrade_xl.gradebook.model import Layout

_FINDERS = (
    *(canvas.find, gradescope.find, blackboard.find, brightspace.find),
    *(moodle.find, sakai.find, classroom.find),
)


def find_layout(table: Table) -> Layout:
    """Return the first layout that fits. Those with the surest marks are asked first."""
    for find in _FINDERS:
        if layout := find(table):
            return layout
    return plain.find(table)
