"""Lays out a child's chart. Places are percentages, so text keeps its size at any width."""

from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.render.charts import Mark, Scale, points, ticks_within

_LABEL_GAP = 26
"""The least distance between the labels of two occasions, which leaves room for four."""
_MOST_LABELLED_SCORES = 6
_MIDDLE_HALF = 0.6745
"""The middle half of a normal distribution lies within this many sds."""


class Fan(NamedTuple):
    """A child's scores over time, opening into the forecast's ranges."""

    dots: list[Mark]
    path: str
    outer: str
    inner: str
    ahead: str
    """`path` to `ahead` are SVG points. All but `path` are empty without a forecast."""
    forecast: Mark | None
    benchmark: Mark | None
    levels: list[Mark]
    occasions: list[Mark]


def fan(
    occasions: Sequence[str],
    months: Sequence[float],
    scores: Sequence[float],
    labels: Sequence[str],
    forecast: Sequence[float],
    benchmark: float | None,
    decimals: int,
) -> Fan | None:
    """Lay out one measure, or return None if it has neither a score nor a forecast.

    Args:
        occasions: The name of each occasion.
        months: When each was, for this child.
        scores: The score at each, or NaN.
        labels: The scores that are not NaN, as shown.
        forecast: Its mean, sd, low and high; NaN if there is none.
        benchmark: The score to reach.
        decimals: How many the forecast is shown with.
    """
    mean, sd, low, high = forecast
    has_forecast = mean == mean
    taken = [at for at, score in enumerate(scores) if score == score]
    values = [scores[at] for at in taken] + [low, high] * has_forecast
    if not values:
        return None
    values += [] if benchmark is None else [benchmark]
    margin = 0.12 * (max(values) - min(values)) or 1
    up = Scale.upward(min(values) - margin, max(values) + margin)
    levels = ticks_within(max(up.low, 0) if min(values) >= 0 else up.low, up.high)
    across = Scale(months[0], max(months[-1], months[0] + 1e-9), 4, 96)
    xs = [round(across.place(month), 1) for month in months]

    def mark(x: float, score: float, label: str = "") -> Mark:
        return Mark(x, round(up.place(score), 1), label)

    is_crowded = len(occasions) > _MOST_LABELLED_SCORES
    dots = [
        mark(xs[at], scores[at], "" if is_crowded and at != taken[-1] else label)
        for at, label in zip(taken, labels, strict=True)
    ]

    def opening_to(*ends: float) -> str:
        """Return the shape from the last score to these. Without a score, it is a narrow bar."""
        start = dots[-1:] or [mark(xs[-1] - 6, each) for each in ends[::-1]]
        return _through([*start, *(mark(xs[-1], each) for each in ends)]) if has_forecast else ""

    labelled = [len(xs) - 1]
    for at in range(len(xs) - 1):
        if all(abs(xs[at] - xs[other]) >= _LABEL_GAP for other in labelled):
            labelled.append(at)
    return Fan(
        dots,
        _through(dots),
        opening_to(high, low),
        opening_to(min(mean + _MIDDLE_HALF * sd, high), max(mean - _MIDDLE_HALF * sd, low)),
        opening_to(mean),
        mark(xs[-1], mean, f"{mean:z.{decimals}f}") if has_forecast else None,
        None if benchmark is None else mark(0, benchmark, f"{benchmark:g}"),
        [mark(0, level, f"{level:g}") for level in levels],
        [Mark(xs[at], 100, _clipped(occasions[at])) for at in sorted(labelled)],
    )


def _through(marks: Sequence[Mark]) -> str:
    return points([each.x for each in marks], [each.y for each in marks])


def _clipped(label: str) -> str:
    return label if len(label) <= 11 else f"{label[:10]}…"
