import json

import numpy as np
import pytest
from scipy import stats

from bayesgrade_xl.growth.model.gibbs import Chains
from bayesgrade_xl.growth.model.inputs import model_inputs
from bayesgrade_xl.growth.model.kalman_filter import filter_forward, measurements_of, steps_of
from bayesgrade_xl.growth.model.measure_updates import MeasureUpdates
from bayesgrade_xl.growth.model.parameters import starting_point
from bayesgrade_xl.growth.model.sampler import sample
from bayesgrade_xl.growth.results import fit_study
from bayesgrade_xl.growth.study import ConvergenceError
from tests.growth.simulate_study import simulate
from tests.growth.studies import study_of


def test_the_posterior_matches_an_independent_sampler(outside_data):
    path = outside_data / "growth" / "simulated-250.reference.json"
    reference = json.loads(path.read_text(encoding="utf-8"))
    measures = {
        name: {"reliability": m["reliability"]} for name, m in reference["measures"].items()
    }
    settings = "model: paper", "reliability_weight: 100", f"measures: {json.dumps(measures)}"
    results = fit_study(study_of(simulate()[0], *settings))
    pairs = list(zip(results.rates, reference["rates"], strict=True))
    for name, ours in results.instruments.items():
        theirs = reference["measures"][name]
        pairs += [(getattr(ours, part), theirs[part]) for part in ("intercept", "slope", "noise")]
    for ours, theirs in pairs:
        assert (ours.mean, ours.sd) == pytest.approx(
            (theirs["mean"], theirs["sd"]), abs=0.1 * theirs["sd"]
        )
    assert results.diagnostics.max_rhat <= 1.01
    assert results.diagnostics.min_ess >= 400


def test_the_filter_gives_the_likelihood_of_the_joint_normal():
    inputs, random = model_inputs(study_of(simulate(30)[0])), np.random.default_rng(0)
    state = starting_point(inputs, 2, random)
    steps = steps_of(inputs, state)
    ours = filter_forward(steps, measurements_of(inputs, state))[1].sum(axis=1) / 2
    ours = ours + MeasureUpdates(inputs, random).log_density(state)
    means, variances = np.cumsum(np.array(steps, float), axis=0).swapaxes(0, 1)
    exact = np.zeros(2)
    for chain, (a, b, noise) in enumerate(
        zip(state.intercept, state.slope, state.noise, strict=True)
    ):
        prior = stats.gamma(inputs.noise_shape, scale=1 / (inputs.noise_shape * inputs.noise_guess))
        exact[chain] = (prior.logpdf(noise**-2) - 3 * np.log(noise)).sum()
        for child in range(30):
            when, what = np.nonzero(inputs.scored[:, :, child])
            shared = variances[np.minimum.outer(when, when), chain, child]
            exact[chain] += stats.multivariate_normal.logpdf(
                inputs.scores[when, what, child],
                a[what] + b[what] * means[when, chain, child],
                np.outer(b[what], b[what]) * shared + np.diag(noise[what] ** 2),
            )
    assert np.diff(ours) == pytest.approx(np.diff(exact), abs=0.01)


def test_every_draw_keeps_the_papers_origin_and_unit():
    inputs = model_inputs(study_of(simulate(100)[0]))
    chains, schools = Chains(inputs, 3, seed=0), inputs.stages[0].groups
    for _ in range(40):
        chains.sweep()
        np.testing.assert_allclose(chains.state.mean[:, schools].sum(axis=1), 0, atol=1e-9)
        np.testing.assert_allclose(np.exp(chains.state.log_sd[:, schools]).mean(axis=1), 1)


@pytest.mark.usefixtures("quick_fits")
def test_the_papers_fix_finds_the_true_slopes_and_rates():
    rows, truth = simulate(600)
    study = study_of(rows, "standardise_at: winter")
    results = fit_study(study)
    winter = np.nanmean(study.scores[:, 1], axis=0)
    for (name, instrument), mean in zip(results.instruments.items(), winter, strict=True):
        assert instrument.intercept == pytest.approx((mean, 0))
        assert instrument.slope.mean == pytest.approx(truth["instruments"][name]["slope"], rel=0.12)
    assert [rate.mean for rate in results.rates] == pytest.approx(truth["mean_rate"], abs=0.04)


@pytest.mark.usefixtures("quick_fits")
def test_the_seed_alone_decides_the_draws():
    study = study_of(simulate(30)[0])
    first, again, other = (
        sample(study, model_inputs(study), s).mean.slope.tolist() for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr("bayesgrade_xl.growth.model.sampler.FIRST_SWEEPS", 20)
    study = study_of(simulate(30)[0])
    with pytest.raises(ConvergenceError, match="no forecast"):
        sample(study, model_inputs(study), seed=0, most_sweeps=20)
