"""Names items for a policy, so that each name or pattern means just the columns intended."""

from collections.abc import Collection, Iterator, Sequence

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.item_names import ITEM_NUMBER, kind_of
from bayesgrade_xl.gradebook import Column, Role

_LONGEST = 400


class ItemNamer:
    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns, self._finder = columns, Finder(columns)

    def exactly(self, at: int, allowed: Collection[int] = ()) -> str:
        """Return a name for one column, which means no other but those allowed."""
        column = self.columns[at]
        spellings = [" ".join(text.split()) for text in (column.name, column.heading)]
        # A full-width star matches a plain one in a heading, without being a wildcard.
        spellings += [text.replace("*", "＊") for text in spellings]
        spellings = [text[:_LONGEST] + "*" * (len(text) > _LONGEST) for text in spellings if text]
        fitting = (text for text in spellings if at in self._meant(text) <= {at, *allowed})
        return next(fitting, spellings[-1])

    def patterns(self, members: Sequence[int], set_aside: Collection[int] = ()) -> list[str]:
        """Return few patterns for the columns, which next week's columns are likely to fit.

        A pattern may also fit the columns that another key sets aside.
        """
        wanted, left, chosen = set(members), set(members), []
        for at in members:
            if at not in left:
                continue
            for pattern, fewest in _generalisations(" ".join(self.columns[at].name.split())):
                meant = self._meant(pattern) - set(set_aside)
                is_sure = not any(self.columns[each].doubt for each in meant)
                if at in meant and meant <= wanted and len(meant) >= fewest and is_sure:
                    break
            else:
                pattern = self.exactly(at, wanted)
            chosen.append(pattern)
            left -= self._meant(pattern)
        return chosen

    def _meant(self, pattern: str) -> set[int]:
        found, named = self._finder.matching(pattern), self._finder.named(pattern)
        return {at for at in found if at in named or self.columns[at].role is not Role.SUMMARY}


def _generalisations(name: str) -> Iterator[tuple[str, int]]:
    """Yield patterns for a name, each with the fewest items that make it more than chance."""
    if len(name) > _LONGEST:
        return
    if number := ITEM_NUMBER.search(name):
        before, after = name[: number.start()], name[number.end() :]
        is_word = sum(map(str.isalpha, before)) > 1 and not any(map(str.isdigit, before))
        if is_word:
            yield before + "*", 1 if kind_of(before) else 2
        if is_word or sum(map(str.isalpha, after)) > 2:
            yield ITEM_NUMBER.sub("*", name), 2
    first, *others = name.split(" ")
    if others and len(first) > 2:
        yield f"{first} *", 2 if kind_of(first) else 3
    if others and kind_of(others[-1]):
        yield f"* {others[-1]}", 2
