"""Says which rows are students, and finds two rows for one of them."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.gradebook.plain_sheet.labels import STATISTICS, may_be_a_name
from bayesgrade_xl.lms import lms_of
from bayesgrade_xl.names import fold
from bayesgrade_xl.workbook.formulas import cases, position, tidy
from bayesgrade_xl.workbook.hidden_sheets import Steps, Tables
from bayesgrade_xl.workbook.roster import Roster

_TEST_USERS = ("test student", "student, test", "student test")
_NEVER_NAMES = (
    *(word for word in STATISTICS if not may_be_a_name(word)),
    *(f"class {word}" for word in STATISTICS),
    *("standard deviation", "std dev", "points possible"),
)
_STUDENT, _NO_STUDENT = "1", '""'


class Students(NamedTuple):
    """What the working sheet knows of a row."""

    remark: str
    """Why a row that could be a student's is not counted, or an empty text."""
    repeat: str
    """Which earlier row has the same student, or an empty text."""


def find_students(
    steps: Steps, tables: Tables, roster: Roster, score_columns: Sequence[int]
) -> Students:
    """Add the steps that tell students from other rows. Later steps run for students only.

    A note must not count as a student with blanks, which would make the class's work look unmarked.
    """
    grid, layout = roster.sheet.grid, roster.sheet.layout
    ids = [steps.step(f"Id {at + 1}", _id_in(roster, at)) for at in roster.id_columns]
    first_id = steps.step("Id", cases(*((f'{each}<>""', each) for each in ids), otherwise='""'))
    has_id = f'AND({first_id}<>"",ISERROR(FIND(" ",{first_id})))'
    others = set(range(layout.header_row, len(grid.rows))) - set(layout.student_rows)
    unusual = [row for row in layout.student_rows if _is_unusual(roster, row, score_columns)]

    def is_among(text: str, title: str, texts: Sequence[str]) -> str:
        return f"ISNUMBER({position(text, tables.row(title, ['', *filter(None, texts)]))})"

    def was_among(title: str, rows: Sequence[int]) -> str:
        return is_among(roster.label, title, [roster.label_in(row) for row in rows])

    is_above = f"{roster.row}<=ROW({roster.heading(roster.identity[0])})"
    kind = steps.step(
        "Kind of row",
        cases(
            (f'OR({roster.label}="",{is_above})', _NO_STUDENT),
            (was_among("Not students", sorted(others)), _NO_STUDENT),
            (was_among("Students all the same", unusual), _STUDENT),
            (
                is_among(
                    roster.name, "Test users", _TEST_USERS * lms_of(roster.sheet).has_test_student
                ),
                _NO_STUDENT,
            ),
            (f'AND({has_id},{roster.name}<>"")', _STUDENT),
            (is_among(roster.label, "Not names", _NEVER_NAMES), _NO_STUDENT),
            (
                is_among(roster.label, "Not names without an id", STATISTICS if ids else ()),
                '"Not counted as a student, since it has no id."',
            ),
            (f"{roster.count_filled(score_columns)}>0", _STUDENT),
            (has_id if not roster.name_columns else "FALSE", _STUDENT),
            otherwise=f'"Not counted as a student until it has {"an id or " * bool(ids)}a score."',
        ),
    )
    remark = steps.step("Remark", f'IF(ISNUMBER({kind}),"",{kind})')
    steps.only_where(steps.step("Is a student", f"IF(ISNUMBER({kind}),1,0)"))
    return Students(remark, _repeat(steps, roster, ids))


def _id_in(roster: Roster, at: int) -> str:
    """Return a cell's id, or an empty text for a placeholder that several students may share."""
    text = roster.text_of([at])
    return (
        f'IF(ISNUMBER(FIND("|"&LOWER({text})&"|","|-|--|–|—|?|n/a|none|null|nan|tbd|")),"",{text})'
    )


def _is_unusual(roster: Roster, row: int, score_columns: Sequence[int]) -> bool:
    """Say whether a student's row is one that the formulas could take for something else."""
    texts = roster.sheet.grid.rows[row]
    name = fold(" ".join(texts[at] for at in roster.name_columns))
    return (
        name in _TEST_USERS
        or tidy(fold(roster.label_in(row))) in {*_NEVER_NAMES, *STATISTICS}
        or not any(texts[at] for at in score_columns)
    )


def _repeat(steps: Steps, roster: Roster, ids: Sequence[str]) -> str:
    """Find an earlier row with the same first id or, if there is no id, the same name."""
    by_id = ((f'{each}<>""', f'"id {number} "&{each}') for number, each in enumerate(ids))
    key = steps.step("Known as", cases(*by_id, otherwise=f'"name "&{roster.name}'))
    first = steps.step("First row known so", position(key, steps.down(key)))
    what = f'IF(LEFT({key},2)="id","id","name")'
    return steps.step(
        "Repeat", f'IF({first}={roster.row},"","the "&{what}&": row "&{first}&" has it too.")'
    )
