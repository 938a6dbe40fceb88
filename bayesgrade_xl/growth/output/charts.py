"""Lays out a child's chart. Places are percentages, so text keeps its size at any width."""

import math
from collections.abc import Sequence

from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.render.charts import Mark, Scale, points, ticks_within

_LABEL_GAP = 26
"""The least distance between the labels of two occasions, which leaves room for four."""
_MOST_LABELLED_SCORES = 6
_MIDDLE_HALF = 0.6745
"""The middle half of a normal distribution lies within this many sds."""


class Fan:
    """A child's scores on the main measure, opening into the forecast's ranges.

    `path`, `outer`, `inner` and `ahead` are SVG points; without a forecast, only `path` has any.
    """

    def __init__(self, results: GrowthResults, row: int, labels: Sequence[str]) -> None:
        """Lay out a child who has a score or a forecast. `labels` are their scores as shown."""
        study, main = results.study, results.study.main_measure
        months, scores = results.months[row].tolist(), study.scores[row, :, main].tolist()
        mean, sd, low, high = (float(each[row, main]) for each in results.forecasts)
        goal, has_forecast = study.goal, not math.isnan(mean)
        taken = [at for at, score in enumerate(scores) if not math.isnan(score)]
        values = [scores[at] for at in taken] + [low, high] * has_forecast
        values += [] if goal is None else [goal]
        margin = 0.12 * (max(values) - min(values)) or 1
        up = Scale.upward(min(values) - margin, max(values) + margin)
        levels = ticks_within(max(up.low, 0) if min(values) >= 0 else up.low, up.high)
        across = Scale(months[0], max(months[-1], months[0] + 1e-9), 4, 96)
        xs = [round(across.place(month), 1) for month in months]

        def mark(x: float, score: float, label: str = "") -> Mark:
            return Mark(x, round(up.place(score), 1), label)

        is_crowded = len(months) > _MOST_LABELLED_SCORES
        self.dots = [
            mark(xs[at], scores[at], "" if is_crowded and at != taken[-1] else label)
            for at, label in zip(taken, labels, strict=True)
        ]

        def opening_to(*ends: float) -> str:
            """Return the shape from the last score to these, or a narrow bar if there is none."""
            start = self.dots[-1:] or [mark(xs[-1] - 6, each) for each in ends[::-1]]
            return _through(start + [mark(xs[-1], each) for each in ends]) if has_forecast else ""

        reach, shown = _MIDDLE_HALF * sd, f"{mean:z.{study.decimals[main]}f}"
        self.path, self.ahead = _through(self.dots), opening_to(mean)
        self.outer = opening_to(high, low)
        self.inner = opening_to(min(mean + reach, high), max(mean - reach, low))
        self.forecast = mark(xs[-1], mean, shown) if has_forecast else None
        self.benchmark = None if goal is None else mark(0, goal, f"{goal:g}")
        self.levels = [mark(0, level, f"{level:g}") for level in levels]
        labelled = [len(xs) - 1]
        for at in range(len(xs) - 1):
            if all(abs(xs[at] - xs[other]) >= _LABEL_GAP for other in labelled):
                labelled.append(at)
        names = [name if len(name) <= 11 else f"{name[:10]}…" for name in study.occasions]
        self.occasions = [Mark(xs[at], 100, names[at]) for at in sorted(labelled)]


def _through(marks: Sequence[Mark]) -> str:
    return points([each.x for each in marks], [each.y for each in marks])
