"""Calibration plots: how often results fell under each quantile of their forecast."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from string import ascii_lowercase

from bayesgrade_xl.grading.forecast import QUANTILES
from bayesgrade_xl.render.charts import Mark, Scale, points
from bayesgrade_xl.render.templating import Templates

Curves = Mapping[str, Sequence[float]]
"""For each label, the share of results under each of QUANTILES."""

_HOW_TO_READ = "Honest forecasts lie on the diagonal. Above it, results were lower than forecast."
_TICKS = (0, 0.25, 0.5, 0.75, 1)
_ROWS = 20
_ACROSS, _UP = Scale(0, 1, 80, 500), Scale(0, 1, 480, 60)
"""The plot's place in the image, in pixels."""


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
        "        " + "".join(f"{tick:<15.0%}" for tick in _TICKS).rstrip() + " quantile",
        "        " + "   ".join(key),
        f"  {_HOW_TO_READ}",
    ]


def calibration_svg(curves: Curves) -> str:
    """Return the plot as an SVG image that stands alone."""
    xs = [round(_ACROSS.place(level), 1) for level in QUANTILES]
    variables = {
        "across": _ACROSS,
        "up": _UP,
        "ticks": [Mark(_ACROSS.place(at), _UP.place(at), f"{at:.0%}") for at in _TICKS],
        "lines": {
            label: points(xs, [round(_UP.place(share), 1) for share in shares])
            for label, shares in curves.items()
        },
        "how_to_read": _HOW_TO_READ,
    }
    return Templates().render("exports/calibration.svg", variables)
