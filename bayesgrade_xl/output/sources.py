"""Where a folder's students were read from, so that mail can find their guardians there."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesgrade_xl.gradebook.address_columns import Owner, owners
from bayesgrade_xl.gradebook.plain_sheet.header import Header, find_header
from bayesgrade_xl.spreadsheet.grid import Grid


class Source(NamedTuple):
    """A sheet that was graded."""

    path: str
    """From the folder of the first gradebook, which the manifest leads to."""
    sheet: str | None
    encoding: str
    identity: Mapping[str, str]
    """The heading of each column that says who a student is."""
    email_owner: Owner
    """Whose addresses were read as the students' `email`."""
    is_a_study: bool = False
    """A study's pages are written for families, so a bare `Email` in its table is theirs."""


def source_of(grid: Grid, header_row: int, identity: Mapping[str, int]) -> Source:
    """Describe a sheet, given where its headings and its students' details are."""
    header, row = find_header(grid, {}), grid.rows[header_row]
    if header.row != header_row:
        header = Header(header_row, row, [""] * len(row), {})
    header = header._replace(identity=dict(identity))
    headings = {field: header.headings[at] for field, at in identity.items() if header.headings[at]}
    owner = owners(header, None)[identity["email"]] if "email" in identity else "unsaid"
    return Source(grid.path.resolve().name, grid.sheet, grid.dialect.encoding, headings, owner)
