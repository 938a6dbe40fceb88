"""How long steps and notices reach the caller, who decides how to show them."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

_Step = TypeVar("_Step")

Notify = Callable[[str], object]
"""Is told whatever the instructor should know, such as where an edited file is kept."""


class Progress(NamedTuple):
    """How far one task has got. Tasks may nest, and then the inner one ends first."""

    label: str
    done: int
    total: int | None
    """None if the number of steps is not known."""
    has_ended: bool = False
    """This is the task's last report, whether it was finished or given up."""


_listener: ContextVar[Callable[[Progress], object] | None] = ContextVar("listener", default=None)


@contextmanager
def report_progress(listener: Callable[[Progress], object]) -> Iterator[None]:
    """Within this block, call the listener as each long task starts, advances and ends.

    It hears only of work in this thread. An exception that it raises stops the work.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def progress(steps: Iterable[_Step], label: str, total: int | None = None) -> Iterator[_Step]:
    """Yield the steps, and tell the listener of each if there is one."""
    listener = _listener.get()
    if listener is None or (isinstance(steps, Sized) and not len(steps)):
        yield from steps
        return
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    done = 0
    try:
        listener(Progress(label, done, total))
        for done, step in enumerate(steps, start=1):
            yield step
            listener(Progress(label, done, total))
    finally:
        listener(Progress(label, done, total, has_ended=True))
