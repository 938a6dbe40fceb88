"""Writes a sketch as a short, commented policy."""

import math
from collections.abc import Sequence

from bayesgrade_xl import headings
from bayesgrade_xl.course.item_names import suggests_exams
from bayesgrade_xl.draft.item_patterns import ItemNamer
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.editing import Commented, new_policy

GUESSED = "guessed"

_BLANK_LINE = ("",)
_MISSING_AUTO = "missing: auto              # a blank is 0 once its item is marked; or skip, zero"


def policy_text(
    sketch: Sketch,
    columns: Sequence[Column],
    opening: Sequence[str],
    *,
    skips_blanks: bool = False,
    work_remains: bool = False,
) -> str:
    """Return the YAML, under the opening sentences as comments."""
    namer = ItemNamer(columns)
    policy: dict[str, object] = {
        "course": Commented(None, "the title that students see", above=[*opening, ""]),
        "official": Commented(
            "higher",
            "nobody gets less than the syllabus promised",
            below=[] if skips_blanks else [_MISSING_AUTO],
        ),
    }
    if skips_blanks:
        policy["missing"] = Commented(
            "skip",
            "as in Canvas's Current Score, until `grade --final`",
            below=["With `auto`, a blank counts as 0 once its item is plainly marked."],
        )
    policy |= sketch.reading
    if work_remains:
        policy["forecast"] = Commented(True, "students see it once every `expected` is filled in")
    if sketch.letters:
        policy["letters"] = Commented(sketch.letters, f"{GUESSED}: from Canvas's letters")
    total = round(math.fsum(each.weight or 0 for each in sketch.groups if not each.is_on_top), 6)
    if total not in (0, 100):
        effect = "scaled up to 100" if total < 100 else "not scaled down"
        policy["total_weight"] = Commented(total, f"the weights below are {effect}")
    categories = _categories(sketch, columns, namer, work_remains)
    policy["categories"] = Commented(categories, f"from {sketch.source}", above=_BLANK_LINE)
    return new_policy(policy | _about_columns(sketch, namer))


def _categories(
    sketch: Sketch, columns: Sequence[Column], namer: ItemNamer, work_remains: bool
) -> dict[str, Commented]:
    by_points = [f"{GUESSED}: items count by their points, until you fill in every weight"]
    unplaced = [
        f"The group '{name}' has no items in this export. If it will count, add it with its "
        "`weight` and `expected`, and put in the other weights from your syllabus."
        for name in sketch.empty_groups
    ]
    unplaced += [
        f"'{columns[at].name}' is named like a retake. Name it as `by` in a `replace` rule or, if "
        "everyone must do it, in a category."
        for at, original in sketch.retakes.items()
        if original is None
    ]
    taken = {fold(heading.removeprefix(headings.CATEGORY_PREFIX)) for heading in headings.FIXED}
    categories = {}
    for group in sketch.groups:
        keys = _category(group, namer, sketch.asks_for_weights)
        if suggests_exams(group.name, [columns[at].name for at in group.members]):
            keys["kind"] = Commented(
                "exam", f"{GUESSED}: from the names; only the forecast uses it"
            )
        if work_remains:
            so_far = len(group.members) - len(group.extra_credit)
            keys["expected"] = Commented(
                None, f"how many items by the end of term? {so_far} so far"
            )
        categories[_free_name(group.name, taken)] = Commented(
            keys,
            above=by_points if group is sketch.groups[0] and sketch.asks_for_weights else [],
            below=unplaced if group is sketch.groups[-1] else [],
        )
    return categories


def _category(group: Group, namer: ItemNamer, asks_for_weight: bool) -> dict[str, object]:
    def marked(key: str, value: object) -> Commented:
        return Commented(value, f"{GUESSED}: {group.guesses[key]}" if key in group.guesses else "")

    keys: dict[str, object] = {
        "items": marked("items", _one_or_list(namer.patterns(group.members)))
    }
    if group.weight is not None:
        keys["weight"] = marked("weight", group.weight)
    elif asks_for_weight:
        keys["weight"] = Commented(None, "its percentage of the course")
    if isinstance(group.within, dict):
        keys["within"] = {namer.exactly(at): Commented(share) for at, share in group.within.items()}
    elif group.within == "equal":
        keys["within"] = "equal"
    if group.drop_lowest:
        keys["drop_lowest"] = group.drop_lowest
    if group.drop_highest:
        keys["drop_highest"] = group.drop_highest
    if group.never_drop:
        keys["never_drop"] = _one_or_list([namer.exactly(at) for at in group.never_drop])
    if group.extra_credit:
        items = _one_or_list([namer.exactly(at) for at in group.extra_credit])
        keys["extra_credit"] = marked("extra_credit", group.is_on_top or items)
    return keys


def _about_columns(sketch: Sketch, namer: ItemNamer) -> dict[str, Commented]:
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
    undecided = f"{GUESSED}: it counts for nothing until you decide"
    words = {
        word: Commented(
            int(meaning) if meaning.isdecimal() else meaning,
            undecided if meaning == "pending" else GUESSED,
        )
        for word, meaning in sketch.words.items()
    }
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
