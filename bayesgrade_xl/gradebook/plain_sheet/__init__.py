"""One small module for each LMS. Each `find` returns a Layout, or None for another's file."""

from importlib import import_module

from bayesgrade_xl.gradebook.model import Layout
from bayesgrade_xl.gradebook.plain_sheet import layout as plain
from bayesgrade_xl.gradebook.plain_sheet.table import Table

# In the order in which they are asked. A module is loaded only if its mark is in the headings.
_MARKS = {
    "canvas.layout": "id",
    "gradescope": "points",
    "blackboard": "]",
    "brightspace": "grade",
    "moodle": ")",
    "sakai": "]",
    "classroom": "",
}


def find_layout(table: Table) -> Layout:
    """Return the first layout that fits."""
    headings = " ".join(table.headings).lower()
    for name in (name for name, mark in _MARKS.items() if mark in headings):
        layout: Layout | None = import_module(f"bayesgrade_xl.lms.{name}").find(table)
        if layout:
            return layout
    return plain.find(table)
