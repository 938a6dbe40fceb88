"""What the study page shows its staff."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from bayesgrade_xl.arrays import Ints
from bayesgrade_xl.growth.estimates import Estimate
from bayesgrade_xl.growth.output.summary import (
    RULE_HEADINGS,
    benchmark_sentence,
    change_sentence,
    rule_rows,
    score_text,
)
from bayesgrade_xl.growth.results import GrowthResults
from bayesgrade_xl.growth.study import Study
from bayesgrade_xl.names import natural
from bayesgrade_xl.render.listing import Cell, Listing, groups_of, linked_names, listing
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.render.text_tables import figure

_BASES = {
    "classmates": "Growth by {} is learnt from the children who have been tested then.",
    "history": "Growth by {} is learnt from earlier cohorts, and this one may differ.",
    "carried forward": "",
}
_OUTCOMES = {1: "reached", 0: "not yet"}
"""Shown in place of the chance for a child who has taken the last test."""
_TEXT_COLUMNS = {"Seat", "Against cut score", "Why", "Classroom", "ID"}


class ChildRow(NamedTuple):
    """One child in a list, with figures as shown."""

    name: str
    link: str
    home: str
    """The school and the classroom."""
    latest: str
    """With its occasion, as in '372 (fall)'."""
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


def study_variables(
    results: GrowthResults, paths: Sequence[str], templates: Templates
) -> dict[str, object]:
    """Return what the study page's template is given."""
    study, plan, children = results.study, results.plan, _children(results, paths)
    order = sorted(
        range(len(children)),
        key=lambda row: (natural(children[row].home), natural(children[row].name)),
    )
    homes: dict[str, list[ChildRow]] = defaultdict(list)
    for row in order:
        homes[children[row].home or "All children"].append(children[row])
    groups = groups_of([child.home for child in children], "No classroom")
    ranking = _ranking(results).tolist()
    names, columns = linked_names(study.children, paths), _columns(results, children, ranking)

    def table(who: Sequence[int]) -> Listing:
        """Lay out some children's rows, without the columns that are empty for all of them."""
        picked = {title: [column[row] for row in who] for title, column in columns.items()}
        return listing(
            templates,
            "Child",
            [names[row] for row in who],
            {title: column for title, column in picked.items() if any(column)},
            text_columns=_TEXT_COLUMNS,
            groups=[groups.numbers[row] for row in who],
        )

    support = plan and {
        "headings": RULE_HEADINGS,
        "rules": rule_rows(plan),
        "points": figure(plan.points, study.decimals[study.main_measure] + 1),
        "candidates": int(plan.candidates.sum()),
        "is_by_school": plan.is_by_school,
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
        "ranked": table(ranking),
        "absent": table([row for row in order if study.is_absent[row]]),
        "classroom_names": groups.names,
        "homes": dict(homes),
        "measures": [
            (name, study.measure_title(at), *map(_mean_and_sd, each[:3]), f"{each.explained:.0%}")
            for at, (name, each) in enumerate(results.instruments.items())
        ],
        "rates": [
            (
                rate,
                _mean_and_sd(Estimate(rate.mean, rate.sd)),
                rate.support and _mean_and_sd(rate.support),
            )
            for rate in results.rates
        ],
        "links": results.links,
        "diagnostics": results.diagnostics,
    }


def _mean_and_sd(estimate: Estimate) -> tuple[str, str]:
    """Return a mean and its sd, to the sd's second digit."""
    decimals = int(np.clip(1 - np.floor(np.log10(estimate.sd or 1)), 0, 6))
    return f"{estimate.mean:z.{decimals}f}", f"{estimate.sd:.{decimals}f}"


def _outlook(results: GrowthResults) -> dict[str, int]:
    if results.chance is None:
        return {}
    counts = np.histogram(results.chance[~results.study.is_absent], [0, 0.3, 0.7, 1])[0].tolist()
    return dict(zip(("Chance under 30%", "30% to 70%", "Over 70%"), counts, strict=True))


def _ranking(results: GrowthResults) -> Ints:
    """Return the children in line for a seat, then the others from the lowest figure up."""
    study, main = results.study, results.study.main_measure
    forecast, score = results.forecasts.mean[:, main], study.scores[: len(study.children), -1, main]
    order = np.argsort(np.where(np.isnan(forecast), score, forecast), kind="stable")
    order = order[~study.is_absent[order]]
    if plan := results.plan:
        return np.concatenate([plan.queue, order[~plan.candidates[order]]])
    return order


def _columns(
    results: GrowthResults, children: Sequence[ChildRow], ranking: Sequence[int]
) -> dict[str, Sequence[Cell | str]]:
    """Return every child's cells, by their headings."""
    study, plan = results.study, results.plan
    ranks = {row: str(rank) for rank, row in enumerate(ranking, start=1)}
    seats = cut_seats = np.zeros(len(children), bool)
    if plan:
        seats, cut_seats = plan.seats, plan.cut_seats
    return {
        "Rank": [ranks.get(row, "") for row in range(len(children))],
        "Why": study.absences,
        "Seat": np.where(seats, "Proposed", "").tolist(),
        "Latest": [child.latest for child in children],
        "Forecast": [each.forecast and Cell(each.forecast, range=each.range) for each in children],
        "Chance": [child.chance for child in children],
        "Chance with a seat": [child.with_seat for child in children],
        "Against cut score": np.select(
            [seats & ~cut_seats, cut_seats & ~seats], ["Gains", "Loses"], ""
        ).tolist(),
        "Classroom": [child.home for child in children],
        "ID": [child.id if child.id != child.name else "" for child in study.children],
    }


def _latest(study: Study) -> list[str]:
    """Return each child's latest score on the main measure, with its occasion."""
    main = study.main_measure
    latest = [""] * len(study.children)
    for row, scores in enumerate(study.scores[: len(latest), :, main].tolist()):
        if sat := [at for at, score in enumerate(scores) if score == score]:
            score = score_text(study, main, scores[sat[-1]])
            latest[row] = f"{score} ({study.occasions[sat[-1]]})"
    return latest


def _children(results: GrowthResults, paths: Sequence[str]) -> list[ChildRow]:
    study, main, size = results.study, results.study.main_measure, len(paths)
    form, nothing = f"z.{study.decimals[main]}f", np.full(size, np.nan)
    figures = np.column_stack(
        [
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
            latest,
            f"{mean:{form}}" if mean == mean else "",
            f"{low:{form}} to {high:{form}}" if mean == mean else "",
            percent(chance) if mean == mean else _OUTCOMES.get(chance, ""),
            percent(with_seat),
        )
        for child, path, home, latest, (mean, _, low, high, chance, with_seat) in zip(
            study.children, paths, study.homes, _latest(study), figures.tolist(), strict=True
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
