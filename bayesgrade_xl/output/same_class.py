"""Decides whether two gradebooks are one class at two dates.

The output folder, the stop for forgotten decisions and the mail all ask here. Pupils take
several subjects, so the same students are not enough, and sometimes the answer is unclear.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.gradebook.name_fit import name_words
from bayesgrade_xl.names import fold

_CORRECTED_SHARE = 0.15
"""An item is unchanged if no more of its scores than this have been corrected."""
_CORRECTED_SHARE_IF_LINKED = 0.25


class Identity(NamedTuple):
    """What a class is recognised by. Whatever is not known is left empty."""

    students: Sequence[Student]
    """They may be a sample of the class."""
    class_size: int
    items: Sequence[str]
    scores: Floats
    """Students by items; not finite where there is no score. The last students may lack rows."""
    item_ids: Sequence[str] = ()
    """The LMS's id of each item."""
    other_names: Mapping[str, Sequence[str]] = {}
    """All the names that `same_item` gives an item, by each of them, folded."""
    titles: Collection[str] = ()
    """The policy's `course`, and any former titles, folded."""
    policy_file: str = ""
    file: str = ""
    sheet: str = ""
    other_classes: Collection[str] = ()
    """The workbook's sheets that were read as other classes."""


class Verdict(Enum):
    """Whether two gradebooks are one class."""

    SAME = auto()
    OTHER = auto()
    UNCLEAR = auto()


class Comparison(NamedTuple):
    """An earlier gradebook beside a later one."""

    verdict: Verdict
    rests_on_scores: bool
    """Nothing that the gradebooks or the policies state supports the verdict."""
    students: dict[int, int]
    """From the earlier one's students to the later one's. Empty if they are plainly two classes."""
    items: dict[int, int]


class _Change(Enum):
    """What has become of one item's scores."""

    UNCHANGED = auto()
    SHIFTED = auto()
    """The changes all go one way, as those of a curve do."""
    PARTLY = auto()
    UNRELATED = auto()
    """Most of the scores differ, some up and some down."""


def compare(earlier: Identity, later: Identity) -> Comparison:
    """Go by what the two state, then by their students, and then by their scores."""
    old_ids, new_ids = ({*each.item_ids} - {""} for each in (earlier, later))
    shares_ids, has_titles = bool(old_ids & new_ids), bool(earlier.titles and later.titles)
    titles_differ = has_titles and set(earlier.titles).isdisjoint(later.titles)
    if not shares_ids and (titles_differ or (old_ids and new_ids)):
        return Comparison(Verdict.OTHER, False, {}, {})
    students, items = pair_students(earlier.students, later.students), pair_items(earlier, later)
    in_both = len(students) * earlier.class_size / max(len(earlier.students), 1)
    if 2 * in_both < min(earlier.class_size, later.class_size):
        return Comparison(Verdict.OTHER, False, {}, {})

    # These link two gradebooks without proving anything: each may serve for two subjects.
    same_file = bool(earlier.file) and earlier.file == later.file
    same_policy = bool(earlier.policy_file) and earlier.policy_file == later.policy_file
    is_linked = shares_ids or has_titles or same_policy or same_file
    changes = _changes(earlier, later, students, items, is_linked)
    verdict = _by_scores(changes, is_linked)
    are_apart = earlier.sheet in later.other_classes or later.sheet in earlier.other_classes
    # Only the same scores leave a doubt then, as a sheet may be a copy or have been renamed.
    if same_file and are_apart and verdict is not Verdict.SAME:
        return Comparison(Verdict.OTHER, False, {}, {})
    if shares_ids:
        is_contradicted = titles_differ or verdict is Verdict.OTHER
        verdict = Verdict.UNCLEAR if is_contradicted else Verdict.SAME
    elif same_file and not changes:
        verdict = Verdict.SAME
    if same_file and earlier.sheet != later.sheet and verdict is Verdict.SAME:
        verdict = Verdict.UNCLEAR
    rests_on_scores = verdict is Verdict.OTHER or not is_linked
    return Comparison(verdict, rests_on_scores, students, items)


def pair_students(earlier: Sequence[Student], later: Sequence[Student]) -> dict[int, int]:
    """Return the later place of each earlier student who is still there.

    An id alone comes last: another export may hold another kind of id, or number its rows anew.
    """
    pairs: dict[int, int] = {}

    def unpaired_by(key: Callable[[Student], Hashable]) -> dict[int, int]:
        there = _unique({at: key(each) for at, each in enumerate(earlier) if at not in pairs})
        if not there:
            return {}
        taken = set(pairs.values())
        here = _unique({at: key(each) for at, each in enumerate(later) if at not in taken})
        return {at: here[value] for value, at in there.items() if value in here}

    pairs |= unpaired_by(lambda each: (each.id, each.name))
    pairs |= unpaired_by(lambda each: (fold(each.id), _name(each)))
    pairs |= unpaired_by(_name)
    pairs |= unpaired_by(lambda each: each.email and (fold(each.id), each.email.lower()))
    pairs |= unpaired_by(lambda each: each.email.lower())
    pairs |= unpaired_by(lambda each: each.login.lower())
    for old, new in unpaired_by(lambda each: fold(each.id)).items():
        one, other = _name(earlier[old]), _name(later[new])
        if one & other or not (one and other):
            pairs[old] = new
    return pairs


def share_id_or_name(one: Student, other: Student) -> bool:
    """Say whether more than an address or a login, which can be passed on, pairs two students."""
    return fold(one.id) == fold(other.id) or bool(_name(one) & _name(other))


def _name(student: Student) -> frozenset[str]:
    return name_words(student.name)


def _unique(values: dict[int, Hashable]) -> dict[Hashable, int]:
    counts = Counter(values.values())
    return {value: at for at, value in values.items() if value and counts[value] == 1}


def pair_items(earlier: Identity, later: Identity) -> dict[int, int]:
    """Pair items by the LMS's id, or else by name, or else by a name that `same_item` gives."""

    def keys(course: Identity) -> list[list[tuple[str, int]]]:
        ids = [(each, at) for at, each in enumerate(course.item_ids) if each]
        names = [(fold(name), at) for at, name in enumerate(course.items)]
        others = [
            (fold(each), at) for name, at in names for each in course.other_names.get(name, ())
        ]
        return [ids, names, names + others]

    pairs: dict[int, int] = {}
    for old_keys, new_keys in zip(keys(earlier), keys(later), strict=True):
        bearers: dict[str, list[int]] = {}
        for key, at in new_keys:
            bearers.setdefault(key, []).append(at)
        for key, at in old_keys:
            free = [each for each in bearers.get(key, ()) if each not in pairs.values()]
            if free and at not in pairs:
                pairs[at] = free[0]
    return pairs


def other_names(same_item: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return a policy's `same_item` as an Identity holds it."""
    items = [[name, *others] for name, others in same_item.items()]
    return {fold(name): names for names in items for name in names}


def _by_scores(changes: Counter[_Change], is_linked: bool) -> Verdict:
    """Weigh the items against one another. A curve may be either class's, so it has no vote."""
    unchanged, partly = changes[_Change.UNCHANGED], changes[_Change.PARTLY]
    unrelated = changes[_Change.UNRELATED]
    if unchanged > partly + unrelated:
        return Verdict.SAME
    return Verdict.OTHER if unrelated > unchanged + partly + is_linked else Verdict.UNCLEAR


def _changes(
    earlier: Identity,
    later: Identity,
    students: dict[int, int],
    items: dict[int, int],
    is_linked: bool,
) -> Counter[_Change]:
    """Count the earlier items by what has become of them, leaving out those that say nothing."""
    rows = {
        old: new
        for old, new in students.items()
        if old < len(earlier.scores) and new < len(later.scores)
    }
    # Stored scores have single precision.
    before = earlier.scores[list(rows)].astype(np.float32).astype(float)
    after = later.scores[list(rows.values())].astype(np.float32).astype(float)
    new_items = np.delete(after, list(items.values()), axis=1)
    new_items = new_items[:, np.isfinite(new_items).any(axis=0)]
    share = _CORRECTED_SHARE_IF_LINKED if is_linked else _CORRECTED_SHARE
    changes = []
    for at, scores in enumerate(before.T):
        if at in items:
            changes.append(_change(scores, after[:, items[at]], share))
        elif new_items.size:
            # It may have been renamed, but only its unchanged scores can show that.
            likeliest = new_items[:, (new_items == scores[:, None]).sum(axis=0).argmax()]
            change = _change(scores, likeliest, share)
            changes.append(change if change in (None, _Change.UNCHANGED) else _Change.UNRELATED)
    return Counter(filter(None, changes))


def _change(before: Floats, after: Floats, corrected_share: float) -> _Change | None:
    is_marked = np.isfinite(before) & np.isfinite(after)
    before, after = before[is_marked], after[is_marked]
    raised, lowered = int((after > before).sum()), int((after < before).sum())
    changed = raised + lowered
    # A score that most of the class has, such as full marks, would fit any subject.
    values, counts = np.unique(before, return_counts=True)
    commonplace = values[(counts > 1) & (2 * counts > len(before))]
    kept = int(((before == after) & ~np.isin(before, commonplace)).sum())
    if kept and changed <= max(1, corrected_share * (kept + changed)):
        return _Change.UNCHANGED
    if raised and lowered:
        return _Change.UNRELATED if 2 * changed > len(before) else _Change.PARTLY
    return _Change.SHIFTED if changed > 1 else None
