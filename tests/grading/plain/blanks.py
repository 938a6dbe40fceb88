"""Which scores count, and which work is still to come."""

from dataclasses import replace

from tests.grading.plain.course import EXCUSED, in_points, walk, weights_of

SMALLEST_SECTION = 5


def adjusted(course, student):
    """Return the student with their excusals and changed scores entered."""
    cells = dict(student.cells)
    for item, score in student.decided.get("scores", {}).items():
        cells[item] = replace(cells[item], score=in_points(score, course.points[item]))
    for item in course.named(student.decided.get("excuse")):
        cells[item] = replace(cells[item], score=EXCUSED)
    return replace(student, cells=cells)


def is_optional(course, item):
    return item not in course.leaf_of or item in course.extra_credit


def has_weight(course, student, leaf):
    def reaches(categories, weights):
        return any(
            leaf in dict(walk({name: each}))
            and (not weights or weights.get(name, 0) > 0)
            and (
                "categories" not in each
                or reaches(each["categories"], weights_of(each["categories"]))
            )
            for name, each in categories.items()
        )

    return any(reaches(course.tree, weights) for weights in course.weightings(student))


def is_owed(course, student, item):
    is_set_work = course.points[item] and not is_optional(course, item)
    return is_set_work and matters(course, student, item)


def matters(course, student, item):
    has_minimum = any(item in course.items_of_minimum(each) for each in course.rules("minimums"))
    return has_minimum or has_weight(course, student, course.leaf_of[item])


def judged_with(course, student, item):
    """Return the cells that show whether an item has been marked for this student."""
    section = [each for each in course.students if each.section == student.section]
    group = section if student.section and len(section) >= SMALLEST_SECTION else course.students
    group = [each for each in group if not each.cells[item].is_blank or matters(course, each, item)]
    return [each.cells[item] for each in group if each.cells[item].score != EXCUSED]


def is_closed(course, student, item):
    if not course.has_column(item):
        return False
    if course.is_final(item) or item in course.named(course.policy.get("closed")):
        return True
    missing = course.policy.get("missing", "auto")
    if missing == "skip" or item in course.named(course.policy.get("open")):
        return False
    if missing == "zero":
        return True
    cells = judged_with(course, student, item)
    has_few_blanks = sum(each.is_blank for each in cells) <= max(1, len(cells) / 5)
    return is_marked(course, student, item) and (has_few_blanks or is_past(course, student, item))


def is_marked(course, student, item):
    cells = judged_with(course, student, item)
    return sum(each.is_marked for each in cells) > sum(each.is_blank for each in cells)


def is_past(course, student, item):
    """Say whether a term after the item's has set work that is marked."""
    terms = [items for _, items in course.terms.values()]
    own = next(at for at, items in enumerate(terms) if item in items)
    return any(
        course.points[each] and not is_optional(course, each) and is_marked(course, student, each)
        for items in terms[own + 1 :]
        for each in items
    )


def is_to_come(course, student, item):
    cell = student.cells[item]
    if course.is_final(item) or cell.score is not None:
        return False
    if cell.is_pending or is_optional(course, item):
        return cell.is_pending
    if not is_closed(course, student, item):
        return True
    if course.policy.get("missing") != "zero" or item in course.named(course.policy.get("closed")):
        return False
    cells = judged_with(course, student, item)
    return sum(each.is_marked for each in cells) < len(cells) / 5


def counted_scores(course, student):
    """Return the points earned on each item that counts."""
    return {
        item: cell.score or 0
        for item, cell in student.cells.items()
        if cell.is_marked
        or (cell.is_blank and not is_optional(course, item) and is_closed(course, student, item))
    }
