"""Words in score cells, such as `absent`, and what the policy says that they mean."""

from collections.abc import Iterator
from typing import Self

from bayesgrade_xl.course import Work
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.phrases import amount
from bayesgrade_xl.course.rule import Rule
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook.model import Entry, Gradebook, State
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.model import Policy

_MEANINGS = {
    "blank": "is treated as work without a score",
    "excused": "is excused",
    "pending": "is waiting to be marked",
    "not assigned": "was not assigned to you",
}
_SUGGEST_A_BLANK = ("blank", "blanks", "empty", "empty cell", "no score")


class Words(Rule):
    """A word means the same in every column."""

    key = "words"
    order = 45
    topic = "blanks"

    @classmethod
    def bind(cls, binding: Binding) -> Self | None:
        return cls(()) if binding.policy.words else None

    @classmethod
    def describe(cls, policy: Policy) -> Iterator[str]:
        for word, meaning in policy.words.items():
            effect = _MEANINGS[meaning] if isinstance(meaning, str) else f"gets {amount(meaning)}"
            yield f'Work marked "{word}" {effect}.'


def entries_under(policy: Policy, gradebook: Gradebook) -> list[Entry]:
    """Return the gradebook's entries, with the meanings that the policy gives to words."""
    meanings = {fold(word): meaning for word, meaning in policy.words.items()}

    def meant(entry: Entry) -> Entry:
        meaning = meanings.get(fold(entry.text))
        if meaning is None:
            return entry
        if isinstance(meaning, str):
            return Entry(entry.text, State[meaning.upper().replace(" ", "_")])
        return Entry(entry.text, State.SCORED, *meaning)

    return [meant(entry) for entry in gradebook.entries] if meanings else list(gradebook.entries)


def meant_for_blanks(policy: Policy, gradebook: Gradebook, work: Work) -> Iterator[Problem]:
    """Find the words that no cell holds, and that read like a rule for empty cells."""
    held = {fold(entry.text) for entry in gradebook.entries} if policy.words else set()
    for word, meaning in policy.words.items() if held else ():
        is_like_a_blank = meaning == "blank" if isinstance(meaning, str) else not meaning.amount
        would_matter = not is_like_a_blank and bool(work.zeroed.any())
        if fold(word) not in held and (
            fold(word) in _SUGGEST_A_BLANK or (fold(word) == "missing" and would_matter)
        ):
            yield Problem(
                policy.place("words", word),
                f"'words' applies to cells that hold the word '{word}', and none does. "
                "It does not apply to blank cells.",
                "Remove it, or type the word into the cells. "
                "The key 'missing' says when a blank counts as 0.",
            )
