"""Makes one Gradebook of several files."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.coverage import Coverage
from bayesgrade_xl.gradebook.matching import match_students
from bayesgrade_xl.gradebook.model import ABSENT, Entry, Gradebook, Role, State
from bayesgrade_xl.gradebook.same_item import is_named
from bayesgrade_xl.gradebook.shared_items import SharedItems
from bayesgrade_xl.policy import Policy


def join(parts: Sequence[Gradebook], policy: Policy) -> Gradebook:
    """Join gradebooks of one file each. Whoever has scores in any of them is a student."""
    has_scores = [_has_scores(part, policy) for part in parts]
    students, positions, warnings = match_students(parts, has_scores)
    entries = [Entry("not in file", State.PENDING)]  # at the index ABSENT
    blocks, lateness = [], []
    for part, where in zip(parts, positions, strict=True):
        is_there = (where >= 0)[:, None]
        blocks.append(np.where(is_there, part.cells[where] + len(entries), ABSENT))
        late = np.zeros(part.cells.shape) if part.minutes_late is None else part.minutes_late
        lateness.append(np.where(is_there, late[where], 0.0))
        entries += part.entries
    noted = [
        (part.notes, where) for part, where in zip(parts, positions, strict=True) if part.notes
    ]
    notes = (
        "\n".join(
            dict.fromkeys(texts[where[at]] for texts, where in noted if where[at] >= 0)
        ).strip()
        for at in range(len(students))
    )
    side_by_side = Gradebook(
        tuple(
            sheet._replace(rows=[sheet.rows[at] if at >= 0 else -1 for at in where.tolist()])
            for (sheet,), where in zip((part.sheets for part in parts), positions, strict=True)
        ),
        students,
        tuple(each._replace(sheet=at) for at, part in enumerate(parts) for each in part.columns),
        tuple(entries),
        np.hstack(blocks),
        np.hstack(lateness) if any(part.minutes_late is not None for part in parts) else None,
        tuple(notes) if noted else None,
        (*(warning for part in parts for warning in part.warnings), *map(str, warnings)),
    )
    coverage = Coverage(side_by_side, has_scores, policy)
    if problems := list(coverage.split_students()):
        raise GradebookError(problems)
    joined = SharedItems(side_by_side, coverage, policy).merged()
    absences = map(str, coverage.absences(joined))
    return replace(joined, warnings=(*joined.warnings, *absences))


def _has_scores(part: Gradebook, policy: Policy) -> bool:
    """Tell a gradebook from a roster."""
    return any(
        column.role is Role.ASSIGNMENT
        or (column.role is Role.OPTIONAL and column.holds == "percentages")
        or is_named(column, policy.points)
        for column in part.columns
    )
