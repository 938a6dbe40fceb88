"""Puts each item in its term, and makes a category of what each category has in each term."""

from collections import Counter

from bayesgrade_xl.course import Course, Item
from bayesgrade_xl.course.binding import Binding
from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.errors import Place, PlanError, did_you_mean, listed
from bayesgrade_xl.names import fold
from bayesgrade_xl.policy.structure import TermPolicy


def split_into_terms(binding: Binding) -> None:
    """Give the items their terms. Each category is then one for every term in which it has any."""
    if not binding.policy.terms:
        return
    _place_items(binding)
    _spread_the_rest(binding)
    # What was written for the first term's Test must not reach the next one's.
    policy = binding.policy
    for key, names in (("curves", policy.curves), ("closed", policy.closed)):
        binding.problems += binding.finder().on_several_sheets(names, policy.place(key))
    stated, terms = list(binding.categories.items()), list(binding.policy.terms)
    pairs = sorted(
        {(item.term or 0, item.category) for item in binding.items if item.category is not None}
    )
    binding.origins = [(term, stated[number][0]) for term, number in pairs]
    binding.categories = {f"{terms[term]} {stated[at][0]}": stated[at][1] for term, at in pairs}
    if len(binding.categories) < len(pairs):
        problem = "A term's name and a category's name together read the same as another pair."
        raise PlanError.at(binding.policy.place("terms"), problem, "Rename one of the terms.")
    numbers = {pair: number for number, pair in enumerate(pairs)}
    for index, item in enumerate(binding.items):
        if item.category is not None:
            binding.mark([index], category=numbers[item.term or 0, item.category])


def term_called(course: Course, name: str) -> int:
    """Return the index of the term that is asked for, or raise PlanError if it has no grades."""
    names, place = list(course.policy.terms), Place.of_argument("term")
    if not names:
        fix = 'Add them, like terms: {Q1: {items: "Q1 *", weight: 50}, Q2: ...}.'
        raise PlanError.at(place, "The policy has no 'terms'.", fix)
    if fold(name) not in (folded := list(map(fold, names))):
        fix = f"{did_you_mean(name, names)}The terms are: {listed(names)}."
        raise PlanError.at(place, f"The policy has no term called '{name}'.", fix)
    number = folded.index(fold(name))
    if not any(item.term == number and item.column is not None for item in course.items):
        problem = f"The gradebook has no item of '{names[number]}' yet."
        raise PlanError.at(place, problem, "Choose another term, or correct it in the policy.")
    return number


def _place_items(binding: Binding) -> None:
    """A term's `items` come before another's sheet or dates, so that an exam can stand apart."""
    policy, finder = binding.policy, Finder(binding.items, policy=binding.policy)
    names, terms = list(policy.terms), list(policy.terms.values())
    named = [{at for each in term.items for at in finder.matching(each)} for term in terms]
    in_several: dict[str, list[str]] = {}
    in_none = []
    for index, item in enumerate(binding.items):
        found = [number for number, own in enumerate(named) if index in own] or [
            number
            for number, term in enumerate(terms)
            if _falls_in(binding, item, names[number], term)
        ]
        if len(found) > 1:
            in_several.setdefault(" and ".join(names[at] for at in found), []).append(item.name)
        if found:
            binding.mark([index], term=found[0])
        elif item.column is not None and item.category is not None:
            in_none.append(item.name)
    if binding.is_example:
        return
    for both, items in in_several.items():
        problem = f"These items are in more than one term, {both}: {listed(items, 100)}."
        binding.refuse(policy.place("terms"), problem, "Narrow the terms' 'items'.")
    if in_none:
        fix = "Add each to a term's 'items', or to 'ignore'."
        if any(term.due for term in terms):
            fix += f' Or say when it is due, like due: {{"{in_none[0]}": 2027-03-15}}.'
        problem = f"These items are in no term: {listed(in_none, 100)}."
        binding.refuse(policy.place("terms"), problem, fix)


def _falls_in(binding: Binding, item: Item, name: str, term: TermPolicy) -> bool:
    if item.on_sheet and item.on_sheet[0] == name:
        return True
    column = None if item.column is None else binding.columns[item.column]
    day = item.due or (column.deadline.date() if column and column.deadline else None)
    return bool(term.due and day and term.due[0] <= day <= term.due[1])


def _spread_the_rest(binding: Binding) -> None:
    """Share out the expected items that no term claims, evenly among the terms that can take more.

    No grade depends on this guess. The needed score and the forecast do.
    """
    terms = list(binding.policy.terms.values())
    can_grow = [
        number
        for number, term in enumerate(terms)
        if term.sheet or term.due or any("*" in pattern for pattern in term.items)
    ] or [len(terms) - 1]
    begun = {
        item.term
        for item in binding.items
        if item.column is not None and binding.columns[item.column].holds != "nothing"
    }
    current = max((at for at in can_grow if at in begun and not binding.is_example), default=0)
    candidates = [number for number in can_grow if number >= current]
    sizes = Counter((item.category, item.term) for item in binding.items)
    for index, item in enumerate(binding.items):
        if item.term is None and item.category is not None:
            _, later = min((sizes[item.category, number], -number) for number in candidates)
            term = -later
            sizes[item.category, term] += 1
            # A guess must not keep an earlier term from being closed.
            binding.mark([index], term=term, is_promised=item.is_promised and term == can_grow[-1])
