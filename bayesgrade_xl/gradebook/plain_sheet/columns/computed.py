"""Finds the columns that a sheet computes from others: by their formulas, or by their numbers."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import groupby

import numpy as np

from bayesgrade_xl.gradebook.model import Column
from bayesgrade_xl.gradebook.plain_sheet import heading_words
from bayesgrade_xl.gradebook.plain_sheet.columns import arithmetic
from bayesgrade_xl.gradebook.plain_sheet.columns.arithmetic import (
    LIKELY_BITS,
    SURE_BITS,
    Match,
    Runs,
    Term,
)
from bayesgrade_xl.gradebook.plain_sheet.columns.scores import SheetScores
from bayesgrade_xl.gradebook.plain_sheet.heading_words import series_of, words_of
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.gradebook.plain_sheet.weights import stated_shares
from bayesgrade_xl.gradebook.recipes import Derivation, Recipe, sources_of

_MOST_SEARCHED = 300
_MOST_WEIGHED = 24


def find_derivations(
    table: Table, columns: Sequence[Column], scores: SheetScores, retakes: Collection[int]
) -> dict[int, Derivation]:
    """Return how each computed column is made, by its position."""
    found = dict(_by_formula(table, columns, scores)) if table.grid.formulas else {}
    return _Search([each for each in columns if each.position not in retakes], scores, found).run()


def in_series(columns: Sequence[Column]) -> list[list[int]]:
    """Gather columns by the group above them, or their name, or else by standing together."""
    named = _gathered(columns, lambda each: each.group or series_of(each.name) or each.position)
    return named if len(named) < len(columns) else _of_equal_points(columns)


def _gathered(columns: Sequence[Column], key: Callable[[Column], Hashable]) -> list[list[int]]:
    found: dict[Hashable, list[int]] = {}
    for each in columns:
        found.setdefault(key(each), []).append(each.position)
    return list(found.values())


def _of_equal_points(columns: Sequence[Column]) -> list[list[int]]:
    runs = groupby(columns, lambda each: each.points or each.hinted_points)
    return [[each.position for each in run] for _, run in runs]


def _by_formula(
    table: Table, columns: Sequence[Column], scores: SheetScores
) -> Iterator[tuple[int, Derivation]]:
    from bayesgrade_xl.gradebook.plain_sheet.formulas import read_column

    # A formula that counts ticks or looks a student up gives a score, and does not sum any up.
    work = {x.position for x in columns if scores.has_numbers(x.position) or x.points is not None}
    with_formulas = {column for _, column in table.grid.formulas}
    for at in (each.position for each in columns if each.position in with_formulas):
        reading = read_column(table.grid, at, table.sample, table.headings)
        if reading and (work | with_formulas).intersection(reading.parts):
            parts = tuple(each for each in reading.parts if each in scores.of)
            recipe = reading.recipe and _in_points(reading.recipe, at, scores)
            if parts:
                yield at, Derivation(parts, recipe, is_sure=True, is_formula=True)


def _in_points(recipe: Recipe, at: int, scores: SheetScores) -> Recipe | None:
    """Return a formula's recipe in points, if it gives the stored values where nothing is blank."""
    if not recipe.factors or not recipe.factors.keys() <= scores.of.keys():
        return None
    factors = {k: x * scores.unit[k] / scores.unit[at] for k, x in recipe.factors.items()}
    recipe = Recipe(factors, recipe.drops, recipe.constant / scores.unit[at])
    gaps = np.abs(scores.under(recipe) - scores.of[at])
    gaps = gaps[~np.isnan(gaps + scores.matrix(list(factors)).sum(axis=1))]
    return recipe if 2 * (gaps <= 2 * scores.rounding[at]).sum() >= len(gaps) else None


class _Search:
    """Tries each column against the others, from left to right."""

    def __init__(
        self, columns: Sequence[Column], scores: SheetScores, found: dict[int, Derivation]
    ) -> None:
        numeric = [each for each in columns if scores.has_numbers(each.position)]
        self._columns = {each.position: each for each in numeric}
        self._all, self._scores, self._found = columns, scores, found
        self._totals = {x.position for x in numeric if heading_words.is_plainly_a_total(x.name)}
        self._runs: Runs | None = None

    def run(self) -> dict[int, Derivation]:
        before = len(self._found)
        for at in self._candidates():
            self._try(at)
        # A second pass finds a total that stands in front of the subtotals that it is made of.
        for at in self._candidates() if len(self._found) > before else ():
            if self._columns[at].points is None or self._stands_out(at):
                self._try(at)
        return self._found

    def _candidates(self) -> list[int]:
        open_ones = [
            at for at in self._columns if at not in self._found or not self._found[at].recipe
        ]
        if len(open_ones) <= _MOST_SEARCHED:
            return open_ones
        return [at for at in open_ones if self._stands_out(at)][-_MOST_SEARCHED:]

    def _work(self, but: int = -1) -> list[Column]:
        others = {but, *self._found, *self._totals}
        return [each for at, each in self._columns.items() if at not in others]

    def _stands_out(self, at: int) -> bool:
        """Say whether a column is not simply one more of a numbered series."""
        own = self._columns[at]
        alike = (x for x in self._all if x is not own and series_of(x.name) == series_of(own.name))
        return not series_of(own.name) or not any(self._is_like(own, each) for each in alike)

    @staticmethod
    def _is_like(one: Column, other: Column) -> bool:
        same_form = heading_words.may_sum_up(one.name) == heading_words.may_sum_up(other.name)
        return same_form and (one.points is None) == (other.points is None)

    def _try(self, at: int) -> None:
        stands_out, by_formula = self._stands_out(at), self._found.get(at)
        if self._runs is None:
            work = self._work()
            self._runs = Runs(self._scores, [each.position for each in work], in_series(work))
        name = self._columns[at].name
        is_named = heading_words.may_be_course_total(name) or heading_words.may_sum_up(name)
        of_all = list(self._from_all(at)) if stands_out else []
        matches = [*self._from_one(at), *of_all, self._runs.best(at)]
        best = arithmetic.best_of(*matches)
        if stands_out and not (best and best.bits >= 2 * SURE_BITS and best.is_plain):
            fitted = (each for each in self._from_weights(at) if each and len(each.parts) > 1)
            best = arithmetic.best_of(best, *fitted)
        if best and best.is_fitted and (joined := self._with_like_factors_joined(at, best)):
            best = best if joined.is_fitted else joined._replace(bits=max(joined.bits, best.bits))
        # With few students, free weights come near to almost any column.
        is_free = best and best.is_fitted and self._columns[at].points and not is_named
        needed: float = LIKELY_BITS if stands_out and not is_free else SURE_BITS
        if is_named and not (best and best.bits >= needed):
            # A class too small to prove anything can still bear out what a heading says.
            is_enough = heading_words.is_plainly_a_total(name) or self._varies(at)
            plain = (each for each in (*of_all, *matches) if each and each.is_plain and is_enough)
            best, needed = next(plain, best), LIKELY_BITS
            needed = best.bits if best and best.is_plain and is_enough else needed
        # Among many runs, one may be exact by chance for a few students, but hardly the nearest.
        is_exact = best and best.is_exact and (self._scores.size > 4 or best.parts[-1] == at - 1)
        if best and (best.bits >= needed or (is_exact and stands_out)):
            found = Derivation(
                best.parts, best.recipe, best.bits >= SURE_BITS, is_rough=best.is_fitted
            )
        elif by_formula or not (found := self._from_order(at)):  # type: ignore[assignment]
            return
        if by_formula:
            sources = sources_of(at, self._found)
            found = by_formula._replace(
                is_rough=found.is_rough, recipe=found.recipe if sources >= {*found.parts} else None
            )
        self._found[at], self._runs = found, None

    def _varies(self, at: int) -> bool:
        return len(np.unique(np.nan_to_num(self._scores.of[at]))) > 1

    def _from_all(self, at: int) -> Iterator[Match | None]:
        """Try the usual sums of all the work, and the weights that the sheet states."""
        work = self._work(at)
        before = [each.position for each in work if each.position < at]
        everything = before or [each.position for each in work]
        is_enough = len(everything) > 1 or (everything and at in self._totals)
        sums = arithmetic.by_series(self._scores, [everything]) if is_enough else ()
        for term in (*self._as_stated(work), *(terms[0] for terms in sums)):
            yield arithmetic.scaled(self._scores, at, term, 2)
        series = in_series([self._columns[each] for each in everything])
        for terms in (
            arithmetic.by_series(self._scores, series) if 1 < len(series) < _MOST_WEIGHED else ()
        ):
            if any(each.recipe.drops for each in terms):
                yield arithmetic.scaled(
                    self._scores, at, arithmetic.added_up(terms, [1] * len(terms)), 5
                )

    def _computed(self, at: int) -> list[int]:
        """Return the computed columns that this one could be made of."""
        others = (each for each in {*self._found, *self._totals} if each in self._columns)
        others = (each for each in others if each < at or each in self._found)
        return sorted(x for x in others if x != at and at not in sources_of(x, self._found))

    def _from_one(self, at: int) -> Iterator[Match | None]:
        """Try a total on another scale, and an item again as a percentage or with a curve.

        Two items with like scores are common, so their headings or points must differ in kind.
        """
        own, words = self._columns[at], heading_words.stem_of(self._columns[at].name)
        is_marked = heading_words.may_sum_up(own.name) or heading_words.may_be_course_total(
            own.name
        )
        related = [
            each.position
            for each in self._work(at)
            if each.position < at
            and (
                (own.points is None and each.points is not None)
                or (self._scores.unit[at] != 1 and self._scores.unit[each.position] == 1)
                or (is_marked and words in ([], heading_words.stem_of(each.name)))
            )
        ]
        for other in [*self._computed(at), *related][-_MOST_SEARCHED:]:
            yield arithmetic.scaled(self._scores, at, arithmetic.single(self._scores, other), 1)
            yield arithmetic.shifted(self._scores, at, other)

    def _from_weights(self, at: int) -> Iterator[Match | None]:
        scores, work, computed = self._scores, self._work(at), self._computed(at)
        before = [each for each in work if each.position < at]
        work = before if len(before) > 1 else work
        if len(work) < 2:
            return
        positions = [each.position for each in work]
        sums = [each for each in computed if each in self._found and self._found[each].recipe]
        covered = {k for each in sums for k in sources_of(each, self._found)}
        outer = [each for each in (*sums, *positions) if each not in covered]
        for some in ([outer] if sums else []) + [positions]:
            terms = [arithmetic.single(scores, each) for each in some]
            yield arithmetic.weighted(scores, at, terms, 1, sums)
        by_name = _gathered(work, lambda each: series_of(each.name) or each.position)
        ways = {tuple(map(tuple, x)) for x in (in_series(work), by_name, _of_equal_points(work))}
        for series in sorted(each for each in ways if len(each) < min(len(work), _MOST_WEIGHED)):
            for terms in arithmetic.by_series(scores, series):
                yield arithmetic.weighted(scores, at, terms, 3)

    def _with_like_factors_joined(self, at: int, match: Match) -> Match | None:
        """Fit again with one weight for the items whose fitted factors are nearly the same."""
        recipe, runs = match.recipe or Recipe({}), list[list[int]]()
        for part in sorted(recipe.factors, key=recipe.factors.__getitem__):
            if runs and recipe.factors[part] < 1.06 * recipe.factors[runs[-1][0]]:
                runs[-1].append(part)
            else:
                runs.append([part])
        if recipe.drops or len(runs) == len(recipe.factors):
            return None
        sums = [Recipe(dict.fromkeys(each, 1.0)) for each in runs]
        terms = [Term(self._scores.under(each), each) for each in sums]
        return arithmetic.weighted(self._scores, at, terms, 3, list(self._found))

    def _as_stated(self, work: list[Column]) -> Iterator[Term]:
        """Yield the grade under the weights that the sheet states, in each usual form."""
        shares = stated_shares(self._all, work, self._found)
        series = [each.members for each in shares]
        for terms in arithmetic.by_series(self._scores, series) if len(series) > 1 else ():
            times = [
                share.weight / (term.recipe.full_marks(self._scores.points) or 1)
                for share, term in zip(shares, terms, strict=True)
            ]
            yield arithmetic.added_up(terms, times)

    def _from_order(self, at: int) -> Derivation | None:
        """Try a rank, or a grade on a coarse scale, of a computed column."""
        own, scores = self._columns[at], self._scores.of
        others = self._computed(at) if self._stands_out(at) and words_of(own.name) != [] else []
        found = [(arithmetic.in_order(scores[at], scores[each]), each) for each in others]
        bits, other = max(found, default=(0, 0))
        before = tuple(each.position for each in self._work(at) if each.position < at)
        if (
            not others
            and len(before) > 1
            and len(before) == len(self._work(at))
            and self._stands_out(at)
        ):
            # The total itself may not be in the sheet.
            sums = (terms[0].values for terms in arithmetic.by_series(self._scores, [before]))
            bits = max(arithmetic.in_order(scores[at], each) for each in sums)
            by_one = max(arithmetic.in_order(scores[at], scores[each]) for each in before)
            is_coarse = 2 * len(np.unique(scores[at])) < self._scores.size or not own.points
            is_enough = is_coarse and bits >= SURE_BITS / 2 and not by_one
            return Derivation(before, None, False) if is_enough else None
        is_enough = bits >= (SURE_BITS / 2 if own.points else LIKELY_BITS / 2)
        return Derivation((other,), None, bits >= SURE_BITS) if is_enough else None
