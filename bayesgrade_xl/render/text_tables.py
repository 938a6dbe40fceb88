"""Tables in plain text."""

import operator
from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> list[str]:
    """Return indented lines. The first `text_columns` are aligned left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = [str.ljust if at < text_columns else str.rjust for at in range(len(widths))]
    lines = ("  ".join(map(operator.call, aligns, row, widths)) for row in rows)
    return [f"  {line.rstrip()}" for line in lines]


def figure(value: float, decimals: int = 1) -> str:
    """Return a number, or a dash where there is none."""
    return f"{value:.{decimals}f}" if value == value else "-"
