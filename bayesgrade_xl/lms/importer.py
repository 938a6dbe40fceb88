"""What an LMS's grade import expects. docs/upload.md says how far each can be relied on."""

import re
from collections.abc import Mapping
from typing import ClassVar

from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Column, Gradebook, Sheet

OUT_OF = 100
"""The points possible of every grade that is uploaded."""


class Importer:
    """One LMS's import. In the texts, `{}` stands for the name of the item."""

    keys: ClassVar[tuple[Mapping[str, str], ...]]
    """Choices of leading headings, each with its field of `Student`, the best choice first."""
    optional_keys: ClassVar[tuple[str, ...]] = ()
    """Those of the headings that are written only if the export has them."""
    matched_on: ClassVar[int] = 0
    """The position of the leading column by which the LMS finds the student."""
    item: ClassVar[re.Pattern[str]]
    """Fits the heading of an item that exists in the LMS."""
    new_heading: ClassVar[str] = "{}"
    override: ClassVar[tuple[str, ...]] = ()
    """The heading of the course grade, and of what it is out of, if the import can set it."""
    last_column: ClassVar[tuple[str, ...]] = ()
    """The heading and the cell with which every row must end."""
    points_label: ClassVar[str] = ""
    """The label of the row of points possible, if the import needs one."""
    quotes_all: ClassVar[bool] = False
    keeps_dialect: ClassVar[bool] = False
    """The import reads the separator and decimal mark that the export was written with."""

    how_to_make: ClassVar[str]
    how_to_import: ClassVar[str]
    about_new_column: ClassVar[str]
    about_override: ClassVar[str] = ""

    def heading_of(self, column: Column) -> str:
        """Return the heading under which the import finds an item of the export."""
        return column.heading

    def skipped_words(self, heading: str) -> str:
        """Return the words in an item's heading for which the import would pass over it."""
        return ""

    def keeps_to_range(self, heading: str) -> bool:
        """Say whether the import rejects, or silently cuts, a grade outside 0 to 100."""
        return False

    def takes_percentages(self, column: Column) -> bool:
        """Say whether an item can hold grades out of 100, as far as the export shows."""
        return column.points in (None, OUT_OF)

    def effect_on_totals(
        self, gradebook: Gradebook, sheet: Sheet, column: Column
    ) -> Problem | None:
        """Return the problem, if the export shows that one of its items counts toward the total."""
        return None
