"""Lays out the strip under a student's grade: the letters' ranges, the interval and the grade."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.charts import Scale, Tick

_FEWEST_POINTS = 30
_CHARACTER_WIDTH = 2.6
"""As a percentage of the strip's width on a phone."""


class Strip(NamedTuple):
    """The letters from `lowest` to `highest`. Places are percentages of the strip's width."""

    letters: tuple[Tick, ...]
    """The middle of each letter's range, if the letter fits there."""
    cutoffs: tuple[float, ...]
    lowest: float
    highest: float


class Gauge(NamedTuple):
    """One student's interval and grade, on a strip."""

    strip: Strip
    interval_x: float
    interval_width: float
    grade_x: float


def gauges(results: Results) -> Iterator[Gauge | None]:
    """Yield each student's gauge, or None if they have no grade."""
    spread = results.belief.spread
    marks = np.nan_to_num([spread.low, spread.high, results.official])
    highest = np.ceil(marks.max(axis=0) / 10 + 0.5) * 10
    highest = np.where(marks.max(axis=0) <= 100, np.clip(highest, _FEWEST_POINTS, 100), highest)
    lowest = np.minimum(np.floor(marks.min(axis=0) / 10) * 10, highest - _FEWEST_POINTS)
    scales = [Scale(int(low), int(high)) for low, high in zip(lowest, highest, strict=True)]
    strips = {scale: _strip(results.plan.policy.letters, scale) for scale in set(scales)}
    for scale, figures, grade in zip(scales, marks.T.tolist(), results.official, strict=True):
        low, high, grade_x = (round(scale.place(each), 1) for each in figures)
        width = round(max(high - low, 1), 1)
        yield Gauge(strips[scale], low, width, grade_x) if grade == grade else None


def _strip(letters: Mapping[str, float], scale: Scale) -> Strip:
    labels, cutoffs, right = [], [], 100.0
    for letter, lowest in letters.items():
        left = min(max(scale.place(lowest), 0), 100)
        if right - left >= _CHARACTER_WIDTH * len(letter):
            labels.append(Tick(round((left + right) / 2, 1), letter))
        if 0 < left < 100:
            cutoffs.append(round(left, 1))
        right = left
    return Strip(tuple(labels), tuple(cutoffs), scale.low, scale.high)
