"""Every rule of a policy, in words for students."""

from collections.abc import Iterable, Iterator

from bayesgrade_xl.drafting.syllabus.markup import Block, Heading, Table
from bayesgrade_xl.errors import counted
from bayesgrade_xl.plan import Category, Plan
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.model import CategoryPolicy
from bayesgrade_xl.policy.rules import Score

_OFFICIAL = {
    "bayes": "Your grade is the estimate. It can be higher or lower than your average.",
    "traditional": "Your grade is your average. The estimate is for your information only.",
    "higher": "Your grade is the higher of the two, so it is never below your average.",
}
_MISSING = {
    "auto": "Work without a score counts as 0 once that item has been marked for nearly everyone "
    "in your class or section, and at the end of term. Until then it is left out.",
    "zero": "Work without a score counts as 0, even before it is due.",
    "skip": "Work without a score is left out during the term. When the grades are made final, it "
    "counts as 0.",
}
_ESTIMATORS = {
    "mean": "the mean of those levels, each weighed by how likely it is",
    "mode": "the most likely of those levels",
    "median": "the level that yours is as likely to be above as below",
}
_MEANINGS = {
    "blank": "is treated as work without a score",
    "excused": "is excused",
    "pending": "is waiting to be marked",
    "not assigned": "was not assigned to you",
}


def rules_in_words(policy: Policy, plan: Plan) -> Iterator[Block]:
    """Yield the rules, from what counts to the letter."""
    yield Heading(f"How {policy.course or 'this course'} is graded", 2)
    yield (
        "You will see two figures: your average, and an estimate of your level of mastery that "
        f"is worked out from the same scores. {_OFFICIAL[policy.official]}"
    )
    yield Heading("Your average")
    yield from _categories(policy, plan)
    yield Heading("Missing and excused work")
    yield list(_missing(policy))
    if changes := list(score_rules(policy)):
        yield Heading("Changes to scores")
        yield "These apply in this order, before any score is dropped."
        yield changes
    yield Heading("The estimate")
    yield from _model(policy, plan)
    yield Heading("Letters")
    yield from _letters(policy)


def _named(patterns: Iterable[str]) -> str:
    names = [_spoken(pattern) if "*" in pattern else pattern for pattern in patterns]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _spoken(pattern: str) -> str:
    words = pattern.strip("* ").replace("*", "…")
    return f'the "{words}" items' if words else "all items"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def _amount(score: Score) -> str:
    return str(score) if score.is_percent else f"{score} point{'s' * (score.amount != 1)}"


def _categories(policy: Policy, plan: Plan) -> Iterator[Block]:
    titles = ["Weight"] if len(plan.weightings) == 1 else [way.name for way in plan.weightings]
    rows = [["Category", "Work", *titles, "Rules"]]
    for number, category in enumerate(plan.categories):
        stated = policy.categories.get(category.name, CategoryPolicy(items=("*",)))
        work = _named(stated.items or [f"{category.name}*"])
        work += f" ({stated.expected} in all)" if stated.expected else ""
        weights = [f"{'+' * category.on_top}{way.weights[number]:g}%" for way in plan.weightings]
        rows.append([category.name, work, *weights, " ".join(category_rules(category, stated))])
    if plan.weightings:
        yield (
            "Each category's percentage is the points that you earned in it, divided by the points "
            "possible. Your average is the weighted sum of those percentages. A category in which "
            "nothing counts yet is left out, and the others' weights are scaled up to 100%."
        )
    else:
        yield "Your average is all the points that you earned, divided by all the points possible."
    yield Table(rows)
    notes = []
    if len(plan.weightings) > 1:
        notes.append("There are several sets of weights. You get the one that is best for you.")
    if plan.weightings and policy.total_weight != 100:
        effect = "scaled up to 100%" if policy.total_weight < 100 else "not scaled down"
        notes.append(f"The weights add up to {policy.total_weight:g}%, and are {effect}.")
    if any(each.drop_lowest or each.drop_highest or each.keep_best for each in plan.categories):
        notes.append(
            "The lowest scores are those whose removal raises that category's percentage most. "
            "At least one score is always kept."
        )
    notes += [
        f"Points possible on {_named([name])}: {points:g}."
        for name, points in policy.points.items()
    ]
    notes += [f"Due on {day.isoformat()}: {_named([name])}." for name, day in policy.due.items()]
    yield notes + [f"Not part of the grade: {_named(policy.ignore)}."] * bool(policy.ignore)


def category_rules(category: Category, stated: CategoryPolicy) -> Iterator[str]:
    """Yield how a category's items weigh, and which are dropped."""

    def scores(which: str, count: int) -> str:
        return f"The {which} score" if count == 1 else f"The {count} {which} scores"

    if category.on_top:
        yield "Extra credit, added on top of the other categories."
    elif isinstance(stated.extra_credit, tuple) and stated.extra_credit:
        yield f"Extra credit, which adds to the points earned only: {_named(stated.extra_credit)}."
    if isinstance(stated.within, dict):
        shares = ", ".join(f"{_named([name])} {share:g}" for name, share in stated.within.items())
        yield f"Items weigh in these proportions, whatever their points: {shares}."
    elif stated.within == "equal":
        yield "Items weigh the same, whatever their points."
    else:
        yield "Items weigh by their points."
    for which, count in (("lowest", stated.drop_lowest), ("highest", stated.drop_highest)):
        if count:
            yield f"{scores(which, count)} {'is' if count == 1 else 'are'} dropped."
    if best := stated.keep_best:
        yield f"{scores('best', best)} {'counts' if best == 1 else 'count'}."
    if stated.never_drop:
        yield f"Never dropped: {_named(stated.never_drop)}."


def _missing(policy: Policy) -> Iterator[str]:
    yield _MISSING[policy.missing]
    if policy.closed:
        yield f"On {_named(policy.closed)}, a missing score counts as 0 already."
    if policy.open:
        yield f"On {_named(policy.open)}, a missing score does not count yet."
    yield "Work that the gradebook shows as handed in but not marked never counts as 0."
    yield "Excused work is left out, and does not use up a drop."
    for word, meaning in policy.words.items():
        effect = _MEANINGS[meaning] if isinstance(meaning, str) else f"gets {_amount(meaning)}"
        yield f'Work marked "{word}" {effect}.'


def score_rules(policy: Policy) -> Iterator[str]:
    """Yield the curves, late penalties and replacements, in the order in which they apply."""
    for name, curve in policy.curves.items():
        steps = [f"multiplied by {curve.multiply:g}"] * (curve.multiply != 1)
        if curve.add.amount:
            verb = "raised" if curve.add.amount > 0 else "lowered"
            size = _amount(curve.add._replace(amount=abs(curve.add.amount)))
            steps.append(f"{verb} by {size}{' of the points possible' * curve.add.is_percent}")
        limit = f", up to {_amount(curve.up_to)}" if curve.up_to else ""
        if steps:
            yield f"Each marked score on {_named([name])} is {' and then '.join(steps)}{limit}."
    for late in policy.late:
        text = (
            f"Late work on {_named(late.items)} loses {_percent(late.per_day)} of its points "
            "possible for each day or part of a day"
        )
        text += f", up to {_percent(late.at_most)}." if late.at_most < 1 else "."
        if late.grace_minutes:
            text += f" The first {late.grace_minutes:g} minutes are overlooked."
        if late.slip_days:
            text += f" You have {counted(late.slip_days, 'free late day')} for the term, used on "
            text += "your earliest late work first."
        yield text
    for rule in policy.replace:
        which = "one score, where that helps you most," if rule.which == "one" else "each score"
        if len(rule.items) == 1 and "*" not in rule.items[0]:
            which = "your score"
        items = _named(rule.items)
        yield f"If it is higher, your percentage on {rule.by} replaces {which} on {items}."
    if policy.replace:
        yield "Nothing stands in for work that is still to come."


def _model(policy: Policy, plan: Plan) -> Iterator[Block]:
    estimator = policy.estimator
    figure = (
        _ESTIMATORS[estimator]
        if isinstance(estimator, str)
        else f"the level that yours has a {_percent(estimator.quantile)} chance of being below"
    )
    yield (
        "No score shows exactly what you know. The estimate starts from the same assumption for "
        "everyone, and Bayes' rule updates it with each score that counts. That gives the range of "
        f"levels that could have produced your scores, and the estimate is {figure}."
    )
    rows = [["Category", "Starting assumption", "How far one score usually strays"]]
    for category in plan.categories:
        prior = category.prior if policy.combine == "weighted" else policy.prior
        start = f"{_percent(prior.mean)}, give or take {100 * prior.sd:g}"
        if not category.on_top:
            rows.append([category.name, start, f"{100 * category.sigma:g} percentage points"])
    yield Table(rows)
    yield [
        "Each category has its own estimate, and they are combined with the same weights as your "
        "average."
        if policy.combine == "weighted"
        else "There is one estimate for the whole course. The categories' weights do not decide "
        "it: a category counts for more the more scores it has, and the less they stray.",
        "With few scores, the estimate stays nearer to the starting assumption than your average "
        "does. With many high scores, it can rise above your average.",
        "Credit above 100% in a category is added afterwards.",
        f"Your report gives a range that holds your level with {_percent(policy.interval)} "
        "probability. It describes your work so far, and does not predict your final grade.",
        "There is no quota of letters, and your classmates' scores do not enter your estimate.",
        *["A forecast of your final grade may be shown too. It is never part of your grade."]
        * bool(policy.forecast),
    ]


def _letters(policy: Policy) -> Iterator[Block]:
    precision = counted(policy.round, "decimal") if policy.round else "a whole number"
    yield f"Your grade is rounded to {precision}, halves up, and the letter follows from that."
    lowest = [f"{low:g}" for low in policy.letters.values()]
    yield Table([["Letter", *policy.letters], ["At least", *lowest]])
    yield [
        f"If you are under {each.score:g}% {'on' if each.item else 'in'} "
        f"{_named([each.item or each.category or ''])}, your letter is {each.cap} at best."
        for each in policy.minimums
    ]
