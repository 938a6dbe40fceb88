"""Progress bars, which appear only on a terminal and only once a step has proved slow."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_Step = TypeVar("_Step")
_PATIENCE_SECONDS = 0.5


def progress(steps: Iterable[_Step], label: str, total: int | None = None) -> Iterator[_Step]:
    """Yield the steps, drawing a bar on standard error if they take a while."""
    remaining = iter(steps)
    if sys.stderr is not None and sys.stderr.isatty():
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for done, step in enumerate(remaining, start=1):
            yield step
            if time.monotonic() > deadline:
                # Importing tqdm costs more than grading a small class.
                from tqdm import tqdm

                yield from tqdm(remaining, label, total, initial=done, leave=False)
                return
    yield from remaining
