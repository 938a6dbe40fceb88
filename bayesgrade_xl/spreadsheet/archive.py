"""The zip of XML parts that an xlsx or ods file is, read as a stream and within the limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from xml.parsers import expat

from bayesgrade_xl.errors import GradebookError
from bayesgrade_xl.progress import progress
from bayesgrade_xl.spreadsheet.grid import MOST_CELLS, MOST_UNPACKED_MEGABYTES, too_large

_CHUNK_BYTES = 1 << 15
_PROLOG_BYTES = 1 << 13
_QUICKLY_PARSED_BYTES = 20 << 20
_MOST_SECTIONS = 20_000
_MOST_TAGS = 4 * MOST_CELLS
_MOST_TAGS_IN_SMALL_PARTS = 1_000_000
_MORE_THAN_FORMATTING = re.compile(rb'<(?!c |/c>|row r="|/row>)')
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(expat.ExpatError, SyntaxError, LookupError, ValueError, OverflowError),
)


@contextmanager
def guarded(path: Path, faults: tuple[type[Exception], ...] = _DAMAGE) -> Iterator[None]:
    """Report a missing part or a senseless value as damage to the workbook."""
    try:
        yield
    except GradebookError:
        raise
    except faults:
        raise _damaged(path) from None


def _damaged(path: Path) -> GradebookError:
    problem = "Is damaged, protected by a password, or not an xlsx, xlsm, xls or ods workbook."
    return GradebookError.at(path, problem, "Open it, and save a copy as xlsx or CSV.")


def _without_empty_rows(chunk: bytes) -> bytes:
    """Cut a run of rows that hold only formatting. A sheet may end in a million of them."""
    first, last = chunk.find(b'<row r="'), chunk.rfind(b'<row r="')
    if first < last and not _MORE_THAN_FORMATTING.search(chunk, first, last):
        return chunk[:first] + chunk[last:]
    return chunk


class Archive:
    """An open workbook. Whatever is wrong with it comes out as a GradebookError."""

    def __init__(self, path: Path, data: bytes) -> None:
        self.path, self.data = path, data
        with guarded(self.path):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        parts = self._zip.infolist()
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        # No part is read past its declared size, so the declarations can be trusted.
        if sum(part.file_size for part in parts) > MOST_UNPACKED_MEGABYTES << 20:
            problem = f"Unpacks to more than the limit of {MOST_UNPACKED_MEGABYTES} MB."
            raise GradebookError.at(path, problem, "Save the gradebook's sheet alone, as CSV.")

    def has(self, part: str) -> bool:
        return part.lower() in self._parts

    def tree(self, part: str) -> Element:
        """Return the whole of a small part."""
        parser = XMLParser()
        for chunk in self._chunks(part, _MOST_TAGS_IN_SMALL_PARTS):
            parser.feed(chunk)
        return parser.close()

    def feed(self, part: str, parser: expat.XMLParserType) -> None:
        with guarded(self.path):
            for chunk in self._chunks(part, _MOST_TAGS):
                parser.Parse(chunk)
            parser.Parse(b"", True)

    def branches(self, part: str, depth: int) -> Iterator[Element]:
        """Yield each element at a depth of 1 or 2 once it is complete, and then forget it."""
        builder = TreeBuilder()
        top = builder.start("", {})  # the only way to reach a tree that is still being built
        parser = XMLParser(target=builder)
        held = 0
        for chunk in chain(self._chunks(part, _MOST_TAGS), [b""]):
            parser.feed(chunk) if chunk else parser.close()
            held += chunk.count(b"<")
            for parent in (parents := top[:] if depth == 1 else top[0][:]):
                done = parent[:-1] if chunk and parent is parents[-1] else parent[:]
                del parent[: len(done)]
                held = 0 if done else held
                yield from done
            if held > _MOST_TAGS_IN_SMALL_PARTS or len(parents) > _MOST_SECTIONS:
                self._refuse()

    def _chunks(self, part: str, most_tags: int) -> Iterator[bytes]:
        entry = self._parts[part.lower()]
        if entry.file_size > _QUICKLY_PARSED_BYTES:
            # Counting tags first refuses an oversized part far sooner than parsing it would.
            for _ in self._checked(entry, most_tags):
                pass
        chunks = self._checked(entry, most_tags)
        return progress(chunks, f"Reading {self.path.name}", entry.file_size // _CHUNK_BYTES + 1)

    def _checked(self, entry: zipfile.ZipInfo, most_tags: int) -> Iterator[bytes]:
        """Unpack a part. Refuse too many tags, and nesting or text that has no end."""
        tags = unclosed = untagged = 0
        with self._zip.open(entry) as stream:
            for chunk in iter(lambda: _without_empty_rows(stream.read(_CHUNK_BYTES)), b""):
                if not tags:
                    self._check_prolog(chunk)
                opened = chunk.count(b"<")
                tags += opened
                unclosed += opened - 2 * chunk.count(b"</") - chunk.count(b"/>")
                untagged = 0 if opened else untagged + len(chunk)
                if tags > most_tags:
                    raise too_large(self.path)
                if max(unclosed, untagged) > _MOST_TAGS_IN_SMALL_PARTS:
                    self._refuse()
                yield chunk

    def _check_prolog(self, chunk: bytes) -> None:
        """Refuse a document type, which could declare entities that expand without end."""
        started: list[str] = []
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler = self._refuse
        parser.StartElementHandler = lambda tag, _: started.append(tag)
        parser.Parse(chunk[:_PROLOG_BYTES])
        if not started:
            self._refuse()

    def _refuse(self, *_: object) -> None:
        raise _damaged(self.path)
