"""A sheet of grades for a registrar who hands out no template."""

from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import listed
from bayesgrade_xl.gradebook.matching import described
from bayesgrade_xl.registrar.records import Record
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect

HEADINGS = ("ID", "Name", "Section", "Grade", "Score", "Last Work", "Last Work Date")
_WIDTHS = (16, 30, 26, 9, 9, 28, 16)
# Excel takes a file that starts with a bare ID for another format, and needs a byte order mark
# for accents. Other programs stumble over that mark, so it is written only when it is needed.
_DIALECT = Dialect(encoding="ascii", quote_all=True)


def as_csv(records: Sequence[Record], decimals: int) -> bytes:
    """Return the records as comma-separated text."""

    def text(value: str | float | None) -> str:
        return f"{value:.{decimals}f}" if isinstance(value, float) else as_text(value or "")

    return delimited([HEADINGS, *(map(text, _cells(each)) for each in records)], _DIALECT)


def as_xlsx(records: Sequence[Record], decimals: int) -> bytes:
    """Return the records as a workbook, in which all but the scores are text."""
    # Importing these takes longer than grading a class.
    import openpyxl
    from openpyxl.worksheet.properties import PageSetupProperties

    from bayesgrade_xl.spreadsheet.editing.book import Book, lay_out
    from bayesgrade_xl.spreadsheet.editing.styles import HEADING, TEXT, Look

    workbook = openpyxl.Workbook()
    layout = workbook.worksheets[0]
    layout.title, layout.freeze_panes, layout.print_title_rows = "Grades", "A2", "1:1"
    layout.page_setup.orientation = "landscape"
    layout.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    layout.page_setup.fitToHeight = 0
    lay_out(layout, _WIDTHS, ())
    book = Book.new(workbook)
    looks = dict.fromkeys(HEADINGS, Look(TEXT))
    looks |= {
        "Grade": Look(TEXT, align="center"),
        "Score": Look(f"{0:.{decimals}f}", align="center"),
    }
    styles = list(map(book.styles.of, looks.values()))
    rows = [book.styled_row(0, [(each, book.styles.of(HEADING)) for each in HEADINGS])]
    for at, record in enumerate(records, start=1):
        rows.append(book.styled_row(at, list(zip(_cells(record), styles, strict=True))))
    frame = book.package.read(book.sheets[layout.title] or "")
    book.put_sheet(layout.title, frame, (len(rows), len(HEADINGS)), lambda: rows)
    return book.package.save()


def without_school_ids(records: Sequence[Record], has_lms_ids: bool) -> Iterator[str]:
    """Name those who are listed under an id that only the LMS knows."""
    students = (each.student for each in records if has_lms_ids)
    if names := [described(each) for each in students if each.id == each.lms_id]:
        yield (
            f"The export has no school id for these students, so ID is the LMS's own: "
            f"{listed(names)}. A roster with the ids can be given as a further gradebook."
        )


def _cells(record: Record) -> list[str | float | None]:
    student, date = record.student, str(record.last_date or "")
    who = [student.id, student.name, student.section]
    return [*who, record.grade, record.score, record.last_work, date]
