"""Writes the drafts and the mail-merge sheet."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bayesgrade_xl.mail.addresses import Sender
from bayesgrade_xl.mail.composing import Content, build_message
from bayesgrade_xl.mail.graded_folder import GradedFolder
from bayesgrade_xl.mail.recipients import Recipient
from bayesgrade_xl.output.folder import keep_edits, write_folder
from bayesgrade_xl.output.outbox import PREVIEW, clear_preview
from bayesgrade_xl.spreadsheet.delimited import as_text, delimited
from bayesgrade_xl.spreadsheet.grid import Dialect

MERGE_SHEET = "mail-merge.csv"


def write_preview(
    folder: GradedFolder,
    recipients: Sequence[Recipient],
    contents: Mapping[int, Content],
    sender: Sender | None,
) -> Path:
    """Replace the preview, and return its folder.

    Drafts and the sheet can be sent by hand, so a held message has no recipient and no row.
    """
    keep_edits(folder.path / PREVIEW)
    clear_preview(folder.path)
    files = _files(folder, recipients, contents, sender)
    write_folder(folder.path / PREVIEW, files, (), with_reports=True)
    return folder.path / PREVIEW


def _files(
    folder: GradedFolder,
    recipients: Sequence[Recipient],
    contents: Mapping[int, Content],
    sender: Sender | None,
) -> Iterator[tuple[str, bytes]]:
    messages = folder.outbox.messages
    labels = list(dict.fromkeys(label for message in messages for label in message.figures))
    rows = [["Email", "Name", "ID", "Subject", "Headline", *labels, "Message", "Report"]]
    for row, content in contents.items():
        recipient, message = recipients[row], messages[row]
        name = f"{Path(message.page).stem}.eml"
        if recipient.status != "owed":
            yield f"held/{name}", build_message(content, sender, "")
            continue
        yield name, build_message(content, sender, recipient.address, is_draft=True)
        rows.append(
            [
                recipient.address,
                message.student.name,
                message.student.id,
                content.subject,
                message.headline,
                *(message.figures.get(label, "") for label in labels),
                " ".join(filter(None, [*message.sentences, message.note])),
                str((folder.path / message.page).absolute()),
            ]
        )
    sheet = delimited((map(as_text, row) for row in rows), Dialect(encoding="utf_8_sig"))
    yield MERGE_SHEET, sheet
