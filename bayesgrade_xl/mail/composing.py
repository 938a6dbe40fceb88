"""Builds each message: text, mail-safe HTML, a chart and the full report."""

import base64
import binascii
import email.header
import email.utils
import secrets
from pathlib import Path
from typing import NamedTuple

from bayesgrade_xl.errors import MailError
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


class Bar(NamedTuple):
    """One row of the table of chances."""

    label: str
    chance: str
    percent: int


class Content(NamedTuple):
    """A message without its sender and recipient."""

    subject: str
    text: str
    mime: Spooled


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
            raise MailError.at(
                name_and_id(message.student), problem, "Shorten the note or template."
            )
        page = _text_part("html", html)
        if drawn and f"cid:{_CHART_ID}" in html:
            headers = (
                f'Content-ID: <{_CHART_ID}>\nContent-Disposition: inline; filename="chart.png"'
            )
            chart = _file_part(f"image/png\n{headers}", drawn.png)
            page = _multipart('related; type="text/html"', page, chart)
        report = _file_part(
            f'text/html; charset="utf-8"\nContent-Disposition: attachment; filename="{ATTACHMENT}"',
            self._folder.page(row),
        )
        mime = _multipart(
            "mixed", _multipart("alternative", _text_part("plain", text), page), report
        )
        return Content(
            one_line(subject)[:200], text, self._spool.keep(mime.replace(b"\n", b"\r\n"))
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
            **dict(zip(("dots", "line", "band"), chart.legend, strict=True)),
            "mark": chart.mark[0] if chart.mark else "",
        }


def addressed(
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
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return lines.encode("ascii") + content.mime()


def _from(sender: Sender) -> str:
    if sender.name.isascii():
        return email.utils.formataddr(sender)
    return f"{_header_text(sender.name, 'From')} <{sender.address}>"


def _header_text(text: str, name: str) -> str:
    # Text that looks like an encoded word is encoded too, or a reader would decode it.
    charset = "us-ascii" if text.isascii() and "=?" not in text else "utf-8"
    return email.header.Header(text, charset, header_name=name).encode(linesep="\r\n")


# The parts are joined here because EmailMessage takes longer than all the rest of a message.
def _multipart(kind: str, *parts: bytes) -> bytes:
    boundary = f"=_{secrets.token_hex(8)}"  # neither encoding can produce "=_"
    start = f'Content-Type: multipart/{kind};\n boundary="{boundary}"\n'.encode()
    return f"\n--{boundary}\n".encode().join([start, *parts]) + f"\n--{boundary}--\n".encode()


def _text_part(kind: str, text: str) -> bytes:
    headers = f'Content-Type: text/{kind}; charset="utf-8"\n'
    body = binascii.b2a_qp(b"\n".join(text.encode().splitlines()) + b"\n")
    return f"{headers}Content-Transfer-Encoding: quoted-printable\n\n".encode() + body


def _file_part(kind: str, data: bytes) -> bytes:
    headers = f"Content-Type: {kind}\nContent-Transfer-Encoding: base64\n\n"
    return headers.encode() + base64.encodebytes(data)
