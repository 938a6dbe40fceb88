"""Finds the decisions that earlier rounds rested on, and that today's grades have lost."""

import email
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from bayesgrade_xl.errors import listed
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.history import Past
from bayesgrade_xl.mail.record import Course
from bayesgrade_xl.output.outbox import EXCUSED, Decided

_IN_WORDS = {
    "excuse": "the excusal",
    "score": "the changed score",
    "on_time": "the forgiven lateness",
    "extension": "the extension",
    "keep": "the score that must count as it is",
    "slip_days": "the change to the slip days",
    "track": "the track",
    "letter": "the letter that you set",
    "override": "the LMS's override",
    "withdrawn": "the withdrawal",
}
_IF_NEVER_ADJUSTED = "If today's gradebook is right about these,"
_SETS_A_SCORE = ("excuse", "score")
# Release 0.1.0 recorded no decisions, but its reports name them in these words.
_FIRST_RELEASES_WORDS = {
    "score": b" by your instructor.",
    "on_time": b"Counted as on time.",
    "letter": b"Your instructor set the letter to",
}


def find_loss(row: int, rounds: Sequence["PastDecisions"]) -> tuple[str, str] | None:
    """Say what a student's new message would undo, and what to do if that is not the usual."""
    lost = [(each, decision) for each in rounds for decision in each.lost(row)]
    if lost:
        described = listed(list(dict.fromkeys(_in_words(decision) for _, decision in lost)), 4)
        was_adjusted = any(each.was_an_adjustment(decision) for each, decision in lost)
        return described, "" if was_adjusted else _IF_NEVER_ADJUSTED
    if any(each.may_have_been_withdrawn(row) for each in rounds):
        described = "was not in an earlier round, so either was withdrawn or has joined since"
        return described, _IF_NEVER_ADJUSTED
    return None


class PastDecisions:
    """Compares today's decisions with those of one round."""

    def __init__(self, folder: GradedFolder, course: Course, past: Past) -> None:
        self._folder, self._course, self._past = folder, course, past
        self._earlier, self._people = past.round.course, past.round.course.people()
        self._rows = {new: old for old, new in past.students.items()}
        self._columns = {name: at for at, name in enumerate(self._earlier.items)}
        self._copies = {entry.id: entry.message for entry in past.round.entries}

    def lost(self, row: int) -> list[Decided]:
        """Return what the round had decided for a student, and today's grades have not."""
        if row not in self._rows:
            return []
        old, by_id = self._rows[row], self._earlier.decisions
        decided = self._inferred(old) if by_id is None else by_id.get(self._people[old].id, ())
        return [each for each in decided if not self._stands(each, old, row)]

    def was_an_adjustment(self, decision: Decided) -> bool:
        """Say whether a decision is known to have come from an adjustments file.

        An override came from the LMS, and an excusal in release 0.1.0 may have been a cell's EX.
        """
        return decision.kind != ("excuse" if self._earlier.decisions is None else "override")

    def may_have_been_withdrawn(self, row: int) -> bool:
        """Say whether a student who has older marks is missing from a round of release 0.1.0.

        That release recorded no withdrawn students. If today's grades rest on any decision, the
        adjustments have not been forgotten.
        """
        course, past = self._course, self._past
        if self._earlier.decisions is not None or course.decisions != {} or row in self._rows:
            return False
        is_whole_class = 2 * len(self._rows) > len(course.ids)
        return is_whole_class and bool((course.scores[row, list(past.items.values())] > 0).any())

    def _stands(self, decision: Decided, old: int, row: int) -> bool:
        """Say whether a decision still holds. `old` and `row` are the student, then and now."""
        course, earlier = self._course, self._earlier
        if course.decisions is None:
            today: Sequence[Decided] = _named_in(self._folder.page(row))
        else:
            today = course.decisions.get(course.ids[row], ())
        kinds = _SETS_A_SCORE if decision.kind in _SETS_A_SCORE else (decision.kind,)
        items = [each.item for each in today if each.kind in kinds]
        was_at = self._columns.get(decision.item, -1)
        if decision.item and was_at not in self._past.items:
            return True  # its item has left the grade
        # There is no one score to compare for a withdrawn student, or if the item is not known.
        if old >= len(earlier.ids) or not decision.item:
            is_about_scores = not decision.item and decision.kind in ("score", "on_time")
            return bool(items) or (is_about_scores and self._scores_stand(old, row))
        at = self._past.items[was_at]
        # The decision may since have been entered in the gradebook itself.
        is_entered = bool(course.scores[row, at] == earlier.scores[old, was_at])
        # A kept score is the same whether or not it is dropped, so that shows nothing.
        return course.items[at] in items or (is_entered and decision.kind != "keep")

    def _scores_stand(self, old: int, row: int) -> bool:
        then = self._earlier.scores[old, list(self._past.items)]
        now = self._course.scores[row, list(self._past.items.values())]
        return bool(((then == now) | np.isnan(then)).all())

    def _inferred(self, old: int) -> Iterator[Decided]:
        """Read the decisions of a round of release 0.1.0 from its scores and its kept message."""
        for item, score in zip(self._earlier.items, self._earlier.scores[old], strict=True):
            if score == EXCUSED:
                yield Decided("excuse", item)
        # The kept messages may be deleted at any time.
        with suppress(KeyError, OSError):
            data = (self._past.round.path / self._copies[self._people[old].id]).read_bytes()
            *_, attachment = email.message_from_bytes(data).walk()
            if isinstance(report := attachment.get_payload(decode=True), bytes):
                yield from _named_in(report)


def _named_in(report: bytes) -> list[Decided]:
    return [Decided(kind, "") for kind, words in _FIRST_RELEASES_WORDS.items() if words in report]


def _in_words(decision: Decided) -> str:
    what = _IN_WORDS.get(decision.kind, f"the '{decision.kind}' adjustment")
    return f"{what} on {decision.item}" if decision.item else what
