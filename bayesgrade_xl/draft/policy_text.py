"""Writes a sketch as a short, commented policy."""

import math
from collections.abc import Collection, Iterator, Sequence

from bayesgrade_xl import headings
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.item_names import ITEM_NUMBER, kind_of, suggests_exams
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Column, Role
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.editing import Commented, new_policy

GUESSED = "guessed"

_BLANK_LINE = ("",)
_MISSING_AUTO = "missing: auto              # a blank is 0 once its item is marked; or skip, zero"
_LONGEST = 400


class _ItemNamer:
    """Names items for a policy, so that each name or pattern means just the columns intended."""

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

    def patterns(self, members: Sequence[int]) -> list[str]:
        """Return few patterns for the columns, which next week's columns are likely to fit."""
        wanted, left, chosen = set(members), set(members), []
        for at in members:
            if at not in left:
                continue
            for pattern, fewest in _generalisations(" ".join(self.columns[at].name.split())):
                meant = self._meant(pattern)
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


def policy_text(
    sketch: Sketch,
    columns: Sequence[Column],
    opening: Sequence[str],
    skips_blanks: bool = False,
    work_remains: bool = False,
) -> str:
    """Return the YAML, under the opening sentences as comments."""
    namer = _ItemNamer(columns)
    promise = "nobody gets less than the syllabus promised"
    policy: dict[str, object] = {
        "course": Commented(None, "the title that students see", above=[*opening, ""]),
        "official": Commented("higher", promise, below=[] if skips_blanks else [_MISSING_AUTO]),
    }
    if skips_blanks:
        effect = "as in Canvas's Current Score, until `grade --final`"
        other_way = "With `auto`, a blank counts as 0 once its item is plainly marked."
        policy["missing"] = Commented("skip", effect, below=[other_way])
    policy |= sketch.reading
    if work_remains:
        policy["forecast"] = Commented(True, "students see it once every `expected` is filled in")
    if sketch.letters:
        policy["letters"] = Commented(sketch.letters, f"{GUESSED}: from Canvas's letters")
    total = round(math.fsum(each.weight or 0 for each in sketch.groups if not each.is_on_top), 6)
    if total not in (0, 100):
        effect = "scaled up to 100" if total < 100 else "not scaled down"
        policy["total_weight"] = Commented(total, f"the weights below are {effect}")
    categories = _categories(sketch, namer, work_remains)
    policy["categories"] = Commented(categories, f"from {sketch.source}", above=_BLANK_LINE)
    return new_policy(policy | _about_columns(sketch, namer))


def _categories(sketch: Sketch, namer: _ItemNamer, work_remains: bool) -> dict[str, Commented]:
    by_points = [f"{GUESSED}: items count by their points, until you fill in every weight"]
    unplaced = [
        f"The group '{name}' has no items in this export. If it will count, add it with its "
        "`weight` and `expected`, and put in the other weights from your syllabus."
        for name in sketch.empty_groups
    ]
    unplaced += [
        f"'{namer.columns[at].name}' is named like a retake. Name it as `by` in a `replace` rule "
        "or, if everyone must do it, in a category."
        for at, original in sketch.retakes.items()
        if original is None
    ]
    taken = {fold(heading.removeprefix(headings.CATEGORY_PREFIX)) for heading in headings.FIXED}
    categories = {}
    for group in sketch.groups:
        keys = _category(group, namer, sketch.asks_for_weights)
        if suggests_exams(group.name, [namer.columns[at].name for at in group.members]):
            basis = f"{GUESSED}: from the names; only the forecast uses it"
            keys["kind"] = Commented("exam", basis)
        if work_remains:
            so_far = len(group.members) - len(group.extra_credit)
            question = f"how many items by the end of term? {so_far} so far"
            keys["expected"] = Commented(None, question)
        categories[_free_name(group.name, taken)] = Commented(
            keys,
            above=by_points if group is sketch.groups[0] and sketch.asks_for_weights else [],
            below=unplaced if group is sketch.groups[-1] else [],
        )
    return categories


def _category(group: Group, namer: _ItemNamer, asks_for_weight: bool) -> dict[str, object]:
    def marked(key: str, value: object) -> Commented:
        return Commented(value, f"{GUESSED}: {group.guesses[key]}" if key in group.guesses else "")

    items = _one_or_list(namer.patterns(group.members))
    keys: dict[str, object] = {"items": marked("items", items)}
    if group.weight is not None:
        keys["weight"] = marked("weight", group.weight)
    elif asks_for_weight:
        keys["weight"] = Commented(None, "its percentage of the course")
    if isinstance(group.within, dict):
        keys["within"] = {namer.exactly(at): Commented(share) for at, share in group.within.items()}
    elif group.within == "equal":
        keys["within"] = "equal"
    drops = {"drop_lowest": group.drop_lowest, "drop_highest": group.drop_highest}
    keys |= {key: count for key, count in drops.items() if count}
    if group.never_drop:
        keys["never_drop"] = _one_or_list([namer.exactly(at) for at in group.never_drop])
    if group.extra_credit:
        items = _one_or_list([namer.exactly(at) for at in group.extra_credit])
        keys["extra_credit"] = marked("extra_credit", group.is_on_top or items)
    return keys


def _about_columns(sketch: Sketch, namer: _ItemNamer) -> dict[str, Commented]:
    replace = [
        Commented({"items": namer.exactly(original), "by": namer.exactly(at)})
        for at, original in sketch.retakes.items()
        if original is not None
    ]
    # Columns that a policy cannot tell apart share one entry, as a key may not be repeated.
    by_name = {fold(namer.exactly(at)): at for at in sketch.points}
    points = {namer.exactly(at): Commented(sketch.points[at]) for at in by_name.values()}
    ignore = [
        Commented(namer.exactly(at, sketch.ignored), f"{GUESSED}: {reason}")
        for at, reason in sketch.ignored.items()
    ]
    words = {}
    for word, meaning in sketch.words.items():
        effect = ": it counts for nothing until you decide" if meaning == "pending" else ""
        words[word] = Commented(int(meaning) if meaning.isdecimal() else meaning, GUESSED + effect)
    sections = {
        "replace": (replace, f"{GUESSED}: from the names. A retake counts only if it is higher"),
        "points": (points, f"{GUESSED}: the file has none. Check every one"),
        "ignore": (ignore, ""),
        "words": (words, "points, a percentage, excused, blank or pending"),
    }
    return {
        key: Commented(entries, comment, above=_BLANK_LINE)
        for key, (entries, comment) in sections.items()
        if entries
    }


def _one_or_list(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names


def _free_name(name: str, taken: set[str]) -> str:
    """Keep a category from sharing a name, or a heading such as 'Bayes Low', with another."""
    first = free = " ".join(name.split())[:100].strip() or "Group"
    number = 1
    while fold(free) in taken:
        number += 1
        free = f"{first} {number}"
    taken.add(fold(free))
    return free
