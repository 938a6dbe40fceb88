"""The tables of the class page and the study page, which `class.js` sorts, searches and filters."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.names import fold, natural
from bayesgrade_xl.render.templating import Templates

_PARTS = "parts/listing.html"
_ROWS_LAID_OUT = 500


class RowName(NamedTuple):
    """The first cell of a row."""

    name: str
    id: str = ""
    """Shown only to tell namesakes apart."""
    link: str = ""
    remark: str = ""


class Cell(NamedTuple):
    """A figure, with the letter or the range that is shown beside it."""

    text: str
    letter: str = ""
    range: str = ""


Columns = Mapping[str, Iterable[Cell | str]]
"""The cells under each heading."""


class Listing(NamedTuple):
    """A table's size and its HTML. The page's script shows a part of it."""

    size: int
    headings: str
    rows: str
    spare_rows: str
    """The rows past the first few hundred, which the script reads as text."""


class Groups(NamedTuple):
    """The sections or classrooms to which a page can be narrowed."""

    names: list[str]
    numbers: list[int]
    """Each student's group, as an index into `names`."""


def groups_of(labels: Sequence[str], unnamed: str) -> Groups:
    """Group students by their labels, however those are spelt, in the order of the labels."""
    folded = {label: fold(label) for label in dict.fromkeys(labels)}
    first_spelling = {key: label for label, key in reversed(folded.items())}
    number = {key: at for at, key in enumerate(sorted(first_spelling, key=natural))}
    return Groups(
        [first_spelling[key] or unnamed for key in number],
        [number[folded[label]] for label in labels],
    )


def linked_names(students: Sequence[Student], paths: Sequence[str | None]) -> list[RowName]:
    """Return each name with a link to its report, and the id if a classmate has the same name."""
    folded = [fold(each.name) for each in students]
    bearers = Counter(folded)
    return [
        RowName(
            each.name or each.id, each.id if key and bearers[key] > 1 else "", quote(path or "")
        )
        for each, key, path in zip(students, folded, paths, strict=True)
    ]


def listing(
    templates: Templates,
    title: str,
    names: Sequence[RowName],
    columns: Columns,
    *,
    text_columns: Collection[str] = (),
    groups: Sequence[int | None] = (),
) -> Listing:
    """Lay out a table whose first column holds the `names`, under the `title`.

    The search reads the `text_columns`. Without each row's group, the filter leaves a table alone.
    """
    cells = [
        [(Cell(each) if isinstance(each, str) else each, key in text_columns) for each in column]
        for key, column in columns.items()
    ]
    in_rows = zip(groups or [None] * len(names), names, *cells, strict=True)
    entries = [(group, name, row) for group, name, *row in in_rows]
    titles = [(title, False), *((heading, heading in text_columns) for heading in columns)]
    headings, rows = templates.macro(_PARTS, "headings")(titles), templates.macro(_PARTS, "rows")
    laid_out, spare = entries[:_ROWS_LAID_OUT], entries[_ROWS_LAID_OUT:]
    return Listing(len(entries), headings, rows(laid_out), rows(spare))
