"""Lays out a study's charts. Places are percentages, so text keeps its size at any width."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_LABELS = 4
_INNER_SHARE = 0.6745
"""The middle half of a normal distribution lies within this many sds."""


class Mark(NamedTuple):
    """A labelled place."""

    x: float
    y: float
    label: str


class Fan(NamedTuple):
    """A child's scores over time, opening into the forecast's ranges."""

    dots: list[Mark]
    path: str
    outer: str
    inner: str
    ahead: str
    """These four are SVG points; the last three are empty without a forecast."""
    forecast: Mark | None
    benchmark: Mark | None
    levels: list[Mark]
    occasions: list[Mark]


def round_levels(low: float, high: float) -> list[float]:
    """Return a few round numbers between these two."""
    rough = max(high - low, 1e-9) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def fan(
    occasions: Sequence[str],
    months: Sequence[float],
    scores: Sequence[float],
    labels: Sequence[str],
    forecast: Sequence[float],
    benchmark: float | None,
    decimals: int,
) -> Fan | None:
    """Lay out one measure. NaN stands for none, and `labels` has the other scores as shown.

    `forecast` is its mean, sd, low and high.
    """
    mean, sd, low, high = forecast
    taken = [(at, score) for at, score in enumerate(scores) if score == score]
    values = [score for _, score in taken] + [low, high] * (mean == mean)
    if not values:
        return None
    values += [] if benchmark is None else [benchmark]
    margin = 0.12 * (max(values) - min(values)) or 1
    bottom, top = min(values) - margin, max(values) + margin
    levels = round_levels(max(bottom, 0) if min(values) >= 0 else bottom, top)
    xs = [
        round(4 + 92 * (month - months[0]) / max(months[-1] - months[0], 1e-9), 1)
        for month in months
    ]

    def y(score: float) -> float:
        return round(100 * (top - score) / (top - bottom), 1)

    def shape(*heights: float) -> str:
        if mean != mean:
            return ""
        ends = [f"{xs[-1]},{y(each)}" for each in heights]
        if taken:
            return " ".join([f"{xs[taken[-1][0]]},{y(taken[-1][1])}", *ends])
        return " ".join([*(f"{xs[-1] - 6},{y(each)}" for each in heights[::-1]), *ends])

    is_crowded = len(occasions) > 6
    dots = [
        Mark(xs[at], y(score), "" if is_crowded and at != taken[-1][0] else label)
        for (at, score), label in zip(taken, labels, strict=True)
    ]
    labelled = [len(xs) - 1]
    for at in range(len(xs) - 1):
        if all(abs(xs[at] - xs[other]) >= 92 / _MOST_LABELS + 3 for other in labelled):
            labelled.append(at)
    return Fan(
        dots,
        " ".join(f"{dot.x},{dot.y}" for dot in dots),
        shape(high, low),
        shape(min(mean + _INNER_SHARE * sd, high), max(mean - _INNER_SHARE * sd, low)),
        shape(mean),
        Mark(xs[-1], y(mean), f"{mean:z.{decimals}f}") if mean == mean else None,
        None if benchmark is None else Mark(0, y(benchmark), f"{benchmark:g}"),
        [Mark(0, y(level), f"{level:g}") for level in levels],
        [Mark(xs[at], 100, _clipped(occasions[at])) for at in sorted(labelled)],
    )


def _clipped(label: str) -> str:
    return label if len(label) <= 11 else f"{label[:10]}…"
