"""Compares names as people type them: whatever the case, spacing or Unicode form."""

import unicodedata
from fnmatch import fnmatchcase
from itertools import groupby


def fold(name: str) -> str:
    """Return the form in which two spellings of one name are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matches(pattern: str, name: str) -> bool:
    """Say whether a folded name fits a folded pattern, in which only `*` is special."""
    return fnmatchcase(name, pattern.replace("[", "[[]").replace("?", "[?]"))


def natural(name: str) -> tuple[str, ...]:
    """Return a sort key that puts 'HW 2' before 'HW 10'."""
    runs = ("".join(run) for _, run in groupby(fold(name), str.isdecimal))
    return tuple(run.zfill(12) if run.isdecimal() else run for run in runs)
