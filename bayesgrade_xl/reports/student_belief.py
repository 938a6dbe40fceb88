"""Driscoll's picture in a student's report: the curve of belief, at three points in the course."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.densities import Densities, belief_after, curves
from bayesgrade_xl.render.charts import Scale, points, ticks_within
from bayesgrade_xl.render.numbers import chance, roughly
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports.student_charts import letters_on
from bayesgrade_xl.rules.letters import on_scale, thresholds

_STYLES = ("dotted", "dashed", "line")
"""After the first score, after half of them, and now."""
_POINTS, _REACH = 31, 3.75
_HEIGHT = 500
_XS = (0, *range(_POINTS), _POINTS - 1)
"""A curve starts and ends on the axis, even where the top of the scale cuts it off."""
_NARROWEST, _WIDEST = 30, 50
"""In points out of 100. On a wider scale, a phone has no room for letters such as B+."""
_STUDENTS_AT_A_TIME = 1000


class Curve(NamedTuple):
    """One entry of the picture's key, which also stands in for the picture."""

    style: str
    when: str
    range: str


class BeliefPicture(NamedTuple):
    chart: Markup
    curves: list[Curve]
    letter: str
    """The one with most of today's curve over it, whatever the cap."""
    chance: str
    cap: str
    """The best letter that a minimum allows, if that is lower."""


def belief_pictures(results: Results, templates: Templates) -> Iterator[BeliefPicture | None]:
    """Yield each student's picture. There is none where scores do not decide the letter."""
    plan, chances = results.plan, np.nan_to_num(results.belief.spread.letter_probabilities)
    ranges_svg = templates.macro("parts/student.html", "letter_ranges")
    axis_svg = templates.macro("parts/chart.html", "axis")
    picture_svg = templates.macro("parts/student.html", "belief")
    # Rounding moves the true edge of a letter, and the areas must be the letters' chances.
    starts = on_scale(plan, thresholds(plan, np.arange(len(plan.tracks)))).tolist()

    @cache
    def back(left: float, right: float, track: int) -> Markup:
        scale, letters = Scale(*on_scale(plan, np.array([left, right]))), plan.tracks[track].letters
        ticks = [scale.tick(each) for each in ticks_within(scale.low, scale.high, steps=6)]
        ranges = letters_on(scale, letters, [*starts[track][: len(letters) - 1], -np.inf])
        return ranges_svg(*ranges) + axis_svg(ticks)

    total = results.running.is_step.sum(axis=1)
    counts = np.column_stack([np.ones_like(total), (total + 1) // 2, total])
    is_drawn = np.diff(counts, append=total[:, None] + 1) > 0
    has_picture = (total > 0) & ~np.isnan(results.estimate) & ~results.has_set_letter
    drawings = _drawings(results, np.flatnonzero(has_picture), counts, is_drawn)
    likeliest, caps = chances.argmax(axis=1).tolist(), results.best_letter_allowed.tolist()
    for student, track in enumerate(results.tracks.tolist()):
        if not has_picture[student]:
            yield None
            continue
        (ends, paths, key), letters = next(drawings), plan.tracks[track].letters
        best, cap = likeliest[student], caps[student]
        said = (letters[best], chance(chances.item(student, best)), letters[cap] * (cap > best))
        yield BeliefPicture(picture_svg(back(*ends, track), paths), key, *said)


def _drawings(
    results: Results, students: Ints, counts: Ints, is_drawn: Flags
) -> Iterator[tuple[list[float], list[tuple[str, str, str]], list[Curve]]]:
    """Yield the ends of each student's scale, their curves' paths and the key."""
    for first in range(0, len(students), _STUDENTS_AT_A_TIME):
        rows = students[first : first + _STUDENTS_AT_A_TIME]
        flat = curves(belief_after(results, rows, counts[rows]), _POINTS, _REACH)
        found = Densities(*(each.reshape(len(rows), len(_STYLES), -1) for each in flat))
        ends = _ends(found)
        places = 100 * (found.grades - ends[:, :1, None]) / np.diff(ends)[:, None]
        steps = (places[..., -1] - places[..., 0]) / (_POINTS - 1)
        # An earlier curve that lies off the scale must not flatten the others.
        is_seen = (places > -1e-6) & (places < 100 + 1e-6)
        top = (found.density * is_seen).max(axis=(1, 2), keepdims=True)
        heights = np.pad(
            np.rint(_HEIGHT * found.density / top).astype(int), ((0, 0), (0, 0), (1, 1))
        )
        ranges = zip(roughly(results.plan, flat.low), roughly(results.plan, flat.high), strict=True)
        columns = (is_drawn[rows], counts[rows], places[..., 0].round(1), steps.round(3), heights)
        for own_ends, *own in zip(ends.tolist(), *(each.tolist() for each in columns), strict=True):
            paths, key = [], []
            for style, is_shown, count, start, step, ys in zip(_STYLES, *own, strict=True):
                low, high = next(ranges)
                if is_shown:
                    paths.append((style, f"{step} 0 0 -1 {start} 0", points(_XS, ys)))
                    said = f"about {low}" if low == high else f"{low} to {high}"
                    key.append(Curve(style, _when(count, style == _STYLES[-1]), said))
            yield own_ends, paths, key


@cache
def _when(count: int, is_latest: bool) -> str:
    return "Now" if is_latest else f"After {counted(count, 'score')}"


def _ends(found: Densities) -> Floats:
    """Return scales that hold today's curve, and as much of the earlier ones as will fit."""
    now = found.grades[:, -1]
    low, high = 5 * np.floor(now[:, 0] / 5 + 1e-9), 5 * np.ceil(now[:, -1] / 5 - 1e-9)
    below = np.maximum(low - found.low.min(axis=(1, 2)), 0)
    above = np.maximum(found.high.max(axis=(1, 2)) - high, 0)
    wanted = 10 * np.ceil((high - low + below + above) / 10)
    width = np.maximum(wanted.clip(_NARROWEST, _WIDEST), high - low)
    left = low - 5 * np.rint((width - (high - low)) / 5 * (below + 1) / (below + above + 2))
    left = left.clip(0, np.maximum(high, 100) - width)
    return np.column_stack([left, left + width])
