"""How items weigh within their category: by their points, equally, or in stated proportions."""

from bayesgrade_xl.rules.within import Within
from bayesgrade_xl.workbook.formulas import total
from bayesgrade_xl.workbook.policy_sheet import in_every_term
from bayesgrade_xl.workbook.working import Working

RULE = Within


def worth_of_a_point(working: Working, number: int) -> dict[int, str]:
    """Return what one point of each graded item is worth in a category."""
    plan, settings, _, tables = working
    category, members = plan.categories[number], plan.counting_order[number]
    if category.within == "points" or not members:
        return dict.fromkeys(members, "1")
    graded = in_every_term(plan, category)
    required = [at for at in graded if plan.has_column[at] and plan.items[at].possible] or graded
    points, shares = settings.points, settings.shares
    unit = f"{total(points[at] for at in required)}/{total(shares[at] for at in required)}"
    unit = tables.formula(f"{category.name}: points to a share", unit)
    worths = (f"{unit}*{shares[at]}/{points[at]}" for at in members)
    scales = tables.formulas(f"{category.name}: worth of a point", worths)
    return dict(zip(members, scales.each, strict=True))
