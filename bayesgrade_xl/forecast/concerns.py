"""Tells the instructor why a student is at risk of failing."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.forecast.model import Model
from bayesgrade_xl.forecast.term import Term
from bayesgrade_xl.grading import Results
from bayesgrade_xl.grading.overdue import overdue
from bayesgrade_xl.rules import letters

WORTH_EXPLAINING = 0.05
_NEAR_FAILING = 8
"""Points above the pass mark within which a category counts as low."""
_WIDE_INTERVAL = 0.8
"""Only the bottom of an interval this wide is sure enough to call a pass very likely."""


def concerns(
    results: Results, term: Term, model: Model | None, fail_chance: Floats, low_if_all: Floats
) -> tuple[str, ...]:
    """Return a few short sentences for each student at risk, and nothing for the others."""
    plan = results.plan
    pass_mark = letters.thresholds(plan)[max(len(plan.cutoffs) - 2, 0)]
    past = slice(term.reached)
    is_overdue = overdue(results)[term.students][:, term.items]
    blank = (term.missed | (term.unsettled & is_overdue))[:, past]
    handed_in = term.handed_in[:, past]
    # Missed work is named on its own, so it is left out of the averages here.
    belongs = np.array(
        [[item.category == number for number in range(len(plan.categories))] for item in plan.items]
    ).reshape(len(plan.items), -1)
    possible = ((results.earned > 0) * plan.possible) @ belongs
    percent = 100 * ratio((results.earned * plan.scale) @ belongs, possible)

    def reasons(at: int, row: int) -> Iterator[str]:
        minimums = list(_minimums_at_stake(results, row))
        yield from minimums
        done, gaps = np.flatnonzero(handed_in[at]), np.flatnonzero(blank[at])
        has_stopped = model is not None and model.handing_in.states[at, -1] > 0.4
        if len(gaps) and not len(done):
            yield "Has handed nothing in."
        elif len(gaps) and has_stopped and gaps[-1] > done[-1]:
            last = plan.items[term.items[done[-1]]].name
            yield f"Has handed in nothing since {last}, and may have stopped."
        elif len(gaps):
            yield f"Has a blank or a 0 on {len(gaps)} of {counted(len(gaps) + len(done), 'item')}."
        is_low = (possible[row] > 0) & (percent[row] < pass_mark + _NEAR_FAILING)
        if low := [
            f"{plan.categories[number].name} ({percent[row, number]:.0f}%)"
            for number in np.flatnonzero(is_low).tolist()
        ]:
            yield f"Low scores in {listed(low, 4)}."
        is_safe = low_if_all[row] >= pass_mark and plan.policy.interval >= _WIDE_INTERVAL
        if is_safe and not minimums and term.remaining[at].any():
            yield "Is very likely to reach the pass mark with all remaining work handed in."

    said = [""] * len(results.students)
    for at, row in enumerate(term.students.tolist()):
        if results.has_set_letter[row]:
            source = "an override in the LMS" if results.is_overridden[row] else "an adjustment"
            said[row] = f"The letter was set by {source}." if fail_chance[row] > 0 else ""
        elif fail_chance[row] >= WORTH_EXPLAINING and len(plan.letters) > 1:
            said[row] = " ".join(reasons(at, row)) or "The remaining work could still decide it."
    return tuple(said)


def _minimums_at_stake(results: Results, row: int) -> Iterator[str]:
    """Name each minimum that fails the student as things stand, or that they have yet to meet."""
    standing = results.evaluation.minimums
    is_under, percent = standing.is_under[row], standing.percent[row]
    for number, each in enumerate(standing.minimums):
        if each.letter != len(results.plan.letters) - 1:
            continue
        minimum = f"the minimum of {each.score:g}% {each.where}"
        to_come = results.to_come[row, each.items]
        if is_under[number] and not to_come.all():
            yield f"Is under {minimum}, with {percent[number]:g}%."
        elif to_come.any():
            yield f"Must still meet {minimum} to pass."
