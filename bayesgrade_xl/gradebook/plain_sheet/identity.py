"""Finds the columns that say who a student is: by their headings, or else by what they hold."""

import re
from collections.abc import Callable, Mapping, Sequence

from bayesgrade_xl.gradebook.entries import WORDS, is_date, tidy
from bayesgrade_xl.gradebook.plain_sheet.labels import looks_like_a_name
from bayesgrade_xl.names import fold

_CODE = re.compile(r"\d{4,}|(?=.*\d)(?=.*[^\W\d])[\w.-]{3,}")
_NAME = re.compile(r"[^@]*[^\W\d_]{2}[^@]*")
_ADDRESS = re.compile(r"\S+@\S+")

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
    "#, no, phone, year, level, age, credits, room, group, team, class, grade level, absences, "
    "tardies, late days, slip days, integration id, root account, institution, department, "
    "suspended, last access, availability, child course id, end-of-line indicator, "
    "last downloaded from this course, total lateness (h:m:s)"
)
_DETAILS = set(map(_key, _DETAIL_HEADINGS.split(",")))


def identity_in(headings: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Return each field's column. `named` gives the headings that the policy names, by field."""
    short = [(at, text) for at, text in enumerate(headings) if 0 < len(text) < 40]
    keys = {_key(text): at for at, text in reversed(short)}
    halves = {_FIELDS[key][0] for key in keys if key in _FIELDS}
    if not halves >= set(NAMES[1:]):  # `First` or `Last` alone is more likely an exam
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


def with_contents(identity: Mapping[str, int], rows: Sequence[list[str]]) -> dict[str, int]:
    """Add the names, ids or addresses that the headings do not show, from the rows below them.

    A student's id must stay the same from week to week, so nothing is added that would change it.
    """
    found = dict(identity)
    filled = [row for row in rows if sum(map(bool, row)) > 1]
    columns = [[tidy(text) for text in column] for column in zip(*filled, strict=True)][:12]

    def holding(test: Callable[[str], object], distinct: float = 0) -> list[int]:
        own = {
            at: list(filter(test, x)) for at, x in enumerate(columns) if at not in found.values()
        }
        most = (at for at in own if 2 * len(own[at]) >= len(filled))
        return [at for at in most if len(set(own[at])) >= distinct * len(own[at])]

    known = [found[field] for field in NAMES if field in found]
    ids = [found[field] for field in IDENTIFIERS if field in found]
    if not known and not ids:
        names = _name_columns(columns, holding(_is_name))
        codes = [at for at in holding(_CODE.fullmatch, 1) if at < min(names, default=0) + 4]
        emails = [] if names or codes else holding(_ADDRESS.fullmatch, 1)
        found |= {field: own[0] for field, own in (("school_id", codes), ("email", emails)) if own}
    elif not known and len(filled) > 3:
        # Beside ids, other text may be remarks, which must not be taken for names.
        texts = holding(lambda x: _is_name(x) and looks_like_a_name(x) and not x[0].islower())
        names = _name_columns(columns, [at for at in texts if at <= max(ids) + 2])
    elif len(known) == 1 and not ids and known[0] < len(columns):
        own = list(filter(None, columns[known[0]]))
        beside = [at for at in holding(_is_name) if abs(at - known[0]) == 1]
        # Only the other half of the name can tell these students apart.
        names = sorted([known[0], beside[0]]) if beside and len(set(own)) < len(own) else []
    else:
        names = []
    fields = NAMES[1:] if len(names) == 2 else NAMES
    kept = {field: at for field, at in found.items() if at not in names}
    return kept | dict(zip(fields, names, strict=False))


def _name_columns(columns: Sequence[list[str]], texts: Sequence[int]) -> list[int]:
    """Return the first column of text that tells most students apart, alone or with the next."""
    for at in texts:
        pair = [at, at + 1] if at + 1 in texts else [at]
        if all(_are_whole_names(columns[each]) for each in pair):
            return [at]  # A second whole name is somebody else's, such as a parent's.
        labels = list(zip(*(columns[each] for each in pair), strict=True))
        if 2 * len(set(labels)) > len(labels) and len(set(columns[at])) > (len(labels) > 4):
            return [each for each in pair if len(set(columns[each])) > 2 or len(labels) < 6] or pair
    return []


def _are_whole_names(texts: Sequence[str]) -> bool:
    filled = list(filter(None, texts))
    return len(set(filled)) == len(filled) and sum(" " in x for x in filled) > 0.9 * len(filled)


def _is_name(text: str) -> bool:
    is_word = _NAME.fullmatch(text[:200]) and not _CODE.fullmatch(text[:200])
    return bool(is_word) and fold(text) not in WORDS and not is_date(text)
