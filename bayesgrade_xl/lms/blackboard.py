"""Blackboard's download, Original or Ultra: `HW 1 [Total Pts: 10 Score] |70011`."""

import re

from bayesgrade_xl.gradebook.model import Companions, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.plain_sheet.totals import is_course_total

_ITEM = re.compile(
    r"(?P<name>.*)\[(?P<label>[^\[\]:]{1,40}):(?P<up_to>[^\[\]\d]{0,20})(?P<points>\d[\d.,]{0,12})"
    r"(?P<display>[^\[\]]{0,80})\](?P<id> ?\|\d+)?",
    re.DOTALL,
)
_PERCENT = re.compile(r"percent|porcent|pourcent|pro[zc]ent", re.IGNORECASE)


def find(table: Table) -> Layout | None:
    """Return the layout if this is a Blackboard download."""
    items = {
        at: found
        for at, text in enumerate(table.headings)
        if "]" in text
        and (found := _ITEM.fullmatch(text))
        and (found["id"] or found["label"].lower() == "total pts")
    }
    if not items:
        return None
    if "login" not in table.identity and min(items) >= 6:
        table.identify(last_name=0, first_name=1, login=2, school_id=3)
    if "login" in table.identity:
        logins = zip(table.rows.students, table.texts(table.identity["login"]), strict=True)
        table.rows.students = [
            at for at, text in logins if not text.lower().endswith("_previewuser")
        ]
    columns, companions = [], {}
    for at, found in items.items():
        points, role = table.number(found["points"]), Role.ASSIGNMENT
        if found["up_to"].strip() or is_course_total(found["name"]):
            role = Role.SUMMARY
        elif found["display"].strip().lower() == "text" and not points:
            points, role = None, Role.OPTIONAL
        columns.append(table.column(at, found["name"], points, role))
        companions[at] = Companions(in_percent=bool(_PERCENT.search(found["display"])))
    return table.layout("Blackboard", [*columns, *other_columns(table, items)], companions)
