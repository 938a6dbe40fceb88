"""The gradebook's copy, in the gradebook's own format wherever that loses nothing."""

from collections.abc import Callable, Sequence

from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.output.columns import Added
from bayesgrade_xl.output.csv_copy import csv_copy

Notify = Callable[[str], object]
"""Is told whatever the instructor should know about a file that was written."""


def copy_with(
    sheet: Sheet, columns: Sequence[Added], notify: Notify | None = None
) -> tuple[str, bytes]:
    """Return the copy's file name and contents."""
    if sheet.grid.format == "csv":
        return sheet.grid.path.name, csv_copy(sheet, columns)
    return workbook_with(sheet, columns, notify)


def workbook_with(
    sheet: Sheet, columns: Sequence[Added], notify: Notify | None = None
) -> tuple[str, bytes]:
    """Return the name and contents of a copy that is a workbook, whatever the gradebook is."""
    from bayesgrade_xl.output.converting import as_workbook, reporting_damage, what_is_lost
    from bayesgrade_xl.output.extending import extend
    from bayesgrade_xl.workbook.supporting_sheets import support_of

    with reporting_damage(sheet.grid):
        book, tab = as_workbook(sheet)
        policy = support_of(book, tab).policy
        notices = [*what_is_lost(sheet.grid), *extend(book, tab, sheet, columns)]
        data = book.package.save()
    if policy:
        notices.append(
            f"{sheet.grid.path.name} is a live workbook. Its copy holds values from the policy "
            f"file, and no longer follows the scores or the sheet '{policy}'."
        )
    if notify:
        for notice in notices:
            notify(notice)
    path = sheet.grid.path
    keeps_name = path.suffix.lower() == book.suffix
    return path.name if keeps_name else path.stem + book.suffix, data
