"""A workbook as a zip of parts. Every part that is not edited is copied byte for byte."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import IO, TypeAlias

from lxml import etree

from bayesgrade_xl.spreadsheet.xlsx import linked_part, links_of

Element: TypeAlias = etree._Element
Content = Callable[[], Iterable[bytes]]
"""A part that may be too large to hold at once. Each call starts it again."""

CONTENT_TYPES = "[Content_Types].xml"
_SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_ROWS_GO_HERE = "ROWS-7f3a9c1e-GO-HERE"
_CHUNK = 1 << 20
_QUICK_COMPRESSION = 3  # a third of the default's time, for a file that is a tenth larger


def parse(xml: bytes) -> Element:
    """Parse a part. lxml keeps prefixes and unused declarations, which Excel insists on."""
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, huge_tree=True))


def serialise(root: Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def new_child(parent: Element, tag: str, **attributes: object) -> Element:
    """Append an element in its parent's namespace."""
    name = etree.QName(etree.QName(parent).namespace, tag)
    return etree.SubElement(parent, name, {key: str(value) for key, value in attributes.items()})


def place_child(parent: Element, tag: str, after: str) -> Element:
    """Add an element where the schema wants it: after any of the tags listed in `after`."""
    earlier = {tag, *after.split()}
    places = [at for at, each in enumerate(parent, 1) if str(each.tag).split("}")[-1] in earlier]
    child = new_child(parent, tag)
    parent.insert(max(places, default=0), child)
    return child


def ensure_child(parent: Element, tag: str, after: str = "") -> Element:
    """Return the parent's element of this kind, adding it if need be."""
    found = parent.find(f"{{*}}{tag}")
    return place_child(parent, tag, after) if found is None else found


def around_rows(frame: Element) -> tuple[bytes, bytes]:
    """Return the XML that comes before a sheet's rows, and after them."""
    rows = ensure_child(frame, "sheetData")
    rows[:], rows.text = [], _ROWS_GO_HERE
    head, _, tail = serialise(frame).partition(_ROWS_GO_HERE.encode())
    return head, tail


class Package:
    def __init__(self, data: bytes) -> None:
        archive = zipfile.ZipFile(io.BytesIO(data))
        self.parts: dict[str, Content] = {
            name.replace("\\", "/"): partial(_chunks, archive, name)
            for name in archive.namelist()
            if not name.endswith("/")
        }
        self._parsed: dict[str, Element] = {}
        self._edited: dict[str, Element] = {}

    def read(self, name: str) -> Element:
        """Return a part's XML, to look at."""
        if name not in self._parsed:
            self._parsed[name] = parse(b"".join(self.parts[name]()))
        return self._parsed[name]

    def edit(self, name: str) -> Element:
        """Return a part's XML. Changes to it are saved."""
        return self._edited.setdefault(name, self.read(name))

    def put(self, name: str, content: Content) -> None:
        """Replace a part, or add one that needs no entry in the package's lists."""
        self.parts[name] = content
        self._parsed.pop(name, None)
        self._edited.pop(name, None)

    def related(self, source: str, kind: str) -> dict[str, str]:
        """Return the parts of one kind, such as `table`, that a part refers to, by their ids."""
        if links_of(source) not in self.parts:
            return {}
        spellings = {name.casefold(): name for name in self.parts}
        targets = {
            link.get("Id", ""): linked_part(source, link.get("Target", ""))
            for link in self.read(links_of(source))
            if link.get("Type", "").endswith(f"/{kind}")
        }
        return {
            key: spellings[name.casefold()]
            for key, name in targets.items()
            if name.casefold() in spellings
        }

    def add(self, source: str, kind: str, content: Content) -> tuple[str, str]:
        """Add a part that `source` refers to. Return the link's id and the part's name."""
        taken = {name.casefold() for name in self.parts}
        folder = posixpath.dirname(source)
        # Some readers look for the formats by their usual name, and not through the links.
        usual = [] if kind == "worksheet" else [f"{kind}.xml"]
        choices = chain(usual, (f"{kind}s/sheet{number}.xml" for number in count(1)))
        target = next(each for each in choices if posixpath.join(folder, each) not in taken)
        name = posixpath.join(folder, target)
        self.put(name, content)
        media_type = f"{_SPREADSHEET_TYPE}.{kind}+xml"
        new_child(self.edit(CONTENT_TYPES), "Override", PartName=f"/{name}", ContentType=media_type)
        links = self.edit(links_of(source))
        ids = {link.get("Id") for link in links}
        key = next(key for number in count(1) if (key := f"rId{number}") not in ids)
        link_type = f"{self.link_namespace}/{kind}"
        new_child(links, "Relationship", Id=key, Type=link_type, Target=target)
        return key, name

    def remove(self, source: str, kind: str) -> None:
        for key, name in self.related(source, kind).items():
            del self.parts[name]
            links, types = self.edit(links_of(source)), self.edit(CONTENT_TYPES)
            links[:] = [link for link in links if link.get("Id") != key]
            types[:] = [each for each in types if each.get("PartName") != f"/{name}"]

    @property
    def link_namespace(self) -> str:
        """The namespace of links, which differs between ordinary and "strict" files."""
        kinds = (link.get("Type", "").rpartition("/") for link in self.read(links_of("")))
        return next(space for space, _, kind in kinds if kind == "officeDocument")

    def save(self, *, seal: str | None = None) -> bytes:
        """Return the file. It holds no time of writing, so the same input gives the same bytes.

        `seal` is a text that `seal_of` returns until another program saves the file.
        """
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, True, _QUICK_COMPRESSION) as archive:
            for name, content in self.parts.items():
                with archive.open(name, "w") as part:
                    edited = self._edited.get(name)
                    part.writelines(content() if edited is None else [serialise(edited)])
            archive.comment = b"" if seal is None else _checksum(archive) + seal.encode()
        return out.getvalue()


def seal_of(file: Path | IO[bytes]) -> str | None:
    """Return the seal that a file was saved with, unless another program has saved it since."""
    try:
        with zipfile.ZipFile(file) as archive:
            before, checksum, seal = archive.comment.partition(_checksum(archive))
            return seal.decode(errors="replace") if checksum and not before else None
    except (OSError, zipfile.BadZipFile):
        return None


def _checksum(archive: zipfile.ZipFile) -> bytes:
    return b"bayesgrade %x" % sum(part.CRC for part in archive.infolist())


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as part:
        while chunk := part.read(_CHUNK):
            yield chunk
