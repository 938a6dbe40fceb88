"""Finds the headings, below any title, and reads them: who a student is, and points possible."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bayesgrade_xl.gradebook.entries import Notation, tidy
from bayesgrade_xl.gradebook.model import State
from bayesgrade_xl.gradebook.plain_sheet.labels import kind_of
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.grid import Grid

_ROWS_SEARCHED = 40
_LETTER = re.compile(r"[^\W\d_]")
_ID = re.compile(r"#?[A-Za-z]?\d+|\S+@\S+")
_UNIT = r"(?:pts?|points?|marks?)\.?"
_NUMBER = r"\d[\d.,]{0,12}"
_IN_CELL = rf"(?i)\(?(?:/|out of|max\.?:?)? ?({_NUMBER}) ?(?:{_UNIT})?\)?"
# A bare number in round brackets may be a year or an id, and `Quiz 9/12` a date.
_IN_HEADING = (
    rf"(?i)(?: ?[(\[](?:/|out of|max\.?:?) ?({_NUMBER})(?: ?{_UNIT})?[)\]]"
    rf"| ?[(\[]({_NUMBER}) ?{_UNIT}[)\]]| ?\[({_NUMBER})\]| (?:/ ?|out of )({_NUMBER}))$"
)

NAMES = ("name", "first_name", "last_name")
IDENTIFIERS = ("school_id", "lms_id", "login", "email")
"""In the order in which they become a student's id."""

# Within a field the likelier heading comes first. They are compared without spaces or signs.
_HEADINGS = {
    "school_id": "sis user id, sis id, orgdefinedid, student id, student number, student no, "
    "student #, student id number, student id #, id number, school id, university id, campus id, "
    "sid, uid, uin, emplid, banner id, matriculation number, matric no, matrikelnummer, matrikel, "
    "matrikelnr, id-nummer, matricule, numéro d'identification, número de id, matrícula, "
    "identificador, registration number, reg no, roll number, roll no, candidate number, "
    "candidate no, candidate id, admission number, admission no, adm no, index number, "
    "enrollment number, enrollment no, enrolment number, registration no, "
    "pupil id, learner id, unique user id, id, id #, id no, user id",
    "lms_id": "canvas id, canvas user id, lms id",
    "login": "sis login id, username, login, login id, netid, user, benutzername, anmeldename, "
    "nombre de usuario, nom d'utilisateur",
    "email": "email, email address, student email, student email address, school email, "
    "email id, mail, e-mail-adresse, adresse de courriel, adresse e-mail, courriel, correo, "
    "correo electrónico, dirección de correo, endereço de email",
    "name": "student name, full name, student full name, name, student, student's name, "
    "name of the student, name of student, sortable name, last name first name, last first, "
    "students, names, candidate, candidate name, pupil, pupil name, learner, learner name, "
    "estudiante, alumno, nombre, nom, nome, naam, étudiant, élève, schüler",
    "first_name": "first name, given name, given names, forename, student first name, first, "
    "fname, vorname, prénom, voornaam",
    "last_name": "last name, surname, family name, student last name, last, lname, nachname, "
    "nom de famille, apellidos, apellido, sobrenome, cognome, achternaam",
    "section": "section, sections, section name, class section, course section, section number, "
    "section #, sec, period, class period, sección",
}


def _key(heading: str) -> str:
    return "".join(each for each in fold(heading) if each.isalnum() or each == "#")


_FIELDS = {
    _key(heading): (field, rank)
    for field, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}
_DETAIL_HEADINGS = (
    "#, no, nr, row, index, unnamed: 0, phone, year, level, age, credits, units, crn, seat, room, "
    "group, team, class, grade level, absences, absent, days absent, total absences, tardies, "
    "unexcused absences, tardy, lates, late days, late days used, slip days, slip days used, "
    "s no, sr no, sl no, grad year, class year, missing assignments, integration id, root account, "
    "institution, department, suspended, last access, availability, child course id, "
    "end-of-line indicator, last downloaded from this course, total lateness (h:m:s)"
)
_DETAILS = set(map(_key, _DETAIL_HEADINGS.split(",")))


def identity_in(headings: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Return each field's column. `named` gives the headings that the policy names, by field."""
    short = [(at, text) for at, text in enumerate(headings) if 0 < len(text) < 40]
    keys = {_key(text): at for at, text in reversed(short)}
    if not {"first", "last"} <= keys.keys():  # `First` or `Last` alone is more likely an exam
        keys = {key: at for key, at in keys.items() if key not in ("first", "last")}
    ranked = sorted((*_FIELDS[key], at) for key, at in keys.items() if key in _FIELDS)
    found = {field: at for field, _, at in reversed(ranked)}
    # Beside the id from the school's own system, a plain `ID` is the LMS's.
    if "id" in keys and keys.keys() & {"sisuserid", "sisid"}:
        found.setdefault("lms_id", keys["id"])
    # Beside a column of names, `Student` holds the ids, unless another column does.
    has_id = not found.keys().isdisjoint(IDENTIFIERS)
    if "student" in keys and found["name"] != keys["student"] and not has_id:
        found["school_id"] = keys["student"]
    return with_named(found, headings, named)


def with_named(
    identity: Mapping[str, int], headings: Sequence[str], named: Mapping[str, str]
) -> dict[str, int]:
    """Let the columns that the policy names overrule the others."""
    folded = [fold(text) for text in headings]
    wanted = {field: fold(text) for field, text in named.items()}
    given = {field: folded.index(text) for field, text in wanted.items() if text in folded}
    return {field: at for field, at in identity.items() if at not in given.values()} | given


def is_detail(heading: str) -> bool:
    """Say whether a heading is about the student and not their work, though it may hold numbers."""
    return _key(heading) in _DETAILS or _key(heading) in _FIELDS


class Header(NamedTuple):
    """The row of headings, or the lower of two."""

    row: int
    headings: list[str]
    groups: list[str]
    """The heading that spans each column from the row above, or nothing."""
    identity: dict[str, int]
    """The column of each field that says who a student is."""


def find_header(grid: Grid, named: Mapping[str, str]) -> Header:
    """Find the headings. `named` gives those that the policy names, by field."""
    row = _likeliest_row(grid, named)
    identity = identity_in(_words_only(grid.rows[row]), named)
    headings = [tidy(text) for text in grid.rows[row]]
    if _continues_below(grid, row, identity):
        above, lower = headings, [tidy(text) for text in grid.rows[row + 1]]
        row, headings = row + 1, [low or top for top, low in zip(above, lower, strict=True)]
    else:
        above, lower = _group_labels(grid, row, identity), headings
    groups = _spans(grid, row - 1, above, lower)
    # A heading that is only a number, or that two groups have, needs its group's name before it.
    groups_with = Counter(text for text, _ in set(zip(headings, groups, strict=True)))
    for at, text in enumerate(headings):
        if text and groups[at] and (groups_with[text] > 1 or text.isdecimal()):
            headings[at] = f"{groups[at]} {text}"
    return Header(row, headings, groups, identity)


def _likeliest_row(grid: Grid, named: Mapping[str, str]) -> int:
    """Take the row with the most identity headings, and then the most words."""
    ranks: dict[int, tuple[int, int]] = {}
    for at in islice((at for at, row in enumerate(grid.rows) if any(row)), _ROWS_SEARCHED):
        worded = _words_only(grid.rows[at])
        identity = identity_in(worded, named)
        who = [worded[column] for field, column in identity.items() if field != "section"]
        words = len(worded) - worded.count("")
        # In a title block, `Name:` is the label of the cell beside it.
        is_title = grid.rows[at].count("") >= len(worded) - 1 or (words < 3 and ":" in "".join(who))
        ranks[at] = (0 if is_title else len(who), words)
        if len(who) > 2:
            break
    best = max(ranks, key=ranks.__getitem__)
    if not ranks[best][0]:  # no row says who the students are, so take the first well-filled one
        best = next((at for at, (_, words) in ranks.items() if 2 * words > ranks[best][1]), best)
    return _below_title_block(grid, best, named) or best


def _below_title_block(grid: Grid, row: int, named: Mapping[str, str]) -> int | None:
    """Find the real headings, if these are those of a small table about the course."""
    rows, rows_with_numbers = grid.rows, 0
    ids = [at for field, at in identity_in(rows[row], named).items() if field in IDENTIFIERS]
    for at in range(row + 1, min(row + _ROWS_SEARCHED, len(rows) - 1)):
        if rows_with_numbers > 1 or _gives_points(rows[at]):
            break
        worded = _words_only(rows[at])
        identity = identity_in(worded, named)
        numbers = sum(map(bool, rows[at])) - sum(map(bool, worded))
        is_set_apart = not numbers and not all(map(any, rows[row:at]))
        has_items = sum(map(bool, rows[at])) > len(identity)
        is_header = identity.keys() - {"section"} and has_items and rows[at] != rows[row]
        # A student may be called Name or Student, but the cell under ID then holds an id.
        is_header = is_header and not any(_ID.fullmatch(rows[at][k].strip()) for k in ids)
        if is_header and (is_set_apart or any(map(_gives_points, rows[at + 1 : at + 3]))):
            return at
        rows_with_numbers += numbers > 0
    return None


def _words_only(row: list[str]) -> list[str]:
    return [text if _LETTER.search(text) else "" for text in row]


def _gives_points(row: list[str]) -> bool:
    return kind_of(next(filter(None, row), "").strip()) in ("points", "maximum")


def _continues_below(grid: Grid, row: int, identity: Mapping[str, int]) -> bool:
    """Say whether the items are named one row down, with their groups in this one."""
    if not identity or row + 1 == len(grid.rows):
        return False
    lower = {at: text.strip() for at, text in enumerate(grid.rows[row + 1]) if text.strip()}
    first = next(iter(lower.values()), "")
    if not lower or lower.keys() & identity.values() or kind_of(first):
        return False
    if first != "1" and not all(map(_LETTER.search, lower.values())):
        return False
    # A group's name is either written once, over its first item, or repeated.
    upper = [grid.rows[row][at].strip() for at in lower]
    return any(upper) and ("" in upper or len(set(upper)) < len(upper))


def _group_labels(grid: Grid, row: int, identity: Mapping[str, int]) -> list[str]:
    """Return the words above the headings, unless they are a title or a row of points or dates."""
    above = [tidy(text) for text in grid.rows[row - 1]] if row else []
    labels = _words_only(above)
    first = next(filter(None, labels), ":")
    for at in identity.values() if labels else ():
        labels[at] = ""
    is_title = first.endswith(":") or (first not in labels and len(labels) - labels.count("") < 2)
    if is_title or kind_of(first) in ("points", "maximum", "due", "weight"):
        return [""] * len(grid.rows[row])
    return labels


def _spans(grid: Grid, row: int, labels: list[str], below: list[str]) -> list[str]:
    """Carry each label rightwards, to the end of its merged area or to the next label."""
    ends = {columns.start: columns.stop for rows, columns in grid.merged if rows.start == row}
    spans, label, end = [], "", 0
    for at, text in enumerate(labels):
        if text:
            label, end = text, ends.get(at, at + 1 if ends else len(labels))
        if at >= end or not below[at]:
            label = ""
        spans.append(label)
    return spans


def split_heading(heading: str) -> tuple[str, str]:
    """Return the `HW 1` and the `10` of `HW 1 (10 pts)`, or the whole heading and nothing."""
    found = re.search(_IN_HEADING, heading[-60:])
    if not found or found[0] == heading:
        return heading, ""
    return heading.removesuffix(found[0]), found[found.lastindex or 0]


def points_in(text: str, notation: Notation) -> float | None:
    """Return the points possible in a cell such as `10`, `/10` or `10 pts`."""
    found = notation.number(text) is None and re.fullmatch(_IN_CELL, text)
    entry = notation.read(found[1] if found else text)
    # Any percentage but 100 is more likely a weight.
    is_points = entry.amount == 100 if entry.is_percent else entry.amount >= 0
    return entry.amount if entry.state is State.SCORED and is_points else None
