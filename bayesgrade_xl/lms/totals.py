"""The totals that an LMS put in its export."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.gradebook.model import Gradebook, Sheet
from bayesgrade_xl.lms.columns import numbers_in, positions_in, texts_in

HALF_CENT = 0.005 + 1e-9
"""An LMS keeps two decimals, so percentages this close are the same one."""


class Total(NamedTuple):
    """The positions of the columns that hold the total of a group, or of the course."""

    current: int | None = None
    """The total with blanks left out, or else the only total that the LMS has."""
    final: int | None = None
    """The total with blanks as 0."""
    out_of: int | None = None
    may_be_points: bool = False
    """The LMS does not say whether it is a percentage."""


class LmsTotals(NamedTuple):
    """The total columns of one export."""

    sheet: Sheet
    course: Total
    groups: dict[str, Total]
    by_points: bool = False
    """The export shows that the groups have no weights."""
    letters: int | None = None
    """The column of the letters for the current score."""
    titles: tuple[str, str] | None = None
    """What the LMS calls its total without blanks and its total with them as 0, if it has both.

    With only one total, the export does not say how blanks were counted.
    """
    slack: float = 2 * HALF_CENT
    """How far an unrounded percentage may lie from the LMS's and still be the same."""

    @property
    def lms(self) -> str:
        """The LMS's name."""
        return self.sheet.layout.lms

    def read(self, total: Total) -> tuple[Floats, Floats]:
        """Return each student's current and final figure."""
        current = numbers_in(self.sheet, total.current)
        if total.out_of is not None:
            out_of = numbers_in(self.sheet, total.out_of)
            current = 100 * current / np.where(out_of > 0, out_of, np.nan)
        return current, numbers_in(self.sheet, total.final)

    def lacking(self, gradebook: Gradebook) -> Flags:
        """Say which cells of the gradebook are blank in this file, whatever other files hold."""
        lacking = np.zeros(gradebook.cells.shape, dtype=bool)
        for index, position in positions_in(gradebook, self.sheet).items():
            if gradebook.columns[index].also:
                lacking[:, index] = [text in ("", "-") for text in texts_in(self.sheet, position)]
        return lacking

    def agree(self, ours: Floats, theirs: Floats) -> Flags:
        """Say where our unrounded figure is the LMS's, or both have none."""
        return (np.abs(ours - theirs) <= self.slack) | (np.isnan(ours) & np.isnan(theirs))
