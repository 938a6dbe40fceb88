"""Lays out the class page's two charts. Their size does not grow with the class."""

import math
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.render.charts import Mark, Scale, Tick, dots, ticks_within

_MOST_BARS = 30
_COLUMNS, _ROWS = 300, 100
"""The grid of the scatter plot, on which students who fall together share a dot."""


class Histogram(NamedTuple):
    """How many students have each grade."""

    bars: list[Mark]
    """The middle of the top of each bar, labelled with its count."""
    bar_width: float
    x_ticks: list[Tick]


class Scatter(NamedTuple):
    """How far the estimate moves each grade."""

    view_box: str
    same_letter: str
    other_letter: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def histogram(grades: Floats) -> Histogram:
    """Count the grades in bars of 5 points, or of more if they are widely spread."""
    low, high = _ends(grades)
    width = 5 * math.ceil((high - low) / 5 / _MOST_BARS)
    counts, edges = np.histogram(grades, np.arange(low, high + width, width))
    across, up = Scale(low, int(edges[-1])), Scale.upward(0, int(counts.max()))
    bars = [
        Mark(
            round(across.place(edge + width / 2), 2),
            round(up.place(count), 2),
            f"{count / 1000:.1f}k" if count >= 1000 and len(counts) > 10 else str(count),
        )
        for edge, count in zip(edges[:-1].tolist(), counts.tolist(), strict=True)
        if count
    ]
    return Histogram(bars, round(90 / len(counts), 2), _grade_ticks(across))


def scatter(traditional: Floats, estimate: Floats, differs: Flags) -> Scatter:
    """Plot the gap between the two figures against the traditional grade."""
    gaps = estimate - traditional
    reach = max(math.ceil(np.abs(gaps).max() / 2) * 2, 2)
    across, up = Scale(*_ends(traditional)), Scale.upward(-reach, reach)
    places = np.column_stack([across.place(traditional) * _COLUMNS, up.place(gaps) * _ROWS])
    cells = np.rint(places / 100).astype(int)
    return Scatter(
        f"0 0 {_COLUMNS} {_ROWS}",
        dots(*np.unique(cells[~differs], axis=0).T.tolist()),
        dots(*np.unique(cells[differs], axis=0).T.tolist()),
        _grade_ticks(across),
        [up.tick(gap, "+" if gap else "") for gap in range(reach, -reach - 1, -reach // 2)],
    )


def _ends(grades: Floats) -> tuple[int, int]:
    return min(math.floor(grades.min() / 10) * 10, 50), max(math.ceil(grades.max() / 10) * 10, 100)


def _grade_ticks(scale: Scale) -> list[Tick]:
    # A label every 10 points, unless there would be more than 11.
    steps = min(int(scale.high - scale.low) // 10, 10)
    return [scale.tick(each) for each in ticks_within(scale.low, scale.high, steps)]
