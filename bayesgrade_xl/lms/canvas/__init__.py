"""Canvas: its export, the groups behind its totals, its overrides and its import."""

import re
from collections.abc import Iterator, Mapping

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Column, Gradebook, Layout, Sheet
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.canvas.groups import counts_toward_totals, infer_course
from bayesgrade_xl.lms.canvas.layout import find_layout
from bayesgrade_xl.lms.canvas.letter_scheme import guess_letters
from bayesgrade_xl.lms.canvas.totals import find_totals, hidden_scores
from bayesgrade_xl.lms.columns import place_of_heading, positions_in, texts_in
from bayesgrade_xl.lms.groups import InferredCourse
from bayesgrade_xl.lms.importer import OUT_OF, Importer
from bayesgrade_xl.lms.interface import Lms
from bayesgrade_xl.lms.overrides import Override, OverrideColumns, override_column, override_numbers
from bayesgrade_xl.lms.totals import LmsTotals

_DO_NOT_COUNT = '"Do not count this assignment towards the final grade"'
_RESERVED = re.compile(r"(?:Current|Final) (?:Score|Points|Grade)|Override (?:Score|Grade|Status)")


class _Importer(Importer):
    keys = (
        {
            "Student": "name",
            "ID": "lms_id",
            "SIS User ID": "school_id",
            "SIS Login ID": "login",
            "Section": "",
        },
    )
    optional_keys = ("SIS User ID",)
    matched_on = 1
    item = re.compile(r"\(\d+\)$")
    override = ("Override Score",)
    points_label = "    Points Possible"
    how_to_make = (
        "In Canvas, add an assignment called '{}': 100 points, shown as points, no submission. "
        f"Tick {_DO_NOT_COUNT}, publish it, and set its grade posting policy to manual."
    )
    how_to_import = "In Canvas, open Grades, choose Import, and review the changes."
    about_new_column = (
        "A column that Canvas's import makes counts toward every student's total, until you tick "
        f"{_DO_NOT_COUNT}."
    )
    about_override = (
        "This replaces each student's course grade in Canvas. It works only if the course allows "
        "final grade override."
    )

    def skipped_words(self, heading: str) -> str:
        return found[0] if (found := _RESERVED.search(heading)) else ""

    def takes_percentages(self, column: Column) -> bool:
        return column.points == OUT_OF

    def effect_on_totals(
        self, gradebook: Gradebook, sheet: Sheet, column: Column
    ) -> Problem | None:
        indexes = {position: index for index, position in positions_in(gradebook, sheet).items()}
        if not counts_toward_totals(gradebook, indexes[column.position], find_totals(sheet)):
            return None
        problem = f"Canvas's totals show that '{column.name}' counts toward them."
        fix = f"Tick {_DO_NOT_COUNT}, and export again."
        return Problem(place_of_heading(sheet, column), problem, fix)


class Canvas(Lms):
    """Instructure's Canvas."""

    name = "Canvas"
    importer = _Importer()
    id_in_heading = re.compile(r"[(（](\d+)[)）]\s*$")
    read_only_mark = "(read only)"
    has_test_student = True

    def find_layout(self, table: Table) -> Layout | None:
        return find_layout(table)

    def totals(self, sheet: Sheet) -> LmsTotals:
        return find_totals(sheet)

    def infer_course(
        self, gradebook: Gradebook, items: Mapping[int, float], totals: LmsTotals
    ) -> InferredCourse | None:
        return infer_course(gradebook, items, totals)

    def infer_letters(self, totals: LmsTotals) -> dict[str, float]:
        return guess_letters(totals)

    def overrides(self, sheet: Sheet) -> Iterator[Override]:
        letters = texts_in(sheet, override_column(sheet, "Override Grade"))
        for student, score in override_numbers(sheet, "Override Score").items():
            yield Override(student, score, letters[student])

    def override_columns(self, sheet: Sheet) -> OverrideColumns | None:
        score, letter = (override_column(sheet, f"Override {each}") for each in ("Score", "Grade"))
        return None if score is None else OverrideColumns(score, letter)

    def statuses(self, sheet: Sheet) -> dict[int, str]:
        texts = texts_in(sheet, override_column(sheet, "Override Status"))
        return {student: text for student, text in enumerate(texts) if text}

    def hidden_scores(self, sheet: Sheet) -> dict[int, str]:
        return hidden_scores(sheet)
