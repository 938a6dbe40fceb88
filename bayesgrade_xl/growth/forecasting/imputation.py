"""Fills in missing scores from a multivariate normal, fitted to those that are there by EM."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints

_ROUNDS = 25
_ENTRIES_AT_ONCE = 1_000_000
_PRIOR_CHILDREN, _PRIOR_CORRELATION = 5, 0.5


class Imputer:
    """Fitted to standardised scores, with a row for each child and NaN where one is missing."""

    def __init__(self, scores: Floats) -> None:
        size = scores.shape[1]
        self._rows = max(1, _ENTRIES_AT_ONCE // size**2)
        sample = scores[:: len(scores) // self._rows + 1]
        patterns = _patterns(sample)
        prior = _PRIOR_CORRELATION + (1 - _PRIOR_CORRELATION) * np.eye(size)
        self._mean, self._precision = np.zeros(size), np.linalg.inv(prior)
        for _ in range(_ROUNDS if np.isnan(sample).any() else 1):
            filled, covariances = self._filled(sample, *patterns)
            self._mean = filled.sum(axis=0) / (len(sample) + 1)
            filled -= self._mean
            scatter = filled.T @ filled + np.tensordot(np.bincount(patterns[1]), covariances, 1)
            covariance = (scatter + _PRIOR_CHILDREN * prior) / (len(sample) + _PRIOR_CHILDREN)
            self._precision = np.linalg.inv(covariance)

    def fill(self, scores: Floats) -> Floats:
        """Return the scores, with the expected value of each missing one."""
        return np.concatenate([filled for filled, _, _ in self._in_parts(scores)])

    def variance_left(self, scores: Floats, weights: Floats) -> Floats:
        """Return the variance that the missing scores leave in each child's weighted sum."""
        parts = self._in_parts(scores)
        return np.concatenate([(left @ weights @ weights)[which] for _, left, which in parts])

    def _in_parts(self, scores: Floats) -> Iterator[tuple[Floats, Floats, Ints]]:
        for start in range(0, len(scores), self._rows):
            part = scores[start : start + self._rows]
            missing, which = _patterns(part)
            yield *self._filled(part, missing, which), which

    def _filled(self, scores: Floats, missing: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return the filled scores, and the covariance of what each pattern lacks."""
        both = missing[:, :, None] * missing[:, None, :]
        present = np.eye(len(self._mean)) * (1 - missing[:, :, None])
        covariances = np.linalg.inv(self._precision * both + present) * both
        departures = np.nan_to_num(scores - self._mean)
        pulls = covariances[which] @ (departures @ self._precision)[:, :, None]
        return self._mean + departures - pulls[:, :, 0], covariances


def _patterns(scores: Floats) -> tuple[Floats, Ints]:
    """Return the distinct patterns of missing scores, and each child's."""
    missing = np.isnan(scores)
    keys = missing @ (1 << np.arange(scores.shape[1], dtype=np.int64))
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    return missing[firsts].astype(float), which
