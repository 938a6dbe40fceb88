"""Tells the instructor why a student is at risk of failing."""

from collections.abc import Iterator

import numpy as np

from bayesgrade_xl.arrays import Floats, ratio
from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.forecast.model import Model
from bayesgrade_xl.forecast.term import Term
from bayesgrade_xl.grading import Results

WORTH_EXPLAINING = 0.05
_NEAR_FAILING = 8
"""Points above the pass mark within which a category counts as low."""


def concerns(
    results: Results, term: Term, model: Model | None, fail_chance: Floats, low_if_all: Floats
) -> tuple[str, ...]:
    """Return a few short sentences for each student at risk, and nothing for the others."""
    plan = results.plan
    pass_mark = plan.cutoffs[max(len(plan.cutoffs) - 2, 0)]
    past = slice(term.reached)
    blank = (term.missed | term.unsettled)[:, past]
    handed_in = term.handed_in[:, past]
    # Missed work is named on its own, so it is left out of the averages here.
    belongs = np.array(
        [[item.category == number for number in range(len(plan.categories))] for item in plan.items]
    ).reshape(len(plan.items), -1)
    possible = ((results.marks.earned > 0) * plan.possible) @ belongs
    percent = 100 * ratio((results.marks.earned * plan.scale) @ belongs, possible)
    overridden = {each.student for each in results.decisions if each.kind == "letter"}

    def reasons(at: int, row: int) -> Iterator[str]:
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
        if results.best_letter_allowed[row] == len(plan.letters) - 1:
            yield "Is under a minimum that the course requires."
        elif low_if_all[row] >= pass_mark and term.remaining[at].any():
            yield "Is very likely to reach the pass mark with all remaining work handed in."

    said = [""] * len(results.students)
    for at, row in enumerate(term.students.tolist()):
        if row in overridden:
            said[row] = "The letter was set by an adjustment." if fail_chance[row] > 0 else ""
        elif fail_chance[row] >= WORTH_EXPLAINING and len(plan.letters) > 1:
            said[row] = " ".join(reasons(at, row)) or "The remaining work could still decide it."
    return tuple(said)
