"""What every chart shares: scales that place values, round ticks, marks and lines."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from bayesgrade_xl.arrays import Floats

_Values = TypeVar("_Values", float, Floats)
_SLACK = 1e-4
"""The share of a step by which a value may miss a tick and still be taken to lie on it."""


class Tick(NamedTuple):
    """A labelled place along one axis."""

    place: float
    label: str


class Mark(NamedTuple):
    """A labelled point."""

    x: float
    y: float
    label: str


class Scale(NamedTuple):
    """Places the values from `low` to `high` between `start` and `end`.

    By default a place is a percentage of the chart's width, so that a chart can stretch while
    its text keeps its size.
    """

    low: float
    high: float
    start: float = 0
    end: float = 100

    @classmethod
    def upward(cls, low: float, high: float) -> "Scale":
        """Return a vertical scale, whose places are percentages down from the top."""
        return cls(low, high, 100, 0)

    def place(self, values: _Values) -> _Values:
        """Return where a value lies, or each of an array of values."""
        return self.start + (self.end - self.start) * (values - self.low) / (self.high - self.low)

    def tick(self, value: float, form: str = "g") -> Tick:
        """Return a value's place, with the value written in this format."""
        return Tick(round(self.place(value), 2), format(value, form))


def ticks_within(low: float, high: float, steps: int = 5) -> list[float]:
    """Return the round numbers from `low` to `high`, with at most `steps` gaps between them."""
    step = round_step(low, high, steps)
    first, last = math.ceil(low / step - _SLACK), math.floor(high / step + _SLACK)
    return [count * step for count in range(first, last + 1)]


def ticks_around(low: float, high: float, steps: int = 5) -> list[float]:
    """Return two or more round numbers, of which the first and last enclose `low` and `high`."""
    step = round_step(low, high, steps)
    first, last = math.floor(low / step + _SLACK), math.ceil(high / step - _SLACK)
    return [count * step for count in range(first, max(last, first + 1) + 1)]


def points(xs: Iterable[float], ys: Iterable[float]) -> str:
    """Return the corners of a line or a shape, as SVG lists them."""
    return _with_xs("{},%s ", tuple(xs)) % tuple(ys)


def dots(xs: Iterable[float], ys: Iterable[float]) -> str:
    """Return an SVG path of dots.

    A dot is a tiny line with round ends, since a circle would not stay round when stretched.
    """
    return _with_xs("M{} %sv.01", tuple(xs)) % tuple(ys)


@lru_cache(maxsize=1024)
def _with_xs(form: str, xs: tuple[float, ...]) -> str:
    """Return the form filled in with each x. A whole class's charts share a few sets of xs."""
    return "".join(map(form.format, xs))


def round_step(low: float, high: float, steps: int) -> float:
    """Return the smallest of 1, 2, 5, 10, 20... that spans the values in this many steps."""
    rough = (high - low) / steps or 1
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * each for each in (1, 2, 5, 10, 20) if power * each >= rough)
