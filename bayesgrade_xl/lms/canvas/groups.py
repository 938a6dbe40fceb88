"""Works out a course's groups, drops and weights from the totals in a Canvas export."""

from collections.abc import Mapping

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course.item_names import likeness, stem_of
from bayesgrade_xl.gradebook import Gradebook, Role
from bayesgrade_xl.lms.canvas.group_fit import MOST_STALE, Clues
from bayesgrade_xl.lms.canvas.group_search import Found, find_groups
from bayesgrade_xl.lms.columns import positions_in
from bayesgrade_xl.lms.groups import (
    NEVER_DROP,
    CellValues,
    CountedScores,
    InferredCourse,
    InferredGroup,
    percent_of,
)
from bayesgrade_xl.lms.totals import LmsTotals
from bayesgrade_xl.lms.weights import fit_weights, in_whole_numbers


def infer_course(
    gradebook: Gradebook, items: Mapping[int, float], totals: LmsTotals
) -> InferredCourse | None:
    """Return the groups that give Canvas's totals, or None if the export shows none.

    Args:
        gradebook: The export, perhaps joined with other files.
        items: The points possible of each column that may count.
        totals: The export's total columns.
    """
    positions = positions_in(gradebook, totals.sheet)
    columns = sorted(positions.keys() & items.keys(), key=positions.__getitem__)
    cells = CellValues.of(gradebook)
    cells = cells._replace(scored=cells.scored & ~totals.lacking(gradebook))
    figures = np.array([totals.read(total) for total in (totals.course, *totals.groups.values())])
    if not columns or np.isnan(figures[1:]).all():
        return None
    points = np.array([items[at] for at in columns])
    rows, figures, is_current = _telling_rows(cells, columns, points, figures, totals)
    names = [gradebook.columns[at].name for at in columns]
    alike = np.array([[likeness(group, name) for name in names] for group in totals.groups])
    points_total = figures[0] if totals.by_points else None
    clues = Clues(rows, is_current, figures[1:], points_total, alike, list(map(stem_of, names)))
    found = find_groups(clues)

    indexes, is_graded = np.array(columns), cells.scored[:, columns].sum(axis=0) > 0
    is_used = np.array([guess.status.any() for guess, _ in found])
    groups = [
        InferredGroup(
            name,
            indexes[guess.status > 0].tolist(),
            guess.lowest,
            guess.highest,
            indexes[guess.status == NEVER_DROP].tolist(),
            _doubts(fits, is_graded[guess.status > 0]),
        )
        for name, (guess, fits) in zip(totals.groups, found, strict=True)
        if guess.status.any()
    ]
    empty = [name for name, used in zip(totals.groups, is_used, strict=True) if not used]
    shows_weights = bool(groups) and not totals.by_points and not np.isnan(figures[0]).all()
    if shows_weights:
        used = [each for each in found if each.guess.status.any()]
        groups = _weighted(groups, used, rows, figures[1:][is_used], figures[0], totals)
    return InferredCourse(
        groups,
        empty,
        uncounted=indexes[~np.any([guess.status for guess, _ in found], axis=0)].tolist(),
        gives_totals=clues.missed([guess for guess, _ in found]) <= MOST_STALE,
        hides_weights=not totals.by_points and not shows_weights,
    )


def counts_toward_totals(gradebook: Gradebook, column: int, totals: LmsTotals) -> bool:
    """Say whether Canvas's totals can be explained only with a column that we do not grade."""
    items = {
        at: each.points
        for at, each in enumerate(gradebook.columns)
        if each.points is not None and each.role is not Role.SUMMARY
    }
    without = infer_course(gradebook, items, totals)
    if without is None or without.gives_totals:
        return False
    with_it = infer_course(
        gradebook, items | {column: gradebook.columns[column].points or 0.0}, totals
    )
    return (
        with_it is not None
        and with_it.gives_totals
        and any(column in group.members and group.weight != 0 for group in with_it.groups)
    )


def _telling_rows(
    cells: CellValues, columns: list[int], points: Floats, figures: Floats, totals: LmsTotals
) -> tuple[CountedScores, Floats, Flags]:
    """Make a row of each student's Current scores, and one of their Final scores if they differ.

    `figures` is the course and its groups, by Current and Final, by students. The result is the
    rows' scores, the course's and groups' figures for each row, and which rows are Current.
    """
    has_current, has_final = (~np.isnan(figures[1:])).sum(axis=0) > 0
    # Beside a Final score, a blank Current one says that nothing counts yet.
    has_current |= has_final & all(total.current is not None for total in totals.groups.values())
    final_differs = (cells.owed & ~cells.scored)[:, columns].any(axis=1)
    final_differs |= ~totals.agree(figures[:, 0], figures[:, 1]).all(axis=0)
    current, final = np.flatnonzero(has_current), np.flatnonzero(has_final & final_differs)
    both = cells.rows(current, columns, points, False), cells.rows(final, columns, points, True)
    earned = np.vstack([each.earned for each in both])
    rows = CountedScores(earned, np.vstack([each.counted for each in both]), points)
    by_row = np.hstack([figures[:, 0, current], figures[:, 1, final]])
    return rows, by_row, np.arange(len(earned)) < len(current)


def _doubts(fits: bool, is_graded: Flags) -> dict[str, str]:
    if not fits:
        return {"items": "no choice of items and drops gives Canvas's score"}
    if not is_graded.any():
        return {"items": "none is marked yet, so drops do not show either"}
    return {} if is_graded.all() else {"items": "unmarked ones show only through their points"}


def _weighted(
    groups: list[InferredGroup],
    found: list[Found],
    rows: CountedScores,
    shown: Floats,
    course: Floats,
    totals: LmsTotals,
) -> list[InferredGroup]:
    """Return the groups with the weights that turn their `shown` scores into the course's."""
    has_empty = len(groups) < len(totals.groups)
    sums = np.array([rows.sums(each.guess) for each in found])
    ours = percent_of(sums[:, 0], sums[:, 1])
    percents = np.where(totals.agree(ours, shown), ours, shown).T
    # Where Canvas's own group scores must be used, their rounding adds to the error.
    slack = totals.slack * (1 if all(each.fits for each in found) else 2)
    weights, missed = fit_weights(percents, course, slack, has_empty)
    if missed and totals.agree(percent_of(*sums.sum(axis=0)), course).mean() > 1 - missed:
        return groups  # The course adds up points, and its Points columns were deleted.
    # Groups with nothing but zeros and blanks share what the others leave, by their points.
    unseen = np.flatnonzero(~np.nan_to_num(percents).any(axis=0))
    if len(unseen):
        points = np.array([rows.points @ (found[at].guess.status > 0) for at in unseen])
        rest = float(weights[unseen] @ (points > 0))
        weights[unseen] = in_whole_numbers(points, rest) if points.any() else 0
    seen = np.nan_to_num(np.delete(percents, unseen, axis=1))
    is_settled = np.linalg.matrix_rank(seen, tol=0.1) == seen.shape[1] if seen.size else False
    for number, group in enumerate(groups):
        if missed > MOST_STALE:
            group.doubts["weight"] = "no weights give Canvas's course score"
        elif number in unseen and (len(unseen) > 1 or has_empty or not weights[number]):
            group.doubts["weight"] = "a share of what the marked groups leave"
        elif not is_settled:
            group.doubts["weight"] = "with so few students, other weights may fit too"
    return [each._replace(weight=own) for each, own in zip(groups, weights.tolist(), strict=True)]
