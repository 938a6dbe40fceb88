"""The curves of belief, against plain quadrature and against the figures that are reported."""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.stats import truncnorm

from bayesgrade_xl import BayesgradeError, densities
from tests.grading.random_courses import random_course, results_of
from tests.grading.slow_integration import ABILITY, SlowPosterior, SlowSum
from tests.reports.courses import SMALL, WEIGHTED


def one_student(scores):
    names = ",".join(f"HW {number}" for number in range(len(scores)))
    points = ",100" * len(scores)
    return f"Student,ID,{names}\nPoints Possible,{points}\nAda,a1,{','.join(map(str, scores))}\n"


@pytest.mark.parametrize(
    "scores", [[55, 67, 62, 66], [85, 97, 92, 96], [72, 97, 92, 96], [100] * 4, [0, 0, 3, 0]]
)
@pytest.mark.parametrize("sigma", [0.06, 0.15])
def test_each_score_sharpens_the_curve_as_in_driscolls_update(graded, scores, sigma):
    results = graded(one_student(scores), f"sigma: {sigma}")
    ability = ABILITY[::20]
    belief = np.exp(-(((ability - 0.7) / 0.3) ** 2) / 2)
    for count, score in enumerate(scores, start=1):
        limits = (-ability / sigma, (1 - ability) / sigma)
        belief *= truncnorm.pdf(score / 100, *limits, loc=ability, scale=sigma)
        belief /= trapezoid(belief, 100 * ability)
        [grades], [density], *_ = densities(results, after=count)
        errors = np.abs(density - np.interp(grades, 100 * ability, belief)) / belief.max()
        assert errors[1:-1].max() < 0.005
        assert errors.max() < 0.02


def test_the_curve_of_weighted_categories_is_their_convolution(graded):
    parts = [SlowPosterior(([1, 0.8, 0.6], 0.15)), SlowPosterior(([0.9], 0.06))]
    slow, found = SlowSum(parts, [0.4, 0.6]), densities(graded(SMALL, WEIGHTED))
    expected = (slow.under(found.grades[0] + 0.01) - slow.under(found.grades[0] - 0.01)) / 0.02
    assert found.density[0] == pytest.approx(expected, abs=0.002 * expected.max())


def check_against_the_figures(course):
    results = results_of(course)
    found, belief, running = densities(results), results.belief, results.running
    tail = (1 - results.plan.policy.interval) / 2
    for row, (grades, density, low, high) in enumerate(zip(*found, strict=True)):
        if np.isnan(results.estimate[row]):
            assert np.isnan([*grades, *density, low, high]).all()
            continue
        under = cumulative_trapezoid(density, grades, initial=0)
        assert under[-1] == pytest.approx(1, abs=1e-6)
        mean = trapezoid(grades * density, grades)
        assert mean == pytest.approx(belief.location("mean")[row], abs=0.01)
        assert (low, high) == (belief.spread.low[row], belief.spread.high[row])
        assert np.interp([tail, 1 - tail], under, grades) == pytest.approx([low, high], abs=0.03)
        half_a_unit, policy = 10**-results.plan.policy.round / 2, results.plan.policy
        starts = (np.array(results.track_of(row).cutoffs[:-1]) - half_a_unit) / policy.grade_out_of
        chances = -np.diff(np.interp(100 * starts, grades, under), prepend=1, append=0)
        reported = belief.spread.letter_probabilities[row, : len(chances)]
        assert chances == pytest.approx(reported, abs=0.002)
    for count in range(1, running.is_step.shape[1] + 2):
        earlier = densities(results, after=count)
        means = trapezoid(earlier.grades * earlier.density, earlier.grades)
        for row, is_step in enumerate(running.is_step):
            expected = [*running.mean[row, is_step], *[np.nan] * count][count - 1]
            assert means[row] == pytest.approx(expected, abs=0.01, nan_ok=True)
            if count == is_step.sum():
                assert (earlier.low[row], earlier.high[row]) == pytest.approx(
                    (found.low[row], found.high[row]), abs=1e-6
                )


@pytest.mark.parametrize("seed", range(20))
def test_a_curve_has_the_mean_the_interval_and_the_chances_that_are_reported(seed):
    check_against_the_figures(random_course(seed))


@pytest.mark.parametrize("given", [{"after": 0}, {"after": 1.5}, {"points": 1}, {"points": 10**9}])
def test_an_argument_out_of_range_is_refused(graded, given):
    with pytest.raises(BayesgradeError, match=f"`{next(iter(given))}`: Must be a whole number"):
        densities(graded(SMALL, WEIGHTED), **given)
