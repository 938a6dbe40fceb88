"""D2L Brightspace's export: `HW 1 Points Grade <Numeric MaxPoints:10 Category:Labs>`."""

import re
from collections.abc import Iterator

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.model import Column, Companions, Gradebook, Layout, Role, Sheet
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.columns import (
    HALF_CENT,
    LmsTotals,
    Override,
    Total,
    headings_of,
    matching,
    override_numbers,
)
from bayesgrade_xl.lms.interface import ImportingLms

_ITEM = re.compile(
    r"(?P<name>.*?) (?P<display>points grade|weighted grade|scheme symbol|grade symbol|text grade)"
    r"(?: ?<(?P<details>.*)>)?",
    re.IGNORECASE | re.DOTALL,
)
_TOTAL = re.compile(
    r"(?:subtotal|(?:calculated|adjusted) final grade) (?:numerator|denominator|scheme symbol)$",
    re.IGNORECASE,
)
_CALCULATED = re.compile(r"(?:(.*) Subtotal|Calculated Final Grade) (Numerator|Denominator)")
_CATEGORY = re.compile(r"\bCategory:(.*?)(?: CategoryWeight:.*)?$", re.IGNORECASE | re.DOTALL)
_PREFERRED = ("points grade", "text grade", "grade symbol", "scheme symbol")


class Brightspace(ImportingLms):
    """D2L's Brightspace."""

    name = "Brightspace"
    keys = ({"OrgDefinedId": "school_id"}, {"Username": "login"})
    item_heading = re.compile(r" (?:Points|Text) Grade(?: ?<.*>)?$")
    new_heading = "{} Text Grade"
    override_headings = ("Adjusted Final Grade Numerator", "Adjusted Final Grade Denominator")
    last_column = ("End-of-Line Indicator", "#")
    has_text_items = True
    how_to_make = "In Brightspace's Manage Grades, add a Text item called '{}'."
    how_to_leave_out = "Make it a Text item, and export again."
    how_to_import = "In Brightspace, open Grades, then Enter Grades, and choose Import."
    about_new_column = (
        "The import offers to make the item. Keep its type as Text, which never counts toward the "
        "final grade."
    )
    about_override = "This replaces each student's adjusted final grade in Brightspace."

    def find_layout(self, table: Table) -> Layout | None:
        marks = ("end-of-line indicator", "orgdefinedid", "maxpoints:")
        headings = " ".join(table.headings).lower()
        if "grade" not in headings or not any(mark in headings for mark in marks):
            return None
        totals = {at for at, text in enumerate(table.headings) if _TOTAL.search(text)}
        found = matching(_ITEM, table.headings)
        shown = {at: found[at] for at in found if at not in totals}
        items: list[tuple[str, dict[str, int]]] = []
        for at, match in shown.items():
            name, display = match["name"], match["display"].lower()
            if not items or items[-1][0] != name or display in items[-1][1]:
                items.append((name, {}))
            items[-1][1][display] = at
        columns, companions = [], {}
        for name, displays in items:
            if displays.keys() == {"weighted grade"}:
                place = table.grid.place(table.header.row, displays["weighted grade"])
                fix = "Export again with 'Points grade' ticked."
                raise GradebookError.at(place, f"'{name}' has only its weighted grade.", fix)
            at = next(displays[each] for each in _PREFERRED if each in displays)
            columns.append(_column(table, at, shown[at]))
            companions[at] = Companions(exempt=displays.get("scheme symbol"))
        others = other_columns(table, {*totals, *shown})
        return table.layout(self.name, [*columns, *others], companions)._replace(id_prefix="#")

    def totals(self, sheet: Sheet) -> LmsTotals:
        headings = headings_of(sheet)
        matches = matching(_CALCULATED, headings)
        found = {(match[1] or "", match[2]): at for at, match in matches.items()}
        totals = {
            group: Total(at, out_of=found[group, "Denominator"])
            for (group, part), at in found.items()
            if part == "Numerator" and (group, "Denominator") in found
        }
        by_points = not any("Weight:" in text for text in headings)
        return LmsTotals(sheet, totals.pop("", Total()), totals, by_points)

    def overrides(self, sheet: Sheet) -> Iterator[Override]:
        adjusted = _percentages(sheet, "Adjusted Final Grade")
        calculated = _percentages(sheet, "Calculated Final Grade") if adjusted else {}
        for student, score in adjusted.items():
            # Brightspace can copy the calculated grade across, which decides nothing.
            if student not in calculated or abs(score - calculated[student]) > 2 * HALF_CENT:
                yield Override(student, score)

    def heading_of(self, column: Column) -> str:
        return re.sub(r" ?<[^<]*>$", "", column.heading)

    def keeps_to_range(self, heading: str) -> bool:
        return not heading.endswith(" Text Grade")

    def effect_on_totals(self, gradebook: Gradebook, sheet: Sheet, column: Column) -> str:
        if column.group_weight or (column.weight and not column.group):
            return f"'{column.name}' has a weight, so the upload would change the totals."
        return ""


def _percentages(sheet: Sheet, title: str) -> dict[int, float]:
    out_of = override_numbers(sheet, f"{title} Denominator")
    return {
        student: 100 * points / out_of[student]
        for student, points in override_numbers(sheet, f"{title} Numerator").items()
        if out_of.get(student)
    }


def _column(table: Table, at: int, found: re.Match[str]) -> Column:
    details = found["details"] or ""

    def number(key: str) -> float | None:
        value = re.search(rf"\b{key}:(\d+(?:[.,]\d+)?)", details, re.IGNORECASE)
        return float(value[1].replace(",", ".")) if value else None

    role = Role.ASSIGNMENT
    if details.lower().startswith(("formula", "calculated")):
        role = Role.SUMMARY
    elif found["display"].lower() == "text grade":
        role = Role.OPTIONAL
    category = _CATEGORY.search(details)
    return table.column(at, found["name"], number("MaxPoints"), role)._replace(
        group=category[1].strip() if category else None,
        group_weight=number("CategoryWeight"),
        weight=number("Weight"),
    )
