"""`outbox.json`: the messages that an output folder holds, as `email` finds them."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.output.folder import MANIFEST, read_manifest
from bayesgrade_xl.version import __version__

OUTBOX = "outbox.json"
PREVIEW = "email"
FORMAT_VERSION = 1
EXCUSED = -np.inf


class Message(NamedTuple):
    """What one student, or their family, is told. All text is plain."""

    student: Student
    page: str
    """Their full page, as a path in the folder. It is attached."""
    headline: str
    sentences: Sequence[str]
    figures: Mapping[str, str]
    """A small table of labels and values as shown."""
    own_results: str = ""
    """Whatever calls for a new message when it changes, besides their scores and the note.

    It must not depend on classmates, the title or the wording.
    """
    note: str = ""
    holds: Mapping[str, str] | None = None
    """Each reason to hold it back until released, and its particulars for the instructor."""


class Chances(NamedTuple):
    """A table of bars."""

    title: str
    labels: Sequence[str]
    values: Floats
    """Messages by labels, from 0 to 1. A row of NaN has no table."""
    explanation: str = ""


class Chart(NamedTuple):
    """Dots, and a line in a band. Arrays are messages by steps, NaN where there is nothing."""

    title: str
    steps: Sequence[str]
    legend: tuple[str, str, str]
    """What the dots, the line and the band are."""
    dots: Floats
    line: Floats
    low: Floats
    high: Floats
    mark: tuple[str, float] | None = None
    """A labelled level, such as a benchmark."""


class Decided(NamedTuple):
    """One of the instructor's decisions for a student, such as an excusal."""

    kind: str
    item: str
    """Empty if it is about the whole grade."""


class Origin(NamedTuple):
    """What the gradebook and the policy state about which course and items these are."""

    file: str = ""
    """A digest of the gradebook's path."""
    sheet: str = ""
    item_ids: Sequence[str] = ()
    """The LMS's id of each item, or an empty text."""
    other_names: Mapping[str, Sequence[str]] = {}
    """All the names that `same_item` gives an item, by each of them, folded."""


class Outbox(NamedTuple):
    """One message for each student who is to get one."""

    title: str
    title_is_given: bool
    """False if it only comes from a file's name, and so says nothing of which course this is."""
    subject: str
    """What follows the title, such as 'your grade report'."""
    messages: Sequence[Message]
    items: Sequence[str]
    scores: Floats
    """Messages by items: each score that counts, EXCUSED, or NaN."""
    policy_text: str
    chances: Chances | None = None
    chart: Chart | None = None
    final: bool = False
    """Final results are news even to a student whose figures have not changed."""
    templates: str | None = None
    """From `mail_templates`."""
    withdrawn: Sequence[Student] = ()
    """They get nothing, and nobody else's message may go to their address."""
    origin: Origin = Origin()
    decisions: Mapping[str, Sequence[Decided]] | None = None
    """By student id. None in a folder of release 0.1.0, and where there can be none."""


def stored_decisions(stored: Mapping[str, Any]) -> dict[str, list[Decided]] | None:
    """Return the `decisions` of an outbox or a round that was read from JSON."""
    if stored.get("decisions") is None:
        return None
    return {id_: [Decided(*each) for each in own] for id_, own in stored["decisions"].items()}


def outbox_file(outbox: Outbox) -> tuple[str, bytes]:
    """Return the file's name in the folder, and its contents."""
    versions = {"format_version": FORMAT_VERSION, "product_version": __version__}
    return OUTBOX, to_json(versions | outbox._asdict(), fallback=packed) + b"\n"


def mail_templates(own: Path | None) -> str | None:
    """Return the path of the user's own templates, if they include any for mail."""
    return str(own.resolve()) if own and (own / "mail").is_dir() else None


def packed(array: Floats) -> dict[str, Any]:
    """Return an array for JSON. As decimals it would cost more than all the rest of the file."""
    return {"shape": array.shape, "float32": base64.b64encode(array.astype("<f4").tobytes())}


def unpacked(stored: Mapping[str, Any]) -> Floats:
    """Return the array that was `packed`."""
    values = np.frombuffer(base64.b64decode(stored["float32"]), "<f4")
    return values.reshape(stored["shape"]).astype(float)


def clear_preview(folder: Path) -> None:
    """Remove the folder's draft messages, which must not outlive the results that they show."""
    preview = folder / PREVIEW
    names = read_manifest(preview).files
    for name in names:
        with suppress(OSError):
            (preview / name).unlink()
    # The manifest stays for as long as any file does, such as a sheet that is open in Excel.
    if names and not any((preview / name).exists() for name in names):
        with suppress(OSError):
            (preview / MANIFEST).unlink()
            for emptied in sorted({(preview / name).parent for name in names} | {preview})[::-1]:
                emptied.rmdir()
