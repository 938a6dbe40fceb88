"""Blackboard's download, Original or Ultra: `HW 1 [Total Pts: 10 Score] |70011`."""

import re

import numpy as np

from bayesgrade_xl.gradebook.model import Companions, Layout, Role, Sheet
from bayesgrade_xl.gradebook.plain_sheet.heading_words import is_plainly_a_total, words_of
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.columns import LmsTotals, Total, headings_of, matching, numbers_in
from bayesgrade_xl.lms.interface import ImportingLms

_ITEM = re.compile(
    r"(?P<name>.*)\[(?P<label>[^\[\]:]{1,40}):(?P<up_to>[^\[\]\d]{0,20})(?P<points>\d[\d.,]{0,12})"
    r"(?P<display>[^\[\]]{0,80})\](?P<id> ?\|\d+)?",
    re.DOTALL,
)
_TOTAL = re.compile(
    r"(Total|Weighted Total|Overall Grade) \[Total Pts: up to .* (Score|Percentage)\].*"
)
_FINAL_GRADE = ["final", "grade"]
_PLACES = {"last_name": 0, "first_name": 1, "login": 2, "school_id": 3}
_PERCENT = re.compile(r"percent|porcent|pourcent|pro[zc]ent", re.IGNORECASE)


class Blackboard(ImportingLms):
    """Blackboard Learn."""

    name = "Blackboard"
    id_in_heading = re.compile(r"\|(\d+)\s*$")
    keys = ({"Username": "login"},)
    item_heading = re.compile(r"\|\s*\d+$")
    quotes_all = True
    has_text_items = True
    how_to_make = (
        "In Blackboard, add a column or item called '{}', out of 100, and leave it out of the "
        "grade calculations."
    )
    how_to_import = "In Blackboard's gradebook, choose Upload (under Work Offline in Original)."
    about_new_column = (
        "In Blackboard Ultra, expect a column that the upload makes to count toward the overall "
        "grade, until you leave it out of the calculation."
    )

    def find_layout(self, table: Table) -> Layout | None:
        items = {
            at: found
            for at, found in matching(_ITEM, table.headings).items()
            if found["id"] or found["label"].lower() == "total pts"
        }
        if not items:
            return None
        # In another language, the columns that say who a student is are known by their places.
        is_in_place = table.identity.get("school_id", _PLACES["school_id"]) == _PLACES["school_id"]
        if "login" not in table.identity and is_in_place and min(items) >= 6:
            table.identify(**_PLACES)
        rows = table.rows  # Finding the rows may show that the login column holds scores.
        if "login" in table.identity:
            logins = zip(rows.students, table.texts(table.identity["login"]), strict=True)
            rows.students = [at for at, text in logins if not text.lower().endswith("_previewuser")]
        columns, companions = [], {}
        for at, found in items.items():
            points, role = table.number(found["points"]), Role.ASSIGNMENT
            is_total = is_plainly_a_total(found["name"]) or words_of(found["name"]) == _FINAL_GRADE
            if found["up_to"].strip() or is_total:
                role = Role.SUMMARY
            elif found["display"].strip().lower() == "text" and not points:
                points, role = None, Role.OPTIONAL
            columns.append(table.column(at, found["name"], points, role))
            companions[at] = Companions(
                full_mark=100 if _PERCENT.search(found["display"]) else None
            )
        return table.layout(self.name, [*columns, *other_columns(table, items)], companions)

    def totals(self, sheet: Sheet) -> LmsTotals | None:
        found = matching(_TOTAL, headings_of(sheet))
        # A weighted total comes first, but every course has one, which is empty until it is set up.
        for at in sorted(found, key=lambda at: (found[at][1] != "Total", at), reverse=True):
            if not np.isnan(numbers_in(sheet, at)).all():
                return LmsTotals(sheet, Total(at, may_be_points=found[at][2] == "Score"), {})
        return None
