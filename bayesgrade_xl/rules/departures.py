"""Adjustments about students who have left the class, and so have no row to apply them to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.course import Course
from bayesgrade_xl.errors import PlanError, Problem, listed
from bayesgrade_xl.gradebook.model import Gradebook, Student
from bayesgrade_xl.gradebook.name_fit import name_words
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.adjustments import Adjustments
from bayesgrade_xl.rules.adjustments import Directory, not_a_letter


class Departure(NamedTuple):
    """A student who has withdrawn, and whom the class's list no longer has."""

    student: Student
    """Unless another of the files still has them, only the `id` is known."""
    letter: str = ""
    """The mark that the adjustments give them, if any."""


def departures(
    course: Course, gradebook: Gradebook, adjustments: Adjustments
) -> tuple[Adjustments, tuple[Departure, ...]]:
    """Set aside the entries of those who have left, and return the ones among them who withdrew."""
    in_class, outside = Directory(gradebook.students), Directory(gradebook.outsiders)
    absent = {at: each for at, each in adjustments.in_force() if not in_class.find(each.student)}
    who: dict[int, Student] = {}
    unknown: dict[str, Student] = {}
    for number, entry in absent.items():
        if found := outside.find(entry.student):
            who[number] = gradebook.outsiders[min(found)]
        elif not is_meant_for(entry.student, gradebook.students):
            who[number] = unknown.setdefault(fold(entry.student), Student(entry.student, ""))
    letters = {who[at]: "" for at in who if absent[at].withdrawn}
    left = [at for at in who if who[at] in letters or who[at] in gradebook.outsiders]
    problems: list[Problem] = []
    for number in left:
        letter, term = absent[number].letter, absent[number].term
        if letter and letter not in course.letters_and_marks:
            problems.append(not_a_letter(course, letter, adjustments.source.place(number)))
        elif letter and fold(term or "") == fold(course.term_name):
            letters[who[number]] = letter
    if problems:
        raise PlanError(problems)
    return adjustments.without(left), tuple(Departure(*each) for each in letters.items())


def notes(departed: Sequence[Departure]) -> Iterator[str]:
    """Name those whom no file has, since a mistyped id would leave the real student graded."""
    if ids := [student.id for student, _ in departed if not student.identifiers]:
        yield (
            f"These are withdrawn, and no longer in the gradebook: {listed(ids, 100)}. "
            "If one is still there, correct the id in the adjustments."
        )


def is_meant_for(typed: str, students: Sequence[Student]) -> bool:
    """Say whether it is a student's name, or their id but for zeros or an email's domain."""

    def core(text: str) -> str:
        return fold(text).partition("@")[0].lstrip("0")

    words, own = name_words(typed), core(typed)
    return any(
        (words and words <= name_words(each.name)) or own in map(core, each.identifiers)
        for each in students
    )
