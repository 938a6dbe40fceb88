"""Turns a table's bytes into text, and stops where they could spell a name in two ways.

A file does not record which Windows encoding it is in, and a few names are too little for a
library to tell: the same bytes are Dvořák in Prague and Dvoøák in Oslo. So a file that is not
Unicode needs the policy's `encoding`, unless it keeps to the commonest Western letters.
"""

import re
from pathlib import Path

from bayesgrade_xl.errors import GradebookError, Place
from bayesgrade_xl.files import Text, text_in

# The other Latin encodings have the same letter at each of these bytes, or a rare one. The
# exceptions are â, à, ë and î, which are Baltic ā, ą, ė and ī, but too common to stop for.
_COMMON = "áâäàåéëíîóôöúüßšžÁÂÄÀÅÉËÍÎÓÔÖÚÜŠŽ€‘’“”„–—…•°§©®±µ·«»×\xa0"
# The bytes of ñ, ç and ã are also ń, ē and ă, which hardly ever come before these vowels.
_BEFORE_A_VOWEL = "[ñÑ][aeiouáéíóúAEIOUÁÉÍÓÚ]|[çÇ][aouãAOUÃ]|[ãÃ][oeOE]"
# Cyrillic or Chinese would give a run of accents, and an old Mac's ä or é a capital in mid-word.
_MISREAD = "[À-ÿ]{4}|[a-z][ŠŽ]"
_IN_DOUBT = re.compile(rf"(?!{_BEFORE_A_VOWEL})[^\0-\x7f{_COMMON}]|{_MISREAD}")
_OFFERED = ("windows-1252", "windows-1250", "windows-1254", "windows-1257", "windows-1251")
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
    western = data.decode("cp1252", "replace")
    doubt = _IN_DOUBT.search(western)
    if doubt is None or (text and "\0" in western):  # The caller refuses a binary file as such.
        return Text(western, "cp1252")
    raise _ambiguous(data, path, doubt.start())


def _ambiguous(data: bytes, path: Path, at: int) -> GradebookError:
    """Make the error that shows how each encoding reads the cell around a byte."""
    cell = re.split(rb'[,;\t|"\r\n]', data[max(at - 20, 0) : at])[-1]
    cell += re.split(rb'[,;\t|"\r\n]', data[at : at + 20])[0]
    readings: dict[str, str] = {}
    for encoding in _OFFERED:
        readings.setdefault(cell.decode(encoding, "replace"), encoding)
    shown = ", ".join(f"{reading!r} in {encoding}" for reading, encoding in readings.items())
    line = len(data[: at + 1].splitlines())
    return GradebookError.at(
        Place(f"{path.name}, line {line}", path, line=line),
        f"The file is not Unicode, and does not say which letters it means. This is {shown}.",
        f"{_SAVE_AS} A gradebook's policy can instead name the one that is right, like "
        "encoding: windows-1252.",
    )
