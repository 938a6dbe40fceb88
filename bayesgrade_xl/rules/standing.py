"""Standing in the class: the score on one item that has the same z as a score on another."""

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.course import Work
from bayesgrade_xl.course.work import ClassFigures

NO_SPREAD = 1e-9
"""Where everyone has the same score, give or take float error, nobody has a standing."""


def measure(work: Work, earned: Floats, item: int) -> ClassFigures:
    """Return the population mean and sd of a whole class's marked scores on an item."""
    # Sorted, so that the order of the rows cannot change even the last digit.
    marked = np.sort(earned[work.scored[:, item], item])
    mean, sd = (float(marked.mean()), float(marked.std())) if len(marked) else (0.0, 0.0)
    return ClassFigures(len(marked), mean, sd, int(work.to_come[:, item].sum()))


def same_standing(
    work: Work, earned: Floats, source: tuple[int, ClassFigures], target: tuple[int, ClassFigures]
) -> Floats:
    """Return each row's score on the target at its z on the source; NaN where there is none."""
    mean, sd = _with_own_score(work, earned, *source)
    z = np.where(sd > NO_SPREAD, ratio(earned[:, source[0]] - mean, sd), np.nan)
    mean, sd = _with_own_score(work, earned, *target)
    return mean + z * sd


def _with_own_score(
    work: Work, earned: Floats, item: int, figures: ClassFigures
) -> tuple[Floats, Floats]:
    """Return the mean and sd for each row. A supposed score joins the class's, as it would."""
    mean = np.full(len(earned), figures.mean if figures.marked else np.nan)
    sd = np.full(len(earned), figures.sd)
    if work.supposed is not None:
        rows, count = work.supposed[:, item], figures.marked + 1
        gap = earned[rows, item] - figures.mean
        # Until most of the class has a score, nobody can be promised a standing.
        mean[rows] = figures.mean + gap / count if figures.is_mostly_marked else np.nan
        sd[rows] = np.sqrt(figures.marked / count * (figures.sd**2 + gap**2 / count))
    return mean, sd
