"""Works out what has changed since the last message to each address, for the next one's opening."""

import datetime
import email
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json

from bayesgrade_xl.changes.first_release import Remains, recovered_beside
from bayesgrade_xl.changes.folders import read_graded
from bayesgrade_xl.changes.model import Cause, Move
from bayesgrade_xl.changes.moves import moves_between
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.recipients import Recipient, Sent
from bayesgrade_xl.mail.record import POLICY, Entry, Round
from bayesgrade_xl.output.basis import Basis, parse_basis
from bayesgrade_xl.output.same_class import share_id_or_name

BASIS = "basis.json"
_MOST_CAUSES = 6
"""A message sums up the rest. Its report lists them all."""
_UNREADABLE = (BayesgradeError, OSError, ValueError, LookupError, TypeError)
_FIRST_RELEASES_HEADLINE = re.compile(
    r"Your (?:final grade|grade so far) is (\d+\.?\d*) \((.+)\)\."
)


class Since(NamedTuple):
    """The opening of a message. All text is plain."""

    summary: str
    causes: Sequence[Cause]
    total: str
    """What the causes add up to, as it is shown."""

    def in_brief(self) -> "Since":
        """Return it with the smallest of many causes as one."""
        if len(self.causes) <= _MOST_CAUSES:
            return self
        rest = self.causes[_MOST_CAUSES - 1 :]
        total = sum(Decimal(each.shown) for each in rest)
        text = f"{len(rest)} smaller changes, which the report lists."
        others = Cause("item", None, text, sum(x.change for x in rest), f"{total:+}")
        return self._replace(causes=[*self.causes[: _MOST_CAUSES - 1], others])

    def sentences(self) -> list[str]:
        """Return it as running text."""
        return [self.summary, *(f"{each.text} ({each.shown})" for each in self.causes)]


class Openings:
    """Compares a folder's grades with those of the rounds that people last got."""

    def __init__(self, folder: GradedFolder) -> None:
        self._ids = [message.student.id for message in folder.outbox.messages]
        self._basis: Basis | None = None
        # A growth study has no basis, and a folder of release 0.1.0 has one to be recovered.
        with suppress(*_UNREADABLE):
            stored = folder.outbox.basis
            basis = parse_basis(stored) if stored else read_graded(folder.path).basis
            self._basis = _about(basis, self._ids)

    def of(self, recipients: Sequence[Recipient]) -> list[Since | None]:
        """Return each one's opening. There is none for a first message."""
        found: list[Since | None] = [None] * len(recipients)
        if (new := self._basis) is None:
            return found
        by_round: dict[Round, dict[int, Entry]] = defaultdict(dict)
        for at, each in enumerate(recipients):
            if each.last_sent and _was_about(each.last_sent, each.student):
                by_round[each.last_sent.round][at] = each.last_sent.entry
        out_of = new.policy.get("grade_out_of", 100)
        for round_, entries in by_round.items():
            rows = {at: recipients[at].row for at in entries}
            for at, move in _moves(round_, entries, rows, new):
                whose = "the" if recipients[at].guardian else "your"
                summary = _summary(move, entries[at].time, whose, out_of)
                found[at] = Since(summary, move.causes, move.shown)
        return found

    def for_the_record(self, recipients: Iterable[Recipient]) -> Iterator[tuple[str, bytes]]:
        """Yield what a round must keep for the next openings, about its own students alone."""
        if self._basis and (rows := sorted({each.row for each in recipients})):
            yield BASIS, to_json(self._basis.of(rows).stored())


def _was_about(sent: Sent, student: Student) -> bool:
    course, id_ = sent.round.course, sent.entry.id
    return id_ == student.id or share_id_or_name(
        Student(id_, course.names[course.ids.index(id_)]), student
    )


def _about(basis: Basis, ids: Iterable[str]) -> Basis:
    rows = {id_: row for row, id_ in enumerate(basis.ids)}
    return basis.of([rows[id_] for id_ in ids])


def _moves(
    round_: Round, entries: dict[int, Entry], rows: dict[int, int], new: Basis
) -> Iterable[tuple[int, Move]]:
    """Return the move of each recipient whose earlier grade is known."""
    with suppress(*_UNREADABLE):
        kept = parse_basis(json.loads((round_.path / BASIS).read_bytes()))
        old = _about(kept, (each.id for each in entries.values()))
        return zip(entries, moves_between(old, new.of(list(rows.values()))), strict=True)
    # Release 0.1.0 kept the scores as they counted, and the grade only in the message itself.
    told = {at: said for at, each in entries.items() if (said := _grade_told(round_, each))}
    if not told:
        return ()
    course, policy_text = round_.course, ""
    with suppress(OSError, ValueError):
        policy_text = (round_.path / POLICY).read_text("utf-8")
    places, ids = {id_: at for at, id_ in enumerate(course.ids)}, [entries[at].id for at in told]
    grades = np.array([float(each[1]) for each in told.values()])
    scores = course.scores[[places[id_] for id_ in ids]]
    remains = Remains(policy_text, ids, grades, [x[2] for x in told.values()], course.items, scores)
    now = new.of([rows[at] for at in told])
    return zip(told, moves_between(recovered_beside(remains, now), now), strict=True)


def _grade_told(round_: Round, entry: Entry) -> re.Match[str] | None:
    """The kept messages may have been deleted, or worded by the instructor's own template."""
    with suppress(OSError):
        message = email.message_from_bytes((round_.path / entry.message).read_bytes())
        parts = (each for each in message.walk() if each.get_content_type() == "text/plain")
        for text in (each.get_payload(decode=True) for each in parts):
            if isinstance(text, bytes):
                return _FIRST_RELEASES_HEADLINE.search(text.decode(errors="replace"))
    return None


def _summary(move: Move, time: str, whose: str, out_of: float) -> str:
    day = datetime.datetime.fromisoformat(time)
    since = f"Since the message of {day.day} {day:%B %Y}, {whose} grade"
    scale = f", out of {out_of:g}" * bool(out_of != 100 and (move.before.shown or move.after.shown))
    if move.has_moved:
        return f"{since} has gone from {move.before} to {move.after}{scale}."
    if move.after.shown or move.after.letter:
        return f"{since} has stayed at {move.after}{scale}."
    return f"As in the message of {day.day} {day:%B %Y}, there is no grade yet."
