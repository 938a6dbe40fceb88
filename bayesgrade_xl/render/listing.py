"""The tables of the class page and the study page, which `class.js` sorts, searches and filters."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup

from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.names import fold, natural

_ROWS_LAID_OUT = 500


class Listing(NamedTuple):
    """A table that the page's script shows a part of."""

    size: int
    headings: Markup
    rows: Markup
    spare_rows: Markup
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


def linked_names(students: Sequence[Student], paths: Sequence[str | None]) -> list[str]:
    """Return each name as a link to its report, with the id if a classmate has the same name."""
    folded = [fold(each.name) for each in students]
    bearers = Counter(folded)
    names = (
        f"<bdi>{escape(each.name or each.id)}</bdi>"
        + (f" ({escape(each.id)})" if key and bearers[key] > 1 else "")
        for each, key in zip(students, folded, strict=True)
    )
    return [
        f'<a href="{quote(path)}">{name}</a>' if path else name
        for name, path in zip(names, paths, strict=True)
    ]


def listing(
    columns: Mapping[str, Iterable[str]],
    text: Collection[str] = (),
    groups: Iterable[int] | None = None,
) -> Listing:
    """Lay out columns of HTML cells.

    Args:
        columns: The cells under each heading. The first column names the row.
        text: The headings of the other columns that hold words, which the search reads.
        groups: Each row's group. Without them, the page's filter leaves the table alone.
    """
    styles = [" class=text" * (title in text) for title in columns]
    headings = (f"<th{style}>{escape(title)}" for title, style in zip(columns, styles, strict=True))
    row = "<tr><th>%s" if groups is None else '<tr><th data-group="%d">%s'
    row += "".join(f"<td{style}>%s" for style in styles[1:])
    fields = [*([] if groups is None else [groups]), *columns.values()]
    rows = [row % cells for cells in zip(*fields, strict=True)]
    parts = (headings, rows[:_ROWS_LAID_OUT], rows[_ROWS_LAID_OUT:])
    return Listing(len(rows), *(Markup("\n".join(part)) for part in parts))
