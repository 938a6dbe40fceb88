"""Decides whether a run is of the same class as an earlier one, however the term has moved on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.errors import BayesgradeError
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.names import fold
from bayesgrade_xl.output.runs import Run, name_words
from bayesgrade_xl.spreadsheet.reading import read_grid

_MOST = 0.8
_ITEM_CARRIES_OVER = 0.6
_FEWEST_SCORES_TO_TELL = 6


def same_class(earlier: Run, now: Run) -> bool:
    """Say whether `now` is the earlier class at a later date.

    Half of the students must be the same. As pupils take several subjects, that is not enough:
    the same file or title is believed unless the scores contradict it, and any other file must
    still hold most of the earlier scores.
    """
    if earlier.kind != now.kind or _is_another_sheet(earlier, now):
        return False
    pairs = paired(earlier.students, now.students)
    in_both = len(pairs) * earlier.class_size / max(len(earlier.students), 1)
    if 2 * in_both < min(earlier.class_size, now.class_size):
        return False
    # Stored scores have single precision.
    before = _telling(earlier.scores[list(pairs)].astype(np.float32).astype(float))
    after = now.scores[list(pairs.values())].astype(np.float32).astype(float)
    names = {fold(name): at for at, name in enumerate(now.items)}
    namesakes = [names.get(fold(name)) for name in earlier.items]
    marked = (~np.isnan(before)).sum(axis=0)
    unchanged = _unchanged(before, after, namesakes)
    shares_items = not namesakes or any(at is not None for at in namesakes)
    holds_most = shares_items and _holds_most(unchanged, marked)
    in_place = _is_in_place(earlier, now)
    if earlier.title and now.title and fold(earlier.title) != fold(now.title):
        return holds_most and (in_place or _same_file(earlier.policy_file, now.policy_file))
    # Two classes' rows may both be numbered from 1.
    namesake_students = sum(
        bool(name_words(earlier.students[old]) & name_words(now.students[new]))
        or not name_words(earlier.students[old])
        for old, new in pairs.items()
    )
    if not (in_place or (earlier.title and now.title)) or 2 * namesake_students < len(pairs):
        return holds_most and bool(earlier.items)
    if (unchanged >= _ITEM_CARRIES_OVER * marked)[marked > 1].any():
        return True
    can_tell = np.count_nonzero(marked) > 1 and marked.sum() >= _FEWEST_SCORES_TO_TELL
    return not can_tell and (shares_items or bool(unchanged.any()))


def paired(earlier: Sequence[Student], now: Sequence[Student]) -> dict[int, int]:
    """Return the row now of each earlier student. Another export may hold another kind of id."""
    by_id = {
        key.lower(): row for row, each in enumerate(now) for key in (*each.identifiers, each.id)
    }
    pairs = {
        row: by_id[found[0]]
        for row, each in enumerate(earlier)
        if (found := [key for key in map(str.lower, (each.id, *each.identifiers)) if key in by_id])
    }
    in_doubt = [
        row
        for row, each in enumerate(earlier)
        if each.name and (row not in pairs or each.name != now[pairs[row]].name)
    ]
    by_name = {name_words(each): row for row, each in enumerate(now)} if in_doubt else {}
    words = {row: name_words(earlier[row]) for row in in_doubt}
    return pairs | {row: by_name[name] for row, name in words.items() if name in by_name}


def _telling(scores: Floats) -> Floats:
    """Leave out a score that most of the class has, such as full marks, as it fits any subject."""
    telling = scores.copy()
    for column in telling.T:
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        column[np.isin(column, values[(counts > 1) & (2 * counts > counts.sum())])] = np.nan
    return scores if np.isnan(telling).all() else telling


def _unchanged(before: Floats, after: Floats, namesakes: Sequence[int | None]) -> Floats:
    """Count each earlier item's scores that still stand, under its name or under a new one."""
    new_items = np.delete(after, [at for at in namesakes if at is not None], axis=1)
    return np.array(
        [
            (scores[:, None] == (new_items if at is None else after[:, [at]]))
            .sum(axis=0)
            .max(initial=0)
            for scores, at in zip(before.T, namesakes, strict=True)
        ],
        dtype=float,
    )


def _holds_most(unchanged: Floats, marked: Floats) -> bool:
    """Allow for a few corrections, or for one item of several that was marked again."""
    changed = marked - unchanged
    if changed.sum() <= (1 - _MOST) * marked.sum() + 1e-9:
        return True
    return bool(np.count_nonzero(marked) > 2 and np.count_nonzero(changed) == 1)


def _is_in_place(earlier: Run, now: Run) -> bool:
    """Say whether the gradebook is the earlier file, or may be that file moved or renamed."""
    if earlier.gradebook is None:
        return now.gradebook is not None and any(
            Path(name).stem == now.gradebook.stem for name in earlier.files
        )
    return _same_file(earlier.gradebook, now.gradebook) or not earlier.gradebook.exists()


def _same_file(one: Path | None, other: Path | None) -> bool:
    return one is not None and other is not None and one.resolve() == other.resolve()


def _is_another_sheet(earlier: Run, now: Run) -> bool:
    """A sheet may have been renamed, but not if the workbook still has the earlier one."""
    if not (earlier.sheet and now.sheet and now.gradebook) or earlier.sheet == now.sheet:
        return False
    try:
        return read_grid(now.gradebook, earlier.sheet).sheet != now.sheet
    except BayesgradeError:
        return False
