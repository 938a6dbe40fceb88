"""Sets up the command's own process. Starting and stopping Python is most of a small run."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import ModuleType

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)


def run_alone(command: Callable[[], object]) -> None:
    """Run a command that has the process to itself."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)
    _turn_off_pydantic_plugins()
    for number in _INTERRUPTS:
        signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows console cannot show every name
    succeeded: list[bool] = []
    atexit.register(_leave, succeeded)  # first in, so it runs after every library's own
    try:
        command()
    except SystemExit as ending:
        succeeded.append(not ending.code)
        raise


def _interrupt(*_: object) -> None:
    """Stop the work, and let no second Ctrl-C cut short the putting back of earlier output."""
    for number in _INTERRUPTS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _turn_off_pydantic_plugins() -> None:
    """Stand in for pydantic's plug-in loader, whose imports are slow even with plug-ins off."""
    name = "pydantic.plugin._loader"

    def anything_else(attribute: str) -> object:
        # A later pydantic that wants more than the list of plug-ins gets its own module.
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        del sys.modules[name]
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in).update(get_plugins=tuple, __getattr__=anything_else)
    sys.modules.setdefault(name, stand_in)


def _leave(succeeded: list[bool]) -> None:
    """Skip taking every module and array apart, which the system does at once."""
    if any(succeeded):
        with suppress(OSError, AttributeError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)
