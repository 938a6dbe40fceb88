"""Tests whether a column's numbers follow from those of other columns."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio

_ROUNDED_TO_TENTHS, _ROUNDED_TO_WHOLE = 0.051, 0.501
_LARGEST_CURVE = 0.1
_CLOSE_CORRELATION = 0.9
_LARGEST_RELATIVE_MISS = 0.015
_SPARE_STUDENTS = 4
"""A fit proves something only with this many more different scores than it has weights."""


class PossibleTotal(NamedTuple):
    """A column beside its possible parts, for some students who have a number in it."""

    own: Floats
    points: float
    """0 where unknown, as in `part_points`."""
    parts: Floats
    """Students by parts; NaN for no score."""
    part_points: Floats
    kinds: Sequence[Hashable]
    """Equal for the parts that are of one series."""

    @property
    def distinct_scores(self) -> int:
        """How many different scores there are, apart from none and full marks."""
        return len(set(self.own.tolist()) - {0, self.points})

    def is_sum(self) -> bool:
        return bool((np.abs(np.nansum(self.parts, axis=1) - self.own) < _ROUNDED_TO_TENTHS).all())

    def follows_from_parts(self) -> bool:
        """Say whether it sums up two or more neighbouring parts, or weighs them all."""
        starts = range(len(self.part_points) - 1)
        return any(map(self.sums_up_from, starts)) or self._is_weighted_mean()

    def sums_up_all(self) -> bool:
        """Say whether it is the sum, mean or percentage of all the parts."""
        return bool(self.parts.size) and self.sums_up_from(0, len(self.part_points))

    def sums_up_from(self, start: int, fewest: int = 2) -> bool:
        """Try each usual formula on each run of `fewest` or more parts that begins at `start`."""
        parts, points = self.parts[:, start:], self.part_points[start:]
        scored, earned = ~np.isnan(parts), np.nan_to_num(parts)
        sums, own = earned.cumsum(axis=1), self.own[:, None]
        formulas = [sums]
        # One or two different scores would be a multiple of some sum by chance.
        if self.distinct_scores > 2:
            formulas.append(ratio(sums * own.sum(), sums.sum(axis=0)))
        # A mean or a percentage may leave blanks out, or count them as 0.
        for counted in (scored, np.ones_like(scored)) if self.distinct_scores > 1 else ():
            count, scale = counted.cumsum(axis=1), self.points or 100
            formulas += [
                ratio(sums, count),
                ratio(scale * sums, (counted * points).cumsum(axis=1)),
                ratio(scale * ratio(earned, points).cumsum(axis=1), count),
            ]
        if self.distinct_scores > 2:  # the same with the lowest score dropped
            shares, rest = ratio(earned, points), np.arange(len(points), dtype=float)
            kept = sums - np.minimum.accumulate(earned, axis=1)
            kept_shares = shares.cumsum(axis=1) - np.minimum.accumulate(shares, axis=1)
            best = [kept, ratio(kept, rest), ratio((self.points or 100) * kept_shares, rest)]
            formulas += [np.where(rest > 1, each, np.inf) for each in best]
        is_rounded = self.distinct_scores > 2 and own.max() > 20 and (own == own.round()).all()
        gaps = np.abs(np.array(formulas)[:, :, fewest - 1 :] - own).max(axis=1, initial=0)
        rounding = _ROUNDED_TO_WHOLE if is_rounded else _ROUNDED_TO_TENTHS
        return bool(self.own.any() and (gaps < rounding).any())

    def _is_weighted_mean(self) -> bool:
        """Say whether some weights, for the parts or for their kinds, nearly give the column."""
        earned, kinds = np.nan_to_num(self.parts), self.kinds
        members = np.array([[each == kind for kind in dict.fromkeys(kinds)] for each in kinds])
        for terms in (earned @ members, earned) if kinds else ():
            if self.distinct_scores >= terms.shape[1] + _SPARE_STUDENTS:
                weights = np.maximum(np.linalg.lstsq(terms, self.own, rcond=None)[0], 0)
                miss = np.sqrt(np.mean((terms @ weights - self.own) ** 2))
                if miss < min(_LARGEST_RELATIVE_MISS * self.own.max(), self.own.std() / 8):
                    return True
        return False

    def follows_closely(self) -> bool:
        """Say whether it goes with the sum of the parts more closely than other work would."""
        sums = np.nansum(self.parts, axis=1)
        is_telling = self.distinct_scores >= 2 * _SPARE_STUDENTS and np.ptp(sums) > 0
        return bool(is_telling and np.corrcoef(sums, self.own)[0, 1] > _CLOSE_CORRELATION)

    def share_in_range(self) -> float:
        """Return the share of students for whom it lies between their worst and best part."""
        known = self.part_points > 0
        if not (self.own.size and self.points and known.any()):
            return 1.0
        shares = np.nan_to_num(self.parts[:, known]) / self.part_points[known]
        own = self.own / self.points
        low, high = shares.min(axis=1) - _LARGEST_CURVE, shares.max(axis=1) + _LARGEST_CURVE
        return float(((low < own) & (own < high)).mean())
