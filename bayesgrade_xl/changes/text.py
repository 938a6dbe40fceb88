"""A comparison as text, and as JSON."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from bayesgrade_xl.changes.comparing import Changes, StudentChange
from bayesgrade_xl.changes.model import NO_GRADE
from bayesgrade_xl.errors import counted
from bayesgrade_xl.version import __version__

FORMAT_VERSION = 1

_BY_STATUS = {
    "joined": "joined, and has {after}",
    "withdrawn": "withdrawn, and had {before}",
    "returned": "no longer withdrawn, and has {after}",
    "left": "no longer in the gradebook, and had {before}",
}


def describe_changes(changes: Changes) -> str:
    """Return each student's move and its causes. In a class, those with no news are counted."""
    everyone = [*changes.students, *changes.left]
    told = everyone if len(everyone) == 1 else list(filter(_has_news, everyone))
    scale = f"out of {changes.grade_out_of:g}" * (changes.grade_out_of != 100)
    blocks = [", ".join(filter(None, [changes.course, changes.term, scale]))]
    blocks += ["\n".join(_lines(each)) for each in told]
    if rest := len(everyone) - len(told):
        blocks.append(f"No change for {counted(rest, 'other student' if told else 'student')}.")
    return "\n\n".join(blocks)


def changes_json(changes: Changes) -> bytes:
    """Return the comparison as UTF-8 JSON. Grades and changes are on the scale of 0 to 100."""
    document = {
        "format_version": FORMAT_VERSION,
        "product_version": __version__,
        "course": changes.course,
        "term": changes.term or None,
        "students": list(map(_record, changes.students)),
        "left": list(map(_record, changes.left)),
        "warnings": changes.warnings,
    }
    return to_json(document) + b"\n"


def _has_news(change: StudentChange) -> bool:
    is_new = change.status in ("joined", "left", "returned")
    return is_new or change.move.has_moved or bool(change.move.causes)


def _lines(change: StudentChange) -> Iterator[str]:
    student, status, move = change
    who = student.id if student.name in ("", student.id) else f"{student.name} ({student.id})"
    said = f"from {move.before} to {move.after}" if move.has_moved else f"still {move.after}"
    if status == "withdrawn" and move.before == NO_GRADE:
        said = "withdrawn"
    elif status in _BY_STATUS:
        said = _BY_STATUS[status].format(before=move.before, after=move.after)
    elif move.causes and move.before.shown != move.after.shown:
        said += f", a change of {move.shown}"
    yield f"{who}: {said}"
    width = max((len(each.shown) for each in move.causes), default=0)
    yield from (f"  {each.shown:>{width}}  {each.text}" for each in move.causes)


def _record(change: StudentChange) -> dict[str, Any]:
    student, status, move = change
    return {
        "id": student.id,
        "name": student.name,
        "status": status,
        "before": move.before.value,
        "after": move.after.value,
        "letter_before": move.before.letter,
        "letter_after": move.after.letter,
        "shown_before": move.before.shown or None,
        "shown_after": move.after.shown or None,
        "causes": [each._asdict() for each in move.causes],
    }
