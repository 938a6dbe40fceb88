"""Follows the course grades that the instructor has overridden in Canvas."""

from typing import NamedTuple

from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.lms.columns import HALF_CENT
from bayesgrade_xl.workbook.formulas import cases, number, position, tidy
from bayesgrade_xl.workbook.roster import Roster
from bayesgrade_xl.workbook.working import Working

_LARGEST_FRACTION = 1.5
"""A cell holds 70% as 0.7, so an override up to this is queried."""


class Override(NamedTuple):
    """A student's override."""

    score: str
    """A percentage, or an empty text if there is none. Any other text is a fault."""
    letter: str
    """The letter beside it if the policy has that letter, or else an empty text."""


def read_override(working: Working, results: Results, roster: Roster) -> Override | None:
    """Add the steps that read a student's override, if the gradebook has a column for them."""
    _, settings, steps, tables = working
    sheet = roster.sheet
    lms = lms_of(sheet)
    if not (columns := lms.override_columns(sheet)):
        return None
    score_at, letter_at = columns
    # A grade that an earlier upload of ours put there is no override, until it is changed.
    id_at = sheet.layout.identity.get("lms_id", roster.identity[0])
    uploads = [each for each in lms.overrides(sheet) if not results.is_overridden[each.student]]
    ids = (tidy(sheet.grid.rows[sheet.rows[each.student]][id_at]) for each in uploads)
    who = position(roster.text_of([id_at]), tables.row("Uploaded for", ["", *ids]))
    uploaded = f"INDEX({tables.row('Uploaded', ['', *(each.score for each in uploads)])},{who})"

    cell, text = roster.cell(score_at), roster.text_of([score_at])
    in_text = f'IFERROR(VALUE(SUBSTITUTE({text},".",MID(1/2,2,1))),"fault")'
    typed = steps.step(
        "Override: typed",
        cases((f"ISNUMBER({cell})", cell), (f'{text}=""', '""'), otherwise=in_text),
    )
    score = steps.step(
        "Override",
        cases(
            (f"IFERROR(ABS({typed}-{uploaded})<{number(HALF_CENT)},FALSE)", '""'),
            (f"AND(ISNUMBER({typed}),{typed}<>0,{typed}<={_LARGEST_FRACTION})", '"fault"'),
            otherwise=typed,
        ),
    )
    found = position(roster.text_of([] if letter_at is None else [letter_at]), settings.letters)
    letter = steps.step("Override: letter", f'IFERROR(INDEX({settings.letters},{found}),"")')
    return Override(score, letter)
