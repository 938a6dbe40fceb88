"""Finds the LMS that the grades go to, and a column there that can safely hold them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl import headings
from bayesgrade_xl.errors import (
    BayesgradeError,
    Place,
    Problem,
    did_you_mean,
    listed,
)
from bayesgrade_xl.gradebook import Column, Gradebook, State
from bayesgrade_xl.gradebook.model import Sheet
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import SYSTEMS, lms_of
from bayesgrade_xl.lms.columns import place_of_heading, positions_in
from bayesgrade_xl.lms.importer import Importer
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.delimited import as_text


class UploadError(BayesgradeError):
    """The grades cannot be uploaded safely."""


class Target(NamedTuple):
    """The export of the LMS that the grades go to, and what its import expects."""

    sheet: Sheet
    importer: Importer

    @property
    def lms(self) -> str:
        """The LMS's name."""
        return self.sheet.layout.lms


def find_target(gradebook: Gradebook) -> Target:
    """Return the first of the files that comes from an LMS with a grade import."""
    for sheet in gradebook.sheets:
        if importer := lms_of(sheet).importer:
            return Target(sheet, importer)
    names = ", ".join(lms.name for lms in SYSTEMS if lms.importer)
    problem = f"Is not an export from an LMS that imports grades ({names})."
    raise UploadError.at(gradebook.sheets[0].grid.path, problem, "Give the LMS's export as well.")


def override_headings(target: Target) -> list[str]:
    """Return the heading of the course grade, and of what it is out of if the LMS wants that."""
    if not target.importer.override:
        problem = f"{target.lms} has no import for the course grade that we can rely on."
        fix = "Upload to a column of its own."
        raise UploadError.at(Place.of_argument("override"), problem, fix)
    # In an export for one grading period, the heading names the period.
    header = target.sheet.grid.rows[target.sheet.layout.header_row]
    return [
        next((text for text in header if text.startswith(f"{title} (")), title)
        for title in target.importer.override
    ]


def new_heading(gradebook: Gradebook, target: Target, name: str) -> str:
    """Return the heading under which the import makes a new item."""
    if any(fold(each.name) == fold(name) for each in _made_in_lms(gradebook, target).values()):
        raise UploadError.at(_place_of(name), f"Exists in {target.lms}.", "Leave out `new_column`.")
    if not name or as_text(name) != name or re.search(r"[\[\]<>|]|^[#*]|\(\d+\)$", name):
        problem = f"{target.lms} would not read '{name}' as a plain name."
        raise UploadError.at(
            Place.of_argument("column"), problem, "Use letters, digits and spaces."
        )
    return _unless_skipped(target.importer.new_heading.format(name), target, name)


def existing_heading(results: Results, target: Target, name: str, may_replace: bool) -> str:
    """Return the heading of the item that the instructor made, if filling it does no harm."""
    importer, path = target.importer, target.sheet.grid.path
    items = _made_in_lms(results.gradebook, target)
    found = [at for at, each in items.items() if fold(name) in map(fold, (each.name, each.heading))]
    if not found:
        nearest = did_you_mean(name, [column.name for column in items.values()])
        raise UploadError.at(
            path,
            f"Has no {target.lms} item called '{name}' to hold the grades. {nearest}"
            "Make it yourself, so that it does not count toward the total.",
            f"{importer.how_to_make.format(name)} "
            "Then export the gradebook again, and use the new file. "
            f"Or add `new_column`. {importer.about_new_column}",
        )
    if len(found) > 1:
        both = listed([items[at].heading for at in found])
        raise UploadError.at(path, f"'{name}' fits several: {both}.", "Give one with `column`.")
    column = items[found[0]]
    if problems := list(_dangers(results, target, found[0], column, may_replace)):
        raise UploadError(problems)
    return _unless_skipped(importer.heading_of(column), target, name)


def _made_in_lms(gradebook: Gradebook, target: Target) -> dict[int, Column]:
    """Return the LMS's own items, and not the columns that were added to the file afterwards."""
    own = {column.position: column for column in target.sheet.layout.columns}
    return {
        index: own[position]
        for index, position in positions_in(gradebook, target.sheet).items()
        if position in own and target.importer.item.search(own[position].heading)
    }


def _dangers(
    results: Results, target: Target, index: int, column: Column, may_replace: bool
) -> Iterator[Problem]:
    gradebook, place = results.gradebook, place_of_heading(target.sheet, column)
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
        yield Problem(place, problem, "If they are from an earlier upload, add `replace`.")
    if not target.importer.takes_percentages(column):
        problem = (
            f"'{column.name}' is out of {column.points or 0:g}, and the grades are out of 100."
        )
        yield Problem(place, problem, f"Make it 100 points in {target.lms}, and export again.")
    elif effect := target.importer.effect_on_totals(gradebook, target.sheet, column):
        yield effect


def _unless_skipped(heading: str, target: Target, name: str) -> str:
    if words := target.importer.skipped_words(heading):
        problem = f"{target.lms} silently skips a column with '{words}' in its name."
        raise UploadError.at(_place_of(name), problem, f"Call it '{headings.ESTIMATE}'.")
    return heading


def _place_of(name: str) -> Place:
    return Place.of_argument("column").reading(name)
