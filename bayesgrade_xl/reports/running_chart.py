"""The belief sharpening score by score: a chart and Driscoll's running table for each student.

The chart is drawn in steps and tenths of a point, and stretched to fit. Its labels stand outside
that drawing, so they keep their size on a phone.
"""

import math
from functools import cache, lru_cache
from html import escape

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import joined, spelled, tenths

_EVERYONE = slice(None)


def band(results: Results, rows: slice = _EVERYONE) -> tuple[Floats, Floats]:
    """Students by steps: the interval after each score. Before the last, it is from the sd."""
    running, spread = results.running, results.belief.spread
    mean, is_step = running.mean[rows], running.is_step[rows]
    reach = _standard_reach(results.plan.policy.interval) * running.sd[rows]
    is_last = is_step & (is_step.cumsum(axis=1) == is_step.sum(axis=1, keepdims=True))
    return (
        np.where(is_last, spread.low[rows, None], np.maximum(mean - reach, 0)),
        np.where(is_last, spread.high[rows, None], np.minimum(mean + reach, np.maximum(mean, 100))),
    )


def charts(results: Results, rows: slice) -> list[str]:
    """Return what goes inside each student's `<svg>`; nothing if they have no score."""
    running, plan = results.running, results.plan
    is_step, points = running.is_step[rows], plan.points[running.items]
    scores = 100 * ratio(results.earned[rows][:, running.items], points)
    has_dot = is_step & (plan.possible[running.items] > 0)
    lines = (*band(results, rows), running.estimate[rows], running.traditional[rows])
    heights = tenths(np.array([*lines, np.where(has_dot, scores, lines[2])]))
    bottoms = heights.min(axis=(0, 2), where=is_step, initial=800) // 100 * 10
    tops = -(-heights.max(axis=(0, 2), where=is_step, initial=0) // 100) * 10
    bottoms = np.minimum(bottoms, tops - 10)

    places = is_step.cumsum(axis=1)
    x, pen = spelled(places, " {} ".format), spelled(places, "v.1M{} ".format)
    low, high, estimate, average, dots = spelled(-heights, _whole)
    drawn = zip(
        is_step.sum(axis=1).tolist(),
        bottoms.tolist(),
        tops.tolist(),
        joined(is_step[:, ::-1], x[:, ::-1], low[:, ::-1]),
        *(joined(is_step, x, each) for each in (high, estimate, average)),
        joined(has_dot, pen, dots),
        strict=True,
    )
    return [_chart(*each) if each[0] else "" for each in drawn]


def running_columns(results: Results) -> dict[str, Floats]:
    """Return the running table's figures by their headings."""
    running, estimator = results.running, results.belief.estimator
    others = {"Mode": running.mode, "Mean": running.mean}
    return {
        "Average": running.traditional,
        "Estimate": running.estimate,
        **{title: each for title, each in others.items() if title.lower() != estimator},
        "SD": running.sd,
    }


def running_rows(results: Results, rows: slice) -> list[str]:
    """Return the rows of each student's running table."""
    running, items = results.running, results.plan.items
    names = [f"<tr><th>{escape(items[index].name)}" for index in running.items.tolist()]
    figures = tenths(np.array([each[rows] for each in running_columns(results).values()]))
    return joined(running.is_step[rows], np.array(names, dtype=object), *spelled(figures, _cell))


def _chart(
    steps: int, bottom: int, top: int, low: str, high: str, estimate: str, average: str, dots: str
) -> str:
    if steps == 1:  # a single point has no width
        high, estimate, average = (
            f".8{each[2:]} 1.2{each[2:]}" for each in (high, estimate, average)
        )
        low = f" 1.2{low[2:]} .8{low[2:]}"
    view = f".5 {-10 * top} {steps} {10 * (top - bottom)}"
    return (
        f'{_scale(bottom, top)}<svg viewBox="{view}" preserveAspectRatio="none">'
        f'<path class="band" d="M{high}{low}"/><path class="dots" d="{dots[3:]}v.1"/>'
        f'<path class="dashed" d="M{average}"/><path class="line" d="M{estimate}"/></svg>'
    )


@lru_cache(maxsize=512)
def _scale(bottom: int, top: int) -> str:
    span = top - bottom
    step = 5 if span <= 20 else 10 if span <= 60 else 20 * math.ceil(span / 160)
    marks = []
    for value in range(-(-bottom // step) * step, top + 1, step):
        y = f"{100 * (top - value) / span:.3g}%"
        marks.append(f'<line x2="100%" y1="{y}" y2="{y}"/><text x="-6" y="{y}">{value}</text>')
    return f'<g class="scale">{"".join(marks)}</g>'


_whole = lru_cache(maxsize=4096)(str)


@lru_cache(maxsize=4096)
def _cell(in_tenths: int) -> str:
    return f"<td>{in_tenths / 10:.1f}"


@cache
def _standard_reach(probability: float) -> float:
    """Return how many sds either side hold this much of a normal curve."""
    # Importing `statistics` for this would cost as much as drawing a class's charts.
    reaches = np.linspace(0, 3.5, 351)
    held = [math.erf(each / math.sqrt(2)) for each in reaches.tolist()]
    return float(np.interp(probability, held, reaches))
