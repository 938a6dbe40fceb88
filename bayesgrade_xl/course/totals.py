"""Each student's points in each category."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio


class Totals(NamedTuple):
    """Students by categories. Each column is contiguous, which makes sums across them quick."""

    earned: Floats
    possible: Floats
    n: Floats
    """How many scores the posterior rests on; 0 where no points are counted."""

    @property
    def fraction(self) -> Floats:
        """Earned over possible; 0 where no points are counted."""
        return ratio(self.earned, self.possible)

    def out_of(self, points: Floats) -> "Totals":
        """Return the same fractions, out of other points."""
        earned = np.where(self.possible > 0, self.fraction * points, self.earned)
        return Totals(earned, points, self.n)
