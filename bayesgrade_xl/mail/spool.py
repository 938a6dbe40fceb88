"""Holds messages between building and sending, so that a huge class needs little memory."""

import io
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from bayesgrade_xl.errors import MailError

_BYTES_IN_MEMORY = 64 << 20

Spooled = Callable[[], bytes]


class Spool:
    """Keeps bytes in memory, and beyond a limit in a private file that leaves nothing behind."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115 - closed with the spool
        weakref.finalize(self, self._file.close)

    def keep(self, data: bytes) -> Spooled:
        """Store the bytes, and return what reads them back."""
        start, size = self._file.seek(0, io.SEEK_END), len(data)
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            problem = f"The messages cannot be built here: {error.strerror}."
            raise MailError.at(Path(tempfile.gettempdir()), problem, "Free some space.") from None

        def read() -> bytes:
            self._file.seek(start)
            return self._file.read(size)

        return read
