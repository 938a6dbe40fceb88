"""What the record keeps of a course, and of the results that a message carries."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.addresses import AddressLookup
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.outbox import Decided, Message, Origin
from bayesgrade_xl.output.same_class import Identity


class Person(NamedTuple):
    """What a student is recognised by."""

    id: str
    name: str
    address: str


class Course(NamedTuple):
    """What a course is recognised by. Release 0.1.0 recorded it as far as `scores`."""

    title: str
    given_titles: Sequence[str]
    """The policy's title and its former ones; none if the title is only a file's name."""
    folder: str
    ids: Sequence[str]
    names: Sequence[str]
    items: Sequence[str]
    scores: Floats
    addresses: Sequence[str] = ()
    withdrawn: Sequence[Person] = ()
    origin: Origin = Origin()
    decisions: Mapping[str, Sequence[Decided]] | None = None
    """By student id. None where they were not recorded."""

    def people(self) -> list[Person]:
        """Return those who have a row of scores, and then those who are withdrawn."""
        return [*map(Person, self.ids, self.names, self.addresses), *self.withdrawn]

    def identity(self) -> Identity:
        """Return it in the form in which two classes are compared."""
        students = [Student(each.id, each.name, email=each.address) for each in self.people()]
        return Identity(
            students,
            len(students),
            self.items,
            self.scores,
            self.origin.item_ids,
            self.origin.other_names,
            self.given_titles,
            file=self.origin.file,
            sheet=self.origin.sheet,
        )


def course_of(folder: GradedFolder, found: Sequence[AddressLookup]) -> Course:
    """Describe the folder's course. `found` goes on to the withdrawn students."""
    outbox, addresses = folder.outbox, [each.address for each in found]
    size = len(outbox.messages)
    return Course(
        outbox.title,
        [fold(outbox.title)] * outbox.title_is_given,
        str(folder.path.resolve()),
        [message.student.id for message in outbox.messages],
        [message.student.name for message in outbox.messages],
        outbox.items,
        outbox.scores,
        addresses[:size],
        [
            Person(student.id, student.name, address)
            for student, address in zip(outbox.withdrawn, addresses[size:], strict=True)
        ],
        outbox.origin,
        outbox.decisions,
    )


def fingerprint(message: Message, items: Sequence[str], scores: Floats) -> str:
    """Return a digest of a student's own results. The items' names must be folded.

    The record holds these, so a change to this function would mail every class again.
    """
    pairs = zip(items, scores.tolist(), strict=True)
    marked = sorted((item, f"{score + 0:.6g}") for item, score in pairs if score == score)
    results = json.dumps([marked, message.own_results, message.note.split()])
    return hashlib.sha256(results.encode()).hexdigest()[:32]
