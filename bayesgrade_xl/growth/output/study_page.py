"""What the study page shows its staff."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from bayesgrade_xl.growth.output import summary
from bayesgrade_xl.growth.output.child_page import ChildPages
from bayesgrade_xl.growth.results import Estimate, GrowthResults, Rate
from bayesgrade_xl.names import natural
from bayesgrade_xl.render.listing import Cell, Listing, groups_of, linked_names, listing
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.render.text_tables import figure

_BASES = {
    "classmates": "Growth by {} is learnt from the children who have been tested then.",
    "history": "Growth by {} is learnt from earlier cohorts, and this one may differ.",
    "carried forward": "",
}
_OUTCOMES = {1.0: "reached", 0.0: "not yet"}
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


def study_variables(pages: ChildPages, paths: list[str], templates: Templates) -> dict[str, object]:
    results, children = pages.results, _children(pages, paths)
    study, plan = results.study, results.plan
    keys = [(natural(child.home), natural(child.name)) for child in children]
    order = sorted(range(len(children)), key=keys.__getitem__)
    homes: dict[str, list[ChildRow]] = defaultdict(list)
    for row in order:
        homes[children[row].home or "All children"].append(children[row])
    groups = groups_of([child.home for child in children], "No classroom")
    ranking = _ranking(results)
    names, columns = linked_names(study.children, paths), _columns(results, children, ranking)

    def table(who: Sequence[int]) -> Listing:
        """Lay out some children's rows, without the columns that are empty for all of them."""
        picked = {title: [column[row] for row in who] for title, column in columns.items()}
        shown = {title: column for title, column in picked.items() if any(column)}
        heads, rooms = [names[row] for row in who], [groups.numbers[row] for row in who]
        return listing(templates, "Child", heads, shown, text_columns=_TEXT_COLUMNS, groups=rooms)

    support = plan and {
        "headings": summary.RULE_HEADINGS,
        "rules": summary.rule_rows(plan),
        "points": figure(plan.points, study.decimals[study.main_measure] + 1),
        "candidates": int(plan.candidates.sum()),
        "is_by_school": plan.is_by_school,
        "change": summary.change_sentence(plan),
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
            **pages.shared,
            "children": len(children),
            "earlier_children": int((study.cohort > 0).sum()),
            "time_unit": study.settings.time_unit,
            "model": study.settings.model,
            "basis": _BASES[results.basis].format(study.occasions[-1]),
            "benchmark": summary.benchmark_sentence(results),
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
            (name, study.titles[at], *map(_mean_and_sd, each[:3]), f"{each.explained:.0%}")
            for at, (name, each) in enumerate(results.instruments.items())
        ],
        "rates": [
            (rate, _mean_and_sd(rate), rate.support and _mean_and_sd(rate.support))
            for rate in results.rates
        ],
        "links": results.links,
        "diagnostics": results.diagnostics,
    }


def _mean_and_sd(estimate: Estimate | Rate) -> tuple[str, str]:
    """Return a mean and its sd, to the sd's second digit."""
    decimals = int(np.clip(1 - np.floor(np.log10(estimate.sd or 1)), 0, 6))
    return f"{estimate.mean:z.{decimals}f}", f"{estimate.sd:.{decimals}f}"


def _outlook(results: GrowthResults) -> dict[str, int]:
    if results.chance is None:
        return {}
    counts = np.histogram(results.chance[~results.study.is_absent], [0, 0.3, 0.7, 1])[0].tolist()
    return dict(zip(("Chance under 30%", "30% to 70%", "Over 70%"), counts, strict=True))


def _ranking(results: GrowthResults) -> list[int]:
    """Return the children in line for a seat, then the others from the lowest figure up."""
    study, main = results.study, results.study.main_measure
    forecast, score = results.forecasts.mean[:, main], study.scores[: len(study.children), -1, main]
    order = np.argsort(np.where(np.isnan(forecast), score, forecast), kind="stable")
    order = order[~study.is_absent[order]]
    if plan := results.plan:
        order = np.concatenate([plan.queue, order[~plan.candidates[order]]])
    return list(order.tolist())


def _columns(
    results: GrowthResults, children: Sequence[ChildRow], ranking: Sequence[int]
) -> dict[str, Sequence[Cell | str]]:
    """Return every child's cells, by their headings."""
    study, plan = results.study, results.plan
    ranks = {row: str(rank) for rank, row in enumerate(ranking, start=1)}
    nobody = np.zeros(len(children), bool)
    seats, cut_seats = (plan.seats, plan.cut_seats) if plan else (nobody, nobody)
    changes = np.select([seats & ~cut_seats, cut_seats & ~seats], ["Gains", "Loses"], "")
    return {
        "Rank": [ranks.get(row, "") for row in range(len(children))],
        "Why": study.absences,
        "Seat": np.where(seats, "Proposed", "").tolist(),
        "Latest": [child.latest for child in children],
        "Forecast": [each.forecast and Cell(each.forecast, range=each.range) for each in children],
        "Chance": [child.chance for child in children],
        "Chance with a seat": [child.with_seat for child in children],
        "Against cut score": changes.tolist(),
        "Classroom": [child.home for child in children],
        "ID": [child.id if child.id != child.name else "" for child in study.children],
    }


def _children(pages: ChildPages, paths: list[str]) -> list[ChildRow]:
    study, plan, chances = pages.results.study, pages.results.plan, pages.results.chance
    children = []
    for at, (child, main) in enumerate(zip(study.children, pages.main_rows, strict=True)):
        who = child.name, quote(paths[at]), ", ".join(filter(None, study.homes[at]))
        latest = "".join(f"{score} ({occasion})" for occasion, score in main.scores[-1:])
        chance = np.nan if chances is None else float(chances[at])
        outlook = _percent(chance) if main.forecast else _OUTCOMES.get(chance, "")
        with_seat = _percent(float(plan.chance_with_seat[at])) if plan else ""
        children.append(ChildRow(*who, latest, main.forecast, main.range, outlook, with_seat))
    return children


def _percent(chance: float) -> str:
    return f"{min(max(chance, 0.01), 0.99):.0%}" if chance == chance else ""


def _classrooms(results: GrowthResults) -> dict[str, list[ClassroomRow]]:
    study = results.study
    slope = results.instruments[study.measures[study.main_measure]].slope.mean
    form = f"+z.{study.decimals[study.main_measure] + 1}f"
    reach = max((max(-each.low, each.high) for each in results.classrooms), default=1)
    periods = defaultdict(list)
    for room in sorted(results.classrooms, key=lambda each: study.occasions.index(each.later)):
        name = ", ".join(filter(None, [room.school, room.classroom]))
        figures = room.low, room.mean, room.high
        low, mean, high = (f"{slope * each:{form}}" for each in figures)
        places = [round(50 + 48 * each / reach, 1) for each in figures]
        row = ClassroomRow(name, room.children, mean, f"{low} to {high}", places)
        periods[f"{room.earlier} to {room.later}"].append(row)
    return dict(periods)
