"""Finds each student in every file, by id, login or email and never by name, and who is absent."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from bayesgrade_xl.arrays import Flags, Ints
from bayesgrade_xl.errors import NOWHERE, GradebookError, Place, Problem, counted, listed
from bayesgrade_xl.gradebook.model import ABSENT, MOST_PROBLEMS, Gradebook, Role, Student
from bayesgrade_xl.gradebook.name_fit import Name, agree, are_strangers, better_fits, name_words
from bayesgrade_xl.gradebook.plain_sheet.identity import IDENTIFIERS
from bayesgrade_xl.gradebook.same_item import is_item, item_key
from bayesgrade_xl.gradebook.students import is_rounded, with_distinct_ids
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy import Policy

MOST_NAMED = 50

_SAME_IDS = "Check that the files use the same ids. If they do, write the name alike in both."
_CORRECT_ID = "Correct the id or the email."
_ONE_OR_TWO = (
    "If they are one student, give them one id. If they are two, give each a row in this file, or "
    "add a roster that lists both."
)
_NO_IDS = "Has no id, login or email. Files are never joined on names, which are not unique."

_Key = tuple[str, str]


def described(student: Student) -> str:
    return f"{student.name} ({student.id})" if student.name not in ("", student.id) else student.id


def match_students(
    parts: Sequence[Gradebook], has_scores: Sequence[bool]
) -> tuple[tuple[Student, ...], list[Ints], list[Problem], tuple[Student, ...]]:
    """Return the students, their positions in each file or -1, the warnings, and all others.

    The others are those whom only a roster lists.
    """
    if problems := [problem for part in parts for problem in _rounded_ids(part)]:
        raise GradebookError(problems[:MOST_PROBLEMS])
    if nameless := [part for part in parts if not any(map(_keys, part.students))]:
        fix = "Add such a column, or name it in the policy, like columns: {id: Student}."
        raise GradebookError(Problem(_file(part), _NO_IDS, fix) for part in nameless)
    people = _People()
    waiting = sorted(range(len(parts)), key=lambda number: not has_scores[number])
    found: dict[int, list[int]] = {}
    while waiting:
        # A roster may be the only link between two files, so take first any file that links.
        linked = [number for number in waiting if people.knows_any(parts[number], is_loose=True)]
        number = (linked or waiting)[0]
        if found and not linked:
            _check_is_another_section(parts[number], [parts[each] for each in found])
        found[number] = people.add(parts[number])
        waiting.remove(number)
    if people.problems:
        raise GradebookError(people.problems[:MOST_PROBLEMS])
    scored = [
        number
        for number in sorted(found)
        if has_scores[number]
        or parts[number].sheets[0].layout.lists_the_class
        or not any(has_scores)
    ]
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
    unscored = sorted(set(range(len(people.students))) - set(order))
    return students, positions, people.warnings, tuple(people.students[at] for at in unscored)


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
    for student, row in zip(part.students, part.sheets[0].rows, strict=True):
        if is_rounded(student.id) and not _keys(student):
            problem = f"A spreadsheet has rounded the id to {student.id}, so it may be another's."
            yield Problem(part.sheets[0].grid.place(row), problem, "Export the file again.")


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
    namesakes = max(len(names(part) & names(each)) for each in others)
    if not is_section or 2 * namesakes > len(part.students):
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

    def knows_any(self, part: Gradebook, is_loose: bool) -> bool:
        known = self._known[is_loose]
        return any(key in known for each in part.students for key in _keys(each, is_loose))

    def add(self, part: Gradebook) -> list[int]:
        """Return the person that each of a file's students is."""
        # One file's ids may be another's logins. But an LMS's id 17 is rarely the school's id 17,
        # so different kinds are compared only if nobody matches on the same kind.
        is_loose = not self.knows_any(part, is_loose=False)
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
                others = " and ".join(described(self.students[each]) for each in (person, *rivals))
                twice = "" if rivals else f", and so does row {rows[person] + 1}"
                problem = f"{described(student)} matches {others} in the other files{twice}."
                self.problems.append(Problem(sheet.grid.place(row), problem, _CORRECT_ID))
            elif keys:
                matches[number] = person
                strangers += self._merge(person, student, sheet.grid.place(row), len(set(keys)))
            else:
                self.students.append(student)
            rows[person] = row
        if strangers:
            # Warn of a few unrelated names, like Bill and William. Refuse a file that is mostly so.
            problem = f"Matches students whose names have nothing in common: {listed(strangers)}."
            reported = self.problems if len(strangers) > max(len(matches) / 2, 1) else self.warnings
            reported.append(Problem(_file(part), problem, _SAME_IDS))
        self._check_fits(part, names, matches)
        people = list(rows)
        if len(people) == len(part.students):  # otherwise two rows are one person, a problem
            for loose, index in self._known.items():
                for key, number in _index(part.students, loose).items():
                    index.setdefault(key, people[number])
        return people

    def _merge(self, person: int, student: Student, place: Place, links: int) -> list[str]:
        """Add what a row says of a person. Return both names if they have nothing in common.

        `links` is how many ids, logins and emails match.
        """
        known = self.students[person]
        who = described(known)
        ids = {fold(each.school_id) for each in (known, student) if not is_rounded(each.school_id)}
        if len(ids - {""}) > 1:
            # A mistyped id, or else a sibling who has the same parent's address.
            problem = f"Has the id {student.school_id}, but the email or login of {who}."
            if not agree(student.name, known.name):
                self.problems.append(Problem(place, problem, _CORRECT_ID))
            self.warnings.append(Problem(place, problem, "They were taken to be one student."))
        elif links == 1 and are_strangers(student.name, known.name):
            problem = f"{student.name} matches {who}. The names have nothing in common."
            self.problems.append(Problem(place, problem, _SAME_IDS))
        pairs = zip(known, student, strict=True)
        both = Student(*((new or old) if is_rounded(old) else (old or new) for old, new in pairs))
        self.students[person] = both._replace(id=both.identifiers[0])
        shares_a_word = name_words(student.name) & name_words(known.name)
        is_unlike = not (shares_a_word or agree(student.name, known.name))
        return [f"{who} and {student.name}"] if is_unlike else []

    def _check_fits(self, part: Gradebook, names: list[str], matches: dict[int, int]) -> None:
        """Use the names to notice that two files give the same ids to different students."""
        sheet, theirs = part.sheets[0], [each.name for each in part.students]
        here, before = list(map(Name.of, theirs)), list(map(Name.of, names))
        reasons: dict[int, str] = {}
        for _, row, _ in better_fits(before, here, [pair[::-1] for pair in matches.items()]):
            reasons[row] = "another row fits that name better"
        for row, _, rival in better_fits(here, before, list(matches.items())):
            reasons[row] = f"the name fits {described(self.students[rival])} better"
        for row, reason in sorted(reasons.items()):
            known = described(self.students[matches[row]])
            problem = f"{theirs[row]} matches {known} in the other files, but {reason}."
            self.problems.append(Problem(sheet.grid.place(sheet.rows[row]), problem, _SAME_IDS))


class Coverage:
    """Who is in which file, for a gradebook that has the columns of several side by side."""

    def __init__(self, gradebook: Gradebook, has_scores: Sequence[bool], policy: Policy) -> None:
        self._students, self._sheets = gradebook.students, gradebook.sheets
        self._has_scores, self._policy = np.array(has_scores), policy
        self.has_row = np.array([sheet.rows for sheet in self._sheets]) >= 0
        """Files by students."""
        self._names = [name_words(student.name) for student in self._students]
        self._items: list[set[tuple[str, ...]]] = [set() for _ in self._sheets]
        for column in gradebook.columns:
            if is_item(column, policy):
                self._items[column.sheet].add(item_key(column.name))
        self.are_sections = np.zeros((len(self._sheets), len(self._sheets)), dtype=bool)
        """Files by files: whether the two hold the scores of different parts of the class."""
        for one, other in combinations(np.flatnonzero(self._has_scores).tolist(), 2):
            self.are_sections[[one, other], [other, one]] = self._are_sections(one, other)

    def _are_sections(self, one: int, other: int) -> bool:
        """Allow for a few students who changed section, and so are in both files."""
        ours, theirs = self.has_row[one], self.has_row[other]
        if not (shared := np.count_nonzero(ours & theirs)):
            return True
        if 2 * shared > min(ours.sum(), theirs.sum()):
            return False
        # If most of the other students have namesakes, it is one class with two kinds of id.
        here, there = self._names_of(ours & ~theirs), self._names_of(theirs & ~ours)
        fewer, more = sorted((len(here), len(there)))
        few_namesakes = 2 * len(here & there) <= min(fewer + 1, more)
        return few_namesakes and not self._items[one].isdisjoint(self._items[other])

    def _names_of(self, chosen: Flags) -> set[frozenset[str]]:
        return {self._names[at] for at in np.flatnonzero(chosen) if self._names[at]}

    def split_students(self) -> Iterator[Problem]:
        """Find a student who has another id in each file, and so would become two."""
        # Of the namesakes who are in just the same files, one stands for all.
        bearers: dict[frozenset[str], dict[bytes, int]] = defaultdict(dict)
        for at, name in enumerate(self._names):
            if len(name) > 1:
                bearers[name].setdefault(self.has_row[:, at].tobytes(), at)
        for namesakes in bearers.values():
            for one, other in combinations(namesakes.values(), 2):
                # They are two if one file has a row for each, or if they are in different sections.
                ours, theirs = self.has_row[:, one], self.has_row[:, other]
                if not ((ours & theirs).any() or self.are_sections[np.ix_(ours, theirs)].any()):
                    sheet = self._sheets[int(np.argmax(theirs & self._has_scores))]
                    first, second = described(self._students[one]), described(self._students[other])
                    problem = f"{second} matches nobody, and {first} has no row in this file."
                    yield Problem(sheet.grid.place(sheet.rows[other]), problem, _ONE_OR_TWO)

    def absences(self, merged: Gradebook) -> Iterator[Problem]:
        """Name the students whom each file lacks. `merged` has each item once."""
        fix = "Check their ids and emails, or withdraw them in an adjustments file."
        later = "They are taken to have joined later, and are graded on their own terms."
        items = [at for at, column in enumerate(merged.columns) if is_item(column, self._policy)]
        for number, sheet in enumerate(self._sheets):
            own = [at for at in items if number in merged.columns[at].sheets]
            is_absent = ~self.has_row[number]
            is_pending = is_absent & (merged.cells[:, own] == ABSENT).any(axis=1)
            is_in_another_section = self.has_row[self.are_sections[number]].any(axis=0)
            is_a_term = any(merged.columns[at].on_sheet for at in own)
            for group, effect in (
                (is_pending, f"Their scores there are pending, not 0. {fix}"),
                (is_absent & ~is_pending & ~is_in_another_section, later if is_a_term else fix),
            ):
                if absent := [described(self._students[at]) for at in np.flatnonzero(group)]:
                    names = listed(absent, MOST_NAMED)
                    problem = f"Has no row for {counted(len(absent), 'student')}: {names}."
                    place = sheet.grid.whole
                    if self._policy.terms and sheet.grid.sheet:
                        place = place.reading(f"{place}, sheet {sheet.grid.sheet}")
                    yield Problem(place, problem, effect)
