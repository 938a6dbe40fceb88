"""An independent, slow reference: Driscoll's score-by-score update on a very fine grid."""

from collections import Counter

import numpy as np
from scipy.integrate import cumulative_simpson, simpson
from scipy.signal import fftconvolve
from scipy.stats import truncnorm

ABILITY = np.linspace(0, 1, 200_001)


def log_likelihood(scores, sigma):
    limits = (-ABILITY / sigma, (1 - ABILITY) / sigma)
    return sum(
        times * truncnorm.logpdf(score, *limits, loc=ABILITY, scale=sigma)
        for score, times in Counter(scores).items()
    )


class SlowPosterior:
    """Figures are on the 0-100 scale."""

    def __init__(self, *scores_and_sigmas, mean=0.7, sd=0.3):
        log = -((ABILITY - mean) ** 2) / (2 * sd**2)
        log = log + sum(log_likelihood(*each) for each in scores_and_sigmas)
        density = np.exp(log - log.max())
        density /= simpson(density, x=ABILITY)
        self.cumulative = np.maximum.accumulate(cumulative_simpson(density, x=ABILITY, initial=0))
        self.mode = 100 * ABILITY[log.argmax()]
        self.mean = 100 * simpson(ABILITY * density, x=ABILITY)
        self.sd = np.sqrt(simpson((100 * ABILITY - self.mean) ** 2 * density, x=ABILITY))

    def quantile(self, probability):
        return 100 * np.interp(probability, self.cumulative, ABILITY)


class SlowSum:
    """The weighted sum of posteriors, by convolving exact masses 0.001 points wide."""

    STEP = 1e-5

    def __init__(self, posteriors, shares):
        masses = np.ones(1)
        for posterior, share in zip(posteriors, shares, strict=True):
            edges = np.arange(0, share + 2 * self.STEP, self.STEP) / share
            masses = fftconvolve(masses, np.diff(np.interp(edges, ABILITY, posterior.cumulative)))
        self.cumulative = np.cumsum(np.maximum(masses, 0))
        self.grades = 100 * self.STEP * (np.arange(len(masses)) + (len(shares) + 1) / 2)

    def quantile(self, probability):
        return np.interp(probability, self.cumulative, self.grades)

    def under(self, grade):
        return np.interp(grade, self.grades, self.cumulative)
