"""The words that any gradebook may have for a score.

Any other word may be a remark about one student, so it is kept out of what others will read.
"""

import re
from collections.abc import Collection

from bayesgrade_xl.names import fold

_MEANINGS = {
    **dict.fromkeys(("complete", "completed", "done", "pass", "present"), "100%"),
    **dict.fromkeys(("missing", "not submitted"), "0"),
    **dict.fromkeys(("absent", "abs", "late", "incomplete", "inc", "fail"), "pending"),
}
# Alone, these may mean a grade that is held open, or a low mark that is not 0.
_OPPOSITES = {"incomplete": {"complete", "completed"}, "fail": {"pass"}, "absent": {"present"}}


def is_usual(word: str) -> bool:
    """Say whether a word is a letter, a sign or a common mark."""
    return fold(word) in _MEANINGS or bool(re.fullmatch(r"[^\W\d_][+-]?|\W+", word.strip()))


def guess_meanings(words: Collection[str]) -> dict[str, str]:
    """Return a meaning for each usual word, of these folded ones. In doubt it is `pending`."""
    return {
        word: "0" if _OPPOSITES.get(word, set()) & set(words) else _MEANINGS.get(word, "pending")
        for word in sorted(words)
        if is_usual(word) and word[0].isalpha()
    }
