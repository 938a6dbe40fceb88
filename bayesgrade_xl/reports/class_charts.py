"""The class page's two charts. Their grades are on the course's scale, whose top is `out_of`."""

import math

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats
from bayesgrade_xl.render.charts import Mark, Scale, Tick, dots, round_step, ticks_within
from bayesgrade_xl.render.templating import Templates

_PARTS = "parts/class.html"
_MOST_BARS = 30
_COLUMNS, _ROWS = 300, 100
"""The grid of the scatter plot, on which students who fall together share a dot."""


def histogram(grades: Floats, out_of: float, templates: Templates) -> str:
    """Count the grades in bars of 5 steps, or of more if they are widely spread."""
    steps = _in_steps(grades, out_of)
    low, high = _ends(steps, out_of)
    width = 5 * math.ceil((high - low) / 5 / _MOST_BARS)
    counts, edges = np.histogram(steps, np.arange(low, high + width, width))
    across, up = Scale(low, int(edges[-1])), Scale.upward(0, int(counts.max()))
    bars = []  # The middle of the top of each, labelled with its count.
    for edge, count in zip(edges[:-1].tolist(), counts.tolist(), strict=True):
        if count:
            x, y = across.place(edge + width / 2), up.place(count)
            label = f"{count / 1000:.1f}k" if count >= 1000 and len(counts) > 10 else str(count)
            bars.append(Mark(round(x, 2), round(y, 2), label))
    bar_width = round(90 / len(counts), 2)
    return templates.macro(_PARTS, "histogram")(bars, bar_width, _grade_ticks(across, out_of))


def scatter(
    traditional: Floats, estimate: Floats, differs: Flags, out_of: float, templates: Templates
) -> str:
    """Plot the gap between the two figures against the traditional grade."""
    steps, gaps = _in_steps(traditional, out_of), _in_steps(estimate - traditional, out_of)
    reach = max(math.ceil(np.abs(gaps).max() / 2) * 2, 2)
    across, up = Scale(*_ends(steps, out_of)), Scale.upward(-reach, reach)
    places = np.column_stack([across.place(steps) * _COLUMNS, up.place(gaps) * _ROWS])
    cells = np.rint(places / 100).astype(int)
    levels = range(reach, -reach - 1, -reach // 2)
    return templates.macro(_PARTS, "scatter")(
        f"0 0 {_COLUMNS} {_ROWS}",
        dots(*np.unique(cells[~differs], axis=0).T.tolist()),
        dots(*np.unique(cells[differs], axis=0).T.tolist()),
        _grade_ticks(across, out_of),
        [_tick(up, gap, out_of, "+g" if gap else "g") for gap in levels],
    )


def _step(out_of: float) -> float:
    """Return about a hundredth of the scale, such that five of them are a round number."""
    return round_step(0, out_of, 20) / 5


def _in_steps(grades: Floats, out_of: float) -> Floats:
    # Rounded so that float error cannot move a grade on the edge of a bar into the one below.
    return np.round(grades / _step(out_of), 9)


def _ends(steps: Floats, out_of: float) -> tuple[int, int]:
    """Return whole tens that hold the grades, and the upper half of the scale."""
    top = round(out_of / _step(out_of), 9)
    low, high = min(steps.min(), top / 2), max(steps.max(), top)
    return 10 * math.floor(low / 10), 10 * math.ceil(high / 10)


def _grade_ticks(scale: Scale, out_of: float) -> list[Tick]:
    # A label every 10 steps, unless there would be more than 11.
    gaps = min(int(scale.high - scale.low) // 10, 10)
    return [_tick(scale, each, out_of) for each in ticks_within(scale.low, scale.high, gaps)]


def _tick(scale: Scale, steps: float, out_of: float, form: str = "g") -> Tick:
    return scale.tick(steps)._replace(label=format(steps * _step(out_of), form))
