"""Plain text for the instructor: the plan to check before grading, and the class in brief after."""

import operator
from collections import Counter
from collections.abc import Iterator
from textwrap import TextWrapper

import numpy as np

from bayesgrade_xl.course import Category, Item
from bayesgrade_xl.errors import counted
from bayesgrade_xl.gradebook import State
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.steady_scores import STEADY_SCORES, steady_students
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.render.text_tables import figure, table
from bayesgrade_xl.rules import describe, describe_category

_WRAPPER = TextWrapper(96, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
OFFICIAL_NAMES = {
    "bayes": "the Bayesian estimate",
    "traditional": "the traditional grade",
    "higher": "the higher of the traditional grade and the Bayesian estimate",
}


def class_summary(results: Results) -> str:
    """Return the class's grades in brief."""
    plan, graded = results.plan, ~np.isnan(results.traditional)
    items = counted(int(plan.has_column.sum()), "item")
    lines = [f"{plan.title}: {counted(len(graded), 'student')}, {items}."]
    if graded.any():
        rows = [["", "Lowest", "Mean", "Highest"]]
        both = {"Traditional": results.traditional, "Bayes Estimate": results.estimate}
        for title, grades in both.items():
            figures = (grades[graded].min(), grades[graded].mean(), grades[graded].max())
            rows.append([title, *(figure(each, plan.policy.round) for each in figures)])
        tally = Counter(results.official_letter)
        letters = [f"{each} {tally[each]}" for each in plan.letters_and_marks if tally[each]]
        differ = sum(map(operator.ne, results.letter, results.traditional_letter))
        lines += [
            *table(rows),
            f"The official grade is {OFFICIAL_NAMES[plan.policy.official]}.",
            f"Letters: {', '.join(letters)}.",
            f"The two figures give different letters to {counted(differ, 'student')}.",
        ]
    if withdrawn := int((~results.enrolled).sum()):
        lines.append(f"Withdrawn: {counted(withdrawn, 'student')}.")
    if waiting := int((np.isnan(results.official) & results.enrolled).sum()):
        lines.append(f"No grade, as nothing counts yet: {counted(waiting, 'student')}.")
    return "\n".join(lines)


def describe_plan(results: Results) -> str:
    """Return the plan, the open items, and what steady students would be given."""
    plan = results.plan
    parts = [
        _course(results),
        *(_category(plan, category) for category in plan.categories),
        _rules(plan),
        _open_items(results),
        _steady(results),
    ]
    return "\n\n".join(filter(None, ("\n".join(part) for part in parts)))


def _course(results: Results) -> Iterator[str]:
    plan, policy = results.plan, results.plan.policy
    files = [f"{each.grid.path.name} ({each.layout.lms})" for each in results.gradebook.sheets]
    stated = policy.estimator
    estimator = stated if isinstance(stated, str) else f"{stated.quantile:g} quantile"
    scope = "each category" if policy.combine == "weighted" else "one pooled ability"
    yield f"{plan.title}: {counted(len(results.students), 'student')} in {', '.join(files)}"
    yield f"  Official grade: {OFFICIAL_NAMES[policy.official]}"
    yield f"  Estimate: the posterior {estimator} of {scope}"
    yield f"  Interval: the central {policy.interval * 100:g}%"
    blanks, all_count = describe(policy, "blanks"), f"They all count as 0{_before_floor(plan)}."
    yield _WRAPPER.fill(f"Blanks: {all_count if results.final else blanks[0]}")
    letters = ", ".join(f"{name} {low:g}" for name, low in policy.letters.items())
    yield _WRAPPER.fill(f"Letters: {letters}")


def _category(plan: Plan, category: Category) -> Iterator[str]:
    number = plan.categories.index(category)
    weight = "weighs by its points" if category.weight is None else f"weight {category.weight:g}%"
    weight += "".join(f" ({way.name}: {way.weights[number]:g}%)" for way in plan.weightings[1:])
    prior = f"prior {category.prior.mean:g} (sd {category.prior.sd:g})"
    model = f"sigma {category.sigma:g}, {prior}"
    yield f"{category.name}: {weight}, {'extra credit, added on top' if category.on_top else model}"
    items = [plan.items[index] for index in category.items]
    total = sum(item.possible for item in items)

    def described(item: Item) -> str:
        notes = [f"{item.points:g} pts"]
        if category.within == "map" and total:
            notes.append(f"{100 * item.points * item.scale / total:.3g}%")
        return f"{item.name} ({', '.join(notes)})"

    for title, is_present in (("Items", True), ("Still to come", False)):
        if some := [described(item) for item in items if (item.column is not None) == is_present]:
            yield _WRAPPER.fill(f"{title}: {', '.join(some)}")
    stated = plan.stated(category)
    yield _WRAPPER.fill(" ".join(describe_category(stated)))


def _rules(plan: Plan) -> list[str]:
    lines = []
    for rule in plan.rules:
        if rule.topic != "blanks" and (sentences := list(rule.describe(plan.policy))):
            if names := [plan.items[index].name for index in rule.items]:
                sentences.append(f"It applies to: {', '.join(names)}.")
            lines.append(_WRAPPER.fill(" ".join(sentences)))
    return ["Other rules", *lines] if lines else []


def _open_items(results: Results) -> Iterator[str]:
    plan = results.plan
    pending = (results.outstanding & (results.states == State.PENDING)).sum(axis=0)
    blank = results.outstanding.sum(axis=0) - pending
    zeroed = (results.work.zeroed & plan.is_owed).sum(axis=0)
    yield "Open items, whose blanks do not count yet" if results.open_items else "No item is open."
    for index in results.open_items:
        unmarked = f", {pending[index]} handed in but unmarked" if pending[index] else ""
        yield f"  {plan.items[index].name}: {blank[index]} blank{unmarked}"
    if zeroed.any():
        counts = (f"{plan.items[index].name} ({zeroed[index]})" for index in np.flatnonzero(zeroed))
        yield f"Blanks that count as 0{_before_floor(plan)}"
        yield _WRAPPER.fill(", ".join(counts))


def _before_floor(plan: Plan) -> str:
    return ", before the floor" * any(item.missing_floor for item in plan.items)


def _steady(results: Results) -> Iterator[str]:
    plan = results.plan
    now = steady_students(plan, results.work.counted.sum(axis=0) > 0)
    end = steady_students(plan, np.ones(len(plan.items), dtype=bool))
    rows = [["Steady score", *map(str, STEADY_SCORES)]]
    for when, steady in (("now", now), ("at the end of term", end)):
        rows.append([f"Estimate {when}", *(figure(grade) for grade in steady.estimate)])
        if plan.policy.official != "bayes":
            rows.append([f"Official {when}", *(figure(grade) for grade in steady.official)])
    yield "What a student who always scores the same would be given"
    yield from table(rows)
    yield "  The prior pulls early grades towards it; high scores are lifted as evidence grows."
    if plan.policy.combine == "pooled":
        rows = [["Category", "Weight", "Evidence now", "At the end"]]
        for category, *shares in zip(plan.categories, now.evidence, end.evidence, strict=True):
            weight = "by points" if category.weight is None else f"{category.weight:g}%"
            rows.append([category.name, weight, *(f"{100 * share:.1f}%" for share in shares)])
        yield "\nPooled: sigmas, not weights, decide each category's share of the evidence"
        yield from table(rows)
