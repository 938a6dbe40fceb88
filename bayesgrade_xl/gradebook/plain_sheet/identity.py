"""The usual headings of the columns that say who a student is."""

from collections.abc import Mapping, Sequence

from bayesgrade_xl.names import fold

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
    "name of the student, "
    "name of student, sortable name, last name first name, last first, students, names, "
    "candidate, candidate name, pupil, pupil name, learner, learner name, "
    "estudiante, alumno, nombre, nom, nome, naam, "
    "étudiant, élève, schüler",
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
_DETAILS = {
    _key(heading)
    for heading in (
        *("#", "no", "nr", "row", "index", "unnamed: 0", "phone", "year", "level", "age"),
        *("credits", "units", "crn", "seat", "room", "group", "team", "class", "grade level"),
        *("absences", "absent", "days absent", "total absences", "unexcused absences", "tardies"),
        *("tardy", "lates", "late days", "late days used", "slip days", "slip days used"),
        *("s no", "sr no", "sl no", "grad year", "class year", "missing assignments"),
        *("integration id", "root account", "institution", "department", "suspended"),
        *("last access", "availability", "child course id", "end-of-line indicator"),
        *("last downloaded from this course", "total lateness (h:m:s)"),
    )
}


def identity_in(headings: Sequence[str], named: Mapping[str, str]) -> dict[str, int]:
    """Return each field's column. `named` gives the headings that the policy names, by field."""
    keys = {
        _key(text): at for at, text in reversed(list(enumerate(headings))) if 0 < len(text) < 40
    }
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
    given = {
        field: folded.index(fold(text)) for field, text in named.items() if fold(text) in folded
    }
    return {field: at for field, at in identity.items() if at not in given.values()} | given


def is_detail(heading: str) -> bool:
    """Say whether a heading is about the student and not their work, though it may hold numbers."""
    return _key(heading) in _DETAILS or _key(heading) in _FIELDS
