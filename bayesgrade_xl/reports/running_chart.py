"""How the estimate sharpened score by score: a chart and Driscoll's running table."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import chain, compress
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Floats, Ints, ratio
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.charts import Scale, Tick, dots, points, ticks_within
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.rules.letters import as_shown


class RunningChart(NamedTuple):
    """One student's chart. Its paths count scores across, and tenths of a point up."""

    ticks: tuple[Tick, ...]
    view_box: str
    band: str
    dots: str
    average: str
    estimate: str


def band(results: Results) -> tuple[Floats, Floats]:
    """Return the interval's ends after each score, as students by steps.

    The last step has the exact interval. Before it, a normal curve stands in for the posterior.
    """
    running, spread = results.running, results.belief.spread
    mean, is_step = running.mean, running.is_step
    reach = NormalDist().inv_cdf((1 + results.plan.policy.interval) / 2) * running.sd
    is_last = is_step & (is_step.cumsum(axis=1) == is_step.sum(axis=1, keepdims=True))
    return (
        np.where(is_last, spread.low[:, None], np.maximum(mean - reach, 0)),
        np.where(is_last, spread.high[:, None], np.minimum(mean + reach, np.maximum(mean, 100))),
    )


def running_charts(results: Results) -> Iterator[RunningChart | None]:
    """Yield each student's chart, or None if they have no score."""
    running, plan = results.running, results.plan
    has_dot = plan.possible[running.items] > 0
    percent = 100 * ratio(results.earned[:, running.items], plan.points[running.items])
    # Extra credit has no dot, so its score must not stretch the scale either.
    scores = np.where(has_dot, percent, running.estimate)
    series = [
        _tenths(each) for each in (*band(results), running.traditional, running.estimate, scores)
    ]
    for is_step, own in zip(running.is_step, np.stack(series, axis=1), strict=True):
        yield _chart(own[:, is_step], has_dot[is_step].tolist()) if is_step.any() else None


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


def running_rows(results: Results, templates: Templates) -> Iterator[Markup]:
    """Yield the rows of each student's running table."""
    item_html = templates.macro("parts/student.html", "running_item")
    figure_html = templates.macro("parts/student.html", "running_figure")
    items = [item_html(results.plan.items[at].name) for at in results.running.items.tolist()]
    tenths = np.stack([_tenths(each) for each in running_columns(results).values()], axis=1)
    # A class has few distinct figures, so each is rendered once.
    figure = cache(lambda count: figure_html(f"{count / 10:.1f}"))
    for is_step, columns in zip(results.running.is_step.tolist(), tenths, strict=True):
        rows = zip(items, *(map(figure, each) for each in columns.tolist()), strict=True)
        yield Markup("".join(chain.from_iterable(compress(rows, is_step))))


def _tenths(values: Floats) -> Ints:
    """Return whole tenths, rounded as grades are; 0 where there is no number."""
    return np.rint(10 * as_shown(np.nan_to_num(values), 1)).astype(int)


def _chart(tenths: Ints, has_dot: list[bool]) -> RunningChart:
    top = 10 * math.ceil(max(tenths.max(), 0) / 100)
    bottom = min(10 * math.floor(tenths.min() / 100), 80, top - 10)
    # In SVG, y grows downward.
    low, high, average, estimate, scores = (-tenths).tolist()
    xs: list[float] = list(range(1, len(scores) + 1))
    marked = dots(compress(xs, has_dot), compress(scores, has_dot))
    if len(xs) == 1:
        # A line through a single point would not be seen.
        xs, low, high, average, estimate = [0.8, 1.2], low * 2, high * 2, average * 2, estimate * 2
    return RunningChart(
        _ticks(bottom, top),
        f".5 {-10 * top} {len(scores)} {10 * (top - bottom)}",
        points(xs + xs[::-1], high + low[::-1]),
        marked,
        points(xs, average),
        points(xs, estimate),
    )


@cache
def _ticks(bottom: int, top: int) -> tuple[Tick, ...]:
    values = ticks_within(bottom, top, steps=4 if top - bottom <= 40 else 6)
    return tuple(map(Scale.upward(bottom, top).tick, values))
