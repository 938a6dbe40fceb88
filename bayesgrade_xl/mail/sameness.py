"""Decides when two gradebooks are one course, and two messages carry the same results."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.mail.addresses import AddressLookup
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.people import Person, pair_people
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.outbox import Decided, Message, Origin

_REGRADED_SHARE = 0.05
"""Of the scores: so many may differ between two downloads, however many students that touches."""
_CORRECTED_SHARE = 0.15
"""Of the scores, if they are those of a third of the class at most."""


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


class Likeness(IntEnum):
    """How sure it is that two gradebooks are one course."""

    APART = 0
    """They have other students, titles or assignment ids."""
    UNLIKE = 1
    UNCLEAR = 2
    ALIKE = 3
    """Nothing says so but their scores."""
    STATED = 4


class Comparison(NamedTuple):
    """An earlier gradebook beside a later one."""

    likeness: Likeness
    students: dict[int, int]
    """From the earlier one's `people` to the later one's."""
    items: dict[int, int]
    is_retitled: bool = False
    """Only their titles tell them apart."""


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


def compare(earlier: Course, later: Course) -> Comparison:
    """Go by what the two gradebooks state, and by their scores only where they state nothing."""
    old_people, new_people = earlier.people(), later.people()
    students, items = pair_people(old_people, new_people), _pair_items(earlier, later)
    old_ids, new_ids = ({*each.origin.item_ids} - {""} for each in (earlier, later))
    is_same_class = 2 * len(students) >= max(min(len(old_people), len(new_people)), 1)
    if not is_same_class or (old_ids and new_ids and not old_ids & new_ids):
        return Comparison(Likeness.APART, students, items)

    by_scores, is_contradicted = _by_scores(earlier, later, students, items)
    has_titles = bool(earlier.given_titles and later.given_titles)
    if has_titles and set(earlier.given_titles).isdisjoint(later.given_titles):
        # The LMS says that this is one course, and the policies say that it is two.
        likeness = Likeness.UNCLEAR if old_ids & new_ids else Likeness.APART
        return Comparison(likeness, students, items, by_scores is Likeness.ALIKE)
    old, new = earlier.origin, later.origin
    if old.file and old.file == new.file and old.sheet != new.sheet:
        return Comparison(min(by_scores, Likeness.UNCLEAR), students, items)
    is_same_file = old.file == new.file or not (old.file and new.file)
    is_same_place = is_same_file and (earlier.title, earlier.folder) == (later.title, later.folder)
    if has_titles or old_ids & new_ids or (is_same_place and items):
        # One policy, or one file's name, may serve for two subjects.
        return Comparison(Likeness.UNCLEAR if is_contradicted else Likeness.STATED, students, items)
    return Comparison(by_scores, students, items)


def _pair_items(earlier: Course, later: Course) -> dict[int, int]:
    """Pair items by the LMS's id, or else by name, or else by a name that `same_item` gives."""

    def keys(course: Course) -> list[list[tuple[str, int]]]:
        names = [(fold(name), at) for at, name in enumerate(course.items)]
        others = course.origin.other_names
        aliases = [(fold(other), at) for name, at in names for other in others.get(name, ())]
        ids = [(each, at) for at, each in enumerate(course.origin.item_ids) if each]
        return [ids, names, names + aliases]

    pairs: dict[int, int] = {}
    for old_keys, new_keys in zip(keys(earlier), keys(later), strict=True):
        taken = set(pairs.values())
        free = {key: at for key, at in new_keys if at not in taken}
        for key, at in old_keys:
            if at not in pairs and key in free and free[key] not in taken:
                pairs[at] = free[key]
                taken.add(free[key])
    return pairs


def _by_scores(
    earlier: Course, later: Course, students: dict[int, int], items: dict[int, int]
) -> tuple[Likeness, bool]:
    """Return what the scores suggest, and whether they are too unlike for a stated identity."""
    rows = {
        old: new for old, new in students.items() if old < len(earlier.ids) and new < len(later.ids)
    }
    old_all, new_all = earlier.scores[list(rows)], later.scores[list(rows.values())]
    old, new = old_all[:, list(items)], new_all[:, list(items.values())]
    is_marked = np.isfinite(old) & np.isfinite(new)
    agree, differ = is_marked & (old == new), is_marked & (old != new)
    wrong, changed = differ.sum(axis=1), int(differ.any(axis=1).sum())
    strangers = int(((wrong > 1) & (2 * wrong >= is_marked.sum(axis=1))).sum())
    is_contradicted = strangers > 1 and 4 * strangers >= len(rows)

    could = np.minimum(np.isfinite(old_all).sum(axis=1), np.isfinite(new_all).sum(axis=1))
    if 2 * agree.sum() < could.sum():
        return Likeness.UNLIKE, is_contradicted
    telling = int((agree & ~_is_commonplace(old)).sum())
    share = wrong.sum() / max(telling + wrong.sum(), 1)
    is_corrected = share <= _REGRADED_SHARE or (
        3 * changed <= len(rows) and (changed == 1 or share <= _CORRECTED_SHARE)
    )
    is_alike = telling and is_corrected and not is_contradicted
    return Likeness.ALIKE if is_alike else Likeness.UNCLEAR, is_contradicted


def _is_commonplace(scores: Floats) -> Flags:
    """Find the scores that most of the class has, on which any two subjects may agree."""
    if len(scores) < 2:
        return np.zeros(scores.shape, dtype=bool)
    # A value that more than half have is the middle one.
    is_middle = scores == np.sort(scores, axis=0)[len(scores) // 2]
    is_commonplace: Flags = is_middle & (2 * is_middle.sum(axis=0) > len(scores))
    return is_commonplace
