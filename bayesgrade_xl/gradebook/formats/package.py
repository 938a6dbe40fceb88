"""The zip of XML parts that an xlsx or ods file is, read as a stream and within the limits."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.parsers import expat

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.gradebook.limits import MOST_UNPACKED_MEGABYTES
from bayesgrade_xl.progress import progress

Attributes = dict[str, str]

_CHUNK = 1 << 20
_MOST_TAGS = 40_000_000
_MOST_TAGS_IN_SMALL_PARTS = 1_000_000
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OSError, RuntimeError),
    *(LookupError, ValueError, OverflowError),
)


def damaged(path: Path) -> GradebookError:
    """Make the error for a workbook that cannot be opened."""
    problem = "Is damaged, protected by a password, or not an xlsx, xlsm, xls or ods workbook."
    return GradebookError.at(path, problem, "Open it, and save a copy as xlsx or CSV.")


class LocalNames(dict[str, str]):
    """Maps `x:row` to `row`. Writers choose their prefixes, and a lookup beats a split."""

    def __missing__(self, name: str) -> str:
        self[name] = name.rpartition(":")[2]
        return self[name]


class Package:
    """An open workbook. Whatever is wrong with it comes out as a GradebookError."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        with self.guarded():
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        parts = self._zip.infolist()
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        # No part is read past its declared size, so the declarations can be trusted.
        if sum(part.file_size for part in parts) > MOST_UNPACKED_MEGABYTES << 20:
            problem = f"Unpacks to more than the limit of {MOST_UNPACKED_MEGABYTES} MB."
            raise GradebookError.at(path, problem, "Save the gradebook's sheet alone, as CSV.")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Report a missing part or a senseless value as damage."""
        try:
            yield
        except _DAMAGE:
            raise damaged(self.path) from None

    def has(self, part: str) -> bool:
        """Say whether the part exists."""
        return part.lower() in self._parts

    def parse(
        self,
        part: str,
        start: Callable[[str, Attributes], object],
        text: Callable[[str], object] | None = None,
        end: Callable[[str], object] | None = None,
        most_tags: int = _MOST_TAGS,
    ) -> None:
        """Stream a part's tags and text to the handlers."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler = text
        parser.StartDoctypeDeclHandler = self._refuse  # entities can expand without end
        with self.guarded(), self._zip.open(entry := self._parts[part.lower()]) as stream:
            chunks = iter(lambda: stream.read(_CHUNK), b"")
            tags = unclosed = 0
            for chunk in progress(chunks, f"Reading {self.path.name}", entry.file_size // _CHUNK):
                opened = chunk.count(b"<")
                tags += opened
                unclosed += opened - 2 * chunk.count(b"</") - chunk.count(b"/>")
                is_endless = not opened and len(chunk) == _CHUNK
                if tags > most_tags or unclosed > _MOST_TAGS_IN_SMALL_PARTS or is_endless:
                    self._refuse()
                parser.Parse(chunk)
            parser.Parse(b"", True)

    def elements(self, part: str) -> list[tuple[str, Attributes]]:
        """Return a small part's tags and attributes in order, without their prefixes."""
        found: list[tuple[str, Attributes]] = []
        local = LocalNames()

        def start(tag: str, attributes: Attributes) -> None:
            found.append((local[tag], {local[name]: value for name, value in attributes.items()}))

        self.parse(part, start, most_tags=_MOST_TAGS_IN_SMALL_PARTS)
        return found

    def _refuse(self, *_: object) -> None:
        raise damaged(self.path)
