"""Decides which scores and blanks count, and which work is still to come."""

from collections.abc import Callable, Mapping

from bayesgrade_xl.rules.missing import SMALLEST_SECTION, Missing, dates_the_course
from bayesgrade_xl.workbook.formulas import cases, position
from bayesgrade_xl.workbook.working import BLANK, PENDING, Steps, Working

RULE = Missing


def judge_blanks(
    working: Working, scores: Mapping[int, str], section: str | None
) -> tuple[dict[int, str], dict[int, str]]:
    """Return formulas, 1 or 0, for whether each item is counted and whether it is settled.

    Under `missing: zero` a blank counts while it is still to come, and so is not yet settled.
    """
    plan, settings, steps, tables = working
    group = None if section is None else _own_group(steps, section)
    counted = {index: f"IF(ISNUMBER({score}),1,0)" for index, score in scores.items()}
    settled = counted.copy()
    peers = {}
    for index in (plan.is_required & plan.has_column).nonzero()[0].tolist():
        column = steps.down(scores[index])
        counts = [f"COUNT({column})", *(f"COUNTIF({column},{word})" for word in (BLANK, PENDING))]
        in_class = tables.formulas(f"{plan.items[index].name}: scored, blank, pending", counts).each
        peers[index] = steps, group, column, in_class
    left_behind = _left_behind(working, lambda at: _among_peers(_mostly_marked, *peers[at]))
    for index, own in peers.items():
        score, rule, item = scores[index], settings.blanks[index], plan.items[index]
        is_marked, has_begun = _among_peers(_plainly_marked, *own), _among_peers(_has_begun, *own)
        if is_past := left_behind.get(item.term):
            is_marked = f"IF({is_past}>0,{_among_peers(_mostly_marked, *own)},{is_marked})"
        for flags, if_zero in ((counted, "1"), (settled, "1" if item.is_closed else has_begun)):
            flags[index] = cases(
                (f"ISNUMBER({score})", "1"),
                (f"{score}<>{BLANK}", "0"),
                (f'{rule}="auto"', is_marked),
                otherwise=f'IF({rule}="zero",{if_zero},0)',
            )
    return counted, settled


def _left_behind(working: Working, is_marked: Callable[[int], str]) -> dict[int | None, str]:
    """Return, for each term that a later one could follow, a step that is 1 once one has marks."""
    plan, steps = working.plan, working.steps
    dating = dates_the_course(plan).nonzero()[0].tolist()
    found: dict[int | None, str] = {}
    later: list[str] = []
    for term in range(len(plan.terms) - 1, 0, -1):
        if own := [is_marked(at) for at in dating if plan.items[at].term == term]:
            later.append(steps.steps(f"{plan.terms[term].name}: marked", own).all)
        if later:
            label = f"{plan.terms[term - 1].name}: left behind"
            found[term - 1] = steps.step(label, f"MAX({','.join(later)})")
    return found


def _among_peers(
    verdict: Callable[..., str], steps: Steps, group: str | None, column: str, in_class: list[str]
) -> str:
    """Judge an item within the student's section if that is large enough, or else in the class."""
    if group is None:
        return verdict(*in_class)
    among = f"{steps.down(group)},{group},{column}"
    in_section = (f"COUNTIFS({among},{word})" for word in ('">-1E+99"', BLANK, PENDING))
    return cases((f"{group}*{in_class[0]}=0", verdict(*in_class)), otherwise=verdict(*in_section))


def _own_group(steps: Steps, section: str) -> str:
    """Return a number for the student's section, or 0 if it is not judged on its own."""
    found = position(section, steps.down(section))
    first = steps.step("Section's first row", f'IF({section}="",0,{found})')
    is_large = f"COUNTIF({steps.down(first)},{first})>={SMALLEST_SECTION}"
    return steps.step("Judged with", f"IF({is_large},{first},0)")


def _plainly_marked(scored: str, blank: str, pending: str) -> str:
    """Scores outnumber blanks, and the blanks are at most a fifth of all three, or just one."""
    return f"IF({blank}<=MIN({scored}-1,MAX(1,({scored}+{pending})/4)),1,0)"


def _mostly_marked(scored: str, blank: str, _: str) -> str:
    return f"IF({scored}>{blank},1,0)"


def _has_begun(scored: str, blank: str, pending: str) -> str:
    """At least a fifth of those who owe it have a score."""
    return f"IF(4*{scored}>={blank}+{pending},1,0)"
