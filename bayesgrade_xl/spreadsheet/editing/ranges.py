"""Widens the filter, table and print area that hold the students, to take in our columns.

Otherwise a sort would move the students and leave their grades behind.
"""

from collections.abc import Mapping
from html import unescape
from itertools import count

from bayesgrade_xl.spreadsheet.addresses import Area, letters
from bayesgrade_xl.spreadsheet.editing.book import FILTER_NAME
from bayesgrade_xl.spreadsheet.editing.cells import escaped
from bayesgrade_xl.spreadsheet.editing.package import Element, ensure_child, new_child
from bayesgrade_xl.spreadsheet.editing.worksheet import Worksheet


def tables_of(worksheet: Worksheet) -> dict[str, Area]:
    package = worksheet.book.package
    parts = package.related(worksheet.part, "table").values()
    return {part: _area_of(package.read(part)) for part in parts}


def widen_ranges(
    worksheet: Worksheet, roster: Area, names: Mapping[int, str], right: int
) -> tuple[list[str], str]:
    """Widen them to column `right`. Return any notices, and what could not be widened, if any.

    `roster` is the header and the students, from their first identity column to the last heading.
    `names` are the headings that this run changes, by column; "" is a column that it clears.
    """

    def holds_students(area: Area) -> bool:
        rows = min(roster.top + 1, roster.bottom), roster.bottom
        return area.meets_rows(*rows) and area.left <= roster.left <= area.right

    notices, unwidened = [], ""
    for sheet_filter in worksheet.frame.iterfind("{*}autoFilter"):
        if holds_students(area := _area_of(sheet_filter)):
            between = {
                at
                for row in range(roster.top, roster.bottom + 1)
                for at, cell in worksheet.cells(row).items()
                if cell.is_filled and area.right < at < right and at not in names
            }
            # Cells beyond an empty column, such as a grading scale, must not be sorted with them.
            if any(at - 1 not in {area.right, *between, *names} for at in between):
                unwidened = f"filter at {area}"
                continue
            _stretch(worksheet.frame, area, max(area.right, right))
            if between:
                notices.append(
                    "In the copy, the filter reaches the new columns, so a sort also moves the "
                    f"cells between them and column {letters(area.right)}."
                )
    for name in [FILTER_NAME] * (not unwidened) + ["_xlnm.Print_Area"]:
        defined = worksheet.book.name(name, worksheet.name) or ""
        sheet, _, reference = defined.rpartition("!")
        # A print area in several pieces, or one that leaves out the last column, is deliberate.
        if defined.count("!") == 1 + worksheet.name.count("!") and reference.startswith("$"):
            area = Area.at(reference)
            reaches = name == FILTER_NAME or area.right >= roster.right
            if holds_students(area) and reaches and area.right < right:
                wider = f"{sheet}!{area._replace(right=right).fixed}"
                worksheet.book.define(name, wider, worksheet.name)
    tables = tables_of(worksheet)
    for part, area in tables.items():
        if holds_students(area):
            is_blocked = any(
                other.meets_rows(area.top, area.bottom) and area.right < other.left <= right
                for other in (*worksheet.merges, *tables.values())
            )
            if _widen_table(worksheet, part, names, area.right if is_blocked else right) < right:
                unwidened = f"table at {area}"
    return notices, unwidened


def _widen_table(worksheet: Worksheet, part: str, names: Mapping[int, str], right: int) -> int:
    """Return the table's new last column. Its columns must be named as its header cells are."""
    table = worksheet.book.package.edit(part)
    area = _area_of(table)
    header = worksheet.cells(area.top)
    foreign = [at for at, cell in header.items() if cell.is_filled and at not in names]
    if any(area.right < at <= right for at in foreign) or table.get("tableType") == "queryTable":
        right = area.right
    while area.right > right and names.get(area.right) == "":
        area = area._replace(right=area.right - 1)
    right = max(right, area.right)
    listing = ensure_child(table, "tableColumns")
    columns = listing.findall("{*}tableColumn")[: right - area.left + 1]
    listing[:] = columns
    numbers = count(max(int(column.get("id", 0)) for column in columns) + 1)
    for _ in range(area.right, right):
        columns.append(new_child(listing, "tableColumn", id=next(numbers)))
    listing.set("count", str(len(columns)))
    placed = enumerate(columns, area.left)
    ours = {at: column for at, column in placed if at in names or at > area.right}
    taken = {each.get("name", "").casefold() for each in columns if each not in ours.values()}
    for at, column in ours.items():
        stem = names.get(at) or "Column"
        choices = (f"{stem}{number if number > 1 else ''}" for number in count(1))
        name = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(name.casefold())
        column.set("name", unescape(escaped(name)).replace("\n", "_x000a_"))
        column[:] = column.findall("{*}totalsRowFormula")
        if table.get("headerRowCount") != "0" and worksheet.written.get((area.top, at)) != name:
            worksheet.write(area.top, at, name, worksheet.style(area.top, area.right))
    table.set("ref", str(area._replace(right=right)))
    _stretch(table, area, right)
    return right


def _stretch(owner: Element, area: Area, right: int) -> None:
    """Move the right edge of a sheet's or a table's filter and of its last sort."""
    for path in ("{*}autoFilter", "{*}sortState", "{*}autoFilter/{*}sortState"):
        for each in owner.iterfind(path):
            own = _area_of(each)
            if own.left == area.left:
                each.set("ref", str(own._replace(right=right)))


def _area_of(element: Element) -> Area:
    return Area.at(element.get("ref", ""))
