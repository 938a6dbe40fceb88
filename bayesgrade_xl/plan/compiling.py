"""Compiles a policy and a gradebook's columns into a Plan, or says all that is wrong."""

from collections.abc import Sequence
from functools import partial

from bayesgrade_xl.course import Category
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.errors import PlanError
from bayesgrade_xl.gradebook import Column
from bayesgrade_xl.plan.expected import may_come_later
from bayesgrade_xl.plan.membership import Membership
from bayesgrade_xl.plan.model import Plan
from bayesgrade_xl.plan.terms import split_into_terms
from bayesgrade_xl.plan.tree import tree_of
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.contradictions import contradictions
from bayesgrade_xl.rules import RULES

MOST_ITEMS = 2000


def compile_plan(
    policy: Policy, columns: Sequence[Column], course: str = "Course", *, is_example: bool = False
) -> Plan:
    """Bind the policy to the columns. `course` is the title, if the policy gives none."""
    if problems := contradictions(policy):
        raise PlanError(problems)
    if sum(category.expected or 0 for category in policy.categories_or_all.values()) > MOST_ITEMS:
        problem = f"More than {MOST_ITEMS:,} items are expected."
        raise PlanError.at(policy.place("categories"), problem)

    binding = Binding(policy, columns, is_example)
    binding.items = Membership(binding).items()
    if not is_example:
        binding.may_come_later = partial(may_come_later, binding)
    if policy.source.path and not policy.model_fields_set:
        binding.note(policy.place(), "Is empty, so the defaults apply.")
    _bind_dates_and_points(binding)
    split_into_terms(binding)
    binding.tree = tree_of(binding)
    rules = tuple(filter(None, [rule.bind(binding) for rule in RULES]))
    categories = tuple(_category(binding, *each) for each in enumerate(binding.categories))
    if binding.problems:
        raise PlanError(binding.problems)
    return Plan(
        policy=policy,
        title=policy.course or course,
        items=tuple(binding.items),
        categories=categories,
        weightings=binding.weightings,
        tree=binding.tree,
        tracks=binding.tracks,
        rules=rules,
        warnings=tuple(map(str, dict.fromkeys(binding.notes))),
    )


def _bind_dates_and_points(binding: Binding) -> None:
    """Both may be given for items that this week's export does not have."""
    policy = binding.policy
    dates = binding.lenient_finder(binding.items)
    for index, day in dates.values(
        policy.due, partial(policy.place, "due"), binding.problems
    ).items():
        binding.mark([index], due=day)
    everything = binding.lenient_finder([*binding.columns, *binding.items])
    for name in policy.points:
        everything.find([name], policy.place("points", name))


def _category(binding: Binding, number: int, name: str) -> Category:
    policy, stated, members = binding.policy, binding.categories[name], binding.members(number)
    weight = binding.weightings[0].weights[number] if binding.weightings else None
    term, title = binding.origins[number]
    on_top = stated.extra_credit is True
    if weight and members and not on_top and not any(binding.items[at].possible for at in members):
        binding.note(
            binding.place(number),
            f"'{name}' has no points possible, so it adds nothing, as in Canvas.",
            "For a bonus, give its items 'points' and set 'extra_credit: true'.",
        )
    if stated.prior and policy.combine == "pooled":
        problem = f"Under pooled, this prior shapes only the column 'Bayes {name}'."
        binding.note(binding.place(number, "prior"), problem)
    own_prior = stated.prior.model_dump(exclude_unset=True) if stated.prior else {}
    return Category(
        name=name,
        items=tuple(members),
        weight=weight,
        prior=policy.prior.model_copy(update=own_prior),
        sigma=stated.sigma or policy.sigma,
        drop_lowest=stated.drop_lowest,
        drop_highest=stated.drop_highest,
        keep_best=stated.keep_best,
        within=stated.within if isinstance(stated.within, str) else "map",
        on_top=on_top,
        kind=stated.kind,
        expected=stated.expected,
        full_credit=stated.full_credit,
        at_most=stated.at_most,
        title=title,
        term=term,
    )
