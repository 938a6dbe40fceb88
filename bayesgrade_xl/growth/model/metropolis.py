"""Metropolis proposals, shaped by earlier draws so that most are nearly independent ones."""

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats

# A logistic of this scale is a little wider than a standard normal, and has heavier tails.
_LOGISTIC_SCALE = 0.62
_DEGREES_OF_FREEDOM = 12
_LEAST_ACCEPTANCE = 0.42
LONGEST_STRIDE = 2.1


def accepts(log_ratio: Floats, random: np.random.Generator) -> Flags:
    """Return which Metropolis proposals are accepted, given their log acceptance ratios."""
    return random.standard_exponential(log_ratio.shape) > -log_ratio


def propose_around(
    now: Floats, mean: Floats, sd: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return a proposal that does not depend on `now`, and its log Hastings ratio."""
    scale = _LOGISTIC_SCALE * sd
    share = random.uniform(1e-12, 1, now.shape)
    rest = 1 - share
    distance = np.abs(now - mean) / scale
    back = share * rest * np.square(1 + np.exp(-distance))
    return mean + scale * np.log(share / rest), -distance - np.log(back)


class JointProposal:
    """Proposes several values together, from a Student t fitted to their earlier draws.

    The stride is an angle. Near 0, a proposal stays close to the present values, and at a right
    angle it is independent of them. A wider angle favours the opposite side of the mean, which
    offsets the correlation that rejections cause. The stride shrinks where the t fits poorly.
    """

    def __init__(self, draws: Floats, stride: float) -> None:
        self.stride = stride
        self._mean = draws.mean(axis=0)
        covariance = np.atleast_2d(np.cov(draws.T))
        covariance += np.diag(np.diag(covariance) * len(covariance) / len(draws) + 1e-14)
        self._root = np.linalg.cholesky(covariance).T
        self._inverse = np.linalg.inv(self._root)

    def propose(self, now: Floats, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Return a proposal for each row, and its log Hastings ratio."""
        power = (_DEGREES_OF_FREEDOM + now.shape[1]) / 2
        place = (now - self._mean) @ self._inverse
        before = _DEGREES_OF_FREEDOM + np.square(place).sum(axis=1)
        width = np.sin(self.stride) * np.sqrt(before / 2 / random.standard_gamma(power, len(now)))
        place *= np.cos(self.stride)
        place += width[:, None] * random.standard_normal(now.shape)
        after = _DEGREES_OF_FREEDOM + np.square(place).sum(axis=1)
        return self._mean + place @ self._root, power * np.log(after / before)

    def learn(self, accepted: Flags, gain: float) -> None:
        """Lengthen the stride while enough proposals are accepted, and else shorten it."""
        change = np.exp(gain * (accepted.mean() - _LEAST_ACCEPTANCE))
        self.stride = float(np.clip(self.stride * change, 0.02, LONGEST_STRIDE))
