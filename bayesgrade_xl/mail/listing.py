"""Accounts for every student, in words for the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.mail.addresses import read_address
from bayesgrade_xl.mail.recipients import HOLDS, Recipient, Status, name_and_id
from bayesgrade_xl.render.text_tables import table

_BEFORE_RELEASE = {
    "shared": "Correct the address. If it is right,",
    "undone": "Grade again with the adjustments. If they are meant to be gone,",
}


def domains(recipients: Sequence[Recipient]) -> str:
    """Count the addresses at each domain, so that a stray one stands out."""
    tally = Counter(each.address.partition("@")[2].lower() for each in recipients)
    return ", ".join(f"{count:,} at {domain}" for domain, count in tally.most_common())


def owed_lines(owed: Sequence[Recipient], heading: str = "To send") -> Iterator[str]:
    """List who is to get a message, and why."""
    if owed:
        yield f"{heading}: {len(owed):,}"
        yield from table(
            [[name_and_id(each.student), each.address, each.detail] for each in owed], 3
        )


def set_aside_lines(recipients: Sequence[Recipient]) -> Iterator[str]:
    """List those whose message waits for the instructor, and what would free it."""
    for reason, explanation in HOLDS.items():
        if held := [each for each in recipients if reason in each.holds]:
            yield f"Held back, as {explanation}: {len(held):,}"
            yield from table([[name_and_id(each.student), each.holds[reason]] for each in held], 2)
            usual = _BEFORE_RELEASE.get(reason, "To send these,")
            for advice in dict.fromkeys(
                (reason == "undone" and each.fix) or usual for each in held
            ):
                yield f"  {advice} add --release {reason}"
    if lacking := with_status("no address", recipients):
        yield f"No usable address: {len(lacking):,}"
        missing = [each for each in lacking if each.detail == read_address("").problem]
        # A Canvas export has none at all, which one line can say.
        shown = [] if len(missing) == len(recipients) > 10 else lacking
        yield from table([[name_and_id(each.student), each.detail] for each in shown], 2)
        yield from (f"  {fix}" for fix in dict.fromkeys(each.fix for each in lacking) if fix)
        if all(each.fix for each in lacking):
            return
        logins = [each.student.login for each in missing]
        if logins and all(logins):
            pattern = "{login}" if all("@" in each for each in logins) else "{login}@example.edu"
            yield f'  Add --roster FILE, or a pattern such as --address "{pattern}"'
        else:
            yield "  Correct the gradebook and grade it again, or add --roster FILE"


def failure_lines(recipients: Sequence[Recipient]) -> Iterator[str]:
    """List those whose message was refused, or may not have arrived."""
    headings: dict[Status, str] = {
        "refused": "Refused by the server",
        "unknown": "Unknown, as no answer came once the message was handed over",
    }
    for status, heading in headings.items():
        if failed := with_status(status, recipients):
            yield f"{heading}: {len(failed):,}"
            yield from table(
                [[name_and_id(one.student), one.address, one.detail] for one in failed], 3
            )
            yield f"  These are not tried again unless you add --resend {status}"


def tally_line(recipients: Sequence[Recipient], withdrawn: int) -> str:
    """Count everyone once."""
    tally = Counter(each.status for each in recipients)
    words: dict[Status, str] = {"owed": "to send", "sent": "already sent", "held": "held back"}
    parts = [f"{count:,} {words.get(status, status)}" for status, count in tally.most_common()]
    parts += [f"{withdrawn:,} withdrawn"] * bool(withdrawn)
    return f"{counted(len(recipients) + withdrawn, 'student')}: {listed(parts)}."


def with_status(status: Status, recipients: Sequence[Recipient]) -> list[Recipient]:
    """Return the recipients with a status."""
    return [each for each in recipients if each.status == status]
