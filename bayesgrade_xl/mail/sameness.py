"""Decides when two gradebooks are one course, and two messages carry the same results."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.names import fold
from bayesgrade_xl.writeback.outbox import Outbox

_SCORES_THAT_AGREE = 0.8


class Course(NamedTuple):
    """What a course is recognised by."""

    title: str
    given_titles: Sequence[str]
    """The policy's title and its former ones; none if the title is only a file's name."""
    folder: str
    ids: Sequence[str]
    names: Sequence[str]
    items: Sequence[str]
    scores: Floats


def course_of(folder: GradedFolder, former_titles: Sequence[str]) -> Course:
    """Describe the folder's course."""
    outbox = folder.outbox
    return Course(
        outbox.title,
        sorted({*map(fold, [outbox.title] * outbox.title_is_given + [*former_titles])}),
        str(folder.path.resolve()),
        [message.student.id for message in outbox.messages],
        [message.student.name for message in outbox.messages],
        outbox.items,
        outbox.scores,
    )


def fingerprints(outbox: Outbox) -> list[str]:
    """Return a digest of each student's own results.

    The record holds these, so a change to this function would mail every class again.
    """
    items = [fold(item) for item in outbox.items]
    digests = []
    for message, scores in zip(outbox.messages, outbox.scores.tolist(), strict=True):
        pairs = zip(items, scores, strict=True)
        marked = sorted((item, f"{score + 0:.6g}") for item, score in pairs if score == score)
        results = json.dumps([marked, message.own_results, message.note.split()])
        digests.append(hashlib.sha256(results.encode()).hexdigest()[:32])
    return digests


def titles_differ(one: Course, other: Course) -> bool:
    """Say whether the two policies name different courses."""
    both_given = one.given_titles and other.given_titles
    return bool(both_given) and set(one.given_titles).isdisjoint(other.given_titles)


def same_course(one: Course, other: Course) -> bool:
    """Say whether two gradebooks are one course's, whatever their files were called."""
    if titles_differ(one, other):
        return False
    same_place = (one.title, one.folder) == (other.title, other.folder)
    if (one.given_titles and other.given_titles) or (same_place and _pairs(one.items, other.items)):
        return bool(_common_students(one, other))
    return same_scores(one, other)


def same_scores(one: Course, other: Course) -> bool:
    """Say whether one gradebook is the other at a later date, but for some corrections."""
    if not (students := _common_students(one, other)):
        return False
    ours, theirs = (
        each.scores[list(rows)]
        for each, rows in zip((one, other), zip(*students, strict=True), strict=True)
    )
    items = _pairs(one.items, other.items)
    agree = (ours[:, [at for at, _ in items]] == theirs[:, [at for _, at in items]]).sum(axis=1)
    could = np.minimum((~np.isnan(ours)).sum(axis=1), (~np.isnan(theirs)).sum(axis=1))
    return bool(agree.sum() >= _SCORES_THAT_AGREE * could.sum() or (agree == could).mean() >= 0.5)


def _common_students(one: Course, other: Course) -> list[tuple[int, int]]:
    """Pair the students, unless they are too few for this to be the same class."""
    # Another export of the same class may hold another kind of id.
    pairs = max(_pairs(one.ids, other.ids), _pairs(one.names, other.names), key=len)
    return pairs if 2 * len(pairs) >= min(len(one.ids), len(other.ids)) else []


def _pairs(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    here, there = ({fold(name): at for at, name in enumerate(each)} for each in (ours, theirs))
    return [(at, there[name]) for name, at in here.items() if name and name in there]
