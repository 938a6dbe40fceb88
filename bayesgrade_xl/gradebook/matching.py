"""Finds each student in every file, by id, login or email and never by name."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bayesgrade_xl.arrays import Ints
from bayesgrade_xl.errors import NOWHERE, GradebookError, Place, Problem, counted, listed
from bayesgrade_xl.gradebook.model import MOST_PROBLEMS, Gradebook, Role, Student
from bayesgrade_xl.gradebook.name_fit import Name, agree, are_strangers, better_fits, name_words
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS
from bayesgrade_xl.gradebook.students import is_rounded, with_distinct_ids
from bayesgrade_xl.names import fold

MOST_NAMED = 50

_SAME_IDS = "Check that the files use the same ids. If they do, write the name alike in both."

_Key = tuple[str, str]


def described(student: Student) -> str:
    """Name a student in a message."""
    return f"{student.name} ({student.id})" if student.name not in ("", student.id) else student.id


def match_students(
    parts: Sequence[Gradebook], has_scores: Sequence[bool]
) -> tuple[tuple[Student, ...], list[Ints], list[Problem]]:
    """Return the class, each student's position in each file or -1, and the warnings."""
    if problems := [problem for part in parts for problem in _rounded_ids(part)]:
        raise GradebookError(problems[:MOST_PROBLEMS])
    if nameless := [part for part in parts if not any(map(_keys, part.students))]:
        problem = (
            "Has no id, login or email. Files are never joined on names, which are not unique."
        )
        fix = "Add such a column, or name it in the policy, like columns: {id: Student}."
        raise GradebookError(Problem(_file(part), problem, fix) for part in nameless)
    people = _People()
    waiting = sorted(range(len(parts)), key=lambda number: not has_scores[number])
    found: dict[int, list[int]] = {}
    while waiting:
        # A roster may be the only link between two files, so take first any file that links.
        linked = (number for number in waiting if people.knows_any(parts[number].students))
        number = next(linked, waiting[0])
        if found and not people.knows_any(parts[number].students):
            _check_is_another_section(parts[number], [parts[each] for each in found])
        found[number] = people.add(parts[number])
        waiting.remove(number)
    if people.problems:
        raise GradebookError(people.problems[:MOST_PROBLEMS])
    scored = [number for number in sorted(found) if has_scores[number] or not any(has_scores)]
    order = list(dict.fromkeys(person for number in scored for person in found[number]))
    positions = []
    for number, part in enumerate(parts):
        where = np.full(len(people.students), -1, dtype=np.intp)
        where[found[number]] = np.arange(len(found[number]))
        positions.append(where[order])
        if others := sorted(set(found[number]) - set(order)):
            names = listed([described(people.students[each]) for each in others], MOST_NAMED)
            problem = f"Lists {counted(len(others), 'student')} with no row of scores: {names}."
            people.warnings.append(Problem(_file(part), problem, "They get no grade."))
    students = with_distinct_ids([people.students[person] for person in order])
    ids = Counter(student.id.casefold() for student in students)
    if twice := [described(student) for student in students if ids[student.id.casefold()] > 1]:
        problem = f"These students have the same id in different files: {listed(twice)}."
        raise GradebookError.at(NOWHERE, problem, "Give them the same kind of id in every file.")
    return students, positions, people.warnings


def _file(part: Gradebook) -> Place:
    return part.sheets[0].grid.whole


def _keys(student: Student, is_loose: bool = False) -> list[_Key]:
    """Return what a student can be found by. Loosely, an id of any kind matches any other."""
    fields = ((kind, getattr(student, kind)) for kind in IDENTIFIERS)
    return [
        ("email" if "@" in text else "any" if is_loose else kind, text.casefold())
        for kind, text in fields
        if text and not is_rounded(text)
    ]


def _rounded_ids(part: Gradebook) -> Iterator[Problem]:
    """Find the students who have nothing but a rounded id to be found by."""
    sheet = part.sheets[0]
    for student, row in zip(part.students, sheet.rows, strict=True):
        if is_rounded(student.id) and not _keys(student):
            problem = f"A spreadsheet has rounded the id to {student.id}, so it may be another's."
            yield Problem(sheet.grid.place(row), problem, "Export the file again.")


def _index(students: Sequence[Student], is_loose: bool) -> dict[_Key, int]:
    """Return the student whom each key finds. A key that two students share finds nobody."""
    owners: dict[_Key, int] = {}
    for number, student in enumerate(students):
        for key in _keys(student, is_loose):
            owners[key] = number if owners.get(key, number) == number else -1
    return {key: number for key, number in owners.items() if number >= 0}


def _check_is_another_section(part: Gradebook, others: Sequence[Gradebook]) -> None:
    """Refuse a file that shares no student, unless it has the same items and kind of id."""

    def items(each: Gradebook) -> set[str]:
        return {fold(column.name) for column in each.columns if column.role is not Role.SUMMARY}

    def kinds(each: Gradebook) -> set[str]:
        return {kind for student in each.students for kind, _ in _keys(student)}

    def names(each: Gradebook) -> set[frozenset[str]]:
        return {name_words(student.name) for student in each.students if student.name}

    is_section = any(items(part) & items(each) and kinds(part) & kinds(each) for each in others)
    if not is_section or any(
        2 * len(names(part) & names(each)) > len(part.students) for each in others
    ):
        problem = f"Shares no id, login or email with {listed(list(map(_file, others)))}."
        fix = "Check that no id has lost its leading zeros, or add a roster that links the files."
        raise GradebookError.at(_file(part), problem, fix)


class _People:
    """Everyone met so far, with all that any file says of them."""

    def __init__(self) -> None:
        self.students: list[Student] = []
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []
        self._known: dict[bool, dict[_Key, int]] = {False: {}, True: {}}
        """The person whom each key finds, by whether the keys are loose."""

    def knows_any(self, students: Sequence[Student]) -> bool:
        return any(key in self._known[True] for each in students for key in _keys(each, True))

    def add(self, part: Gradebook) -> list[int]:
        """Return the person that each of a file's students is."""
        # One file's ids may be another's logins. But an LMS's id 17 is rarely the school's id 17,
        # so different kinds are compared only if nobody matches on the same kind.
        is_loose = not any(
            key in self._known[False] for each in part.students for key in _keys(each)
        )
        known, own = self._known[is_loose], _index(part.students, is_loose)
        sheet = part.sheets[0]
        rows: dict[int, int] = {}
        names = [each.name for each in self.students]
        matches: dict[int, int] = {}
        strangers = []
        for number, (student, row) in enumerate(zip(part.students, sheet.rows, strict=True)):
            keys = [key for key in _keys(student, is_loose) if key in own and key in known]
            person, *rivals = dict.fromkeys(known[key] for key in keys) or [len(self.students)]
            if rivals or person in rows:
                self._conflict(sheet.grid.place(row), student, [person, *rivals], rows.get(person))
            elif keys:
                matches[number] = person
                strangers += self._merge(person, student, sheet.grid.place(row), len(set(keys)))
            else:
                self.students.append(student)
            rows[person] = row
        self._check_strangers(part, strangers, len(matches))
        self._check_fits(part, names, matches)
        people = list(rows)
        if len(people) == len(part.students):  # otherwise two rows are one person, a problem
            for loose, index in self._known.items():
                for key, number in _index(part.students, loose).items():
                    index.setdefault(key, people[number])
        return people

    def _conflict(self, place: Place, student: Student, people: list[int], row: int | None) -> None:
        others = " and ".join(described(self.students[each]) for each in people)
        twice = f", and so does row {row + 1}" if row is not None and len(people) == 1 else ""
        problem = f"{described(student)} matches {others} in the other files{twice}."
        self.problems.append(Problem(place, problem, "Correct the id or the email."))

    def _merge(self, person: int, student: Student, place: Place, links: int) -> list[str]:
        """Add what a row says of a person. Return both names if they have nothing in common.

        `links` is how many ids, logins and emails match.
        """
        known = self.students[person]
        ids = {fold(each.school_id) for each in (known, student) if not is_rounded(each.school_id)}
        if len(ids - {""}) > 1:
            # A mistyped id, or else a sibling who has the same parent's address.
            problem = (
                f"Has the id {student.school_id}, but the email or login of {described(known)}."
            )
            if not agree(student.name, known.name):
                self.problems.append(Problem(place, problem, "Correct the id or the email."))
            self.warnings.append(Problem(place, problem, "They were taken to be one student."))
        elif links == 1 and are_strangers(student.name, known.name):
            problem = (
                f"{student.name} matches {described(known)}. The names have nothing in common."
            )
            self.problems.append(Problem(place, problem, _SAME_IDS))
        both = Student(
            *(
                new if new and (not old or is_rounded(old)) else old
                for old, new in zip(known, student, strict=True)
            )
        )
        self.students[person] = both._replace(id=both.identifiers[0])
        shares_a_word = name_words(student.name) & name_words(known.name)
        is_unlike = not (shares_a_word or agree(student.name, known.name))
        return [f"{described(known)} and {student.name}"] if is_unlike else []

    def _check_strangers(self, part: Gradebook, strangers: list[str], matched: int) -> None:
        """Warn of a few unrelated names, like Bill and William. Refuse a file that is mostly so."""
        if strangers:
            problem = f"Matches students whose names have nothing in common: {listed(strangers)}."
            is_wrong = len(strangers) > max(matched / 2, 1)
            found = Problem(_file(part), problem, _SAME_IDS)
            (self.problems if is_wrong else self.warnings).append(found)

    def _check_fits(self, part: Gradebook, names: list[str], matches: dict[int, int]) -> None:
        """Use the names to notice that two files give the same ids to different students."""
        sheet, theirs = part.sheets[0], [each.name for each in part.students]
        here, before = list(map(Name.of, theirs)), list(map(Name.of, names))
        rivals = {
            each.at: described(self.students[each.rival])
            for each in better_fits(here, before, list(matches.items()))
        }
        for each in better_fits(before, here, [(person, row) for row, person in matches.items()]):
            rivals.setdefault(each.match, "")
        for row, rival in sorted(rivals.items()):
            known = described(self.students[matches[row]])
            better = (
                f"the name fits {rival} better" if rival else "another row fits that name better"
            )
            problem = f"{theirs[row]} matches {known} in the other files, but {better}."
            self.problems.append(Problem(sheet.grid.place(sheet.rows[row]), problem, _SAME_IDS))
