"""Rank-normalised R-hat and bulk ESS (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special, stats

from bayesgrade_xl.arrays import Floats

_DRAWS_AT_ONCE = 500_000

_Draws = NDArray[np.floating[Any]]


def diagnose(draws: _Draws) -> tuple[Floats, Floats]:
    """Return each parameter's R-hat and ESS, from an array of parameters by chains by draws."""
    half = draws.shape[2] // 2
    size = 2 * half * draws.shape[1]
    score_of_rank = special.ndtri((np.arange(size + 1) - 0.375) / (size + 0.25)).astype(np.float32)
    step = max(1, _DRAWS_AT_ONCE // size)
    rhats, sizes = [], []
    for start in range(0, len(draws), step):
        values = draws[start : start + step, :, -2 * half :].reshape(-1, size)
        folded = np.abs(values - np.median(values, axis=1, keepdims=True))
        ranks = stats.rankdata([values, folded], "ordinal", axis=2).astype(np.intp)
        # Each half of a chain counts as a chain, so that one which drifts disagrees with itself.
        bulk, tails = score_of_rank[ranks].reshape(2, len(values), -1, half)
        rhats.append(np.maximum(_rhat(bulk), _rhat(tails)))
        sizes.append(_effective_size(bulk))
    return np.concatenate(rhats).astype(float), np.concatenate(sizes).astype(float)


def _variances(chains: _Draws) -> tuple[_Draws, _Draws]:
    """Return the variance within chains, and the estimate that pools it with that between them."""
    within = chains.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / chains.shape[2]) + chains.mean(axis=2).var(axis=1, ddof=1)


def _rhat(chains: _Draws) -> _Draws:
    within, pooled = _variances(chains)
    return np.sqrt(pooled / within)


def _effective_size(chains: _Draws) -> _Draws:
    _, count, length = chains.shape
    within, pooled = _variances(chains)
    padded = fft.next_fast_len(2 * length, real=True)
    spectrum = fft.rfft(chains - chains.mean(axis=2, keepdims=True), padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, : length // 2 * 2] / length
    correlation = 1 - (within[:, None] - covariance) / pooled[:, None]
    correlation[:, 0] = 1
    # Geyer's rule: sums of neighbouring lags count while they are positive and falling.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    lag = np.maximum(2 * pairs.clip(0).sum(axis=1) - 1, 1 / np.log10(count * length))
    return np.asarray(count * length / lag)
