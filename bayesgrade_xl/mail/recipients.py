"""Works out where each student stands: owed a message, sent one, or held back."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from bayesgrade_xl.errors import Problem, did_you_mean, listed
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail.addresses import Found, one_line
from bayesgrade_xl.mail.failures import MailError
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.record import Entry, History, Round
from bayesgrade_xl.mail.sameness import fingerprints
from bayesgrade_xl.names import fold

HOLDS = {
    "unposted": "they show scores that may not be posted yet",
    "blanks": "blanks counted as 0 cost over 5 points, and may be work to be made up",
    "older": "this folder was graded before the report that they last got",
    "shared": "the address is also, or was before, another student's",
}
RESENDS = ("unknown", "refused", "sent")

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


class Choices(NamedTuple):
    """What the instructor asked for."""

    only: Collection[str] | None = None
    """Students' ids."""
    release: Collection[str] = ()
    resend: Collection[str] = ()


def called(student: Student) -> str:
    """Name a student in one line."""
    is_named = student.name and student.name != student.id
    return one_line(f"{student.name} ({student.id})" if is_named else student.id)


def chosen_ids(
    typed: Sequence[str], students: Sequence[Student], found: Sequence[Found]
) -> set[str]:
    """Return the students whom the instructor named by id, login, address or name."""
    known: dict[str, dict[str, Student]] = defaultdict(dict)
    for student, (address, _) in zip(students, found, strict=True):
        for key in filter(None, (student.id, student.login, address, student.name)):
            known[fold(key)][student.id] = student
    ids = {student.id for student in students}
    chosen, problems = set(), []
    for each in typed:
        fitting = known.get(fold(each), {})
        if each in ids or len(fitting) == 1:
            chosen.add(each if each in ids else next(iter(fitting)))
        elif fitting:
            problem = f"'{each}' fits {listed([called(one) for one in fitting.values()])}."
            problems.append(Problem("--only", problem, "Give the id."))
        else:
            fix = did_you_mean(each, [*ids, *(student.name for student in students)])
            fix += "Give an id, login, address or full name."
            problems.append(Problem("--only", f"No report is for '{each}'.", fix))
    if problems:
        raise MailError(problems)
    return chosen


def standings(
    folder: GradedFolder, found: Sequence[Found], history: History, choices: Choices
) -> list[Recipient]:
    """Return a recipient for each message. `found` goes on to the withdrawn students."""
    messages = folder.outbox.messages
    everyone = [*(message.student for message in messages), *folder.outbox.withdrawn]
    by_id = {student.id: student for student in everyone}
    owners: dict[str, list[Student]] = defaultdict(list)
    for student, (address, _) in zip(everyone, found, strict=True):
        owners[address.lower()].append(student)
    sent_to: dict[str, list[tuple[Round, Entry]]] = defaultdict(list)
    for round_, entry in history.entries:
        if entry.outcome != "deferred":
            sent_to[entry.address.lower()].append((round_, entry))
    mailed = {entry.id for _, entry in history.entries if entry.outcome == "sent"}

    recipients = []
    for message, (address, problem), results in zip(
        messages, found, fingerprints(folder.outbox), strict=False
    ):
        student, holds = message.student, dict(message.holds or {})
        earlier = sent_to[address.lower()]
        # An id that the class no longer has is this student's, from another kind of export.
        own = [each for each in earlier if by_id.get(each[1].id, student) is student]
        reached = [each for each in own if each[1].outcome != "refused"]
        others = [each for each in owners[address.lower()] if each is not student]
        others += [] if own else [by_id[entry.id] for _, entry in earlier]
        if others:
            holds["shared"] = f"{address}, with {listed([*dict.fromkeys(map(called, others))], 4)}"
        if reached and folder.written_at < reached[-1][0].graded_at:
            holds["older"] = f"a later one went on {reached[-1][1].time[:10]}"
        holds = {reason: holds[reason] for reason in holds if reason not in choices.release}

        status: Status = "owed"
        detail = "changed" if reached else "new address" if student.id in mailed else "first report"
        if last := _last_with(results, own, reached):
            round_, entry = last
            if entry.outcome in choices.resend:
                detail = "again"
            elif folder.outbox.final and not round_.final:
                detail = "now final"
            elif entry.outcome != "deferred":
                status, detail = entry.outcome, f"{entry.time[:10]} {entry.detail}".strip()
        if choices.only is not None and student.id not in choices.only:
            status, detail = "not chosen", ""
        elif problem:
            status, detail = "no address", problem
        elif status == "owed" and holds:
            status = "held"
        holds = holds if status == "held" else {}
        recipients.append(Recipient(student, address, status, detail, holds, results, len(reached)))
    return recipients


def _last_with(
    results: str, own: list[tuple[Round, Entry]], reached: list[tuple[Round, Entry]]
) -> tuple[Round, Entry] | None:
    """Return the latest word on these results, unless others have reached the student since."""
    # So a grade that changes and changes back is sent again: the last message would be wrong.
    return next((each for each in (*reached[-1:], *own[-1:]) if each[1].results == results), None)
