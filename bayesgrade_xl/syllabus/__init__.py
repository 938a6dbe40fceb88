"""A policy in plain words for students, with a worked example."""

from collections.abc import Sequence

from bayesgrade_xl.errors import PolicyError
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.gradebook.entries import is_usual
from bayesgrade_xl.plan import compile_plan
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.syllabus.example import worked_example
from bayesgrade_xl.syllabus.invented import invented_plan
from bayesgrade_xl.syllabus.markup import as_html, as_markdown
from bayesgrade_xl.syllabus.wording import rules_in_words


def syllabus_for(policy: Policy, columns: Sequence[Column] | None, *, html: bool) -> str:
    """Return the text. Without a gradebook's columns, the example's items are invented too."""
    if policy.growth and not policy.categories:
        raise PolicyError.at(policy.place("growth"), "A growth study has no grades to describe.")
    plan = invented_plan(policy) if columns is None else compile_plan(policy, columns)
    blocks = [*rules_in_words(_for_the_class(policy), plan), *worked_example(plan, columns is None)]
    return as_html(blocks) if html else as_markdown(blocks)


def _for_the_class(policy: Policy) -> Policy:
    """Keep the words that are marks. One such as `in hospital` tells of a single student."""
    words = {
        word: meaning
        for word, meaning in policy.words.items()
        if is_usual(word) or (not isinstance(meaning, str) and meaning.amount > 0)
    }
    return policy.model_copy(update={"words": words})
