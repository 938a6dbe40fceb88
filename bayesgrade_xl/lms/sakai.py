"""Sakai's export: a login and a name under any headings, then `HW 1 [10]` and `* HW 1`."""

import re

from bayesgrade_xl.gradebook.model import Layout
from bayesgrade_xl.gradebook.plain_sheet import layout as plain
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.columns import matching
from bayesgrade_xl.lms.interface import ImportingLms

_ITEM = re.compile(r"([^*#].*)\[(\d[\d.,]{0,12})\]", re.DOTALL)
_FIRST_TWO = {"school_id": 0, "login": 0, "name": 1}


class Sakai(ImportingLms):
    """Apereo's Sakai."""

    name = "Sakai"
    keys = ({"Student ID": "login", "Name": "name"},)
    item_heading = re.compile(r"\[[\d.,]+\]$")
    new_heading = "{} [100]"
    quotes_all = True
    keeps_dialect = True
    how_to_make = (
        "In Sakai, add a gradebook item called '{}', out of 100, and leave it out of the course "
        "grade calculation."
    )
    how_to_import = "In Sakai's Gradebook, open Import / Export."
    about_new_column = (
        "An item that Sakai's import makes can count toward the course grade, unless you leave it "
        "out of the calculation."
    )

    def find_layout(self, table: Table) -> Layout | None:
        items = matching(_ITEM, table.headings)
        if not items or min(items) < 2 or not table.identity.items() <= _FIRST_TWO.items():
            return None
        asides = {at for at, text in enumerate(table.headings) if text.startswith(("*", "#"))}
        if 2 not in {*items, *asides}:
            return None
        table.identify(login=0, name=1)
        # A teacher's own sheet often has such headings too, so its totals are looked for.
        return plain.find(table, self.name, asides)
