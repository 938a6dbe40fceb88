"""Reads a sheet of students and their addresses, and believes no row that is contradicted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.gradebook.entries import tidy
from bayesgrade_xl.gradebook.plain_sheet.header import find_header
from bayesgrade_xl.gradebook.plain_sheet.identity import NAMES
from bayesgrade_xl.mail.addresses import Found, read_address
from bayesgrade_xl.mail.failures import MailError
from bayesgrade_xl.mail.people import name_words
from bayesgrade_xl.mail.recipients import called
from bayesgrade_xl.names import fold
from bayesgrade_xl.spreadsheet.reading import read_grid

_KEYS = ("school_id", "lms_id", "login")
_NUMBER = re.compile(r"#?0*(\d+)(?:\.0+)?")
_HEADINGS = "Give it one column headed Email, and one headed ID, Login or Name."


class _Label(NamedTuple):
    """A name's words, and the section that tells namesakes apart."""

    words: tuple[str, ...]
    section: str = ""


class _Fit(NamedTuple):
    """How well two labels fit. The greater is the better."""

    shared_words: float
    """A word that only begins like another, as an initial or a short form does, counts half."""
    same_letters: bool
    same_order: bool
    same_section: bool


class _Row(NamedTuple):
    at: int
    label: _Label
    cell: str
    students: set[Student]
    """Those whom it is matched to."""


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
        known["name", frozenset(name_words(student.name))].add(student)
        for key in keys:
            known[key, _plain(_own(student, key))].add(student)

    rows = []
    for at in range(header.row + 1, len(grid.rows)):
        cells = grid.rows[at]
        words = name_words(" ".join(cells[columns[field]] for field in NAMES if field in columns))
        by_key = [(key, _plain(cells[columns[key]])) for key in keys]
        asked: Sequence[tuple[str, object]] = by_key if keys else [("name", frozenset(words))]
        fitting = set[Student]().union(*(known[each] for each in asked if each[1]))
        section = fold(cells[columns["section"]]) if "section" in columns else ""
        rows.append(_Row(at, _Label(words, section), cells[address_at].strip(), fitting))

    found: dict[str, Found] = {}
    checker = _Checker(students, rows, by_name=not keys)
    for row in rows:
        for student in row.students if row.cell else ():
            said = read_address(row.cell)
            earlier = found.get(student.id, said)
            if problem := next(checker.contradictions(row, student), ""):
                said = Found(problem=problem)
            elif said.address and said.address.lower() != earlier.address.lower():
                said = Found(problem="gives them a second address")
            elif owner := checker.other_owner(said.address, student):
                said = Found(problem=f"gives them what looks like the address of {called(owner)}")
            if not earlier.problem or student.id not in found:
                place = f"{grid.place(row.at)}: " if said.problem else ""
                found[student.id] = said._replace(problem=place + said.problem)
    if not found:
        raise MailError.at(path, "Gives no address for any student of this class.", _HEADINGS)
    return found


class _Checker:
    """Holds each row against the rest of the roster and against the gradebook."""

    def __init__(self, students: Sequence[Student], rows: Sequence[_Row], by_name: bool) -> None:
        self._students, self._rows, self._by_name = students, rows, by_name
        self._class = _Labels([_label(each) for each in students])
        self._roster = _Labels([row.label for row in rows])
        self._given = {(each.id, fold(row.cell)) for row in rows for each in row.students}
        self._owners: dict[object, list[Student]] = defaultdict(list)
        for student in students:
            name = frozenset(name_words(student.name))
            for key in filter(None, (fold(student.email), fold(student.login), name)):
                self._owners[key].append(student)
        # A parent's mailbox may happen to spell a classmate's login or name.
        cells = [row.cell for row in rows if row.cell and row.students]
        spelt = sum(any(key in self._owners for key in _mailbox_keys(each)) for each in cells)
        self._mailboxes_name_students = 2 * spelt > len(cells)

    def other_owner(self, address: str, student: Student) -> Student | None:
        """Return the classmate whom the gradebook connects with an address, if not this student."""
        keys = [fold(address), *(_mailbox_keys(address) if self._mailboxes_name_students else ())]
        owners = [owner for key in keys for owner in self._owners.get(key, ())]
        # An address that the roster gives to both is held as shared, and can be released.
        others = (each for each in owners if (each.id, fold(address)) not in self._given)
        return None if student in owners else next(others, None)

    def contradictions(self, row: _Row, student: Student) -> Iterator[str]:
        """Yield each reason to doubt that a row is this student's."""
        if len(row.students) > 1:
            yield "fits more than one student"
        if self._by_name:
            for other in (self._rows[at] for at in self._roster.namesakes(row.label)):
                if not other.cell:
                    yield f"has the same name as row {other.at + 1}, which may be theirs"
        elif row.label.words and student.name:
            yield from self._of_names(row, student)

    def _of_names(self, row: _Row, student: Student) -> Iterator[str]:
        fit = _fit(row.label, _label(student))
        if not (fit.shared_words or fit.same_letters):
            yield "has their id beside another name"
        for at in self._class.better(row.label, fit):
            yield f"has their id beside another name, which fits {called(self._students[at])}"
        for at in () if fit.same_letters else self._roster.better(_label(student), fit):
            other = self._rows[at]
            is_taken = any(
                _fit(other.label, _label(each)).same_letters for each in other.students - {student}
            )
            if not is_taken:
                yield f"has their id, but row {other.at + 1} has their name"


class _Labels:
    """A list of labels, indexed so that a large class need not be compared pair by pair."""

    def __init__(self, labels: Sequence[_Label]) -> None:
        self._labels = labels
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._by_letters: dict[str, list[int]] = defaultdict(list)
        for at, label in enumerate(labels):
            self._by_letters[_letters(label)].append(at)
            for word in set(label.words):
                self._by_word[word].append(at)

    def namesakes(self, label: _Label) -> list[int]:
        alike = self._by_letters[_letters(label)]
        return [at for at in alike if set(self._labels[at].words) == set(label.words)]

    def better(self, label: _Label, than: _Fit) -> Iterator[int]:
        rivals = list(self._by_letters[_letters(label)])
        if not than.same_letters:
            shared = Counter(chain.from_iterable(self._by_word[each] for each in set(label.words)))
            # Each of the other words could add a half.
            least = 2 * than.shared_words - len(label.words)
            rivals += [at for at, count in shared.items() if count > least]
        return (at for at in rivals if _fit(label, self._labels[at]) > than)


def _mailbox_keys(address: str) -> tuple[str, frozenset[str]]:
    mailbox = fold(address.partition("@")[0])
    return mailbox, frozenset(re.split(r"[._-]", mailbox))


def _label(student: Student) -> _Label:
    return _Label(name_words(student.name), fold(student.section))


def _letters(label: _Label) -> str:
    return "".join(sorted("".join(label.words)))


def _fit(one: _Label, other: _Label) -> _Fit:
    ours, theirs = set(one.words), set(other.words)
    begun = sum(
        any(word.startswith(each) or each.startswith(word) for each in theirs - ours)
        for word in ours - theirs
    )
    same_letters = _letters(one) == _letters(other)
    return _Fit(
        len(ours & theirs) + min(begun, len(theirs - ours)) / 2,
        same_letters,
        one.words == other.words,
        same_letters and bool(one.section) and one.section == other.section,
    )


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
