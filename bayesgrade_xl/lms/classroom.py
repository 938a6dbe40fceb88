"""Google Classroom's download: names and email, then a row of dates and a row of points."""

from bayesgrade_xl.gradebook.model import Layout
from bayesgrade_xl.gradebook.plain_sheet.identity import NAMES
from bayesgrade_xl.gradebook.plain_sheet.layout import other_columns
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.interface import Lms


class Classroom(Lms):
    """Google Classroom. The labels in its download may be translated."""

    name = "Google Classroom"

    def find_layout(self, table: Table) -> Layout | None:
        dates = table.header.row + 1
        first = table.grid.rows[dates : dates + 4]
        if len(first) < 3 or len(table.headings) < 4 or not any("@" in row[2] for row in first[2:]):
            return None
        if any(sum(map(bool, row[:3])) != 1 or "@" in row[2] for row in first[:2]):
            return None
        has_numbers = [any(table.number(text) is not None for text in row[3:]) for row in first[:2]]
        if has_numbers != [False, True] or not any(first[0][3:]):
            return None
        if table.identity.keys() - {*NAMES, "email"}:
            return None
        if len(table.identity) < 3:
            table.identify(last_name=0, first_name=1, email=2)
        table.rows.students = [at for at in table.rows.students if at > dates + 1]
        table.rows.labelled |= {"due": [dates], "points": [dates + 1]}
        return table.layout(self.name, other_columns(table))
