"""The filters against slower calculations of the same thing."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from bayesgrade_xl.forecast import ability, handing_in
from bayesgrade_xl.forecast.backtest import score
from bayesgrade_xl.forecast.defaults import DEFAULTS
from bayesgrade_xl.forecast.term import term_of
from bayesgrade_xl.grading.forecast import QUANTILES
from tests.forecast.classes import POLICY, as_csv, scores_of


def test_the_kalman_filter_gives_the_gaussian_conditional(graded):
    scores = scores_of(30) + np.random.default_rng(0).random((30, 10)) / 2
    term = term_of(graded(as_csv(scores, 6), POLICY, forecast=False))
    found = ability.follow_abilities(term, ability.usual_links(term, DEFAULTS), DEFAULTS)
    z, time, loadings = (
        ability._normal_scores(term.fraction)[0][:, :6],
        term.time[:6],
        found.loadings[:6],
    )
    drift = np.exp(found.links.drift)
    walk = drift * np.minimum.outer(time, time) * np.outer(loadings[:, 0], loadings[:, 0])
    covariance = loadings @ loadings.T + walk + np.diag(found.noise[:6])
    weights = np.linalg.solve(covariance, loadings[:, 0] * (1 + drift * time))
    assert covariance.diagonal() == pytest.approx(1)
    assert found.mean[:, 0] == pytest.approx(z @ weights, abs=1e-4)


@pytest.fixture
def blanks(graded):
    scores = np.array([[70, 70, 70], [70, np.nan, 70], [70, np.nan, np.nan], [np.nan] * 3])
    text = as_csv(scores, names=["HW 1", "HW 2", "HW 3"])
    term = term_of(graded(text, "missing: zero\nopen: HW 3"))
    standing = np.linspace(-1, 1, 12).reshape(4, 3)
    elapsed = np.full(3, 1 / 3)
    moves = handing_in._moves(handing_in.habit_kept(elapsed, DEFAULTS))
    rates = handing_in.Rates(
        np.full(3, -2.0), np.full(3, -1.0), np.zeros(3), np.array([-0.5, 1, -0.7, 0.6])
    )
    return term, slice(None), standing, rates, elapsed, moves


def test_the_chance_of_the_blanks_is_the_sum_over_every_path(blanks):
    term, _, standing, _, _, moves = blanks
    habits, start = (
        handing_in.HABITS,
        norm.pdf(handing_in.HABITS) / norm.pdf(handing_in.HABITS).sum(),
    )
    assert start @ moves[0] == pytest.approx(start)
    chances = np.zeros((4, 4))
    for student, stops_at, path in product(range(4), range(4), product(range(6), repeat=3)):
        habit, done = habits[list(path)], term.handed_in[student]
        miss = expit(-2 - 0.5 * standing[student] + habit)
        stop = expit(-1 + np.log(1 / 3) - 0.7 * standing[student] + 0.6 * habit)
        shows = (1 - miss) * [1, 1, 0.5]
        chance = start[path[0]] * moves[1][path[:2]] * moves[2][path[1:]]
        chance *= np.prod(((1 - stop) * np.where(done, shows, 1 - shows))[:stops_at])
        chances[student, stops_at] += chance * np.append(stop, 1)[stops_at] * ~done[stops_at:].any()
    likelihood, _, states = handing_in._smooth(*blanks)
    assert np.exp(likelihood) == pytest.approx(chances.sum(axis=1))
    assert states[:, -1] == pytest.approx(chances[:, :3].sum(axis=1) / chances.sum(axis=1))


def test_the_slopes_match_finite_differences(blanks):
    likelihood, slopes, _ = handing_in._smooth(*blanks)
    for at, nudge in enumerate(1e-6 * np.eye(13)):
        rates = handing_in.Rates(*np.split(np.concatenate(blanks[3]) + nudge, [3, 6, 9]))
        nudged = handing_in._smooth(*blanks[:3], rates, *blanks[4:])[0]
        assert slopes[:, at] == pytest.approx((nudged - likelihood) / 1e-6, abs=1e-4)


def test_an_honest_normal_forecast_scores_as_theory_says():
    actual = 10 * norm.ppf((np.arange(2000) + 0.5) / 2000)
    skill = score(actual, np.zeros(2000), np.tile(10 * norm.ppf(QUANTILES), (2000, 1)))
    assert skill.below == pytest.approx(QUANTILES, abs=0.002)
    assert (skill.coverage, skill.rmse) == pytest.approx((0.9, 10), abs=0.01)
    assert skill.crps == pytest.approx(20 * norm.pdf(norm.ppf(QUANTILES)).mean(), rel=1e-3)


def test_a_certain_and_right_forecast_lies_on_the_diagonal():
    skill = score(np.ones(3), np.ones(3), np.ones((3, 19)))
    assert skill.below == pytest.approx(QUANTILES)
    assert (skill.coverage, skill.crps) == (1, 0)
