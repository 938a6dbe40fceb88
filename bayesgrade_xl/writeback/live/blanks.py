"""Decides which scores and blanks count."""

from collections.abc import Mapping

from bayesgrade_xl.grading.blanks import SMALLEST_SECTION, required
from bayesgrade_xl.plan import Plan
from bayesgrade_xl.writeback.live.formulas import Steps, Tables, cases, position
from bayesgrade_xl.writeback.live.policy_sheet import Settings
from bayesgrade_xl.writeback.live.scores import BLANK, PENDING


def counted_flags(
    steps: Steps,
    tables: Tables,
    plan: Plan,
    settings: Settings,
    scores: Mapping[int, str],
    section: str | None,
) -> dict[int, str]:
    """Return, for each item, 1 if the student has a score or a blank that counts as 0."""
    group = None if section is None else _own_group(steps, section)
    flags = {index: f"IF(ISNUMBER({score}),1,0)" for index, score in scores.items()}
    for index in (required(plan) & plan.has_column).nonzero()[0].tolist():
        score, rule, name = scores[index], settings.blanks[index], plan.items[index].name
        column = steps.down(score)
        counts = [f"COUNT({column})", *(f"COUNTIF({column},{word})" for word in (BLANK, PENDING))]
        in_class = tables.formulas(f"{name}: scored, blank, pending", counts).each
        is_marked = _plainly_marked(*in_class)
        if group:
            among = f"{steps.down(group)},{group},{column}"
            in_section = (f"COUNTIFS({among},{word})" for word in ('">-1E+99"', BLANK, PENDING))
            is_marked = cases(
                (f"{group}*{in_class[0]}=0", is_marked), otherwise=_plainly_marked(*in_section)
            )
        flags[index] = cases(
            (f"ISNUMBER({score})", "1"),
            (f"{score}<>{BLANK}", "0"),
            (f'{rule}="auto"', is_marked),
            otherwise=f'IF({rule}="zero",1,0)',
        )
    return flags


def _own_group(steps: Steps, section: str) -> str:
    """Return a number for the student's section, or 0 if it is not judged on its own."""
    first = steps.step(
        "Section's first row", f'IF({section}="",0,{position(section, steps.down(section))})'
    )
    is_large = f"COUNTIF({steps.down(first)},{first})>={SMALLEST_SECTION}"
    return steps.step("Judged with", f"IF({is_large},{first},0)")


def _plainly_marked(scored: str, blank: str, pending: str) -> str:
    """Scores outnumber blanks, and the blanks are at most a fifth of all three, or just one."""
    return f"IF({blank}<=MIN({scored}-1,MAX(1,({scored}+{pending})/4)),1,0)"
