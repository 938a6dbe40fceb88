"""Builds each message: text, mail-safe HTML, a chart and the full report."""

import email.header
import email.utils
from email.message import EmailMessage
from email.policy import EmailPolicy
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import MailError, Place
from bayesgrade_xl.mail import picture
from bayesgrade_xl.mail.addresses import Sender, one_line
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.recipients import name_and_id
from bayesgrade_xl.mail.spool import Spool, Spooled
from bayesgrade_xl.render.numbers import chance
from bayesgrade_xl.render.templating import Templates

MOST_HTML_BYTES = 100_000
"""Gmail cuts a message short near this size."""
ATTACHMENT = "report.html"

_LEAST_CHANCE = 0.005
_CHART_ID = "chart@bayesgrade.invalid"


class _Policy(EmailPolicy):
    """Parses each MIME header once. All messages have the same ones, and parsing is slow."""

    header_max_count = lru_cache(EmailPolicy.header_max_count)
    header_store_parse = lru_cache(EmailPolicy.header_store_parse)


_POLICY = _Policy(linesep="\r\n", cte_type="7bit")


class Bar(NamedTuple):
    """One row of the table of chances."""

    label: str
    chance: str
    percent: int


class Content(NamedTuple):
    """A message without its sender and recipient."""

    subject: str
    text: Spooled
    html: Spooled
    chart: Spooled | None
    report: Spooled


class _Header(NamedTuple):
    """A header that is already encoded, and that `EmailMessage` writes as it is.

    Given a plain string, it would decode any `=?utf-8?...?=` in it, even to a line break.
    """

    name: str
    encoded: str

    def fold(self, *, policy: EmailPolicy) -> str:
        return f"{self.name}: {self.encoded}{policy.linesep}"


class Composer:
    """Renders the messages of one folder."""

    def __init__(self, folder: GradedFolder, templates: Path | None, signature: str) -> None:
        self._folder, self._signature = folder, signature
        if templates is None and folder.outbox.templates:
            templates = Path(folder.outbox.templates)
        self._templates = Templates(templates)
        self._spool = Spool()

    def content(self, row: int) -> Content:
        """Render one student's message."""
        outbox, message = self._folder.outbox, self._folder.outbox.messages[row]
        drawn = picture.draw(outbox.chart, row) if outbox.chart else None
        variables = {
            "title": outbox.title,
            "subject": outbox.subject,
            "student": message.student,
            "headline": message.headline,
            "sentences": message.sentences,
            "figures": message.figures,
            "note": message.note,
            "chances": self._chances(row),
            "chart": self._chart(drawn),
            "attachment": ATTACHMENT,
            "sender": self._signature,
        }
        subject, text, html = (
            self._templates.render(f"mail/{name}", variables)
            for name in ("subject.txt", "message.txt", "message.html")
        )
        if len(html.encode()) > MOST_HTML_BYTES:
            problem = f"The message is over {MOST_HTML_BYTES // 1000} KB, so Gmail would cut it."
            place = Place(name_and_id(message.student), self._folder.path / message.page)
            raise MailError.at(place, problem, "Shorten the note or template.")
        keep = self._spool.keep
        return Content(
            one_line(subject)[:200],
            keep(text.encode()),
            keep(html.encode()),
            keep(drawn.png) if drawn and f"cid:{_CHART_ID}" in html else None,
            keep(self._folder.page(row)),
        )

    def _chances(self, row: int) -> dict[str, object] | None:
        if (chances := self._folder.outbox.chances) is None:
            return None
        bars = [
            Bar(label, chance(value), max(round(100 * value), 1))
            for label, value in zip(chances.labels, chances.values[row].tolist(), strict=True)
            if value >= _LEAST_CHANCE
        ]
        table = {"title": chances.title, "explanation": chances.explanation, "bars": bars}
        return dict(table) if bars else None

    def _chart(self, drawn: picture.Picture | None) -> dict[str, object] | None:
        if not (drawn and (chart := self._folder.outbox.chart)):
            return None
        return {
            "title": chart.title,
            "source": f"cid:{_CHART_ID}",
            "labels": drawn.labels,
            "has_every_label": drawn.has_every_label,
            **chart.legend._asdict(),
            "mark": chart.mark.label if chart.mark else "",
        }


def build_message(
    content: Content, sender: Sender | None, address: str, *, is_draft: bool = False
) -> bytes:
    """Return the whole message. The addresses must have passed `read_address`.

    The student's name is in no header, unless the instructor's own subject line has it.
    """
    headers = {
        "From": sender and _from(sender),
        "To": address,
        "Subject": _header_text(content.subject, "Subject"),
        "Date": email.utils.formatdate(localtime=True),
        "Message-ID": sender and email.utils.make_msgid(domain=sender.address.partition("@")[2]),
        "X-Unsent": "1" if is_draft else "",
        "MIME-Version": "1.0",
    }
    message = EmailMessage(_POLICY)
    for name, value in headers.items():
        if value:
            message[name] = _Header(name, value)
    message.set_content(content.text().decode(), cte="quoted-printable")
    message.add_alternative(content.html().decode(), "html", cte="quoted-printable")
    if content.chart:
        _, html = message.iter_parts()
        html.add_related(
            content.chart(),
            "image",
            "png",
            cid=f"<{_CHART_ID}>",
            disposition="inline",
            filename="chart.png",
        )
        html.set_param("type", "text/html")
    message.add_attachment(
        content.report(), "text", "html", filename=ATTACHMENT, params={"charset": "utf-8"}
    )
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"=_part{number}")  # neither encoding can produce "=_"
    return message.as_bytes()


def _from(sender: Sender) -> str:
    if sender.name.isascii():
        return email.utils.formataddr(sender)
    return f"{_header_text(sender.name, 'From')} <{sender.address}>"


def _header_text(text: str, name: str) -> str:
    # Text that looks like an encoded word is encoded too, or a reader would decode it.
    charset = "us-ascii" if text.isascii() and "=?" not in text else "utf-8"
    return email.header.Header(text, charset, header_name=name).encode(linesep="\r\n")
