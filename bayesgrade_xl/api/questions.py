"""Stops at the questions that a policy leaves open."""

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.draft.questions import Columns, open_questions
from bayesgrade_xl.errors import Problem
from bayesgrade_xl.gradebook import Gradebook
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.questions import OpenQuestionsError


def without_open_questions(gradebook: Gradebook, policy: Policy) -> tuple[Policy, list[str]]:
    """Return the policy with any weights that the sheet settles, and the notice of that.

    Raises:
        OpenQuestionsError: With every question that the policy leaves open.
    """
    columns = Columns(gradebook, policy)
    questions, notice = list(open_questions(columns)), ""
    if any(sheet.layout.is_teachers for sheet in gradebook.sheets):
        from bayesgrade_xl.draft.weights import as_the_sheet_weighs

        policy, question, notice = as_the_sheet_weighs(columns)
        questions += filter(None, [question])
    if questions:
        raise OpenQuestionsError.of(questions, _answers_to_nothing(columns, policy))
    return policy, [notice] if notice else []


def _answers_to_nothing(columns: Columns, policy: Policy) -> list[Problem]:
    """Find the keys of `roles` that fit no column, as a mistyped answer leaves a question open."""
    unmatched: list[Problem] = []
    finder = Finder(columns.all, unmatched)
    for name in policy.roles:
        finder.find([name], policy.place("roles", name))
    return unmatched
