"""Tables in plain text."""

from collections.abc import Sequence


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> list[str]:
    """Return indented lines. The first `text_columns` are aligned left, and the rest right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  "
        + "  ".join(
            cell.ljust(width) if at < text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def figure(value: float, decimals: int = 1) -> str:
    """Return a number, or a dash where there is none."""
    return f"{value:.{decimals}f}" if value == value else "-"
