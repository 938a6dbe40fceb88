"""How large a gradebook may be. Each limit is far above any real class."""

from pathlib import Path

from bayesgrade_xl.errors import GradebookError

MOST_MEGABYTES = 200
MOST_UNPACKED_MEGABYTES = 1000
MOST_ROWS = 500_000
MOST_COLUMNS = 5_000
MOST_CELLS = 10_000_000


def check_size(path: Path, rows: int, columns: int) -> None:
    """Refuse a table that reaches this far, if that is past a limit."""
    for size, limit, unit in (
        (rows, MOST_ROWS, "rows"),
        (columns, MOST_COLUMNS, "columns"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if size > limit:
            raise too_large(path, limit, unit)


def too_large(path: Path, limit: int, unit: str) -> GradebookError:
    """Make the error for a table that is past a limit."""
    fix = "Delete stray entries far below or to the right of the scores, or split the file."
    return GradebookError.at(path, f"Reaches past the limit of {limit:,} {unit}.", fix)
