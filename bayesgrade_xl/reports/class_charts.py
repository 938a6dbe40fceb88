"""The class page's two charts. Their size does not grow with the class."""

import math

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats

_MOST_BARS = 30


def histogram(grades: Floats) -> str:
    """Return the inside of an `<svg>` that shows how many students have each grade."""
    low, high = _ends(grades)
    width = 5 * math.ceil((high - low) / 5 / _MOST_BARS)
    bars = math.ceil((high - low) / width)
    counts = np.bincount(np.minimum((grades - low) // width, bars - 1).astype(int), minlength=bars)
    tallest, parts = counts.max(), []
    for number, count in enumerate(counts.tolist()):
        x, height = 100 * number / bars, 100 * count / tallest
        if count:
            label = f"{count / 1000:.1f}k" if count >= 1000 and bars > 10 else count
            parts.append(
                f'<rect x="{x + 5 / bars:.2f}%" y="{100 - height:.2f}%" width="{90 / bars:.2f}%" '
                f'height="{height:.2f}%"/><text class="count" x="{x + 50 / bars:.2f}%" '
                f'y="{100 - height:.2f}%" dy="-4">{label}</text>'
            )
    return "".join(parts) + _across(low, low + bars * width)


def scatter(traditional: Floats, estimate: Floats, differs: Flags) -> str:
    """Return the inside of an `<svg>` that shows how far the estimate moves each grade."""
    low, high = _ends(traditional)
    gaps = estimate - traditional
    reach = max(math.ceil(np.abs(gaps).max() / 2) * 2, 2)
    parts = ['<g class="scale">']
    for step in range(5):
        y, gap = f"{25 * step}%", reach - step * reach // 2
        style = "" if gap else ' class="level"'
        label = f"{gap:+}" if gap else "0"
        parts.append(
            f'<line{style} x2="100%" y1="{y}" y2="{y}"/><text x="-6" y="{y}">{label}</text>'
        )
    parts.append('</g><svg viewBox="0 0 300 100" preserveAspectRatio="none">')
    x = np.rint(300 * (traditional - low) / (high - low)).astype(int)
    y = np.rint(50 - 50 * gaps / reach).astype(int)
    for style, where in (("dots", ~differs), ("dots differs", differs)):
        spots = sorted(set(zip(x[where].tolist(), y[where].tolist(), strict=True)))
        if spots:
            path = "".join(f"M{across} {down}v.01" for across, down in spots)
            parts.append(f'<path class="{style}" d="{path}"/>')
    return "".join(parts) + "</svg>" + _across(low, high)


def _ends(grades: Floats) -> tuple[int, int]:
    return min(math.floor(grades.min() / 10) * 10, 50), max(math.ceil(grades.max() / 10) * 10, 100)


def _across(low: int, high: int) -> str:
    step = 10 * math.ceil((high - low) / 100)
    labels = (
        f'<text x="{100 * (value - low) / (high - low):.2f}%" y="100%" dy="17">{value}</text>'
        for value in range(low, high + 1, step)
    )
    return f'<g class="across"><line x2="100%" y1="100%" y2="100%"/>{"".join(labels)}</g>'
