"""Judges whether two lists mean the same people by their names, which may be written otherwise.

Case, accents, punctuation and the order of the words never make two names differ.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

from bayesgrade_xl.names import fold

# Unicode does not decompose these into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i"}
    | {"æ": "ae", "œ": "oe", "þ": "th", "'": "", "’": ""}
)
# A nickname may come from inside a name, like Lexi from Alexis. Ian is inside Brian by chance.
_SHORTEST_INNER_NICKNAME = 4


class Name(NamedTuple):
    words: tuple[str, ...]
    """In lower case and without accents. `Lee, Ann` becomes `("ann", "lee")`."""
    section: str = ""
    """Tells namesakes apart. Give it only if both lists mean the same kind of section."""

    @classmethod
    def of(cls, written: str, section: str = "") -> Self:
        return cls(_plain_words(written), fold(section))


class Fit(NamedTuple):
    """How well two names fit. Fits compare as tuples, and the greater is the better."""

    same_name: bool
    """They differ at most in order and spacing, like `Xiaoyu Wang` and `Wang Xiao Yu`."""
    shared_words: float
    """An initial or a short form counts as half a word."""
    same_order: bool
    same_section: bool


class BetterFit(NamedTuple):
    """A name that is paired with `match` in the other list, but fits `rival` there better."""

    at: int
    match: int
    rival: int


def name_words(written: str) -> frozenset[str]:
    """Return a key that is equal for `Núñez, Inés` and `Ines Nunez`."""
    return frozenset(_plain_words(written))


def fit(one: Name, other: Name) -> Fit:
    """Measure how well two names fit. If they have nothing in common, every field is false."""
    ours, theirs = set(one.words), set(other.words)
    shortened = sum(any(_is_nickname(a, b) for b in theirs - ours) for a in ours - theirs)
    joined, other_joined = "".join(one.words), "".join(other.words)
    is_rotated = len(joined) == len(other_joined) and joined in 2 * other_joined
    same_name = bool(ours) and (ours == theirs or is_rotated)
    shared_words = len(ours & theirs) + min(shortened, len(theirs - ours)) / 2
    same_section = same_name and bool(one.section) and one.section == other.section
    return Fit(same_name, shared_words, same_name and joined == other_joined, same_section)


def agree(one: str, other: str) -> bool:
    """Say whether one name only adds to the other, as Samuel J. Lee does to Sam Lee."""
    return one == other or _agree(Name.of(one), Name.of(other))


def are_strangers(one: str, other: str) -> bool:
    """Say whether two whole names in the same alphabet have nothing in common."""
    if one == other:
        return False
    ours, theirs = Name.of(one), Name.of(other)
    same_alphabet = "".join(ours.words).isascii() == "".join(theirs.words).isascii()
    are_whole = len(ours.words) > 1 and len(theirs.words) > 1
    return same_alphabet and are_whole and not any(fit(ours, theirs))


def better_fits(
    names: Sequence[Name], others: Sequence[Name], pairs: Sequence[tuple[int, int]]
) -> Iterator[BetterFit]:
    """Yield each of `names` that seems to be paired with the wrong one of `others`.

    `pairs` holds a position in each list, for the entries that an id or an address has joined.
    To check the other list's names too, call this again with the lists exchanged.
    """
    unlike = [(at, match) for at, match in pairs if names[at] != others[match]]
    if not unlike:
        return
    index = _Index(others)
    partners: dict[int, list[Name]] = defaultdict(list)
    for at, match in pairs:
        partners[match].append(names[at])
    order_matters = _are_in_one_order(names, others, pairs)
    for at, match in unlike:
        name, own = names[at], others[match]
        to_own = fit(name, own)
        for rival in sorted(index.rivals(name, own) - {match}):
            to_rival = fit(name, others[rival])
            if not order_matters:
                to_rival = to_rival._replace(same_order=to_own.same_order)
            kept = (_keeps(partner, others[rival], name, own) for partner in partners[rival])
            if to_rival > to_own and not any(kept):
                yield BetterFit(at, match, rival)
                break


class _Index:
    """Finds the few names worth comparing, so that a large class is not compared pair by pair."""

    def __init__(self, names: Sequence[Name]) -> None:
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._by_letters: dict[str, list[int]] = defaultdict(list)
        for at, name in enumerate(names):
            self._by_letters[_letters(name)].append(at)
            for word in set(name.words):
                self._by_word[word].append(at)

    def rivals(self, name: Name, own: Name) -> set[int]:
        """Return the names that might fit `name` better than `own` does."""
        if not (name.words and own.words):
            return set()
        found = set(self._by_letters[_letters(name)])
        shared = set(name.words) & set(own.words)
        if shared != set(name.words):
            # A rival has a word that `own` lacks, or else all that it shares, so also the rarest.
            rarest = sorted(shared, key=lambda word: (len(self._by_word[word]), word))[:1]
            for word in (*set(name.words) - shared, *rarest):
                found.update(self._by_word[word])
        return found


def _are_in_one_order(
    names: Sequence[Name], others: Sequence[Name], pairs: Sequence[tuple[int, int]]
) -> bool:
    """Say whether both lists put the family name at the same end, going by the unique names."""
    bearers = Counter(map(_letters, others))
    orders = Counter(
        "".join(names[at].words) == "".join(others[match].words)
        for at, match in pairs
        if len(names[at].words) > 1
        and (letters := _letters(names[at])) == _letters(others[match])
        and bearers[letters] == 1
    )
    return orders[True] >= orders[False]


def _keeps(partner: Name, rival: Name, name: Name, own: Name) -> bool:
    """Say whether the rival belongs with its own partner, although `name` fits it too."""
    held, claimed = fit(partner, rival), fit(name, rival)
    if held != claimed:
        return held > claimed
    if fit(partner, own) > fit(name, own):
        return False  # exchanging the two would improve one pair and not harm the other
    # Alex may be short for both Alexander and Alexis, but Minh is not short for Linh.
    words = set(name.words)
    return _agree(name, own) or len(words & set(rival.words)) <= len(words & set(own.words))


@lru_cache(maxsize=1 << 15)
def _plain_words(written: str) -> tuple[str, ...]:
    family, _, given = fold(written).partition(",")
    letters = unicodedata.normalize("NFD", f"{given} {family}").translate(_PLAIN_LETTERS)
    bare = (each for each in letters if not unicodedata.combining(each))
    spaced = "".join(" " if unicodedata.category(each)[0] in "PS" else each for each in bare)
    return tuple(spaced.split())


def _letters(name: Name) -> str:
    return "".join(sorted("".join(name.words)))


def _is_nickname(one: str, other: str) -> bool:
    short, long = (one, other) if len(one) < len(other) else (other, one)
    return short in long if len(short) >= _SHORTEST_INNER_NICKNAME else long.startswith(short)


def _agree(one: Name, other: Name) -> bool:
    ours, theirs = set(one.words) - set(other.words), set(other.words) - set(one.words)
    return any(
        all(any(a.startswith(b) or b.startswith(a) for b in longer) for a in shorter)
        for shorter, longer in ((ours, theirs), (theirs, ours))
    )
