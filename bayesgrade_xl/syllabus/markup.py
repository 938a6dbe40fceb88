"""A document of plain text, written as Markdown or as HTML."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayesgrade_xl.render.templating import Templates

_MARKUP = re.compile(r"[\\`*_\[\]<>|&#~$]|^[-+](?= )|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
"""What Markdown would read as formatting, or as the start of a list."""


class Heading(NamedTuple):
    """A heading. The title has level 2, to sit under a syllabus's own."""

    text: str
    level: int = 3


class Table(NamedTuple):
    """Rows of cells, the headings first."""

    rows: Sequence[Sequence[str]]


Block = Heading | Table | str | list[str]
"""A string is a paragraph, and a list is bullets."""


def as_markdown(blocks: Sequence[Block]) -> str:
    """Return the document in Markdown."""

    def plain(text: str) -> str:
        return _MARKUP.sub(lambda found: "\\" + found[0], " ".join(text.split()))

    def lines(block: Block) -> Iterator[str]:
        if isinstance(block, Heading):
            yield f"{'#' * block.level} {plain(block.text)}"
        elif isinstance(block, Table):
            top, *rest = (f"| {' | '.join(map(plain, row))} |" for row in block.rows)
            yield from (top, "|---" * len(block.rows[0]) + "|", *rest)
        elif isinstance(block, list):
            yield from (f"- {plain(text)}" for text in block)
        else:
            yield plain(block)

    return "\n\n".join("\n".join(lines(block)) for block in blocks if block) + "\n"


def as_html(blocks: Sequence[Block]) -> str:
    """Return the document as a page."""
    title = next(block.text for block in blocks if isinstance(block, Heading))
    return Templates().render("exports/syllabus.html", {"title": title, "blocks": blocks})
