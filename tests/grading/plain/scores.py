"""The rules that change a score. Where two choices are equally good, both are followed."""

from functools import partial
from math import inf
from statistics import fmean, pstdev

from tests.grading.plain.averages import average
from tests.grading.plain.blanks import counted_scores, is_optional, is_to_come
from tests.grading.plain.course import fraction, in_points
from tests.grading.plain.lateness import after_lateness


def possible_scores(course, student):
    """Return each set of scores, ready for the drops, that the rules allow."""
    ways = after_lateness(course, student, curved(course, student))

    def before_drops(scores):
        return average(
            course, student, second_chances(course, student, scores, drops=False)[0], drops=False
        )

    return [
        each
        for scores in best(ways, before_drops)
        for each in second_chances(course, student, scores)
    ]


def second_chances(course, student, scores, drops=True):
    ways = [scores]
    for rule in course.rules("replace"):
        if student.cells[rule["by"]].is_marked:
            ways = [each for way in ways for each in replaced(course, rule, student, way, drops)]
    return [floored(course, student, scores) for scores in ways]


def helped_figure(course, rule, student, drops, scores):
    """Return the grade, or the percentage of the one category concerned if points decide."""
    leaves = {course.leaf_of[item] for item in course.named(rule["items"])}
    is_alone = len(leaves) == len(course.terms) == 1 and not any(course.weightings(student))
    category = leaves.pop() if is_alone else None
    scores = floored(course, student, scores)
    return average(course, student, scores, category=category, drops=drops)


def best(choices, merit):
    choices = list({tuple(each.items()): each for each in choices}.values())
    if len(choices) == 1:
        return choices
    merits = [merit(each) or 0 for each in choices]
    return [each for each, its in zip(choices, merits, strict=True) if its > max(merits) - 1e-9]


def curved(course, student):
    scores = counted_scores(course, student)
    for names, curve in course.policy.get("curves", {}).items():
        for item in course.named(names):
            if student.cells[item].is_marked:
                points, score = course.points[item], scores[item]
                lifted = score * curve.get("multiply", 1) + in_points(curve.get("add", 0), points)
                limit = in_points(curve.get("up_to", lifted), points)
                scores[item] = min(lifted, max(limit, score))
    return {item: min(score, highest(course, item)) for item, score in scores.items()}


def highest(course, item):
    ceiling = course.setting(course.leaf_of.get(item), "each_at_most", None)
    return fraction(ceiling) * course.points[item] if ceiling and course.points[item] else inf


def marked_fractions(course, item):
    marked = [each for each in course.students if each.cells[item].is_marked]
    return [curved(course, each)[item] / course.points[item] for each in marked]


def stand_in(course, rule, item, scores):
    """Return the fraction that may take the place of the score on an item."""
    result = scores[rule["by"]] / course.points[rule["by"]]
    if rule.get("by_standing"):
        there, here = marked_fractions(course, rule["by"]), marked_fractions(course, item)
        if not here or not pstdev(there):
            return 0
        result = fmean(here) + pstdev(here) * (result - fmean(there)) / pstdev(there)
    return min(result, fraction(rule.get("up_to", result)))


def replaced(course, rule, student, scores, drops=True):
    """Return the scores after a replacement, for each score on which it helps most."""
    raised = {}
    for item in course.named(rule["items"]):
        if (
            item in scores
            and item != rule["by"]
            and not is_optional(course, item)
            and not is_to_come(course, student, item)
            and item not in course.named(student.decided.get("keep"))
            and (student.cells[item].is_marked or not rule.get("if_attempted"))
        ):
            offered = stand_in(course, rule, item, scores) * course.points[item]
            gap = min(offered, highest(course, item)) - scores[item]
            if gap > 1e-9 or rule.get("even_if_lower"):
                raised[item] = scores[item] + gap * fraction(rule.get("share", 1))
    if rule.get("which") == "all" or not raised:
        return [scores | raised]
    choices = [scores | {item: score} for item, score in raised.items()]
    return best(choices, partial(helped_figure, course, rule, student, drops))


def floored(course, student, scores):
    scores, kept = dict(scores), course.named(student.decided.get("keep"))
    for item, score in scores.items():
        if not is_optional(course, item) and item not in kept:
            floor = course.setting(course.leaf_of[item], "floor", 0)
            if isinstance(floor, dict):
                floor = floor["missing"] if student.cells[item].is_blank else 0
            scores[item] = max(score, fraction(floor) * course.points[item])
    return scores
