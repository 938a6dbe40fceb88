import numpy as np
import pytest
from scipy import signal

from bayesgrade_xl.growth.model.convergence import diagnose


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
