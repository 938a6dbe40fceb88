"""What the rest of the program may ask about a learning management system."""

import re
from collections.abc import Iterable, Mapping
from typing import ClassVar

from bayesgrade_xl.gradebook.model import Gradebook, Layout, Sheet
from bayesgrade_xl.gradebook.plain_sheet.table import Table
from bayesgrade_xl.lms.groups import InferredCourse
from bayesgrade_xl.lms.importer import Importer
from bayesgrade_xl.lms.overrides import Override, OverrideColumns
from bayesgrade_xl.lms.totals import LmsTotals


class Lms:
    """One LMS. The defaults describe a plain sheet, which has nothing but students and scores."""

    name: ClassVar[str] = "plain"
    importer: ClassVar[Importer | None] = None
    """What its grade import expects, if it has one."""
    id_in_heading: ClassVar[re.Pattern[str] | None] = None
    """Finds the LMS's own id for an item, as its first group."""
    read_only_mark: ClassVar[str | None] = None
    """In the row of points, this makes the LMS's import pass over a column that we added."""
    has_test_student: ClassVar[bool] = False

    def find_layout(self, table: Table) -> Layout | None:
        """Return the layout, if the table is this LMS's export."""
        return None

    def item_id(self, heading: str) -> str:
        """Return the id in an item's heading, which outlasts a change of name, if it has one."""
        found = self.id_in_heading and self.id_in_heading.search(heading)
        return found[1] if found else ""

    def totals(self, sheet: Sheet) -> LmsTotals | None:
        """Return the columns in which the LMS gives its own totals."""
        return None

    def infer_course(
        self, gradebook: Gradebook, items: Mapping[int, float], totals: LmsTotals
    ) -> InferredCourse | None:
        """Work out groups that the headings do not state. `items` gives each column's points."""
        return None

    def infer_letters(self, totals: LmsTotals) -> dict[str, float]:
        """Return the cut-offs that give the LMS's letters, unless the default ones do."""
        return {}

    def overrides(self, sheet: Sheet) -> Iterable[Override]:
        """Return the course grades that were set in place of the LMS's own total."""
        return ()

    def override_columns(self, sheet: Sheet) -> OverrideColumns | None:
        """Return the columns of the overrides, if a formula can read them as they stand."""
        return None

    def statuses(self, sheet: Sheet) -> dict[int, str]:
        """Return the status, such as Incomplete, of each student who has one for a grade."""
        return {}

    def hidden_scores(self, sheet: Sheet) -> dict[int, str]:
        """Return, for each student from whom a score is hidden, what shows that."""
        return {}
