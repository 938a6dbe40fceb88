"""Late penalties, extensions and slip days."""

from datetime import datetime, time, timedelta
from itertools import count, product
from math import ceil

from tests.grading.plain.blanks import is_owed
from tests.grading.plain.course import duration, fraction

DAY, HOUR, NO_TIME = timedelta(days=1), timedelta(hours=1), timedelta(0)
SATURDAY = 5


def working_time(start, end, holidays):
    total = NO_TIME
    while start < end:
        midnight = datetime.combine(start.date() + DAY, time(), start.tzinfo)
        if start.weekday() < SATURDAY and str(start.date()) not in map(str, holidays):
            total += min(midnight, end) - start
        start = midnight
    return total


def deadline(cell):
    return cell.handed_in - cell.lateness


def time_late(rule, student, item, slip_days):
    cell = student.cells[item]
    extension = duration(student.decided.get("extension", {}).get(item, "0 days"))
    moved = deadline(cell) + extension + slip_days * DAY
    late = cell.handed_in - moved
    if rule.get("working_days"):
        late = working_time(moved, cell.handed_in, rule.get("holidays", ()))
    return max(late - timedelta(minutes=rule.get("grace_minutes", 0)), NO_TIME)


def after_penalty(rule, score, points, late):
    if not late:
        return score
    if "zero_after" in rule and late > duration(rule["zero_after"]):
        return 0
    whole = score if rule.get("of") == "score" else points

    def cost(stated):
        return float(stated.split()[0]) if "point" in stated else fraction(stated) * whole

    if "steps" in rule:
        costs = [cost(each) for limit, each in rule["steps"].items() if late <= duration(limit)]
        if not costs:
            return 0
        lost = min(costs)
    elif "per_day" in rule or "per_hour" in rule:
        periods = late / (HOUR if "per_hour" in rule else DAY)
        rate = cost(rule.get("per_hour", rule.get("per_day")))
        lost = rate * (periods if rule.get("prorate") else ceil(periods))
    else:
        lost = 0
    if "at_most" in rule:
        lost = min(lost, cost(rule["at_most"]))
    lowest = min(score, fraction(rule.get("not_below", 0)) * points)
    score = max(lowest, score - lost)
    if "earns_at_most" in rule and points:
        return min(score, fraction(rule["earns_at_most"]) * points)
    return score


def not_forgiven(course, rule, student, items):
    late = [item for item in items if time_late(rule, student, item, 0)]
    owed = [item for item in late if is_owed(course, student, item)]
    owed.sort(key=lambda item: deadline(student.cells[item]))
    turns = rule.get("forgive_first", 0)
    return [] if len(owed) < turns else [item for item in late if item not in owed[:turns]]


def days_wanted(rule, student, item):
    enough = next(days for days in count() if not time_late(rule, student, item, days))
    return min(enough, rule.get("slip_days_per_item", enough))


def ways_to_spend(course, rule, student, items, budget):
    """Yield the slip days on each late item, and those left: earliest first, or in every way."""
    wanted = {item: days_wanted(rule, student, item) for item in items}
    owed = [item for item in items if is_owed(course, student, item)]
    owed.sort(key=lambda item: deadline(student.cells[item]))
    if rule.get("spend") == "best":
        every_way = product(*(range(min(wanted[item], budget) + 1) for item in owed))
        ways = [days for days in every_way if sum(days) <= budget]
    else:
        ways = [[]]
        for item in owed:
            ways[0].append(min(wanted[item], budget - sum(ways[0])))
    for days in ways:
        left = budget - sum(days)
        yield (
            {item: min(wanted[item], left) for item in items} | dict(zip(owed, days, strict=True)),
            left,
        )


def penalised(course, rule, student, scores, own_days):
    """Yield the scores after one late rule, and the student's own slip days, or debt, left."""
    forgiven = course.named(student.decided.get("on_time"))
    items = [
        item
        for item in course.named(rule.get("items", "*"))
        if student.cells[item].is_marked and student.cells[item].lateness and item not in forgiven
    ]
    items = not_forgiven(course, rule, student, items)
    balance = rule.get("slip_days", 0) + own_days
    budget = max(balance, 0)
    for spent, left in ways_to_spend(course, rule, student, items, budget):
        late = {item: time_late(rule, student, item, days) for item, days in spent.items()}
        lowered = {
            item: after_penalty(rule, scores[item], course.points[item], late[item])
            for item in late
        }
        yield scores | lowered, min(own_days, left) if own_days >= 0 else min(balance, 0)


def after_lateness(course, student, scores):
    """Return the scores for each way of spending the slip days."""
    ways = [(scores, student.decided.get("slip_days", 0))]
    for rule in sorted(course.rules("late"), key=lambda rule: rule.get("spend") == "best"):
        ways = [each for way in ways for each in penalised(course, rule, student, *way)]
    return [scores for scores, _ in ways]
