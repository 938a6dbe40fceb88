"""What the study page shows its staff."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from bayesgrade_xl.growth.estimates import Estimate
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.names import natural
from bayesgrade_xl.reports.growth_text import (
    RULE_HEADINGS,
    benchmark_sentence,
    change_sentence,
    rule_rows,
)
from bayesgrade_xl.reports.tables import figure

_BASES = {
    "classmates": "Growth by {} is learnt from the children who have been tested then.",
    "history": "Growth by {} is learnt from earlier cohorts, and this one may differ.",
    "carried forward": "",
}


class ChildRow(NamedTuple):
    """One child in a list, with figures as shown."""

    name: str
    link: str
    home: str
    latest: str
    forecast: str
    range: str
    chance: str
    with_seat: str


class ClassroomRow(NamedTuple):
    """A classroom's extra growth as shown, and the percentages at which to draw it."""

    name: str
    children: int
    growth: str
    range: str
    places: list[float]


def study_variables(results: GrowthResults, paths: Sequence[str]) -> dict[str, object]:
    """Return what the study page's template is given."""
    study, plan, children = results.study, results.plan, _children(results, paths)
    order = sorted(
        range(len(children)),
        key=lambda row: (natural(children[row].home), natural(children[row].name)),
    )
    homes: dict[str, list[ChildRow]] = defaultdict(list)
    for row in order:
        homes[children[row].home or "All children"].append(children[row])
    support = plan and {
        "headings": RULE_HEADINGS,
        "rules": rule_rows(plan),
        "points": figure(plan.points, study.decimals[study.main_measure] + 1),
        "candidates": int(plan.candidates.sum()),
        "change": change_sentence(plan),
        "lists": {
            title: [children[row] for row in order if chosen[row]]
            for title, chosen in (
                ("Proposed for a seat", plan.seats),
                ("Gain a seat against the cut score", plan.seats & ~plan.cut_seats),
                ("Lose a seat against the cut score", plan.cut_seats & ~plan.seats),
            )
        },
    }
    return {
        "study": {
            "title": study.title,
            "children": len(children),
            "earlier_children": int((study.cohort > 0).sum()),
            "measure": study.measure_title(study.main_measure),
            "last": study.occasions[-1],
            "interval": f"{100 * study.policy.interval:g}",
            "time_unit": study.settings.time_unit,
            "model": study.settings.model,
            "basis": _BASES[results.basis].format(study.occasions[-1]),
            "benchmark": benchmark_sentence(results),
        },
        "warnings": results.warnings,
        "outlook": _outlook(results),
        "support": support,
        "classrooms": _classrooms(results),
        "homes": dict(homes),
        "measures": [
            (name, study.measure_title(at), *map(_shown, each[:3]), f"{each.explained:.0%}")
            for at, (name, each) in enumerate(results.instruments.items())
        ],
        "rates": [
            (rate, _shown(Estimate(rate.mean, rate.sd)), rate.support and _shown(rate.support))
            for rate in results.rates
        ],
        "links": results.links,
        "diagnostics": results.diagnostics,
    }


def _shown(estimate: Estimate) -> tuple[str, str]:
    """Return a mean and its sd, to the sd's second digit."""
    decimals = int(np.clip(1 - np.floor(np.log10(estimate.sd or 1)), 0, 6))
    return f"{estimate.mean:z.{decimals}f}", f"{estimate.sd:.{decimals}f}"


def _outlook(results: GrowthResults) -> dict[str, int]:
    if results.chance is None:
        return {}
    counts = np.histogram(results.chance, [0, 0.3, 0.7, 1])[0].tolist()
    return dict(zip(("Chance under 30%", "30% to 70%", "Over 70%"), counts, strict=True))


def _children(results: GrowthResults, paths: Sequence[str]) -> list[ChildRow]:
    study, main, size = results.study, results.study.main_measure, len(paths)
    form, nothing = f"z.{study.decimals[main]}f", np.full(size, np.nan)
    latest = nothing
    for column in study.scores[:size, :, main].T:
        latest = np.where(np.isnan(column), latest, column)
    figures = np.column_stack(
        [
            latest,
            *(each[:, main] for each in results.forecasts),
            nothing if results.chance is None else results.chance,
            results.plan.chance_with_seat if results.plan else nothing,
        ]
    )

    def percent(chance: float) -> str:
        return f"{min(max(chance, 0.01), 0.99):.0%}" if chance == chance else ""

    return [
        ChildRow(
            child.name,
            quote(path),
            ", ".join(filter(None, home)),
            f"{score:g}" if score == score else "",
            f"{mean:{form}}" if mean == mean else "",
            f"{low:{form}} to {high:{form}}" if mean == mean else "",
            percent(chance)
            if mean == mean or chance != chance
            else "reached"
            if chance
            else "not yet",
            percent(with_seat),
        )
        for child, path, home, (score, mean, _, low, high, chance, with_seat) in zip(
            study.children, paths, study.homes, figures.tolist(), strict=True
        )
    ]


def _classrooms(results: GrowthResults) -> dict[str, list[ClassroomRow]]:
    study = results.study
    slope = results.instruments[study.measures[study.main_measure]].slope.mean
    form = f"+z.{study.decimals[study.main_measure] + 1}f"
    reach = max((max(-each.low, each.high) for each in results.classrooms), default=1)
    periods: dict[str, list[ClassroomRow]] = {
        f"{r.earlier} to {r.later}": [] for r in results.rates
    }
    for each in results.classrooms:
        periods[f"{each.earlier} to {each.later}"].append(
            ClassroomRow(
                ", ".join(filter(None, [each.school, each.classroom])),
                each.children,
                f"{slope * each.mean:{form}}",
                f"{slope * each.low:{form}} to {slope * each.high:{form}}",
                [round(50 + 48 * at / reach, 1) for at in (each.low, each.mean, each.high)],
            )
        )
    return {period: rows for period, rows in periods.items() if rows}
