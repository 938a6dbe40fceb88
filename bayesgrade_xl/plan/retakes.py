"""Tells an optional retake from an item, such as a final, that also replaces a lower score."""

import re
from collections.abc import Iterable

from bayesgrade_xl.names import fold

_SECOND_CHANCE = r"(?<![a-z])(?:re-?(?:take|sit|do|test)s?|make[- ]?ups?)(?![a-z])"


def is_named_like_a_retake(name: str, replaced: Iterable[str]) -> bool:
    """Say whether a stand-in's name calls it a second chance, or repeats the item's own name."""
    repeats = (rf"(?<!\w){re.escape(fold(each))}(?!\d)" for each in replaced if each[-1].isdigit())
    return any(re.search(pattern, fold(name)) for pattern in (_SECOND_CHANCE, *repeats))
