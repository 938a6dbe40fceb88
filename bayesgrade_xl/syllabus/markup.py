"""A document of plain text, written as Markdown or as HTML."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&#~$]|^[-+](?= )|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
_CELL_STYLE = "border: 1px solid #bbb; padding: 4px 10px; text-align: left"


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
        return _SPECIAL.sub(lambda found: "\\" + found[0], " ".join(text.split()))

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
    """Return the document as a page. Styles are inline, as an LMS's editor drops any others."""

    def lines(block: Block) -> Iterator[str]:
        if isinstance(block, Heading):
            yield f"<h{block.level}>{escape(block.text)}</h{block.level}>"
        elif isinstance(block, Table):
            yield '<table style="border-collapse: collapse; margin: 1em 0">'
            for number, row in enumerate(block.rows):
                start, end = ("td", "td") if number else ('th scope="col"', "th")
                cells = (f'<{start} style="{_CELL_STYLE}">{escape(text)}</{end}>' for text in row)
                yield f"<tr>{''.join(cells)}</tr>"
            yield "</table>"
        elif isinstance(block, list):
            yield from ("<ul>", *(f"<li>{escape(text)}</li>" for text in block), "</ul>")
        else:
            yield f"<p>{escape(block)}</p>"

    title = next(block.text for block in blocks if isinstance(block, Heading))
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title>",
            '<body style="font-family: sans-serif; line-height: 1.5; max-width: 48em; '
            'margin: auto; padding: 1em">',
            *(line for block in blocks if block for line in lines(block)),
            "</body>\n</html>\n",
        ]
    )
