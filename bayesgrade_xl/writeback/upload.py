"""A file for the LMS to import: the students' keys, their official grades, and nothing else."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl import headings
from bayesgrade_xl.drafting.lms_totals import positions_in
from bayesgrade_xl.errors import BayesgradeError, Problem, counted, did_you_mean, listed
from bayesgrade_xl.gradebook import Column, State
from bayesgrade_xl.gradebook.grid import Dialect
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.letters import letters_of
from bayesgrade_xl.names import fold
from bayesgrade_xl.writeback.columns import numbers
from bayesgrade_xl.writeback.csv_copy import as_text, cell_texts, delimited
from bayesgrade_xl.writeback.importers import IMPORTERS, Importer

_OUT_OF = 100
_IGNORED_BY_CANVAS = re.compile(
    r"(?:Current|Final) (?:Score|Points|Grade)|Override (?:Score|Grade|Status)"
)


class UploadError(BayesgradeError):
    """The grades cannot be uploaded safely."""


class Upload(NamedTuple):
    """A file for the LMS, and what the instructor should know before importing it."""

    data: bytes
    lms: str
    heading: str
    students: int
    notes: tuple[str, ...]
    how_to_import: str


def upload_for(
    results: Results, column: str | None, *, new_column: bool, override: bool, replace: bool
) -> Upload:
    """Return the file. The options are those of `export_upload`."""
    sheet = _lms_sheet(results)
    importer, lms = IMPORTERS[sheet.layout.lms], sheet.layout.lms
    name = " ".join((column or headings.ESTIMATE).split())
    if override and (column or new_column):
        raise UploadError.at("--override", "Writes no column.", "Leave out the other options.")
    if override:
        titles, caution = _override(sheet, importer), importer.about_override
    elif new_column:
        titles, caution = [_new_heading(results, sheet, importer, name)], importer.about_new_column
    else:
        titles = [_existing_heading(results, sheet, importer, name, replace or not column)]
        caution = f"Make sure that '{name}' does not count toward the total in {lms}."
    if lms == "Canvas" and not override and (reserved := _IGNORED_BY_CANVAS.search(titles[0])):
        problem = f"Canvas silently skips a column with '{reserved[0]}' in its name."
        raise UploadError.at(name, problem, f"Call it '{headings.ESTIMATE}'.")

    keys = _key_columns(sheet, importer)
    grades = cell_texts(
        numbers("", results.official, results.plan.policy.round),
        sheet.decimal_mark if importer.keeps_dialect else ".",
    )
    rows = [[*keys, *titles, *importer.last_column[:1]]]
    if lms == "Canvas":
        rows.append(["    Points Possible", *[""] * (len(keys) - 1), f"{_OUT_OF}" * new_column])
    top, unknown = len(rows), []
    for at, (grade, row) in enumerate(zip(grades, sheet.rows, strict=True)):
        if not grade:
            continue  # a blank would erase the score that is there
        cells = _key_cells(sheet, keys, row) if row >= 0 else []
        if not cells or not cells[importer.matched_on]:
            unknown.append(at)
            continue
        rows.append([*cells, grade, *[f"{_OUT_OF}"] * (len(titles) - 1), *importer.last_column[1:]])
    if len(rows) == top:
        raise UploadError.at(sheet.grid.path, f"No student in {lms} has a grade to upload.")
    delimiter = ";" if importer.keeps_dialect and sheet.decimal_mark == "," else ","
    return Upload(
        delimited(rows, Dialect(delimiter, quote_all=importer.quotes_all)),
        lms,
        titles[0],
        len(rows) - top,
        (*_left_out(results, unknown, lms), *_other_letters(results), caution),
        importer.how_to_import,
    )


def _lms_sheet(results: Results) -> Sheet:
    sheets = results.gradebook.sheets
    for sheet in sheets:
        if sheet.layout.lms in IMPORTERS:
            return sheet
    problem = f"Is not an export from an LMS that imports grades ({', '.join(IMPORTERS)})."
    raise UploadError.at(sheets[0].grid.path, problem, "Give the LMS's export as well.")


def _override(sheet: Sheet, importer: Importer) -> list[str]:
    if not importer.override:
        problem = f"{sheet.layout.lms} has no import for the course grade that we can rely on."
        raise UploadError.at("--override", problem, "Upload to a column of its own.")
    # In an export for one grading period, the heading names the period.
    header = sheet.grid.rows[sheet.layout.header_row]
    return [
        next((text for text in header if text.startswith(f"{title} (")), title)
        for title in importer.override
    ]


def _made_in_lms(
    results: Results, sheet: Sheet, importer: Importer
) -> Iterator[tuple[int, Column]]:
    """Yield the LMS's own items, and not the columns that were added to the file afterwards."""
    own = {column.position: column for column in sheet.layout.columns}
    for index, position in positions_in(results.gradebook, sheet).items():
        if position in own and importer.item.search(own[position].heading):
            yield index, own[position]


def _new_heading(results: Results, sheet: Sheet, importer: Importer, name: str) -> str:
    if any(fold(column.name) == fold(name) for _, column in _made_in_lms(results, sheet, importer)):
        raise UploadError.at(name, f"Exists in {sheet.layout.lms}.", "Leave out --new-column.")
    if not name or as_text(name) != name or re.search(r"[\[\]<>|]|^[#*]|\(\d+\)$", name):
        problem = f"{sheet.layout.lms} would not read '{name}' as a plain name."
        raise UploadError.at("--column", problem, "Use letters, digits and spaces.")
    return importer.new_heading.format(name)


def _existing_heading(
    results: Results, sheet: Sheet, importer: Importer, name: str, may_replace: bool
) -> str:
    lms, place = sheet.layout.lms, sheet.grid.path
    items = list(_made_in_lms(results, sheet, importer))
    found = [each for each in items if fold(name) in (fold(each[1].name), fold(each[1].heading))]
    if not found:
        nearest = did_you_mean(name, [column.name for _, column in items])
        raise UploadError.at(
            place,
            f"Has no {lms} item called '{name}' to hold the grades. {nearest}"
            f"Make it yourself, so that it does not count toward the total.",
            f"{importer.how_to_make.format(name)} "
            "Then export the gradebook again, and run this on the new file. "
            f"Or add --new-column. {importer.about_new_column}",
        )
    if len(found) > 1:
        both = listed([column.heading for _, column in found])
        raise UploadError.at(place, f"'{name}' fits several: {both}.", "Give one with --column.")
    index, column = found[0]
    if problems := list(_dangers(results, sheet, index, column, may_replace)):
        raise UploadError(problems)
    return importer.item_heading(column)


def _dangers(
    results: Results, sheet: Sheet, index: int, column: Column, may_replace: bool
) -> Iterator[Problem]:
    gradebook, lms = results.gradebook, sheet.layout.lms
    place = sheet.grid.place(sheet.layout.header_row, column.position)
    if any(item.column == index for item in results.plan.items):
        problem = f"'{column.name}' is graded, and the upload would replace its scores."
        yield Problem(place, problem, "If you made it for the upload, list it under 'ignore'.")
        return
    is_filled = any(
        gradebook.entries[at].state not in (State.BLANK, State.NOT_ASSIGNED)
        for at in np.unique(gradebook.cells[:, index]).tolist()
    )
    if is_filled and not may_replace:
        problem = f"'{column.name}' holds scores, and the upload would replace them."
        yield Problem(place, problem, "If they are from an earlier upload, add --replace.")
    is_text = lms in ("Brightspace", "Blackboard") and re.search(r" Text\b", column.heading)
    if column.points != _OUT_OF and not is_text and (column.points is not None or lms == "Canvas"):
        problem = (
            f"'{column.name}' is out of {column.points or 0:g}, and the grades are out of 100."
        )
        yield Problem(place, problem, f"Make it 100 points in {lms}, and export again.")
    elif lms == "Canvas":
        from bayesgrade_xl.drafting.draft import counts_in_canvas

        if counts_in_canvas(gradebook, index):
            yield Problem(
                place,
                f"Canvas's totals show that '{column.name}' counts toward them.",
                'Tick "Do not count this assignment towards the final grade", and export again.',
            )
    elif lms == "Brightspace" and (column.group_weight or (column.weight and not column.group)):
        problem = f"'{column.name}' has a weight, so the upload would change the totals."
        yield Problem(place, problem, "Make it a Text item, and export again.")


def _key_columns(sheet: Sheet, importer: Importer) -> dict[str, str]:
    """Return the headings that say who a student is, each with its field of Student."""
    for choice in importer.keys:
        keys = {
            title.rstrip("?"): field
            for title, field in choice.items()
            if not title.endswith("?") or field in sheet.layout.identity
        }
        at = sheet.layout.identity.get(list(keys.values())[importer.matched_on])
        if at is not None and any(
            sheet.grid.rows[row][at].strip() for row in sheet.rows if row >= 0
        ):
            return keys
    wanted = " or ".join(list(choice)[importer.matched_on] for choice in importer.keys)
    problem = f"Has no {wanted}, by which {sheet.layout.lms} knows its students."
    raise UploadError.at(sheet.grid.path, problem, "Export it again with that column.")


def _key_cells(sheet: Sheet, keys: dict[str, str], at: int) -> list[str]:
    """Return the keys as this LMS wrote them, whatever the other files say."""
    row, identity = sheet.grid.rows[at], sheet.layout.identity

    def cell(field: str) -> str:
        if field == "name":
            parts = [
                row[identity[each]] for each in ("last_name", "first_name") if each in identity
            ]
            return as_text(row[identity[field]] if field in identity else ", ".join(parts))
        return as_text(row[identity[field]].strip()) if field in identity else ""

    return [cell(field) for field in keys.values()]


def _left_out(results: Results, unknown: list[int], lms: str) -> Iterator[str]:
    for students, why in (
        (np.flatnonzero(~results.enrolled).tolist(), "withdrawn"),
        (np.flatnonzero(np.isnan(results.official) & results.enrolled).tolist(), "no grade yet"),
        (unknown, f"not known to {lms}"),
    ):
        if students:
            yield f"Left as they are in {lms} ({why}): {_names(results, students)}."


def _other_letters(results: Results) -> Iterator[str]:
    plain = letters_of(results.plan, results.official).tolist()
    students = [
        at
        for at, letter in enumerate(results.official_letter)
        if letter is not None and plain[at] >= 0 and letter != results.plan.letters[plain[at]]
    ]
    if students:
        yield (
            f"The file holds numbers only. Enter the capped or overridden letter of "
            f"{counted(len(students), 'student')} yourself: {_names(results, students)}."
        )


def _names(results: Results, students: list[int]) -> str:
    return listed([results.students[at].name or results.students[at].id for at in students])
