"""Finds the students' names in a roster, whatever their column is headed."""

import re
from collections.abc import Mapping, Sequence

from bayesgrade_xl.gradebook.name_fit import agree, are_strangers, name_words
from bayesgrade_xl.names import fold

_CELLS_SAMPLED = 50
_NAME = re.compile(r"[^\d@]*[^\W\d_][^\d@]*")
_GUARDIAN = re.compile("parent|guardian")


def student_names(
    headed: Sequence[str],
    others: Sequence[tuple[str, Sequence[str]]],
    expected: Mapping[int, str],
    class_names: Sequence[str],
) -> Sequence[str]:
    """Return the student's name in each row, or an empty text where the roster has none.

    Args:
        headed: Each row's name, from the columns that have the usual headings.
        others: The heading and the cells of each column that has no known meaning.
        expected: The gradebook's name for the id in each row, where it has one.
        class_names: All the names in the gradebook.
    """
    rows = list(expected)[:: len(expected) // _CELLS_SAMPLED + 1]
    in_class = [words for words in map(name_words, class_names) if words]

    def is_half(findings: Sequence[bool]) -> bool:
        return 2 * sum(findings) >= max(len(findings), 1)

    def holds_whole_names(cells: Sequence[str]) -> bool:
        sample = [name_words(cells[row]) for row in rows]
        return is_half(
            [any(words == own or len(words & own) > 1 for own in in_class) for words in sample]
        )

    def holds_parts_of_names(cells: Sequence[str]) -> bool:
        sample = [{word for word in name_words(cells[row]) if len(word) > 1} for row in rows]
        return is_half([bool(words) and any(words <= own for own in in_class) for words in sample])

    def names_strangers(heading: str, cells: Sequence[str]) -> bool:
        # No two rows of a class name one student, whereas teachers and subjects repeat.
        names = {cells[row]: expected[row] for row in rows if _looks_like_a_name(cells[row])}
        is_unlike = [
            are_strangers(name, own) or ("name" in fold(heading) and not agree(name, own))
            for name, own in names.items()
        ]
        return len(names) > 0.9 * len(rows) and is_half(is_unlike)

    if holds_whole_names(headed):
        return headed
    # A column of lab partners names the class too, but not each row's own student.
    if whole := [cells for _, cells in others if holds_whole_names(cells)]:
        return max(whole, key=lambda cells: sum(agree(cells[row], expected[row]) for row in rows))

    # Only its heading tells a column of parents from a column of another class's students.
    others = [(heading, cells) for heading, cells in others if not _GUARDIAN.search(fold(heading))]
    columns = [cells for _, cells in others if holds_parts_of_names(cells)]
    if not columns and not any(headed):
        columns = [cells for heading, cells in others if names_strangers(heading, cells)]
    return [" ".join(filter(None, parts)) for parts in zip(headed, *columns, strict=True)]


def _looks_like_a_name(text: str) -> bool:
    words = text.split()
    return bool(_NAME.fullmatch(text)) and not (words[0].islower() or words[-1].islower())
