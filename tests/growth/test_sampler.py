import json

import numpy as np
import pytest
from scipy import signal, stats

from bayesgrade_xl.growth.model.gibbs import Chains
from bayesgrade_xl.growth.model.inputs import ModelInputs
from bayesgrade_xl.growth.model.kalman_filter import filter_forward
from bayesgrade_xl.growth.model.parameters import starting_point
from bayesgrade_xl.growth.model.sampler import diagnose, sample
from bayesgrade_xl.growth.model.updates import MeasureUpdates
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
    inputs, random = ModelInputs(study_of(simulate(30)[0])), np.random.default_rng(0)
    state = starting_point(inputs, 2, random)
    filtered = filter_forward(inputs, state)
    ours = filtered.likelihood.sum(axis=1) / 2
    ours = ours + MeasureUpdates(inputs, random).log_density(state)
    means, variances = np.cumsum(np.array(filtered.steps, float), axis=0).swapaxes(0, 1)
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
    inputs = ModelInputs(study_of(simulate(100)[0]))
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
        sample(study, ModelInputs(study), s).mean.slope.tolist() for s in (1, 1, 2)
    )
    assert first == again != other


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr("bayesgrade_xl.growth.model.sampler.FIRST_SWEEPS", 20)
    study = study_of(simulate(30)[0])
    with pytest.raises(ConvergenceError, match="no forecast"):
        sample(study, ModelInputs(study), seed=0, most_sweeps=20)


def test_ess_is_that_of_an_autoregression():
    draws = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(1, 4, 20_000)))
    rhat, ess = diagnose(draws)
    assert rhat < 1.002
    assert ess == pytest.approx(80_000 * (1 - 0.8) / (1 + 0.8), rel=0.08)


def test_rhat_sees_chains_that_differ_in_place_or_spread_or_that_drift():
    draws = np.random.default_rng(0).normal(size=(3, 4, 1000))
    draws[0, 0] += 0.6
    draws[1, 0] *= 2
    draws[2] += np.linspace(0, 1, 1000)
    assert (diagnose(draws)[0] > 1.02).all()
