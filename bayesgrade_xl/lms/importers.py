"""What each LMS's grade import expects. docs/upload.md says how far each can be relied on."""

import re
from collections.abc import Callable
from typing import NamedTuple

from bayesgrade_xl.gradebook import Column


class Importer(NamedTuple):
    """One LMS's import."""

    keys: tuple[dict[str, str], ...]
    """Choices of leading headings, with their fields. One with `?` is written only if known."""
    item: re.Pattern[str]
    """Fits the heading of an item that exists in the LMS."""
    new_heading: str
    how_to_make: str
    about_new_column: str
    how_to_import: str
    item_heading: Callable[[Column], str] = lambda column: column.heading
    matched_on: int = 0
    """The leading column by which the LMS finds the student."""
    override: tuple[str, ...] = ()
    """The heading of the course grade, and of what it is out of."""
    about_override: str = ""
    last_column: tuple[str, ...] = ()
    """Its heading and its cell."""
    keeps_to_maximum: bool = False
    """By default it rejects, or silently cuts, a number outside the item's range."""
    quotes_all: bool = False
    keeps_dialect: bool = False
    """It reads the separator and decimal mark of the user's language, as it wrote them."""


IMPORTERS = {
    "Canvas": Importer(
        keys=(
            {
                "Student": "name",
                "ID": "lms_id",
                "SIS User ID?": "school_id",
                "SIS Login ID": "login",
                "Section": "",
            },
        ),
        matched_on=1,
        item=re.compile(r"\(\d+\)$"),
        new_heading="{}",
        how_to_make="In Canvas, add an assignment called '{}': 100 points, shown as points, no "
        'submission. Tick "Do not count this assignment towards the final grade", publish it, and '
        "set its grade posting policy to manual.",
        about_new_column="A column that Canvas's import makes counts toward every student's total, "
        'until you tick "Do not count this assignment towards the final grade".',
        how_to_import="In Canvas, open Grades, choose Import, and review the changes.",
        override=("Override Score",),
        about_override="This replaces each student's course grade in Canvas. It works only if the "
        "course allows final grade override.",
    ),
    "Moodle": Importer(
        keys=({"Email address": "email"}, {"ID number": "school_id"}, {"Username": "login"}),
        item=re.compile(r"\([^()\d]+\)$"),
        item_heading=lambda column: column.name,
        keeps_to_maximum=True,
        new_heading="{}",
        how_to_make="In Moodle's gradebook setup, add a grade item called '{}', with a maximum of "
        "100 and a weight of 0.",
        about_new_column="An item that Moodle's import makes counts toward the course total, until "
        "you give it a weight of 0.",
        how_to_import="In Moodle, open Grades and import a CSV file. Map the first column to the "
        "user field of its name, and the second to the grade item.",
    ),
    "Brightspace": Importer(
        keys=({"OrgDefinedId": "school_id"}, {"Username": "login"}),
        item=re.compile(r" (?:Points|Text) Grade(?: ?<.*>)?$"),
        item_heading=lambda column: re.sub(r" ?<[^<]*>$", "", column.heading),
        new_heading="{} Text Grade",
        how_to_make="In Brightspace's Manage Grades, add a Text item called '{}'.",
        about_new_column="The import offers to make the item. Keep its type as Text, which never "
        "counts toward the final grade.",
        how_to_import="In Brightspace, open Grades, then Enter Grades, and choose Import.",
        override=("Adjusted Final Grade Numerator", "Adjusted Final Grade Denominator"),
        about_override="This replaces each student's adjusted final grade in Brightspace.",
        keeps_to_maximum=True,
        last_column=("End-of-Line Indicator", "#"),
    ),
    "Blackboard": Importer(
        keys=({"Username": "login"},),
        item=re.compile(r"\|\s*\d+$"),
        new_heading="{}",
        how_to_make="In Blackboard, add a column or item called '{}', out of 100, and leave it out "
        "of the grade calculations.",
        about_new_column="In Blackboard Ultra, expect a column that the upload makes to count "
        "toward the overall grade, until you leave it out of the calculation.",
        how_to_import="In Blackboard's gradebook, choose Upload (under Work Offline in Original).",
        quotes_all=True,
    ),
    "Sakai": Importer(
        keys=({"Student ID": "login", "Name": "name"},),
        item=re.compile(r"\[[\d.,]+\]$"),
        new_heading="{} [100]",
        how_to_make="In Sakai, add a gradebook item called '{}', out of 100, and leave it out of "
        "the course grade calculation.",
        about_new_column="An item that Sakai's import makes can count toward the course grade, "
        "unless you leave it out of the calculation.",
        how_to_import="In Sakai's Gradebook, open Import / Export.",
        quotes_all=True,
        keeps_dialect=True,
    ),
}
