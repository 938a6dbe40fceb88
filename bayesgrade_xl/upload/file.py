"""A file for the LMS to import: the students' keys, their official grades, and nothing else."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl import headings
from bayesgrade_xl.arrays import Flags
from bayesgrade_xl.errors import (
    BayesgradeError,
    Place,
    Problem,
    counted,
    did_you_mean,
    listed,
)
from bayesgrade_xl.gradebook import Column, State
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms.canvas.groups import counts_toward_totals
from bayesgrade_xl.lms.importers import IMPORTERS, Importer
from bayesgrade_xl.lms.overrides import has_status
from bayesgrade_xl.lms.totals import find_totals, positions_in
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.columns import cell_texts, numbers
from bayesgrade_xl.rules.letters import letters_of
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect

_OUT_OF = 100
_ROUNDED_ID = re.compile(r"#?\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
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
    grades: dict[int, float]
    """What the file holds for each student, by their row in the results."""


def upload_for(
    results: Results, column: str | None, *, new_column: bool, override: bool, replace: bool
) -> Upload:
    """Return the file. The options are those of `export_upload`."""
    sheet = lms_sheet(results)
    importer, lms = IMPORTERS[sheet.layout.lms], sheet.layout.lms
    name = " ".join((column or headings.ESTIMATE).split())
    if override and (column or new_column):
        raise UploadError.at(
            Place.of_argument("override"), "Writes no column.", "Leave out the other options."
        )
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
    _refuse_rounded_ids(sheet, list(keys.values())[importer.matched_on])
    left_out = _left_out(results, sheet, override)
    official = np.where(np.any(list(left_out.values()), axis=0), np.nan, results.official)
    is_bounded = importer.keeps_to_maximum and not titles[0].endswith(" Text Grade")
    uploaded = np.clip(official, 0, _OUT_OF) if is_bounded else official
    grades = cell_texts(
        numbers("", uploaded, results.plan.policy.round),
        sheet.decimal_mark if importer.keeps_dialect else ".",
    )
    rows = [[*keys, *titles, *importer.last_column[:1]]]
    if lms == "Canvas":
        rows.append(["    Points Possible", *[""] * (len(keys) - 1), f"{_OUT_OF}" * new_column])
    unknown, written = np.zeros(len(grades), dtype=bool), {}
    for at, (grade, row) in enumerate(zip(grades, sheet.rows, strict=True)):
        if not grade:
            continue  # a blank would erase the score that is there
        cells = _key_cells(sheet, keys, row) if row >= 0 else []
        if not cells or not cells[importer.matched_on]:
            unknown[at] = True
            continue
        written[at] = float(uploaded[at])
        rows.append([*cells, grade, *[f"{_OUT_OF}"] * (len(titles) - 1), *importer.last_column[1:]])
    notes = [
        f"Left as they are in {lms} ({why}): {_names(results, students)}."
        for why, students in (left_out | {f"not known to {lms}": unknown}).items()
        if students.any()
    ]
    if not written:
        problem = f"No student in {lms} has a grade to upload."
        raise UploadError.at(sheet.grid.path, " ".join([problem, *notes]))
    is_written = ~np.isnan(official) & ~unknown
    if (is_cut := is_written & (uploaded != official)).any():
        notes.append(
            f"{lms} takes grades from 0 to {_OUT_OF} only, so the file has the nearest of those "
            f"for: {_names(results, is_cut)}."
        )
    if (has_other := is_written & _has_other_letter(results)).any():
        notes.append(
            f"The file holds numbers only. Enter the capped or overridden letter of "
            f"{counted(int(has_other.sum()), 'student')} yourself: {_names(results, has_other)}."
        )
    delimiter = ";" if importer.keeps_dialect and sheet.decimal_mark == "," else ","
    return Upload(
        delimited(rows, Dialect(delimiter, quote_all=importer.quotes_all)),
        lms,
        titles[0],
        len(written),
        (*notes, caution),
        importer.how_to_import,
        written,
    )


def lms_sheet(results: Results) -> Sheet:
    """Return the export of the LMS that the grades go to."""
    sheets = results.gradebook.sheets
    for sheet in sheets:
        if sheet.layout.lms in IMPORTERS:
            return sheet
    problem = f"Is not an export from an LMS that imports grades ({', '.join(IMPORTERS)})."
    raise UploadError.at(sheets[0].grid.path, problem, "Give the LMS's export as well.")


def _override(sheet: Sheet, importer: Importer) -> list[str]:
    if not importer.override:
        problem = f"{sheet.layout.lms} has no import for the course grade that we can rely on."
        raise UploadError.at(
            Place.of_argument("override"), problem, "Upload to a column of its own."
        )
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
        raise UploadError.at(
            Place.of_argument("column"), problem, "Use letters, digits and spaces."
        )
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
        if (totals := find_totals(gradebook)) and counts_toward_totals(gradebook, index, totals):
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


def _refuse_rounded_ids(sheet: Sheet, field: str) -> None:
    at = sheet.layout.identity[field]
    for row in sheet.layout.student_rows:
        if _ROUNDED_ID.fullmatch(text := sheet.grid.rows[row][at].strip()):
            raise UploadError.at(
                sheet.grid.place(row, at),
                f"A spreadsheet has rounded this id to {text}, so {sheet.layout.lms} would not "
                "know the student, or would take them for another.",
                "Export the gradebook again, and do not save it from a spreadsheet.",
            )


def _left_out(results: Results, sheet: Sheet, override: bool) -> dict[str, Flags]:
    """Return the students who get no row, under the reason for it."""
    enrolled, letters = results.enrolled, (None, *results.plan.letters)
    has_mark = enrolled & np.array([each not in letters for each in results.official_letter])
    left_out = {
        "withdrawn": ~enrolled,
        "a mark such as Incomplete, which you must enter yourself": has_mark,
        "no grade yet": enrolled & ~has_mark & np.isnan(results.official),
    }
    if override:
        is_decided = enrolled & (results.is_overridden | np.array(has_status(sheet)))
        # The LMS would turn the number into a letter that the student is not to have.
        has_other = _has_other_letter(results) & ~has_mark & ~is_decided
        left_out["your own override"] = is_decided
        left_out["a capped or overridden letter, which you must enter yourself"] = has_other
    return left_out


def _has_other_letter(results: Results) -> Flags:
    plain = letters_of(results.plan, results.official).tolist()
    return np.array(
        [
            index >= 0 and letter != results.plan.letters[index]
            for index, letter in zip(plain, results.official_letter, strict=True)
        ]
    )


def _names(results: Results, students: Flags) -> str:
    chosen = [results.students[at] for at in np.flatnonzero(students)]
    return listed([each.name or each.id for each in chosen], 100)
