"""The weights behind an LMS's course percentages are found again."""

import numpy as np
import pytest

from bayesgrade_xl.lms.columns import HALF_CENT
from bayesgrade_xl.lms.weights import fit_weights

PERCENTS = np.random.default_rng(0).uniform(20, 100, (200, 3))


def course_totals(weights):
    return (PERCENTS @ weights / 100).round(2)


def test_round_weights_are_found_despite_stale_totals():
    course = course_totals([20, 30, 50])
    course[:10] += 7
    weights, missed = fit_weights(PERCENTS, course, HALF_CENT, False)
    assert (weights.tolist(), missed) == ([20, 30, 50], 10 / 200)


def test_weights_that_are_not_round_are_found_within_the_rounding_of_the_totals():
    odd = [17.3137, 29.0452, 53.6411]
    weights, missed = fit_weights(PERCENTS, course_totals(odd), HALF_CENT, False)
    assert weights == pytest.approx(odd, abs=0.001)
    assert missed <= 0.02
