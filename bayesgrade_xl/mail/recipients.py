"""Works out where each student stands: owed a message, sent one, or held back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from bayesgrade_xl.errors import MailError, Place, Problem, did_you_mean, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.addresses import AddressLookup, one_line
from bayesgrade_xl.mail.course import fingerprint
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.history import History, Past
from bayesgrade_xl.mail.lost_decisions import LostDecisions
from bayesgrade_xl.mail.record import Entry, Round
from bayesgrade_xl.names import fold

HOLDS = {
    "unposted": "they show scores that may not be posted yet",
    "blanks": "blanks counted as 0 cost over 5 points, and may be work to be made up",
    "older": "this folder was graded before the report that they last got",
    "undone": "they may undo something that you decided for an earlier round",
    "shared": "the address is also, or was before, another student's",
}
RESENDS = ("unknown", "refused", "sent")
_MAY_HAVE_ARRIVED = ("sent", "unknown")

Status = Literal["owed", "held", "no address", "not chosen", "sent", "unknown", "refused"]


class Recipient(NamedTuple):
    """One student, and what is to happen about their message."""

    student: Student
    address: str
    status: Status
    detail: str
    """Why it is owed, what is wrong, or when it went and what the server said."""
    holds: dict[str, str]
    results: str
    """The fingerprint of their results."""
    attempts: int = 0
    """How many messages of this course may have reached them."""
    was_put_off: bool = False
    """The last attempt at their address did not get through."""
    fix: str = ""
    """What to do about their address or their `undone` hold, if it is not the usual."""


class _Attempt(NamedTuple):
    """An entry of the record, beside today's class."""

    round: Round
    entry: Entry
    row: int | None
    """The student whom it was for, if the class still has them."""
    item_names: Sequence[str]
    """Today's items, as that round called them."""


class Choices(NamedTuple):
    """What the instructor asked for."""

    only: Collection[str] | None = None
    """Students' ids."""
    release: Collection[str] = ()
    resend: Collection[str] = ()


def name_and_id(student: Student) -> str:
    """Name a student in one line."""
    is_named = student.name and student.name != student.id
    return one_line(f"{student.name} ({student.id})" if is_named else student.id)


def chosen_ids(
    typed: Sequence[str], students: Sequence[Student], found: Sequence[AddressLookup]
) -> set[str]:
    """Return the students whom the instructor named by id, login, address or name."""
    known: dict[str, dict[str, Student]] = defaultdict(dict)
    for student, (address, *_) in zip(students, found, strict=True):
        for key in filter(None, (student.id, student.login, address, student.name)):
            known[fold(key)][student.id] = student
    ids = {student.id for student in students}
    chosen, problems = set(), []
    for each in typed:
        fitting = known.get(fold(each), {})
        if each in ids or len(fitting) == 1:
            chosen.add(each if each in ids else next(iter(fitting)))
        elif fitting:
            problem = f"'{each}' fits {listed([name_and_id(one) for one in fitting.values()])}."
            problems.append(Problem(Place.of_argument("only"), problem, "Give the id."))
        else:
            fix = did_you_mean(each, [*ids, *(student.name for student in students)])
            fix += "Give an id, login, address or full name."
            problems.append(Problem(Place.of_argument("only"), f"No report is for '{each}'.", fix))
    if problems:
        raise MailError(problems)
    return chosen


def standings(
    folder: GradedFolder, found: Sequence[AddressLookup], history: History, choices: Choices
) -> list[Recipient]:
    """Return a recipient for each message. `found` goes on to the withdrawn students."""
    outbox = folder.outbox
    everyone = [*(message.student for message in outbox.messages), *outbox.withdrawn]
    owners: dict[str, list[int]] = defaultdict(list)
    for row, (address, *_) in enumerate(found):
        owners[address.lower()].append(row)
    items = [fold(item) for item in outbox.items]
    attempts = [each for past in history.own for each in _attempts(past, items)]
    tried: dict[str, list[_Attempt]] = defaultdict(list)
    for each in attempts:
        tried[each.entry.address.lower()].append(each)
    last_round = {
        each.row: each.round.number for each in attempts if each.entry.outcome in _MAY_HAVE_ARRIVED
    }
    comparisons = [
        (past.round.number, LostDecisions(folder, history.course, past)) for past in history.own
    ]

    recipients = []
    for row, (message, lookup) in enumerate(zip(outbox.messages, found, strict=False)):
        address, problem, fix = lookup
        student, holds, scores = message.student, dict(message.holds or {}), outbox.scores[row]
        earlier = [each for each in tried[address.lower()] if each.entry.outcome != "deferred"]
        own = [each for each in earlier if each.row in (row, None)]
        reached = [each for each in own if each.entry.outcome in _MAY_HAVE_ARRIVED]
        others = [each for each in owners[address.lower()] if each != row]
        others += [] if own else [each.row for each in earlier if each.row is not None]
        if address and others:
            names = [name_and_id(everyone[each]) for each in dict.fromkeys(others)]
            holds["shared"] = f"{address}, with {listed(names, 4)}"
        if reached and folder.written_at < reached[-1].round.graded_at:
            holds["older"] = f"a later one went on {reached[-1].entry.time[:10]}"

        status: Status = "owed"
        detail = "changed" if reached else "new address" if row in last_round else "first report"
        # Only the latest counts, so a grade that changes and changes back is sent again.
        for round_, entry, _, item_names in (*reached[-1:], *own[-1:]):
            if entry.results == fingerprint(message, item_names, scores):
                if entry.outcome in choices.resend:
                    detail = "again"
                elif outbox.final and not round_.final:
                    detail = "now final"
                elif entry.outcome != "deferred":
                    status, detail = entry.outcome, f"{entry.time[:10]} {entry.detail}".strip()
                break
        if status == "owed":
            since = [each for number, each in comparisons if number >= last_round.get(row, 0)]
            if lost := _lost(row, since):
                holds["undone"] = lost
                if not problem and not any(each.lost_an_adjustment(row) for each in since):
                    fix = "If today's gradebook is right about these,"
        holds = {reason: holds[reason] for reason in holds if reason not in choices.release}
        if choices.only is not None and student.id not in choices.only:
            status, detail = "not chosen", ""
        elif problem:
            status, detail = "no address", problem
        elif status == "owed" and holds:
            status = "held"
        recipients.append(
            Recipient(
                student,
                address,
                status,
                detail,
                holds if status == "held" else {},
                fingerprint(message, items, scores),
                len(reached),
                any(each.entry.outcome == "deferred" for each in tried[address.lower()][-1:]),
                fix,
            )
        )
    return recipients


def _attempts(past: Past, items: Sequence[str]) -> list[_Attempt]:
    earlier = past.round.course
    rows = {id_: past.students.get(at) for at, id_ in enumerate(earlier.ids)}
    renamed = {new: fold(earlier.items[old]) for old, new in past.items.items()}
    names = [renamed.get(at, item) for at, item in enumerate(items)]
    return [_Attempt(past.round, each, rows.get(each.id), names) for each in past.round.entries]


def _lost(row: int, comparisons: Sequence[LostDecisions]) -> str:
    """Name what was decided in the rounds since a student's last message, and is now gone."""
    lost = [words for each in comparisons for words in each.lost(row)]
    if not lost and any(each.may_have_been_withdrawn(row) for each in comparisons):
        return "was not in an earlier round, so either was withdrawn or has joined since"
    return listed(list(dict.fromkeys(lost)), 4)
