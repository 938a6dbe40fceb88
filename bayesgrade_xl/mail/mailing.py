"""A folder's messages, rendered and checked, and what can then be done with them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import MailError, Place, counted, listed
from bayesgrade_xl.mail import listing, record
from bayesgrade_xl.mail.account import Account, remember, remembered_account
from bayesgrade_xl.mail.addresses import Sender, name_and_id, read_sender
from bayesgrade_xl.mail.composing import Composer, Content, Spool, build_message
from bayesgrade_xl.mail.graph import Graph
from bayesgrade_xl.mail.history import History, read_history
from bayesgrade_xl.mail.recipients import Recipient, Request, Standings
from bayesgrade_xl.mail.sending import ByHand, Courier, Parcel, Transport, with_retries
from bayesgrade_xl.mail.since_last import Openings
from bayesgrade_xl.mail.smtp import Smtp
from bayesgrade_xl.output.folder import REPORTS, keep_edits, write_folder
from bayesgrade_xl.output.outbox import PREVIEW, clear_preview
from bayesgrade_xl.progress import Notify, progress
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect

AskPassword = Callable[[str], str]

PER_MINUTE = 30


def _ignore(notice: str) -> None:
    """Take the place of `notify` for a caller who wants no notices."""


class Delivery(NamedTuple):
    """The outcome of one run of sending."""

    sent: list[Recipient]
    recipients: list[Recipient]
    """Everyone, as they stand now."""
    kept_in: Path | None
    """The round's folder in the record."""
    stopped_by: MailError | KeyboardInterrupt | None
    is_complete: bool
    """Every message that this run was to send is known to have gone."""

    def describe(self) -> str:
        """Return the outcome in words."""
        still_owed = listing.with_status("owed", self.recipients)
        lines = [f"Sent: {len(self.sent):,}", *listing.recipient_lines("Still to send", still_owed)]
        lines += listing.failure_lines(self.recipients)
        if self.kept_in:
            lines.append(f"The messages and the log are kept in {self.kept_in}")
        return "\n".join(lines)


class Mailing:
    """Every message is rendered when this is made, so no fault can stop a round half way."""

    def __init__(self, request: Request, given_account: Account, templates: Path | None) -> None:
        self._request, self._folder, self._given_account = request, request.folder, given_account
        self.account = account = remembered_account().updated(given_account)
        self._course = record.course_of(self._folder, [x.address for x in request.audience.own])
        self._sender = read_sender(account.sender) if account.sender else None
        history, self.recipients = self._standings()
        self._other_title = history.other_title
        self._composer = Composer(self._folder, templates, self._sender)
        wanted = [at for at, each in enumerate(self.recipients) if each.status in ("owed", "held")]
        self._openings = Openings(self._folder)
        contents = self._contents_for([self.recipients[at] for at in wanted])
        self._contents = dict(zip(wanted, contents, strict=True))

    @property
    def owed(self) -> list[Recipient]:
        """Those whom `send` would mail."""
        return listing.with_status("owed", self.recipients)

    @property
    def has_address_problems(self) -> bool:
        """Whether somebody is left out for want of an address that is theirs alone."""
        return any(to.status == "no address" or "shared" in to.holds for to in self.recipients)

    def describe(self) -> str:
        """Return who is to get a message, who is not, and why."""
        outbox = self._folder.outbox
        lines = list(self._request.audience.notes)
        lines += listing.standing_lines(self.recipients, outbox.title, len(outbox.withdrawn))
        if self._other_title:
            lines.append(
                f"Note: these scores were sent before as '{self._other_title}'. If that is this "
                f'course, add `formerly="{self._other_title}"`, so that nobody gets them twice.'
            )
        return "\n".join(lines)

    def question(self) -> str:
        """Return what to ask before sending. Raises MailError if no account is set up."""
        through, sender = self._transport(_ignore, None).name, self._required_sender().address
        # The addresses are counted by domain, so that a stray one stands out.
        tally = Counter(each.address.partition("@")[2].lower() for each in self.owed)
        domains = ", ".join(f"{count:,} at {domain}" for domain, count in tally.most_common())
        count = counted(len(self.owed), "message")
        return f"Send {count} ({domains}) from {sender} through {through}?"

    def remember_account(self) -> None:
        """Save the sender and the server for later runs. Previewing, testing and sending do so."""
        remember(self._given_account)

    def preview(self) -> Path:
        """Write the drafts and the mail-merge sheet, and return their folder. Nothing is sent."""
        self.remember_account()
        preview = self._folder.path / PREVIEW
        keep_edits(preview)
        clear_preview(self._folder.path)
        write_folder(preview, self._preview_files(), (), with_reports=True)
        return preview

    def send_test(
        self, *, notify: Notify = _ignore, ask_password: AskPassword | None = None
    ) -> str:
        """Send the sender one message of each wording, and say whose. Nothing is recorded."""
        self.remember_account()
        transport, sender = self._transport(notify, ask_password), self._required_sender()
        left_out = ("not chosen", "not flagged", "not in this term")
        chosen = [each for each in self.recipients if each.status not in left_out]
        if not chosen:
            is_filtered = self._request.only_flagged and self.recipients
            problem = (
                "Has no such student on its early-warning list."
                if is_filtered
                else "Holds no student's report."
            )
            raise MailError.at(self._folder.path, problem)
        samples: dict[bool, Recipient] = {}
        for each in (*self.owed, *chosen):
            samples.setdefault(bool(each.guardian), each)
        with closing(transport):
            transport.open()
            for content in self._contents_for(list(samples.values())):
                marked = content._replace(subject=f"[Test] {content.subject}")
                message = build_message(marked, sender, sender.address)
                attempt = partial(transport.deliver, sender.address, message, lambda: None)
                reply = with_retries(attempt, transport, notify)
                if reply.outcome != "sent":
                    raise MailError.at(transport.name, f"Did not confirm the test: {reply.detail}.")
        whose = " and ".join(
            "a guardian of " * bool(each.guardian) + name_and_id(each.student)
            for each in samples.values()
        )
        return f"Sent the message of {whose} to {sender.address}."

    def send(
        self,
        *,
        per_minute: float = PER_MINUTE,
        notify: Notify = _ignore,
        ask_password: AskPassword | None = None,
    ) -> Delivery:
        """Send what is owed, once. A `per_minute` of 0 is unpaced.

        `notify` is told of waits and sign-ins. `ask_password` is called with a question if the
        server takes a password and none is stored; it returns an empty text to go without.

        Raises:
            MailError: If the server cannot be reached or trusted, or the sign-in fails.
        """
        if not per_minute >= 0:
            raise MailError.at(Place.of_argument("per_minute"), "Must be 0 or more.")
        self.remember_account()
        return self._deliver(self._transport(notify, ask_password), per_minute, notify)

    def mark_sent(self, *, notify: Notify = _ignore) -> Delivery:
        """Record what is owed as sent, for messages that went as drafts or by mail merge."""
        self.remember_account()
        return self._deliver(ByHand(), 0, notify)

    def keep_decisions(self, *, notify: Notify = _ignore) -> None:
        """Record a new withdrawal, adjustment or answer, for a run that has nothing to send."""
        with record.sending_lock(notify):
            history, _ = self._standings()
            recorded = history.own[-1].round.course.decisions if history.own else None
            is_new = self._course.decisions and self._course.decisions != recorded
            if is_new or history.is_answered:
                self._start_round(history, [])

    def _contents_for(self, recipients: Sequence[Recipient]) -> list[Content]:
        pairs = list(zip(recipients, self._openings.of(recipients), strict=True))
        return [
            self._composer.content(to.row, changes, is_for_guardian=bool(to.guardian))
            for to, changes in progress(pairs, "Building")
        ]

    def _preview_files(self) -> Iterator[tuple[str, bytes]]:
        """These can be sent by hand, so a held message has no recipient and no row in the sheet."""
        messages = self._folder.outbox.messages
        labels = list(dict.fromkeys(label for message in messages for label in message.figures))
        rows = [["Email", "Name", "ID", "Subject", "Headline", *labels, "Message", "Report"]]
        for at, content in self._contents.items():
            to = self.recipients[at]
            message, name = messages[to.row], self._file_name(to)
            if to.status != "owed":
                yield f"held/{name}", build_message(content, self._sender, "")
                continue
            yield name, build_message(content, self._sender, to.address, is_draft=True)
            who = [to.address, to.student.name, to.student.id]
            figures = [message.figures.get(label, "") for label in labels]
            headline, sentences = message.headline, message.sentences
            if at_home := message.for_guardians if to.guardian else None:
                missing = ", ".join(f"{item} ({how})" for item, how in at_home.missing.items())
                headline = at_home.headline
                sentences = [*at_home.sentences, missing and f"Missing work: {missing}."]
            page = message.page
            if content.changes:
                own = f"{REPORTS}{name.removesuffix('.eml')}.html"
                yield own, content.report()
                page, sentences = f"{PREVIEW}/{own}", [*content.changes.sentences(), *sentences]
            text = " ".join(filter(None, [*sentences, message.note]))
            report = str((self._folder.path / page).absolute())
            rows.append([*who, content.subject, headline, *figures, text, report])
        sheet = delimited((map(as_text, row) for row in rows), Dialect(encoding="utf_8_sig"))
        yield "mail-merge.csv", sheet

    def _standings(self) -> tuple[History, list[Recipient]]:
        """Read the record. Stop if a round that may be another course's affects who is mailed."""
        request = self._request
        history = read_history(self._course, request.formerly, separate=request.separate)
        recipients = Standings(request, history).recipients
        if not history.unclear:
            return history, recipients
        pairs = zip(recipients, Standings(request, history.with_unclear()).recipients, strict=True)
        affected = [one.who for one, other in pairs if one.status != other.status]
        if affected:
            latest = history.unclear[-1].round
            problem = (
                f"It is not clear whether this is the course of the round '{latest.path.name}'."
                f" That decides whether {listed(affected, 4)} should get a message."
            )
            fix = (
                f'If it is, add `formerly="{latest.course.title}"`. If it is another, add '
                "`separate`. A 'course' title of its own in each policy settles it for good."
            )
            raise MailError.at(self._folder.path, problem, fix)
        return history, recipients

    def _start_round(self, history: History, parcels: Sequence[Parcel]) -> Path:
        copies = ((parcel.name, parcel.message()) for parcel in parcels)
        files = chain(copies, self._openings.for_the_record(each.recipient for each in parcels))
        own = [past.round for past in history.own]
        return record.start_round(
            history.course, self._folder, files, continues=own, apart_from=history.apart
        )

    def _deliver(self, transport: Transport, per_minute: float, notify: Notify) -> Delivery:
        kept_in, spool = None, Spool()
        stopped_by: MailError | KeyboardInterrupt | None = None
        if not self.owed:
            self.keep_decisions(notify=notify)
        with record.sending_lock(notify):
            # Another run may have sent some of these since they were listed.
            history, now = self._standings()
            due = [
                at
                for at, (shown, current) in enumerate(zip(self.recipients, now, strict=True))
                if shown.status == current.status == "owed" and shown.attempts == current.attempts
            ]
            try:
                if parcels := [self._parcel(at, spool) for at in due]:
                    transport.open()
                    kept_in = self._start_round(history, parcels)
                    clear_preview(self._folder.path)
                    Courier(transport, kept_in, per_minute).send(parcels, notify)
            except (MailError, KeyboardInterrupt) as error:
                if kept_in is None:
                    raise
                stopped_by = error
            finally:
                transport.close()
            logged = {(x.id, x.address): x for x in record.read_log(kept_in)} if kept_in else {}
        after = Standings(self._request._replace(resend=()), history).recipients
        for at in due:
            entry = logged.get((now[at].student.id, now[at].address))
            if entry is None or entry.outcome == "deferred":
                after[at] = now[at]._replace(detail=entry.detail if entry else "not tried")
            else:
                after[at] = now[at]._replace(status=entry.outcome, detail=entry.detail)
        sent = listing.with_status("sent", [after[at] for at in due])
        return Delivery(sent, after, kept_in, stopped_by, len(sent) == len(due))

    def _parcel(self, at: int, spool: Spool) -> Parcel:
        recipient = self.recipients[at]
        message = build_message(self._contents[at], self._sender, recipient.address)
        return Parcel(recipient, f"messages/{self._file_name(recipient)}", spool.keep(message))

    def _file_name(self, to: Recipient) -> str:
        stem = Path(self._folder.outbox.messages[to.row].page).stem
        return f"{stem}-guardian-{to.guardian}.eml" if to.guardian else f"{stem}.eml"

    def _required_sender(self) -> Sender:
        if self._sender is None:
            fix = 'Add `sender="Your Name <you@example.edu>"`. It is remembered.'
            raise MailError.at(Place("", argument="sender"), "There is no sender yet.", fix)
        return self._sender

    def _transport(self, notify: Notify, ask_password: AskPassword | None) -> Transport:
        account, sender = self.account, self._required_sender().address
        if account.graph:
            return Graph(account.graph, account.tenant, sender, notify)
        if account.smtp:
            return Smtp(account.smtp, sender, account.user or sender, ask_password)
        fix = "Add `smtp=HOST:PORT` or, for Microsoft 365, `graph=CLIENT_ID`. It is remembered."
        raise MailError.at(Place("", argument="smtp"), "There is no mail server yet.", fix)
