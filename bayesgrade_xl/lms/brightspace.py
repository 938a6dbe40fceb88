"""D2L Brightspace's export: `HW 1 Points Grade <Numeric MaxPoints:10 Category:Labs>`."""

import re

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.model import Column, Companions, Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table

_ITEM = re.compile(
    r"(?P<name>.*?) (?P<display>points grade|weighted grade|scheme symbol|grade symbol|text grade)"
    r"(?: ?<(?P<details>.*)>)?",
    re.IGNORECASE | re.DOTALL,
)
_TOTAL = re.compile(
    r"(?:subtotal|(?:calculated|adjusted) final grade) (?:numerator|denominator|scheme symbol)$",
    re.IGNORECASE,
)
_CATEGORY = re.compile(r"\bCategory:(.*?)(?: CategoryWeight:.*)?$", re.IGNORECASE | re.DOTALL)
_PREFERRED = ("points grade", "text grade", "grade symbol", "scheme symbol")


def find(table: Table) -> Layout | None:
    """Return the layout if this is a Brightspace export."""
    marks = ("end-of-line indicator", "orgdefinedid", "maxpoints:")
    if not any(mark in text.lower() for text in table.headings for mark in marks):
        return None
    totals = {at for at, text in enumerate(table.headings) if _TOTAL.search(text)}
    shown = {
        at: found
        for at, text in enumerate(table.headings)
        if at not in totals and (found := _ITEM.fullmatch(text))
    }
    items: list[tuple[str, dict[str, int]]] = []
    for at, found in shown.items():
        if not items or items[-1][0] != found["name"] or found["display"].lower() in items[-1][1]:
            items.append((found["name"], {}))
        items[-1][1][found["display"].lower()] = at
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
    return table.layout("Brightspace", [*columns, *others], companions)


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
