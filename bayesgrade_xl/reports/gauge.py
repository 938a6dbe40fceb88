"""The strip under a student's grade: the letters' ranges, the interval and the grade itself."""

from collections.abc import Iterator
from functools import lru_cache
from html import escape

import numpy as np

from bayesgrade_xl.grading import Results

_NARROWEST = 30
_PERCENT_A_CHARACTER = 2.6  # of the strip's width on a phone


def gauges(results: Results) -> Iterator[str]:
    """Yield what goes inside each student's `<svg>`; nothing if they have no grade."""
    spread, scale = results.belief.spread, tuple(results.plan.policy.letters.items())
    marks = np.nan_to_num([spread.low, spread.high, results.official])
    right = np.ceil(marks.max(axis=0) / 10 + 0.5) * 10
    right = np.where(marks.max(axis=0) <= 100, np.clip(right, _NARROWEST, 100), right)
    left = np.minimum(np.floor(marks.min(axis=0) / 10) * 10, right - _NARROWEST)
    low, high, grade = 100 * (marks - left) / (right - left)
    figures = (~np.isnan(results.official), left, right, low, np.maximum(high - low, 1), grade)
    for has_grade, start, end, x, width, at in zip(
        *(each.tolist() for each in figures), strict=True
    ):
        yield (
            f'{_strip(scale, start, end)}<rect class="range" x="{x:.1f}%" y="18" '
            f'width="{width:.1f}%" height="14" rx="7"/><circle cx="{at:.1f}%" cy="25" r="6"/>'
            if has_grade
            else ""
        )


@lru_cache(maxsize=512)
def _strip(scale: tuple[tuple[str, float], ...], left: float, right: float) -> str:
    parts, upper = ['<rect y="22" width="100%" height="6" rx="3"/>'], 100.0
    for letter, lowest in scale:
        lower = min(max(100 * (lowest - left) / (right - left), 0), 100)
        if upper - lower >= _PERCENT_A_CHARACTER * len(letter):
            parts.append(f'<text x="{(lower + upper) / 2:.1f}%" y="12">{escape(letter)}</text>')
        if 0 < lower < 100:
            parts.append(f'<rect x="{lower:.1f}%" y="3" width="1" height="25"/>')
        upper = lower
    ends = (
        f'<text class="from" y="46">{left:.0f}</text>',
        f'<text class="to" x="100%" y="46">{right:.0f}</text>',
    )
    return "".join([*parts, *ends])
