"""The answers that a draft rests on, and how each came about."""

from collections.abc import Callable, Sequence
from typing import Any

from bayesgrade_xl.policy import Policy, parse_policy
from bayesgrade_xl.policy.editing import Commented, inline
from bayesgrade_xl.policy.loading import TODO
from bayesgrade_xl.policy.source import KeyPath
from bayesgrade_xl.questions import GUESSED, Case, Choice, Question

Ask = Callable[[Question], Sequence[Choice]]
"""Returns a choice for each of a question's cases, or just its `otherwise`."""

_READING_KEYS = {
    "sheet",
    "ignore_sheets",
    "columns",
    "decimal",
    "note_column",
    "encoding",
    "same_item",
}
_ANSWER_KEYS = {"roles", "rows", "hidden", "points", "by_points", "prefer"}


class Answers:
    """With `ask`, they are the instructor's. Otherwise each is a suggestion, taken or left open."""

    def __init__(self, reading: Policy, ask: Ask | None = None, yes: bool = False) -> None:
        self._ask, self._is_open = ask, not (ask or yes)
        self.policy = reading.model_copy(update={"categories": {}, "terms": {}, "replace": ()})
        self.values: dict[str, Any] = reading.model_dump(
            include=_READING_KEYS | _ANSWER_KEYS, exclude_defaults=True
        )
        self.questions: list[Question] = []
        self._suggested: dict[KeyPath, Case] = {}
        self.has_several_files = False

    def settle(self, question: Question) -> Sequence[Choice]:
        """Get the answers to a question, and return them."""
        self.questions.append(question)
        if self._ask:
            return self._ask(question)
        self._suggested |= {each.key: each for each in question.cases}
        return [each.suggestion for each in question.cases]

    def apply(self, choices: Sequence[Choice]) -> None:
        """Put answers into the policy under which the files are read."""
        for (*path, last), value in (edit for each in choices for edit in each.edits.items()):
            values = self.values
            for key in path:
                values = values.setdefault(str(key), {})
            values[str(last)] = value
        self.policy = parse_policy(inline(self.values))

    def is_open(self, *key: str) -> bool:
        """Say whether the draft must leave a value for the instructor to fill in."""
        return self._is_open and key in self._suggested

    def remark(self, *key: str) -> str:
        """Return the comment for a value that is a suggestion, or an empty text."""
        if (case := self._suggested.get(key)) is None:
            return ""
        where = f" ({case.place.file.name})" if case.place.file and self.has_several_files else ""
        if not self._is_open:
            return f"{GUESSED}: {case.evidence}"
        others = [each.value for each in case.choices if each != case.suggestion]
        choices = f" Or: {', '.join(others)}" if others and not case.is_open_ended else ""
        return f"suggested: {case.suggestion.value}, as {case.evidence}{where}.{choices}"

    def written(self, key: tuple[str, ...], value: object, as_suggested: bool = False) -> Commented:
        """Return a value as the draft has it. A draft is tried out with its suggestions."""
        is_open = self.is_open(*key) and not as_suggested
        return Commented(TODO if is_open else _as_number(value), self.remark(*key))


def _as_number(value: object) -> object:
    """Let a number or a switch that was given as text be written without quotes."""
    if value in ("true", "false"):
        return value == "true"
    is_number = isinstance(value, str) and value.replace(".", "", 1).isdecimal()
    return float(value) if is_number and f"{float(value):.10g}" == value else value  # type: ignore[arg-type]
