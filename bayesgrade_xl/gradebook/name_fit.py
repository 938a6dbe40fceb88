"""Judges whether two files mean the same person by their names, which may be written otherwise."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bayesgrade_xl.names import fold

_Words = frozenset[str]

# Unicode has no plain letter for these.
_PLAIN = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "\u0131": "i", "æ": "ae", "'": "", "’": ""})


def name_words(name: str) -> _Words:
    """Return a name's words, whatever their order, case and accents."""
    letters = unicodedata.normalize("NFD", fold(name)).translate(_PLAIN)
    if not letters.isascii():
        letters = "".join(each for each in letters if not unicodedata.combining(each))
    return frozenset(re.findall(r"\w+", letters))


def agree(one: str, other: str) -> bool:
    """Say whether one name only adds to the other, as Samuel J. Lee does to Sam Lee."""
    return one == other or _agree(name_words(one), name_words(other))


def are_strangers(one: str, other: str) -> bool:
    """Say whether two whole names in the same alphabet have nothing in common."""
    if one == other:
        return False
    ours, theirs = name_words(one), name_words(other)
    is_comparable = "".join(ours).isascii() == "".join(theirs).isascii()
    return is_comparable and min(len(ours), len(theirs)) > 1 and not _fit(ours, theirs)[0]


def better_fits(
    names: Sequence[str], others: Sequence[str], matches: Mapping[int, int]
) -> Iterator[tuple[int, int]]:
    """Yield each matched name, with one of the others that it fits better than its match."""
    unlike = [at for at, match in matches.items() if names[at] != others[match]]
    if not unlike:
        return
    ours, theirs = list(map(name_words, names)), list(map(name_words, others))
    owners = {match: at for at, match in matches.items()}
    bearers: dict[str, list[int]] = defaultdict(list)
    for number, words in enumerate(theirs):
        for word in words:
            bearers[word].append(number)
    for at in unlike:
        name, own = ours[at], theirs[matches[at]]
        if name == own or not own:
            continue
        own_fit, sought = _fit(name, own), name
        if name and (name < own or own < name):
            # A rival must have the common words too, so the rarest of them finds it.
            sought = name - own | {min(name & own, key=lambda word: len(bearers[word]))}
        for rival in sorted({number for word in sought for number in bearers[word]}):
            fit = _fit(name, theirs[rival])
            if fit[0] <= own_fit[0] and not (name == theirs[rival] and fit > own_fit):
                continue
            # A classmate who has a row of their own has no need of this one.
            taken = _fit(ours[owners[rival]], theirs[rival]) if rival in owners else (0.0, 0)
            if taken < fit or (taken == fit and not _agree(name, own)):
                yield at, rival
                break


def _starts(short: str, words: _Words) -> bool:
    return any(each.startswith(short) or short.startswith(each) for each in words)


def _fit(one: _Words, other: _Words) -> tuple[float, int]:
    """Count the words in common, a shortened one as half. Of equal fits, the leaner is better."""
    shortened = sum(_starts(word, other - one) for word in one - other)
    return len(one & other) + shortened / 2, -len(one ^ other)


def _agree(one: _Words, other: _Words) -> bool:
    return any(
        all(_starts(word, longer - shorter) for word in shorter - longer)
        for shorter, longer in ((one, other), (other, one))
    )
