"""Calibration plots: how often results fell under each quantile of their forecast."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle
from string import ascii_lowercase

from bayesgrade_xl.grading.forecast import QUANTILES

Curves = Mapping[str, Sequence[float]]
"""For each label, the share of results under each of QUANTILES."""

READING = "Honest forecasts lie on the diagonal. Above it, results were lower than forecast."
_ROWS = 20
_STYLES = (("#0072b2", "none"), ("#d55e00", "7 3"), ("#007a5a", "2 3"), ("#333333", "9 3 2 3"))


def calibration_plot(curves: Curves) -> list[str]:
    """Return the plot as lines of plain text."""
    rows = [[" "] * (3 * _ROWS + 1) for _ in range(_ROWS + 1)]
    for step, row in enumerate(rows):
        row[3 * step] = "."
    marks = dict(zip(curves, cycle(ascii_lowercase), strict=False))
    for label, below in curves.items():
        for level, share in zip(QUANTILES, below, strict=True):
            row, column = rows[round(share * _ROWS)], round(3 * level * _ROWS)
            row[column] = marks[label] if row[column] in " ." else "*"
    lines = [
        f"  {f'{step / _ROWS:.0%}' if step % 5 == 0 else '':>4} |{''.join(row)}".rstrip()
        for step, row in reversed(list(enumerate(rows)))
    ]
    key = [f"{mark} {label}" for label, mark in marks.items()] + ["* several"] * (len(marks) > 1)
    return [
        "  Share of results that fell under the forecast's quantile",
        *lines,
        "       +" + "-" * (3 * _ROWS + 1),
        "        " + "".join(f"{step / 4:<15.0%}" for step in range(5)).rstrip() + " quantile",
        "        " + "   ".join(key),
        f"  {READING}",
    ]


def calibration_svg(curves: Curves) -> str:
    """Return the plot as an SVG image that stands alone."""

    def x(level: float) -> float:
        return round(80 + 420 * level, 1)

    def y(share: float) -> float:
        return round(480 - 420 * share, 1)

    def text(left: float, top: float, words: str, extra: str = 'text-anchor="middle"') -> str:
        return f'<text x="{left}" y="{top}" {extra}>{escape(words)}</text>'

    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 560 570" width="560" height="570" '
        'role="img" font-family="system-ui, sans-serif" font-size="13" fill="#222">',
        "<title>Calibration of the forecast</title>",
        '<rect width="560" height="570" fill="#fff"/>',
        text(290, 34, "Calibration of the forecast", 'text-anchor="middle" font-size="18"'),
        text(290, 524, "Quantile of the forecast"),
        text(-270, 28, "Share of results under it", 'text-anchor="middle" transform="rotate(-90)"'),
        text(280, 554, READING, 'text-anchor="middle" font-size="12"'),
    ]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        parts += [
            f'<path d="M{x(tick)} {y(0)}V{y(1)}M{x(0)} {y(tick)}H{x(1)}" stroke="#e2e2e2"/>',
            text(x(tick), 500, f"{tick:.0%}"),
            text(72, y(tick) + 4, f"{tick:.0%}", 'text-anchor="end"'),
        ]
    parts.append(f'<path d="M{x(0)} {y(0)}L{x(1)} {y(1)}" stroke="#888"/>')
    for number, (label, (colour, dashes)) in enumerate(zip(curves, cycle(_STYLES), strict=False)):
        points = zip(QUANTILES, curves[label], strict=True)
        line = "L".join(f"{x(level)} {y(share)}" for level, share in points)
        parts += [
            f'<path d="M{line}M92 {78 + 20 * number}h32" fill="none" stroke="{colour}" '
            f'stroke-width="2.5" stroke-dasharray="{dashes}"/>',
            text(132, 82 + 20 * number, label, ""),
        ]
    return "\n".join([*parts, "</svg>\n"])
