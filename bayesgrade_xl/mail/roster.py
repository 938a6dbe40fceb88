"""Reads a sheet of students and their addresses."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.gradebook.entries import tidy
from bayesgrade_xl.gradebook.grid import read_grid
from bayesgrade_xl.gradebook.layouts.header import find_header
from bayesgrade_xl.gradebook.layouts.identity import NAMES
from bayesgrade_xl.mail.addresses import Found, read_address
from bayesgrade_xl.mail.failures import MailError
from bayesgrade_xl.names import fold

_KEYS = ("school_id", "lms_id", "login")
_NUMBER = re.compile(r"#?0*(\d+)(?:\.0+)?")
_HEADINGS = "Give it one column headed Email, and one headed ID, Login or Name."


def read_roster(path: Path, students: Sequence[Student]) -> dict[str, Found]:
    """Return what the roster says of each student whom it gives an address, by id.

    Rows are matched on ids and logins, or on whole names if it has none that the class has.
    """
    grid = read_grid(path)
    header = find_header(grid, {})
    columns = header.identity
    mails = [at for at, heading in enumerate(header.headings) if "mail" in fold(heading)]
    if "email" not in columns and len(mails) != 1:
        raise MailError.at(path, "It is not clear which column holds the addresses.", _HEADINGS)
    address_at = columns["email"] if "email" in columns else mails[0]
    keys = [key for key in _KEYS if key in columns and any(_own(each, key) for each in students)]
    known: dict[tuple[str, object], set[Student]] = defaultdict(set)
    for student in students:
        known["name", _words(student.name)].add(student)
        for key in keys:
            known[key, _plain(_own(student, key))].add(student)

    found: dict[str, Found] = {}
    for at in range(header.row + 1, len(grid.rows)):
        row = grid.rows[at]
        name = _words(" ".join(row[columns[field]] for field in NAMES if field in columns))
        by_key = [(key, _plain(row[columns[key]])) for key in keys]
        asked: Sequence[tuple[str, object]] = by_key if keys else [("name", name)]
        fitting = set[Student]().union(*(known[each] for each in asked if each[1]))
        for student in fitting if row[address_at].strip() else ():
            said = read_address(row[address_at])
            earlier = found.get(student.id, said)
            if len(fitting) > 1:
                said = Found(problem="fits more than one student")
            elif name and student.name and name.isdisjoint(_words(student.name)):
                said = Found(problem="has their id beside another name")
            elif said.address and said.address.lower() != earlier.address.lower():
                said = Found(problem="gives them a second address")
            if not earlier.problem or student.id not in found:
                place = f"{grid.place(at)}: " if said.problem else ""
                found[student.id] = said._replace(problem=place + said.problem)
    if not found:
        raise MailError.at(path, "Gives no address for any student of this class.", _HEADINGS)
    return found


def _own(student: Student, key: str) -> str:
    # A plain ID column holds whichever id the student goes by.
    if key == "school_id" and student.id not in (student.name, student.email):
        return student.id
    return str(getattr(student, key))


def _plain(identifier: str) -> str:
    """Return an id without what a spreadsheet does to one, such as dropping its zeros."""
    text = fold(tidy(identifier))
    number = _NUMBER.fullmatch(text)
    return number[1] if number else text


def _words(name: str) -> frozenset[str]:
    letters = unicodedata.normalize("NFD", fold(name))
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    return frozenset(unaccented.replace(",", " ").split())
