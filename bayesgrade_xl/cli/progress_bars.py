"""Draws progress bars on a terminal, once a task has proved slow."""

from typing import TYPE_CHECKING, NoReturn

from bayesgrade_xl.progress import Progress

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE_SECONDS = 0.5


class ProgressBars:
    """A listener that has one bar for each task under way."""

    def __init__(self) -> None:
        self._bars: dict[str, tqdm[NoReturn]] = {}

    def __call__(self, progress: Progress) -> None:
        """Start, advance or remove the task's bar."""
        from tqdm import tqdm

        label, done, total, has_ended = progress
        if label not in self._bars:
            self._bars[label] = tqdm(desc=label, total=total, leave=False, delay=_PATIENCE_SECONDS)
        bar = self._bars[label]
        bar.update(done - bar.n)
        if has_ended:
            self._bars.pop(label).close()
