"""Makes one Gradebook of several files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bayesgrade_xl.errors import Problem, counted, listed
from bayesgrade_xl.gradebook.matching import MOST_NAMED, described, match_students
from bayesgrade_xl.gradebook.model import Entry, Gradebook, Role, State
from bayesgrade_xl.gradebook.same_item import is_named
from bayesgrade_xl.gradebook.shared_items import ABSENT, is_item, merge_shared_items
from bayesgrade_xl.policy import Policy


def join(parts: Sequence[Gradebook], policy: Policy) -> Gradebook:
    """Join gradebooks of one file each. Whoever has scores in any of them is a student."""
    has_scores = [_has_scores(part, policy) for part in parts]
    students, homes, warnings = match_students(parts, has_scores)
    # Index 0 is the entry of a student who is not in the file.
    entries = [Entry(ABSENT, State.PENDING)]
    blocks, lateness = [], []
    for part, home in zip(parts, homes, strict=True):
        is_there = (home >= 0)[:, None]
        blocks.append(np.where(is_there, part.cells[home] + len(entries), 0))
        late = np.zeros(part.cells.shape) if part.minutes_late is None else part.minutes_late
        lateness.append(np.where(is_there, late[home], 0.0))
        entries += part.entries
    noted = [(part.notes, home) for part, home in zip(parts, homes, strict=True) if part.notes]
    notes = (
        "\n".join(dict.fromkeys(texts[home[at]] for texts, home in noted if home[at] >= 0)).strip()
        for at in range(len(students))
    )
    side_by_side = Gradebook(
        tuple(
            sheet._replace(rows=[sheet.rows[at] if at >= 0 else -1 for at in home.tolist()])
            for (sheet,), home in zip((part.sheets for part in parts), homes, strict=True)
        ),
        students,
        tuple(each._replace(sheet=at) for at, part in enumerate(parts) for each in part.columns),
        tuple(entries),
        np.hstack(blocks),
        np.hstack(lateness) if any(part.minutes_late is not None for part in parts) else None,
        tuple(notes) if noted else None,
        (*(warning for part in parts for warning in part.warnings), *map(str, warnings)),
    )
    joined = merge_shared_items(side_by_side, policy)
    absences = map(str, _absences(joined, has_scores, policy))
    return replace(joined, warnings=(*joined.warnings, *absences))


def _has_scores(part: Gradebook, policy: Policy) -> bool:
    """Tell a gradebook from a roster."""
    return any(
        column.role is Role.ASSIGNMENT
        or (column.role is Role.OPTIONAL and column.holds == "percentages")
        or is_named(column, list(policy.points))
        for column in part.columns
    )


def _absences(
    gradebook: Gradebook, has_scores: Sequence[bool], policy: Policy
) -> Iterator[Problem]:
    is_in = np.array([sheet.rows for sheet in gradebook.sheets]) >= 0
    is_in_several = is_in[np.array(has_scores)].sum(axis=0) > 1
    for number, sheet in enumerate(gradebook.sheets):
        is_absent = ~is_in[number]
        if has_scores[number] and not is_in_several[is_in[number]].any():
            # One section's file. The other sections lack only the items that are in it alone.
            own = [
                at
                for at, column in enumerate(gradebook.columns)
                if column.sheet == number and is_item(column, policy)
            ]
            is_absent &= (gradebook.cells[:, own] == 0).any(axis=1)
        if absent := [described(gradebook.students[at]) for at in np.flatnonzero(is_absent)]:
            names = listed(absent, MOST_NAMED)
            problem = f"Has no row for {counted(len(absent), 'student')}: {names}."
            fix = "Check their ids and emails, or withdraw them in an adjustments file."
            pending = "Their scores there are pending, not 0. " if has_scores[number] else ""
            yield Problem(sheet.grid.whole, problem, pending + fix)
