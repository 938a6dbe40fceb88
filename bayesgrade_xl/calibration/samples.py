"""A category's scores from past courses, summed up as Driscoll's model needs them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.noise import noise_of
from bayesgrade_xl.names import fold

ABILITIES = (np.arange(300) + 0.5) / 300
FEWEST_STUDENTS = 5
_PILED = 0.05
_JUST_UNDER = 0.03
_FAR_BELOW = 3.0
_LONG_TAIL = 0.01
"""Under the model, a far smaller share of scores than this lies _FAR_BELOW sds low."""
_UNLIKE_ITEMS = 0.25


class Sample(NamedTuple):
    """Scores as fractions. The first four fields have a figure for each student."""

    n: Floats
    mean: Floats
    squares: Floats
    """The weighted sum of squares about the student's mean."""
    weight_squares: Floats
    """The sum of the squares of the items' weights, which average 1."""
    counted: Floats
    """Each graded student's fraction as the grade counts it, missed work included."""
    residuals: Floats
    """Each score less its student's mean."""
    item_share: float
    """The part of the residuals' variance that is one item being harder than another."""
    pile: float
    """The share of full marks, if that is more than a smooth curve could give; otherwise 0."""

    @property
    def is_measured(self) -> bool:
        """Whether enough students have two scores to tell noise from ability."""
        return bool((self.n > 1).sum() >= FEWEST_STUDENTS)

    def log_cut(self, sigma: float) -> Floats:
        """Return Driscoll's log q at each of ABILITIES.

        His cut curve can explain a pile of full marks only by giving everybody perfect ability
        and a huge sigma. So the scores of a piled category are read as plain normal ones.
        """
        return noise_of(sigma).log_mass(ABILITIES) * (not self.pile)


def prior_mass(mean: Floats, sd: Floats) -> Floats:
    """Return a normal curve cut to 0-1, as the probability of each of ABILITIES."""
    return softmax(np.maximum(-(((ABILITIES - mean) / sd) ** 2) / 2, -300), axis=-1)


def sample_of(category: str, courses: Sequence[Results]) -> Sample:
    """Gather a category's scores. Blanks and zeros are missed work, and no reading of ability."""
    students, counted, residuals = [np.empty((0, 4))], [np.empty(0)], [np.empty(0)]
    between, within, full, just_under = 0.0, 0.0, 0, 0
    # A student has an ability of their own in each term, so each term is a sample of its own.
    named = (
        (course, number)
        for course in courses
        for number, each in enumerate(course.plan.categories)
        if fold(each.title) == fold(category)
    )
    for course, number in named:
        plan, totals = course.plan, course.belief.totals
        items = [at for at in plan.categories[number].items if plan.possible[at]]
        counted.append(totals.fraction[totals.possible[:, number] > 0, number].clip(0, 1))
        scored = course.work.earned[:, items] > 0
        fraction = np.clip(course.earned[:, items] / plan.points[items], 0, 1) * scored
        count = scored.sum(axis=1, keepdims=True).astype(float)
        # As in the grade, an item counts by its points, and sigma is for one of average size.
        weights = scored * plan.possible[items]
        weights = count * ratio(weights, weights.sum(axis=1, keepdims=True))
        mean = ratio((weights * fraction).sum(axis=1, keepdims=True), count)
        strays = (fraction - mean) * scored
        squares = (weights * strays**2).sum(axis=1)
        # Estimating the mean costs one degree of freedom if small items are noisier, as in the
        # model, and more if they are not. Real courses lie between, so the two are averaged.
        weight_squares = (weights**2).sum(axis=1, keepdims=True)
        squares *= ratio(count - 1, count - (1 + ratio(weight_squares, count)) / 2)[:, 0]
        students.append(np.column_stack([count, mean, squares, weight_squares]))
        residuals.append(strays[scored & (count > 2)])
        between += (strays.sum(axis=0) ** 2 / np.maximum(scored.sum(axis=0), 1)).sum()
        within += (strays**2).sum()
        is_full = fraction >= 1
        next_mark = np.minimum((fraction * ~is_full).max(axis=0, initial=0), 1 - _JUST_UNDER)
        full += is_full.sum()
        just_under += (scored & ~is_full & (fraction >= next_mark)).sum()
    n, mean, squares, weight_squares = np.vstack(students).T
    is_piled = full > max(_PILED * n.sum(), 1.25 * just_under + 3 * np.sqrt(just_under))
    item_share = float(between / max(within, 1e-12))
    pile = float(full / n.sum()) if is_piled else 0.0
    all_counted, all_residuals = np.concatenate(counted), np.concatenate(residuals)
    return Sample(n, mean, squares, weight_squares, all_counted, all_residuals, item_share, pile)


def misfits(sample: Sample) -> Iterator[str]:
    """Yield a sentence for each way in which the scores are unlike the model's."""
    if sample.pile:
        yield (
            f"{sample.pile:.0%} of its scores are full marks, a pile that the model does not "
            "have. Its sigma is the plain spread of a student's scores."
        )
    if size := len(sample.residuals):
        far = (sample.residuals < -_FAR_BELOW * sample.residuals.std() - 1e-9).sum()
        if far > _LONG_TAIL * size + 2 * np.sqrt(_LONG_TAIL * size) + 1:
            yield (
                f"{far / size:.1%} of its scores are far below the student's others, where the "
                "model expects under 0.5%. A few bad days inflate sigma."
            )
    if sample.item_share > _UNLIKE_ITEMS + 3 / (sample.n > 0).sum():
        yield (
            f"{sample.item_share:.0%} of its noise is some items being harder than others, "
            "which the model puts down to the students."
        )
