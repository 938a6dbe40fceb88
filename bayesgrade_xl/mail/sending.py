"""Sends a round: paced, with retries, and with every step in the record first."""

import datetime
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.mail import record
from bayesgrade_xl.mail.failures import MailError
from bayesgrade_xl.mail.recipients import Recipient
from bayesgrade_xl.mail.spool import Spooled
from bayesgrade_xl.mail.transport import RETRY_SECONDS, Reply, Transport
from bayesgrade_xl.progress import progress

LONGEST_WAIT_SECONDS = 600
MOST_ASKED_WAITS = 10


class Parcel(NamedTuple):
    """A message that is ready to go."""

    recipient: Recipient
    name: str
    """Its copy's path in the round's folder."""
    message: Spooled


def send_round(
    parcels: Sequence[Parcel],
    transport: Transport,
    folder: Path,
    per_minute: float,
    tell: Callable[[str], None],
) -> None:
    """Send each parcel, coming back to those that were put off. The outcomes are in the log.

    Raises:
        MailError: If going on would be of no use.
    """
    next_at = 0.0

    def attempt(parcel: Parcel) -> Reply:
        nonlocal next_at
        time.sleep(max(next_at - time.monotonic(), 0))
        next_at = time.monotonic() + (60 / per_minute if per_minute else 0)
        student, address, results = (
            parcel.recipient.student,
            parcel.recipient.address,
            parcel.recipient.results,
        )

        def note(outcome: record.Outcome, detail: str) -> None:
            now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
            entry = record.Entry(now, student.id, address, results, outcome, detail, parcel.name)
            record.log(folder, entry)

        reply = transport.deliver(
            address, parcel.message(), lambda: note("unknown", "stopped before the server answered")
        )
        note(reply.outcome, reply.detail)
        return reply

    for pause in (0, *RETRY_SECONDS):
        if parcels and pause:
            tell(f"The server put off {len(parcels):,}. Trying again in {pause:g} s.")
            time.sleep(pause)
        parcels = [
            parcel
            for parcel in progress(parcels, "Sending", len(parcels))
            if patiently(lambda: attempt(parcel), transport, tell).outcome == "deferred"  # noqa: B023 - called at once
        ]


def patiently(
    attempt: Callable[[], Reply], transport: Transport, tell: Callable[[str], None]
) -> Reply:
    """Make an attempt, and repeat it while the whole service is busy or out of reach."""
    pauses = iter(RETRY_SECONDS)
    for _ in range(MOST_ASKED_WAITS):
        reply = attempt()
        if reply.stop:
            raise MailError.at(transport.name, f"Answered '{reply.detail}'.", reply.stop)
        if reply.wait is None:
            return reply
        pause = reply.wait or next(pauses, None)
        if pause is None or pause > LONGEST_WAIT_SECONDS:
            break
        tell(f"{transport.name}: {reply.detail}. Trying again in {pause:g} s.")
        time.sleep(pause)
    problem = f"Is taking no messages now ({reply.detail})."
    raise MailError.at(transport.name, problem, "Run this again later, to send what is still owed.")
