"""Finds the weights that turn the groups' percentages into the LMS's course percentage."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats

_STEPS = (5.0, 2.5, 1.0, 0.5, 0.1, 0.01)
_MOST_ROWS = 2000
_MOST_TRIES = 600


def _weighted_percent(percents: Floats, weights: Floats) -> Floats:
    """Return each row's course percentage. A group without points is NaN, and is left out."""
    in_use = ~np.isnan(percents) @ weights
    total = np.nan_to_num(percents) @ weights
    return total / np.where(in_use > 0, np.minimum(in_use, 100), np.nan)


def fit_weights(
    percents: Floats, course: Floats, slack: float, has_spare: bool
) -> tuple[Floats, float]:
    """Return the roundest weights among those that fit best, and the share of rows they miss.

    `percents` is rows by groups, and `course` may be off by `slack`. With `has_spare`, a group
    without items may hold some weight, so a sum under 100 is likely.
    """
    rows = np.flatnonzero(~np.isnan(course) & ~np.isnan(percents).all(axis=1))
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    percents, course = percents[rows], course[rows]
    best, least_missed = np.full(percents.shape[1], 100 / percents.shape[1]), 1.0
    if not len(rows):
        return best, least_missed
    for weights in _candidates(percents, course, slack, has_spare):
        missed = float(np.mean(~(np.abs(_weighted_percent(percents, weights) - course) <= slack)))
        if missed < least_missed and weights.min() >= 0:
            best, least_missed = weights.round(6) + 0.0, missed
        if not least_missed:
            break
    if least_missed > 0.5:
        rough = np.maximum(_robust_fit(*_equations_if_scaled(percents, course))[0], 0)
        best = in_whole_numbers(rough, 100)
    return best, least_missed


def in_whole_numbers(shares: Floats, total: float) -> Floats:
    """Split a total in proportion, in whole numbers as far as the total allows."""
    shares = shares if shares.sum() > 0 else np.ones(len(shares))
    ends = np.minimum(np.round(np.cumsum(shares) / shares.sum() * total), total)
    ends[-1] = total
    return np.diff(ends, prepend=0).round(6)  # type: ignore[no-any-return]


def distance_from_mean(percents: Floats, course: Floats) -> float:
    """Return how far, on average, the course figure lies from the closest weighted mean."""
    is_shown = ~np.isnan(course)
    terms, targets = _equations_if_scaled(percents[is_shown], course[is_shown])
    return float(np.abs(terms @ _least_squares(terms, targets) - targets).mean()) / 100


def _least_squares(terms: Floats, targets: Floats) -> Floats:
    return np.asarray(np.linalg.lstsq(terms, targets, rcond=1e-9)[0], dtype=float)


def _equations_if_scaled(percents: Floats, course: Floats) -> tuple[Floats, Floats]:
    """Return linear equations for weights that add up to 100.

    Leaving out a group without points is the same as giving it the course's own percentage.
    """
    return np.nan_to_num(percents - course[:, None]) + course[:, None], 100 * course


def _equations_if_unscaled(percents: Floats, course: Floats) -> tuple[Floats, Floats]:
    """Return linear equations for weights that add up to more than 100.

    The LMS does not scale those for the students who have points in the most groups.
    """
    present = (~np.isnan(percents)).sum(axis=1)
    fullest = present == present.max()
    return np.nan_to_num(percents[fullest]), 100 * course[fullest]


def _robust_fit(terms: Floats, targets: Floats) -> tuple[Floats, Flags]:
    """Return the least-squares weights of the rows that are not out of date, and which those are.

    Those rows are found by a fit of least absolute errors, which a few stale totals cannot sway.
    """
    trust = np.ones(len(targets))
    for _ in range(12):
        weights = _least_squares(terms * trust[:, None], targets * trust)
        errors = np.abs(terms @ weights - targets)
        trust = 1 / np.sqrt(np.maximum(errors, 1))
    is_sound = errors <= max(2, 3 * np.median(errors))
    return _least_squares(terms[is_sound], targets[is_sound]), is_sound


def _candidates(
    percents: Floats, course: Floats, slack: float, has_spare: bool
) -> Iterator[Floats]:
    """Yield weights worth trying, the roundest first."""
    systems = []
    for is_scaled, form in ((True, _equations_if_scaled), (False, _equations_if_unscaled)):
        terms, targets = form(percents, course)
        weights, is_sound = _robust_fit(terms, targets)
        terms, targets = terms[is_sound], targets[is_sound]
        if is_scaled:  # One heavy equation more says that the weights add up to 100.
            terms, targets = np.vstack([terms, np.full(len(weights), 1e3)]), np.append(targets, 1e5)
            weights = _least_squares(terms, targets)
        systems.append((terms, targets, weights))
    scaled = systems[0][2]
    for step in _STEPS:
        for terms, targets, _ in systems:
            for weights in _on_grid(terms, targets, step, 100 * slack, [_MOST_TRIES]):
                yield _topped_up(weights, percents)
        if step == (1.0 if has_spare else 0.5):
            # The LMS scales up weights that add up to under 100, so each lower sum is tried.
            for unit in _STEPS[:4]:
                for total in np.arange(100 - unit, 1, -unit):
                    yield np.round(scaled * total / 100 / unit) * unit
    for terms, targets, _ in systems:
        yield _topped_up(_minimax(terms, targets).round(4), percents)


def _topped_up(weights: Floats, percents: Floats) -> Floats:
    """Give what is left of 100 to a group of nothing but zeros, whose weight cannot be seen."""
    unseen = np.flatnonzero(~np.nan_to_num(percents).any(axis=0))
    weights[unseen[:1]] += max(100 - weights.sum(), 0)
    return weights


def _on_grid(
    terms: Floats, targets: Floats, step: float, slack: float, tries: list[int]
) -> Iterator[Floats]:
    """Yield multiples of `step` that solve the equations, by fixing one weight at a time.

    A value is given up once the other weights cannot make up for it. `tries` holds the number of
    attempts that are left, which all levels of the recursion share.
    """
    tries[0] -= 1
    weights = _least_squares(terms, targets)
    if np.mean((terms @ weights - targets) ** 2) > slack**2:
        return
    if not len(weights):
        yield weights
        return
    nearest = round(weights[0] / step)
    for offsets in ((0,), range(1, 21), range(-1, -21, -1)):
        for offset in offsets:
            value = (nearest + offset) * step
            if tries[0] <= 0 or not 0 <= value <= 200:
                break
            before, rest = tries[0], targets - terms[:, 0] * value
            for others in _on_grid(terms[:, 1:], rest, step, slack, tries):
                yield np.append(value, others)
            if tries[0] == before - 1 or not terms[:, 0].any():
                break  # Values further from the best fit can only be worse.


def _minimax(terms: Floats, targets: Floats) -> Floats:
    """Return the weights whose largest error is least, as rounding bounds each error."""
    from scipy.optimize import linprog

    # The unknowns are the weights and then the bound on the errors. None may be negative.
    bounded = np.column_stack([np.vstack([terms, -terms]), np.full(2 * len(terms), -1)])
    cost = np.append(np.zeros(terms.shape[1]), 1)
    solution = linprog(cost, A_ub=bounded, b_ub=np.append(targets, -targets))
    return np.asarray(_least_squares(terms, targets) if solution.x is None else solution.x[:-1])
