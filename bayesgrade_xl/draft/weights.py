"""The weights that a file states or hints at: read if it settles them, and otherwise asked."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayesgrade_xl.draft.from_own_total import sketch_from_sheet
from bayesgrade_xl.draft.policy_text import plain_categories
from bayesgrade_xl.draft.questions import Columns
from bayesgrade_xl.draft.sketch import Sketch
from bayesgrade_xl.draft.sketching import finish_groups
from bayesgrade_xl.errors import NOWHERE
from bayesgrade_xl.lms.weights import in_whole_numbers
from bayesgrade_xl.policy import Policy, parse_policy
from bayesgrade_xl.policy.editing import inline
from bayesgrade_xl.questions import Case, Choice, Question

BY_POINTS = Choice("points", {("by_points",): "true"})


def about_weights(sketch: Sketch, columns: Columns) -> Question | None:
    """Return the question about a sketch's weights, if the file leaves them in doubt."""
    place, policy = sketch.place or NOWHERE, columns.policy
    doubts = [each.guesses.get("weight") or sketch.weight_doubt for each in sketch.groups]
    if not any(doubts) or policy.by_points:
        return None
    if not sketch.has_weights and "by_points" not in policy.model_fields_set:
        case = Case.at(("by_points",), "", place, "true", "no weights are known", ["false"])
        doubt = sketch.weight_doubt[:1].upper() + sketch.weight_doubt[1:]
        text = f"{doubt}. Shall items count by their points? If not, you give the weights."
        return Question("weights", text, (case,))
    if not sketch.has_weights:
        points = [sum(sketch.item_points[at] for at in each.members) for each in sketch.groups]
        for group, share in zip(
            sketch.groups, in_whole_numbers(np.array(points), 100), strict=True
        ):
            group.weight = float(share)
        sketch.asks_for_weights, doubts = False, ["that is its share of the points"] * len(points)
    categories = plain_categories(sketch, columns.namer)
    cases = [
        Case.at(("categories", name, "weight"), name, place, f"{group.weight:.10g}", doubt)
        for name, group, doubt in zip(categories, sketch.groups, doubts, strict=True)
        if doubt
    ]
    # The first answer also sets up the categories, which the others then find in place.
    first = cases[0].suggestion
    first = first._replace(edits={("categories",): categories, **first.edits})
    cases[0] = cases[0]._replace(suggestion=first)
    return Question("weights", "What percentage of the course is each?", tuple(cases), BY_POINTS)


def with_answers(sketch: Sketch, columns: Columns, choices: Sequence[Choice]) -> Sketch:
    """Return the sketch with the weights that were given."""
    edits = {key: value for each in choices for key, value in each.edits.items()}
    if edits.get(("by_points",)) == "true":
        groups = [replace(x, weight=None, within="points", guesses={}) for x in sketch.groups]
        return replace(sketch, groups=groups, asks_for_weights=False, weight_doubt="")
    groups = []
    for name, group in zip(plain_categories(sketch, columns.namer), sketch.groups, strict=True):
        if (typed := edits.get(("categories", name, "weight"))) is not None:
            guesses = {key: why for key, why in group.guesses.items() if key != "weight"}
            weight = float(str(typed).replace(",", ".").rstrip("% "))
            groups.append(replace(group, weight=weight, guesses=guesses))
        else:
            groups.append(group)
    return replace(sketch, groups=groups)


def as_the_sheet_weighs(columns: Columns) -> tuple[Policy, Question | None, str]:
    """Give a policy without categories those that a teacher's sheet settles, or else ask.

    Return the policy to grade by, the open question, and a notice of what was taken over.
    """
    policy, sketch = columns.policy, Sketch()
    if (
        policy.by_points
        or policy.terms
        or any(x.weight is not None for x in policy.categories.values())
    ):
        return policy, None, ""
    guesses = {at: points for at, (points, _) in columns.guesses().items()}
    sketch.item_points = {at: guesses.get(at, x or 0.0) for at, x in columns.points.items()}
    sketch_from_sheet(columns, sketch)
    is_refused = "by_points" in policy.model_fields_set
    if is_refused or (sketch.has_weights and policy.categories):
        why = "the sheet has weights, and the policy's categories have none"
        sketch.weight_doubt = sketch.weight_doubt or why
    elif policy.categories or not (sketch.groups or sketch.weight_doubt):
        return policy, None, ""
    if not (sketch := finish_groups(sketch, columns)).groups:
        return policy, None, ""
    if question := about_weights(sketch, columns):
        return policy, question, ""
    categories = plain_categories(sketch, columns.namer)
    read = parse_policy(inline({"categories": categories})).categories
    lines = "; ".join(each.outline for each in sketch.groups)
    notice = f"The policy has no categories, so they are from {sketch.source}. {lines}."
    return policy.model_copy(update={"categories": read}), None, notice
