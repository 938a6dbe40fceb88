"""The record that a rule leaves when it changes a student's grade."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats


class Reason(NamedTuple):
    """What one rule did for one student."""

    rule: str
    """What happened, as `results.json` names it, such as `curved`."""
    text: str
    """The same for the student, in whole sentences and without the item's name."""
    item: int | None = None
    """An index into the course's items, unless the reason concerns the whole grade."""
    before: float | None = None
    after: float | None = None


Reasons = Iterator[tuple[int, Reason]]
"""Each reason with its student, as a row of the gradebook."""


class Change(NamedTuple):
    """What one rule did to the scores of a whole class. Arrays are students by items."""

    rule: str
    where: Flags
    wording: Callable[[int, int], str]
    """Returns the sentence for a student and an item. It is called only if it will be read."""
    before: Floats | None = None
    after: Floats | None = None

    def reasons(self) -> Reasons:
        """Yield the reason for each score that was changed."""
        for student, item in np.argwhere(self.where).tolist():
            before, after = (
                None if each is None else each.item(student, item)
                for each in (self.before, self.after)
            )
            yield student, Reason(self.rule, self.wording(student, item), item, before, after)


def reasons_where(where: Flags, rule: str, text: str) -> Reasons:
    """Yield the same reason for each student and item that is flagged."""
    for student, item in np.argwhere(where).tolist():
        yield student, Reason(rule, text, item)


def from_to(before: float | None, after: float) -> str:
    """Return 'from 8 to 9.5', or 'to 9.5' if there was no score before."""
    return f"{'' if before is None else f'from {round(before, 2):g} '}to {round(after, 2):g}"
