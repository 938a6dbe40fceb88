"""Sketches a course from its headings, and tests the sketch on any totals beside them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.course.item_names import groups_by_name, likeness, stem_of
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.lms.columns import LmsTotals
from bayesgrade_xl.lms.groups import MOST_DROPS, CellValues, CountedScores, Guess, percent_of
from bayesgrade_xl.lms.weights import distance_from_mean, fit_weights
from bayesgrade_xl.names import fold

_MOST_STUDENTS = 300
_MOST_TRIALS = 243
_ENOUGH = 0.8


def sketch_from_headings(gradebook: Gradebook, items: dict[int, float], sketch: Sketch) -> None:
    """Add the groups and weights that the headings state."""
    columns = gradebook.columns
    groups: dict[str, Group] = {}
    for at in items:
        column = columns[at]
        if column.group:
            new = Group(column.group, [], column.group_weight)
            groups.setdefault(fold(column.group), new).members.append(at)
        elif column.weight is not None:
            groups[column.heading] = Group(column.name, [at], column.weight)
    for group in groups.values():
        shares = np.array([columns[at].weight for at in group.members], dtype=float)
        points = np.array([items[at] for at in group.members])
        if not shares.sum() > 0 or not points.all():
            continue
        if not np.allclose(shares / shares.sum(), points / points.sum(), atol=1e-5):
            by_item = dict(zip(group.members, shares.round(6).tolist(), strict=True))
            group.within = "equal" if np.ptp(shares) < 1e-4 else by_item
    if groups:
        sketch.groups, sketch.source = list(groups.values()), "the headings"
        sketch.asks_for_weights = not any(group.weight for group in sketch.groups)
    for group in sketch.groups:
        group.weight = None if sketch.asks_for_weights else group.weight or 0.0


def place_by_name(
    gradebook: Gradebook, items: dict[int, float], sketch: Sketch, is_closed: bool = False
) -> None:
    """Put each item that has no group yet into the one that its name suggests.

    If the groups are closed, they hold just the items that a total drops from.
    """
    names = {at: gradebook.columns[at].name for at in items}
    known = list(sketch.groups)
    placed = {at for group in known for at in group.members} | sketch.ignored.keys()
    strays = [at for at in items if at not in placed]
    stems = [{fold(stem_of(names[at])) for at in group.members} for group in known]
    is_weighted = any(group.weight is not None for group in known)
    new: dict[str, Group] = {}
    for at, title in zip(strays, groups_by_name([names[at] for at in strays]), strict=True):
        suits = [
            (likeness(group.name, names[at]) + (fold(stem_of(names[at])) in stems[number]), -number)
            for number, group in enumerate(known)
            if not isinstance(group.within, dict) and (not is_closed or sketch.has_weights)
        ]
        if suits and max(suits)[0]:
            group = known[-max(suits)[1]]
        else:
            name = gradebook.columns[at].group or title
            group = new.setdefault(name, Group(name, [], 0.0 if is_weighted else None))
            if is_weighted:
                group.guesses["weight"] = "the file gives these items none"
        group.members.append(at)
        if is_weighted:
            group.guesses["items"] = "from the names"
    sketch.groups += new.values()


def learn_from_totals(
    cells: CellValues, items: dict[int, float], totals: LmsTotals, sketch: Sketch
) -> None:
    """Adopt the drops, points and weights that give the LMS's totals, where some do."""
    students = np.flatnonzero(np.array(totals.sheet.rows) >= 0)[:_MOST_STUDENTS]
    shown = {fold(name): totals.read(total)[0][students] for name, total in totals.groups.items()}

    def rows_of(group: Group, blanks_count: bool) -> CountedScores:
        points = np.array([sketch.guessed_points.get(at, items[at]) for at in group.members])
        return cells.rows(students, group.members, points, blanks_count)

    for group in sketch.groups:
        if (figures := shown.get(fold(group.name))) is not None and not np.isnan(figures).all():
            for blanks_count in (False, True):
                if _learn_rules(group, rows_of(group, blanks_count), figures, totals, sketch):
                    break
    course = totals.read(totals.course)[0][students]
    sketch.asks_for_weights &= not totals.by_points
    if not sketch.asks_for_weights or np.isnan(course).all():
        return
    for blanks_count in (False, True):
        rows = [rows_of(group, blanks_count) for group in sketch.groups]
        likeliest = [] if shown else [_with_likeliest_drops(sketch.groups, rows, course)]
        for groups in (sketch.groups, *likeliest):
            if _gives_course_total(groups, rows, shown, course, totals):
                sketch.groups, sketch.asks_for_weights = groups, False
                return


def _gives_course_total(
    groups: list[Group],
    rows: list[CountedScores],
    shown: dict[str, Floats],
    course: Floats,
    totals: LmsTotals,
) -> bool:
    """Say whether points or some weights give the total, and give the groups those weights."""
    sums = np.array(list(map(_sums, groups, rows)))
    if _share_agreeing(sums[:, 0].sum(axis=0), sums[:, 1].sum(axis=0), course, totals) >= _ENOUGH:
        return True
    ours = percent_of(sums[:, 0], sums[:, 1])
    stated = [shown.get(fold(each.name), own) for each, own in zip(groups, ours, strict=True)]
    for percents in (ours, np.array(stated)):
        weights, missed = fit_weights(percents.T, course, totals.slack, False)
        # A total that is a sum of points would fit with a weight of 100 for each group.
        if missed <= 1 - _ENOUGH and len(course) > len(weights) + 1 and weights.sum() < 150:
            for group, weight in zip(groups, weights.tolist(), strict=True):
                group.weight = weight
            return True
    return False


def _with_likeliest_drops(
    groups: list[Group], rows: list[CountedScores], course: Floats
) -> list[Group]:
    """Return the groups with the drops under which the course total is most nearly their mean."""
    options = [
        [replace(group, drop_lowest=drops) for drops in range(min(3, len(group.members)))]
        for group in groups
    ]
    sums = [[_sums(each, own) for each in some] for some, own in zip(options, rows, strict=True)]

    def error(drops: tuple[int, ...]) -> float:
        earned, possible = np.stack([sums[at][count] for at, count in enumerate(drops)], axis=2)
        by_points = percent_of(earned.sum(axis=1), possible.sum(axis=1)) - course
        by_weights = distance_from_mean(percent_of(earned, possible), course)
        return min(float(np.abs(np.nan_to_num(by_points)).mean()), by_weights)

    best = min(islice(product(*(range(len(some)) for some in options)), _MOST_TRIALS), key=error)
    return [some[count] for some, count in zip(options, best, strict=True)]


def _sums(group: Group, rows: CountedScores) -> tuple[Floats, Floats]:
    if group.within != "points":
        by_item = group.within if isinstance(group.within, dict) else None
        shares = [by_item[at] if by_item else 1.0 for at in group.members]
        scale = np.array(shares) / np.where(rows.points > 0, rows.points, np.inf)
        scale *= rows.points.sum() / (math.fsum(shares) or 1)
        rows = CountedScores(rows.earned * scale, rows.counted, rows.points * scale)
    return rows.sums(Guess(np.ones(len(group.members), dtype=np.int8), group.drop_lowest))


def _share_agreeing(earned: Floats, possible: Floats, shown: Floats, totals: LmsTotals) -> float:
    """Compare with a total that may be a percentage or a sum of points."""
    has_figure = ~np.isnan(shown)
    readings = (percent_of(earned, possible), earned)
    return max(float(totals.agree(ours, shown)[has_figure].mean()) for ours in readings)


def _learn_rules(
    group: Group, rows: CountedScores, shown: Floats, totals: LmsTotals, sketch: Sketch
) -> bool:
    is_guessed = np.array([at in sketch.guessed_points for at in group.members])
    ways = [group.within]
    if group.within == "points" and rows.points.all():
        ways.append("equal")
    best, chosen = _ENOUGH - 1e-9, None
    for points in _likely_points(rows, shown, is_guessed):
        for within, drops in product(ways, range(min(MOST_DROPS, len(points)))):
            trial = replace(group, drop_lowest=drops, within=within)
            share = _share_agreeing(*_sums(trial, rows._replace(points=points)), shown, totals)
            if share > best:
                best, chosen = share, (trial, points)
        if best == 1:
            break
    if chosen:
        group.drop_lowest, group.within = chosen[0].drop_lowest, chosen[0].within
        for at, points in zip(group.members, chosen[1].tolist(), strict=True):
            if at in sketch.guessed_points:
                sketch.guessed_points[at] = points
    return chosen is not None


def _likely_points(rows: CountedScores, shown: Floats, is_guessed: Flags) -> Iterator[Floats]:
    """Yield the points as guessed, then with each guess put right by a percentage total."""
    yield rows.points
    usable = shown > 0
    possible = 100 * rows.earned[usable].sum(axis=1) / shown[usable]
    lacking = possible - rows.counted[usable] @ rows.points
    for at in np.flatnonzero(is_guessed & rows.counted[usable].any(axis=0))[:20]:
        points = rows.points.copy()
        points[at] += round(2 * np.median(lacking[rows.counted[usable, at]])) / 2
        if points[at] > 0 and rows.earned[:, at].max() <= 1.5 * points[at]:
            yield points
