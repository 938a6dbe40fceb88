"""Sketches a course from the total columns of a Canvas export."""

import numpy as np

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.draft.items import Cells
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.gradebook.item_names import likeness, stem_of
from bayesgrade_xl.lms.canvas.group_fit import NEVER_DROP, STALE, Clues, Rows, percent_of
from bayesgrade_xl.lms.canvas.group_search import Found, find_groups
from bayesgrade_xl.lms.canvas.weights import fit_weights, in_whole_numbers
from bayesgrade_xl.lms.totals import LmsTotals, Total


def sketch_from_canvas(
    gradebook: Gradebook, cells: Cells, items: dict[int, float], totals: LmsTotals, sketch: Sketch
) -> None:
    """Add the groups, drops and weights that give Canvas's totals, if it shows any."""
    named = list(totals.groups.values())
    figures = np.array([totals.read(total) for total in (totals.course, *named)])
    is_shown = ~np.isnan(figures[1:]).all(axis=0)
    if not named or not is_shown.any() or not items:
        return
    # Beside a Final score, a blank Current one says that nothing counts yet.
    is_shown[0] |= is_shown[1] & all(total.current is not None for total in named)
    columns, points = list(items), np.array(list(items.values()))
    # A Final row tells nothing new if it is the Current one over again.
    is_new = (cells.owed & ~cells.scored)[:, columns].any(axis=1)
    is_new |= ~totals.agree(figures[:, 0], figures[:, 1]).all(axis=0)
    current, final = np.flatnonzero(is_shown[0]), np.flatnonzero(is_shown[1] & is_new)
    both = cells.rows(current, columns, points, False), cells.rows(final, columns, points, True)
    rows = Rows(
        np.vstack([each.earned for each in both]),
        np.vstack([each.counted for each in both]),
        points,
    )
    figures = np.hstack([figures[:, 0, current], figures[:, 1, final]])
    is_current = np.arange(figures.shape[1]) < len(current)
    names = [gradebook.columns[at].name for at in columns]
    alike = np.array([[likeness(group, name) for name in names] for group in totals.groups])
    points_total = figures[0] if totals.by_points else None
    stems = list(map(stem_of, names))
    clues = Clues(rows, is_current, figures[1:], points_total, alike, stems)
    found = find_groups(clues)
    sketch.gives_totals = clues.missed([each.guess for each in found]) <= STALE

    sketch.source = "Canvas's group totals"
    is_graded = cells.scored[:, columns].sum(axis=0) > 0
    used = []
    for number, (name, (guess, fits)) in enumerate(zip(totals.groups, found, strict=True)):
        members = np.flatnonzero(guess.status)
        if not len(members):
            sketch.empty_groups.append(name)
            continue
        never = [columns[at] for at in np.flatnonzero(guess.status == NEVER_DROP)]
        group = Group(name, [columns[at] for at in members], None, *guess[1:], never)
        if not fits:
            group.guesses["items"] = "no choice of items and drops gives Canvas's score"
        elif not is_graded[members].any():
            group.guesses["items"] = "none is marked yet, so drops do not show either"
        elif not is_graded[members].all():
            group.guesses["items"] = "unmarked ones show only through their points"
        sketch.groups.append(group)
        used.append(number)
    for at in np.flatnonzero(~np.any([each.guess.status for each in found], axis=0)):
        sketch.ignored[columns[at]] = "Canvas's totals leave it out"
    sketch.asks_for_weights = not totals.by_points
    if used and not totals.by_points and totals.course != Total():
        _weigh(rows, [found[at] for at in used], figures[1:][used], figures[0], totals, sketch)


def _weigh(
    rows: Rows, found: list[Found], shown: Floats, course: Floats, totals: LmsTotals, sketch: Sketch
) -> None:
    if np.isnan(course).all():
        return
    sketch.asks_for_weights = False
    sums = np.array([rows.sums(each.guess) for each in found])
    ours = percent_of(sums[:, 0], sums[:, 1])
    percents = np.where(totals.agree(ours, shown), ours, shown).T
    # Canvas's own group scores are rounded, which adds to the error.
    slack = totals.slack * (1 if all(each.fits for each in found) else 2)
    weights, missed = fit_weights(percents, course, slack, bool(sketch.empty_groups))
    if missed and totals.agree(percent_of(*sums.sum(axis=0)), course).mean() > 1 - missed:
        return  # a total-points course whose Points columns were deleted
    unseen = np.flatnonzero(~np.nan_to_num(percents).any(axis=0))
    if len(unseen):
        points = np.array([rows.points @ (found[at].guess.status > 0) for at in unseen])
        rest = float(weights[unseen] @ (points > 0))
        weights[unseen] = in_whole_numbers(points, rest) if points.any() else 0
    seen = np.nan_to_num(np.delete(percents, unseen, axis=1))
    is_settled = np.linalg.matrix_rank(seen, tol=0.1) == seen.shape[1] if seen.size else False
    for number, group in enumerate(sketch.groups):
        group.weight = float(weights[number])
        if missed > STALE:
            group.guesses["weight"] = "no weights give Canvas's course score"
        elif number in unseen and (len(unseen) > 1 or sketch.empty_groups or not group.weight):
            group.guesses["weight"] = "a share of what the marked groups leave"
        elif not is_settled:
            group.guesses["weight"] = "with so few students, other weights may fit too"
