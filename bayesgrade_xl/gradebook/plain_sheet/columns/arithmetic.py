"""Finds how a column's numbers follow from those of other columns, in any language.

A match is weighed in bits: each bit halves the chance that ordinary work would fit so well. Every
student who fits adds some, and every formula that was tried and every fitted weight takes some.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, ratio
from bayesgrade_xl.gradebook.plain_sheet.columns.scores import SheetScores
from bayesgrade_xl.gradebook.recipes import WHOLES, Recipe

SURE_BITS, LIKELY_BITS = 14, 4
MOST_MISFITS = 0.2
"""The share of students whose total may be out of date, or set by hand."""

_RUNS_CHECKED = 8
_LONGEST_SHEET_FOR_EVERY_RUN = 24
_MOST_DROP_CHOICES = 9
_MOST_TERMS = 80
# Weights are usually round percentages, or else small whole numbers such as 1, 1 and 2.
_WEIGHT_STEPS = (5, 2.5, 1, *(100 / parts for parts in range(3, 25)))


class Match(NamedTuple):
    """A way to get a column from others."""

    parts: tuple[int, ...]
    recipe: Recipe | None
    bits: float
    is_exact: bool = False
    """A plain sum or mean gives every student's number, with no help from rounding."""
    is_plain: bool = False
    """It gives every student's number, and nothing in it was chosen to fit."""
    is_fitted: bool = False
    """Its weights are no round ones, so they are known only as closely as the rounding allows."""


class Term(NamedTuple):
    """A figure for each student, and how it is made."""

    values: Floats
    recipe: Recipe


class _Form(NamedTuple):
    """A usual way to sum up some scores."""

    of_shares: bool = False
    skips_blanks: bool = False
    drops: int = 0


_FORMS = [_Form(*each[::-1]) for each in product((0, 1, 2), (False, True), (False, True))]


def _running(scores: SheetScores, columns: Sequence[int]) -> Floats:
    """Return forms by students by columns: the figure for all the columns up to each one."""
    earned = scores.matrix(columns)
    points = np.array([scores.points[at] for at in columns])
    figures = []
    for form in _FORMS:
        worth = np.ones(len(points)) if form.of_shares else points
        values = earned * worth / points
        possible = np.cumsum(np.where(np.isnan(values) & form.skips_blanks, 0, worth), axis=1)
        total = np.nancumsum(values, axis=1)
        left = np.nan_to_num(values, nan=np.inf if form.skips_blanks else 0)
        for _ in range(form.drops):
            lowest = np.minimum.accumulate(left, axis=1)
            total -= np.where(np.isfinite(lowest), lowest, 0)
            possible -= np.minimum.accumulate(worth)
            # Each score meets the lowest before it, and the higher of the two stays in play.
            left = np.maximum(
                left, np.pad(lowest, ((0, 0), (1, 0)), constant_values=np.inf)[:, :-1]
            )
        full = np.cumsum(worth) - form.drops * np.minimum.accumulate(worth)
        figures.append(ratio(total * full, possible) if form.skips_blanks else total)
    return np.array(figures)


def _recipe(scores: SheetScores, columns: Sequence[int], form: _Form) -> Recipe:
    factors = {at: 1 / scores.points[at] if form.of_shares else 1.0 for at in columns}
    return Recipe(factors, {tuple(columns): form.drops} if form.drops else {})


class Runs:
    """The usual sums and means of neighbouring columns, and of each series."""

    def __init__(self, scores: SheetScores, work: list[int], series: list[list[int]]) -> None:
        self._scores = scores
        firsts = {each[0] for each in series if len(each) > 1} | set(work[:3])
        is_short = len(work) <= _LONGEST_SHEET_FOR_EVERY_RUN
        starts = [k for k, at in enumerate(work) if is_short or at in firsts][:_MOST_TERMS]
        lines = [work[k : k + 2 * _MOST_TERMS] for k in starts]
        lines += [each for each in series if len(each) > 1][:_MOST_TERMS]
        self._sets = [line[: k + 1] for line in lines for k in range(len(line))]
        figures = [np.empty((len(_FORMS), scores.size, 0)), *(_running(scores, x) for x in lines)]
        self._figures = np.concatenate(figures, axis=2)
        self._sizes = np.array(list(map(len, self._sets)))
        points = [np.array([scores.points[at] for at in line]) for line in lines]
        uneven = [np.maximum.accumulate(x) > 1.5 * np.minimum.accumulate(x) for x in points]
        self._is_uneven = np.concatenate([np.empty(0, dtype=bool), *uneven])
        """The lowest of such scores is nearly always a small item's, and not of the whole run."""
        self._squares = self._figures**2

    def best(self, column: int, least_parts: int = 2) -> Match | None:
        """Return the best match of a column with any run that it is not in."""
        own = self._scores.of[column]
        has_number = ~np.isnan(own)
        lengths = np.sqrt(has_number @ self._squares)
        closeness = ratio(np.nan_to_num(own) @ self._figures, lengths)
        is_allowed = np.array([column not in each for each in self._sets], dtype=bool)
        for number, form in enumerate(_FORMS):
            closeness[number, ~is_allowed | (self._sizes < least_parts + form.drops // 2)] = 0
            closeness[number, self._is_uneven & bool(form.drops and not form.of_shares)] = 0
        # Of forms that give the same figures, the plainest comes first.
        order = np.argsort(
            -np.round(closeness / (closeness.max(initial=0) or 1), 12), None, "stable"
        )
        matches: dict[bytes, Match | None] = {}
        for number, at in zip(*np.unravel_index(order[:400], closeness.shape), strict=True):
            if len(matches) == _RUNS_CHECKED or not closeness[number, at]:
                break
            figures = self._figures[number, :, at]
            if (key := np.round(figures / lengths[number, at], 9).tobytes()) not in matches:
                term = Term(figures, _recipe(self._scores, self._sets[at], _FORMS[number]))
                matches[key] = scaled(self._scores, column, term, math.log2(3 * len(self._sets)))
        return best_of(*matches.values())


def best_of(*matches: Match | None) -> Match | None:
    """Return the match with the most bits, or the first of those that have nearly as many."""
    found = [each for each in matches if each]
    most = max((each.bits for each in found), default=0)
    return next((each for each in found if each.bits > most - 1), None)


def scaled(scores: SheetScores, column: int, term: Term, cost: float) -> Match | None:
    """Match a column with a multiple of one term. `cost` is in bits, for the terms passed over."""
    own = scores.of[column]
    usable = ~np.isnan(own) & (term.values > 0)
    full = term.recipe.full_marks(scores.points)
    if not usable.any() or full <= 0:
        return None
    rough = float(np.median(own[usable] / term.values[usable]))
    if _fits(own, rough * term.values, 3 * scores.rounding[column]) is None or rough <= 0:
        return None
    near = usable & (np.abs(rough * term.values - own) <= 3 * scores.rounding[column])
    fitted = float(own[near].sum() / term.values[near].sum()) if near.any() else rough
    kept = len(term.recipe.factors) - sum(term.recipe.drops.values())
    plain = [1.0, 1 / kept, scores.points[column] / full]
    trials = [*((k, 0) for k in plain), (round(fitted * full) / full, 3), (fitted, 7)]
    matches = []
    for times, extra in trials:
        recipe = Recipe.sum_of([(times, term.recipe)])
        match = _weighed(scores, column, Term(times * term.values, recipe), cost + extra)
        matches.append(match._replace(is_exact=False, is_plain=False) if match and extra else match)
    return best_of(*matches)


def _fits(own: Floats, figures: Floats, slack: float) -> Flags | None:
    """Say who has the figure, unless too many do not."""
    fits: Flags = np.abs(own - figures) <= slack + 1e-9
    count = int((~np.isnan(own)).sum())
    return fits if count - fits.sum() <= int(MOST_MISFITS * count) and fits.any() else None


def _weighed(
    scores: SheetScores, column: int, term: Term, cost: float, fitted: int = 0, slack: float = 0
) -> Match | None:
    """Count the bits by which a column is a term, of which `fitted` numbers were chosen to fit."""
    own, parts = scores.of[column], tuple(sorted(term.recipe.factors))
    slack += scores.rounding[column]
    if not parts or (fits := _fits(own, term.values, slack)) is None:
        return None
    has_number = ~np.isnan(own)
    misfits = int((has_number & ~fits).sum())
    others = np.nan_to_num(scores.matrix(parts)[fits])
    spread = _left_by_one(own[fits], others) if len(parts) > 1 else float(own[fits].std()) / 2
    by_chance = 2 * slack / max(2.5 * spread, 1e-9)
    # Students with the same figures are one witness, and a common score is an easy one to match.
    values, _ = np.unique([own[fits], term.values[fits].round(6)], axis=1)
    shared = ((values[:, None] == own).sum(axis=1) - 1) / has_number.sum()
    bits = np.sort(-np.log2(np.clip(np.maximum(shared, by_chance), 1e-4, 1)))
    total = bits[: max(len(bits) - fitted, 0)].sum() - cost - misfits * math.log2(2 * len(own))
    is_exact = not misfits and np.abs(own - term.values)[fits].max() < 0.0051
    is_exact = is_exact and len(set(values)) > 2 and spread > 1e-6 and len(parts) > 1
    return Match(parts, term.recipe, float(total), bool(is_exact), not misfits and not fitted)


def _left_by_one(own: Floats, others: Floats) -> float:
    """Return the scatter that is left when the most telling of the other columns predicts one."""
    own, others = own - own.mean(), others - others.mean(axis=0)
    explained = ratio((own @ others) ** 2, (others**2).sum(axis=0)).max()
    return math.sqrt(max(own @ own - explained, 0) / max(len(own) - 2, 1))


def single(scores: SheetScores, column: int) -> Term:
    """Return a column as a term."""
    return Term(np.nan_to_num(scores.of[column]), Recipe({column: 1.0}))


def by_series(scores: SheetScores, series: Sequence[Sequence[int]]) -> Iterator[list[Term]]:
    """Yield a term for each series, for each usual way to sum a series up."""
    figures = [_running(scores, each)[:, :, -1] for each in series]
    drops = product(
        *((0, 1) if len(each) > 2 and _are_even(scores, each) else (0,) for each in series)
    )
    seen: set[bytes] = set()
    for counts in sorted(islice(drops, 256), key=sum)[:_MOST_DROP_CHOICES]:
        for skips_blanks, of_shares in product((False, True), repeat=2):
            forms = [_Form(of_shares, skips_blanks, count) for count in counts]
            terms = [
                Term(own[_FORMS.index(form)], _recipe(scores, each, form))
                for each, own, form in zip(series, figures, forms, strict=True)
            ]
            key = np.round([each.values / (each.values.max() or 1) for each in terms], 9).tobytes()
            if key not in seen:
                seen.add(key)
                yield terms


def _are_even(scores: SheetScores, columns: Sequence[int]) -> bool:
    points = [scores.points[at] for at in columns]
    return max(points) <= 1.5 * min(points)


def added_up(terms: Sequence[Term], times: Sequence[float]) -> Term:
    """Return the sum of some terms, each times a number."""
    recipe = Recipe.sum_of(zip(times, (each.recipe for each in terms), strict=True))
    return Term(np.array(times) @ np.array([each.values for each in terms]), recipe)


def weighted(
    scores: SheetScores,
    column: int,
    terms: Sequence[Term],
    cost: float,
    rounded: Sequence[int] = (),
) -> Match | None:
    """Match a column with the terms under any weights. `rounded` are the computed parts."""
    own = scores.of[column]
    terms = [each for each in terms if each.values[~np.isnan(own)].any()]
    if not 0 < len(terms) <= _MOST_TERMS:
        return None
    rounding = scores.rounding[column]
    full = np.array([each.recipe.full_marks(scores.points) or 1 for each in terms])
    shares = np.column_stack([each.values for each in terms]) / full
    of_parts = [[scores.rounding[at] for at in rounded if at in x.recipe.factors] for x in terms]
    blur = np.array(list(map(sum, of_parts))) / full
    if (weights := _least_squares(shares, own, rounding, blur)) is None:
        return None
    if (is_idle := weights * shares.max(axis=0) < 2 * rounding).any():
        kept = [each for each, idle in zip(terms, is_idle, strict=True) if not idle]
        return weighted(scores, column, kept, cost + 2 * is_idle.sum(), rounded)

    def match(weights: Floats, fitted: int, extra: float, slack: float) -> Match | None:
        term = added_up(terms, (weights / full).tolist())
        found = _weighed(scores, column, term, cost + extra, fitted, slack + float(blur @ weights))
        return found and found._replace(is_exact=False, is_plain=False, is_fitted=fitted > 0)

    def error(weights: Floats) -> float:
        return float(np.nanmedian(np.abs(shares @ weights - own)))

    free = match(weights, len(terms), 0, rounding / 2)
    whole = min(WHOLES, key=lambda each: abs(math.log(each / weights.sum())))
    # The fit is closer than the truth by what its freedom allows, and no more.
    freedom = (~np.isnan(own)).sum() / max((~np.isnan(own)).sum() - len(terms), 1)
    for step in _WEIGHT_STEPS:
        snapped = np.round(weights * 100 / whole / step) * step * whole / 100
        if error(snapped) > 2 * freedom * error(weights) + rounding / 20 or not snapped.all():
            continue
        if round_ones := match(snapped, 0, (len(terms) - 1) * math.log2(max(60 / step, 12)), 0):
            return round_ones._replace(bits=max(round_ones.bits, free.bits + 2 if free else -99))
    return free


def _least_squares(terms: Floats, own: Floats, rounding: float, blur: Floats) -> Floats | None:
    """Return the weights that fit best, once the few students who do not fit are set aside."""
    rows = np.flatnonzero(~np.isnan(own))
    for _ in range(1 + min(int(MOST_MISFITS * len(rows)), 6)):
        if len(rows) <= terms.shape[1]:
            break
        inverse = np.linalg.pinv(terms[rows], rcond=1e-9)
        weights: Floats = inverse @ own[rows]
        errors = np.abs(terms[rows] @ weights - own[rows])
        if errors.max() <= 1.5 * rounding + blur @ np.abs(weights):
            return weights
        # A student who is unlike the rest pulls the fit to themselves, which hides their error.
        pull = np.einsum("ij,ji->i", terms[rows], inverse)
        rows = np.delete(rows, np.argmax(errors / np.sqrt(np.maximum(1 - pull, 1e-9))))
    return None


def shifted(scores: SheetScores, column: int, other: int) -> Match | None:
    """Match a column with another plus a constant, as a curve adds one."""
    gaps = (scores.of[column] - scores.of[other])[~np.isnan(scores.of[column] - scores.of[other])]
    gap = float(np.median(gaps)) if len(gaps) else 0.0
    term = Term(scores.of[other] + gap, Recipe({other: 1.0}, {}, gap))
    return _weighed(scores, column, term, 3, 1) if gap else None


def in_order(own: Floats, other: Floats) -> float:
    """Return the bits by which one figure only ever rises, or falls, with another, as ranks do."""
    both = ~np.isnan(own + other)
    signs = np.sign(own[both, None] - own[both]) * np.sign(other[both, None] - other[both])
    counts = np.unique(own[both], return_counts=True)[1]
    if (signs > 0).any() == (signs < 0).any():
        return 0.0
    orders = math.lgamma(both.sum() + 1) - sum(math.lgamma(each + 1) for each in counts)
    return orders / math.log(2) / 2  # Work goes with other work, so half of the order is no news.
