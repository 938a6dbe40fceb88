"""Prepares the messages of an output folder."""

from collections.abc import Sequence
from pathlib import Path

from bayesgrade_xl.errors import NOWHERE, MailError, Place, did_you_mean
from bayesgrade_xl.mail.account import Account, remember, remembered_account
from bayesgrade_xl.mail.addresses import find_addresses, read_sender
from bayesgrade_xl.mail.graded_folder import read_folder
from bayesgrade_xl.mail.history import Answers
from bayesgrade_xl.mail.mailing import Mailing
from bayesgrade_xl.mail.recipients import HOLDS, RESENDS, Choices, chosen_ids


def prepare_email(
    folder: str | Path,
    *,
    sender: str | None = None,
    smtp: str | None = None,
    user: str | None = None,
    graph: str | None = None,
    tenant: str | None = None,
    address: str | None = None,
    roster: str | Path | None = None,
    only: str | Sequence[str] | None = None,
    release: str | Sequence[str] = (),
    resend: str | Sequence[str] = (),
    formerly: str | Sequence[str] = (),
    separate: bool = False,
    templates: str | Path | None = None,
) -> Mailing:
    """Render and check every message of a folder, to be previewed or sent. Nothing is sent.

    The sender and the server are remembered for later calls.

    Args:
        folder: What `write_results` or a growth study wrote.
        sender: Your address, or `Name <address>`.
        smtp: The server, as `HOST:PORT`.
        user: The name to log in with, if it is not the sender's address.
        graph: The client id of an app registration, to send through Microsoft Graph.
        tenant: Its tenant, if that is not the sender's domain.
        address: A pattern such as `{login}@example.edu`, used instead of the gradebook's addresses.
        roster: A sheet of students and addresses, which goes before the other two.
        only: The ids, logins, addresses or names of the students to mail.
        release: Holds to lift: `unposted`, `blanks`, `older`, `undone` or `shared`.
        resend: Outcomes to send again: `unknown`, `refused` or `sent`.
        formerly: Earlier titles of this course.
        separate: Earlier rounds that may or may not be this course's were another's.
        templates: A folder of templates; by default the one that the reports were written with.

    Raises:
        BayesgradeError: If the folder is stale or altered, or an option or a template is wrong,
            or it is not clear whether an earlier round was this course's.
    """
    given = _checked(Account(sender, smtp, user, graph, tenant))
    choices = Choices(None, _among(release, list(HOLDS)), _among(resend, RESENDS))
    graded = read_folder(Path(folder))
    students = [message.student for message in graded.outbox.messages]
    everyone = [*students, *graded.outbox.withdrawn]
    listed = {}
    if roster is not None:
        from bayesgrade_xl.mail.roster import read_roster

        listed = read_roster(Path(roster), everyone)
    found = find_addresses(everyone, address, listed)
    if only is not None:
        choices = choices._replace(
            only=chosen_ids(_several(only), students, found[: len(students)])
        )
    earlier = remembered_account()
    account = earlier.updated(given)
    answers = Answers(_several(formerly), separate)
    mailing = Mailing(
        graded, answers, found, choices, account, Path(templates) if templates else None
    )
    if account != earlier:
        remember(account)
    return mailing


def _checked(account: Account) -> Account:
    if account.smtp is not None and account.graph is not None:
        raise MailError.at(
            Place.of_argument("graph"), "Cannot go with --smtp.", "Choose one way to send."
        )
    if account.sender is not None:
        read_sender(account.sender)
    if account.smtp is not None:
        from bayesgrade_xl.mail.smtp import read_server

        read_server(account.smtp)
    if account.graph is not None or account.tenant is not None:
        from bayesgrade_xl.mail.graph import check_registration

        check_registration(account.graph, account.tenant)
    return account


def _several(words: str | Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _among(words: str | Sequence[str], choices: Sequence[str]) -> list[str]:
    for word in _several(words):
        if word not in choices:
            problem = f"'{word}' is not one of {', '.join(choices)}."
            raise MailError.at(NOWHERE, problem, did_you_mean(word, choices))
    return _several(words)
