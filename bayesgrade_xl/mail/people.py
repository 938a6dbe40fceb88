"""Compares people's names, and finds the students of one round in another."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from bayesgrade_xl.names import fold


class Person(NamedTuple):
    """What a student is recognised by."""

    id: str
    name: str
    address: str


@lru_cache(maxsize=1 << 15)
def name_words(name: str) -> tuple[str, ...]:
    """Return a name's words without case or accents, and 'Lee, Ann' as 'ann', 'lee'."""
    letters = unicodedata.normalize("NFD", fold(name))
    unaccented = "".join(each for each in letters if not unicodedata.combining(each))
    family, _, given = re.sub("['’]", "", unaccented).partition(",")
    return tuple(re.findall(r"[^\s,.()\"-]+", f"{given} {family}"))


def pair_people(earlier: Sequence[Person], now: Sequence[Person]) -> dict[int, int]:
    """Return the place in `now` of each earlier student who is still there.

    An id alone comes last: another export may hold another kind of id, or number its rows anew.
    """
    if earlier == now:
        return {at: at for at in range(len(now))}

    def name(person: Person) -> frozenset[str]:
        return frozenset(name_words(person.name))

    def may_be_one(one: Person, other: Person) -> bool:
        return not (name(one) and name(other) and name(one).isdisjoint(name(other)))

    keys: list[Callable[[Person], Hashable]] = [
        lambda person: (fold(person.id), name(person)),
        name,
        lambda person: person.address and (fold(person.id), person.address.lower()),
        lambda person: person.address.lower(),
    ]
    pairs: dict[int, int] = {}

    def unpaired(key: Callable[[Person], Hashable]) -> dict[int, int]:
        taken = set(pairs.values())
        there = _unique({at: key(each) for at, each in enumerate(earlier) if at not in pairs})
        here = _unique({at: key(each) for at, each in enumerate(now) if at not in taken})
        return {at: here[value] for value, at in there.items() if value in here}

    for key in keys:
        pairs |= unpaired(key)
    by_id = unpaired(lambda person: fold(person.id))
    return pairs | {old: new for old, new in by_id.items() if may_be_one(earlier[old], now[new])}


def _unique(values: dict[int, Hashable]) -> dict[Hashable, int]:
    counts = Counter(values.values())
    return {value: at for at, value in values.items() if value and counts[value] == 1}
