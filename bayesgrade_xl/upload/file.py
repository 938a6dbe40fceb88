"""A file for the LMS to import: the students' keys, their official grades, and nothing else."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl import headings
from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.errors import (
    Place,
    counted,
    listed,
)
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.lms.columns import texts_in
from bayesgrade_xl.lms.importer import OUT_OF
from bayesgrade_xl.output.columns import cell_texts, numbers
from bayesgrade_xl.rules.letters import letters_of
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect
from bayesgrade_xl.upload.target import (
    Target,
    UploadError,
    existing_heading,
    new_heading,
    override_headings,
)

_ROUNDED_ID = re.compile(r"#?\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)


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
    results: Results,
    target: Target,
    column: str | None,
    *,
    new_column: bool,
    override: bool,
    replace: bool,
) -> Upload:
    """Return the file. The options are those of `export_upload`."""
    (sheet, importer), lms = target, target.lms
    name = " ".join((column or headings.ESTIMATE).split())
    if override and (column or new_column):
        fix = "Leave out the other options."
        raise UploadError.at(Place.of_argument("override"), "Writes no column.", fix)
    if override:
        titles, caution = override_headings(target), importer.about_override
    elif new_column:
        titles, caution = [new_heading(results.gradebook, target, name)], importer.about_new_column
    else:
        titles = [existing_heading(results, target, name, replace or not column)]
        caution = f"Make sure that '{name}' does not count toward the total in {lms}."

    keys = _key_columns(target)
    ids = _matched_ids(target, list(keys.values())[importer.matched_on])
    # A student without a grade gets no row at all, as a blank would erase the score that is there.
    left_out = _left_out(results, sheet, override)
    has_grade = ~np.any(list(left_out.values()), axis=0)
    left_out[f"not known to {lms}"] = has_grade & (np.array(ids) == "")
    is_written = ~np.any(list(left_out.values()), axis=0)
    notes = [
        f"Left as they are in {lms} ({why}): {_names(results, students)}."
        for why, students in left_out.items()
        if students.any()
    ]
    if not is_written.any():
        problem = f"No student in {lms} has a grade to upload."
        raise UploadError.at(sheet.grid.path, " ".join([problem, *notes]))
    grades = results.official
    if importer.keeps_to_range(titles[0]):
        grades = np.clip(grades, 0, OUT_OF)
    notes += [*_differences(results, lms, grades, is_written), caution]

    mark = sheet.decimal_mark if importer.keeps_dialect else "."
    texts = cell_texts(numbers("", grades, results.plan.policy.round), mark)
    rows = [[*keys, *titles, *importer.last_column[:1]]]
    if importer.points_label:
        rows.append([importer.points_label, *[""] * (len(keys) - 1), f"{OUT_OF}" * new_column])
    ending = [*[f"{OUT_OF}"] * (len(titles) - 1), *importer.last_column[1:]]
    written = {at: float(grades[at]) for at in np.flatnonzero(is_written).tolist()}
    rows += [[*_key_cells(sheet, keys, sheet.rows[at]), texts[at], *ending] for at in written]
    data = delimited(rows, Dialect(";" if mark == "," else ",", quote_all=importer.quotes_all))
    return Upload(data, lms, titles[0], len(written), tuple(notes), importer.how_to_import, written)


def _key_columns(target: Target) -> dict[str, str]:
    """Return the headings that say who a student is, each with its field of Student."""
    sheet, importer = target
    for choice in importer.keys:
        keys = {
            title: field
            for title, field in choice.items()
            if title not in importer.optional_keys or field in sheet.layout.identity
        }
        matched = list(keys.values())[importer.matched_on]
        if any(texts_in(sheet, sheet.layout.identity.get(matched))):
            return keys
    wanted = " or ".join(list(choice)[importer.matched_on] for choice in importer.keys)
    problem = f"Has no {wanted}, by which {target.lms} knows its students."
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


def _matched_ids(target: Target, field: str) -> list[str]:
    """Return the id by which the LMS finds each student, unless a spreadsheet has spoilt one."""
    sheet, position = target.sheet, target.sheet.layout.identity[field]
    ids = texts_in(sheet, position)
    for row, text in zip(sheet.rows, ids, strict=True):
        if _ROUNDED_ID.fullmatch(text):
            raise UploadError.at(
                sheet.grid.place(row, position),
                f"A spreadsheet has rounded this id to {text}, so {target.lms} would not "
                "know the student, or would take them for another.",
                "Export the gradebook again, and do not save it from a spreadsheet.",
            )
    return ids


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
        has_status = np.isin(np.arange(len(enrolled)), list(lms_of(sheet).statuses(sheet)))
        is_decided = enrolled & (results.is_overridden | has_status)
        # The LMS would turn the number into a letter that the student is not to have.
        has_other = _has_other_letter(results) & ~has_mark & ~is_decided
        left_out["your own override"] = is_decided
        left_out["a capped or overridden letter, which you must enter yourself"] = has_other
    return left_out


def _differences(results: Results, lms: str, grades: Floats, is_written: Flags) -> Iterator[str]:
    """Name the students whose grade or letter in the LMS will not be their official one."""
    if (is_cut := is_written & (grades != results.official)).any():
        yield (
            f"{lms} takes grades from 0 to {OUT_OF} only, so the file has the nearest of those "
            f"for: {_names(results, is_cut)}."
        )
    if (has_other := is_written & _has_other_letter(results)).any():
        yield (
            "The file holds numbers only. Enter the capped or overridden letter of "
            f"{counted(int(has_other.sum()), 'student')} yourself: {_names(results, has_other)}."
        )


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
