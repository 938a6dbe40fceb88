"""Sakai's export: a login and a name under any headings, then `HW 1 [10]` and `* HW 1`."""

import re

from bayesgrade_xl.gradebook.model import Layout, Role
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.plain_sheet.totals import with_totals_marked

_ITEM = re.compile(r"([^*#].*)\[(\d[\d.,]{0,12})\]", re.DOTALL)
_FIRST_TWO = {"school_id": 0, "login": 0, "name": 1}


def find(table: Table) -> Layout | None:
    """Return the layout if this is a Sakai export."""
    items = {
        at: found for at, text in enumerate(table.headings) if (found := _ITEM.fullmatch(text))
    }
    if not items or min(items) < 2 or not table.identity.items() <= _FIRST_TWO.items():
        return None
    asides = {at for at, text in enumerate(table.headings) if text.startswith(("*", "#"))}
    if 2 not in {*items, *asides}:
        return None
    table.identify(login=0, name=1)
    columns = [
        table.column(at, found[1], table.number(found[2]), Role.ASSIGNMENT)
        for at, found in items.items()
    ]
    others = other_columns(table, {*items, *asides})
    return table.layout("Sakai", [*with_totals_marked(table, columns), *others])
