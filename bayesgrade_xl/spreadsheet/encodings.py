"""Turns a table's bytes into text, and stops where they could spell a name in two ways.

A file does not record which Windows encoding it is in, and a few names are too little for a
library to tell: the same bytes are Dvořák in Prague and Dvoøák in Oslo.
"""

import re
from pathlib import Path

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.files import Text, text_in

# These are the same in the Western, Central European and Turkish encodings, or nearly unused in
# the other two. The ñ and ã are Polish ń and Romanian ă, which do not stand before these vowels.
_SAFE = "áâäàåçéëíîóôöúüßšžÁÂÄÀÅÇÉËÍÎÓÔÖÚÜŠŽ€‘’“”„–—…•°§©®±µ·«»×\xa0"
_IN_DOUBT = (
    rf"[^\0-\x7f{_SAFE}ñÑãÃ]|[ñÑ](?![aeiouáéíóúAEIOUÁÉÍÓÚ])|[ãÃ](?![oeOE])"
    r"|[À-ÿ]{4}|[a-z][ŠŽ]"  # another alphabet; the é and ä of an old Mac
)
_LIKELY = ("windows-1252", "windows-1250", "windows-1254", "windows-1251")
_SAVE_AS = "Open it in a spreadsheet program, and save it as 'CSV UTF-8'."


def decode_table(data: bytes, path: Path, declared: str | None) -> Text:
    """Return the text. The declared encoding is for a file that is not Unicode."""
    text = text_in(data)
    if text and text.encoding != "cp1252":
        return text
    if declared:
        try:
            return Text(data.decode(declared), declared)
        except ValueError:
            fix = f"Correct the policy's 'encoding'. Or: {_SAVE_AS}"
            raise GradebookError.at(path, f"Is neither Unicode nor {declared}.", fix) from None
    if text and ("\0" in text.text or not (doubt := re.search(_IN_DOUBT, text.text))):
        return text
    at = doubt.start() if text and doubt else len(re.split(rb"[\x80-\xff]", data, maxsplit=1)[0])
    word = re.split(rb'[,;\t|"\r\n]', data[max(at - 20, 0) : at])[-1]
    word += re.split(rb'[,;\t|"\r\n]', data[at : at + 20])[0]
    readings = {word.decode(name, "replace"): name for name in reversed(_LIKELY)}
    shown = ", ".join(f"{reading!r} in {name}" for reading, name in reversed(readings.items()))
    raise GradebookError.at(
        f"{path.name}, line {len(data[: at + 1].splitlines())}",
        f"The file is not Unicode, and does not say which letters it means. This is {shown}.",
        f"{_SAVE_AS} A gradebook's policy can instead name the one that is right, like "
        "encoding: windows-1252.",
    )
