"""Driscoll's normaliser q(t): how much of a score's normal curve lies between 0 and 1."""

import math
from functools import lru_cache

import numpy as np

from bayesgrade_xl.arrays import Floats, Ints

# Linear interpolation is then within 3e-7 of log q, whatever the sigma.
_STEPS_PER_SIGMA = 600
_FEWEST_STEPS = 4096


class _Table:
    """A function on 0 to 1, interpolated between evenly spaced values."""

    def __init__(self, values: Floats) -> None:
        self._steps = len(values) - 1
        self._slopes: Floats = np.append(np.diff(values), 0.0) * self._steps
        self._slopes[-1] = self._slopes[-2]
        self._intercepts = values - self._slopes * np.linspace(0, 1, len(values))

    def __call__(self, ability: Floats) -> Floats:
        step = (ability * self._steps).astype(np.intp)
        value: Floats = self._slopes.take(step, mode="clip")
        value *= ability
        value += self._intercepts.take(step, mode="clip")
        return value

    def slope(self, ability: Floats) -> Floats:
        step: Ints = (ability * self._steps).astype(np.intp)
        return self._slopes.take(step, mode="clip")


class Noise:
    """log q and its slope for one sigma, as tables.

    numpy has no error function, and importing scipy would take longer than grading a class.
    """

    def __init__(self, sigma: float) -> None:
        self.sigma = sigma
        steps = max(_FEWEST_STEPS, math.ceil(_STEPS_PER_SIGMA / sigma))
        z = np.linspace(0, 1 / sigma, steps + 1)
        below = np.fromiter(map(math.erf, (z / math.sqrt(2)).tolist()), float, steps + 1) / 2
        mass = below + below[::-1]
        density = np.exp(-z * z / 2) / (sigma * math.sqrt(2 * math.pi))
        self.log_mass = _Table(np.log(mass))
        self.log_mass_slope = _Table((density - density[::-1]) / mass)


@lru_cache(maxsize=64)
def noise_of(sigma: float) -> Noise:
    """Return the tables for a sigma, made once."""
    return Noise(sigma)
