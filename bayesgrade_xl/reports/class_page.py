"""Gathers the variables of `class.html`, the instructor's page."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.listing import (
    Cell,
    Columns,
    Groups,
    Listing,
    RowName,
    groups_of,
    linked_names,
    listing,
)
from bayesgrade_xl.render.numbers import NOTHING, chance, fixed
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports import class_charts, class_statistics
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.opening import counts_as_zero
from bayesgrade_xl.reports.score_rows import RETAKES
from bayesgrade_xl.reports.summary import OFFICIAL_NAMES

WORTH_A_WARNING = 0.1
_PARTS = "parts/class.html"
_TEXT_COLUMNS = {"ID", "Section", "Category", "Last handed in", "Remark"}
_T = TypeVar("_T")


class LetterCount(NamedTuple):
    """How many students have a letter, by each figure."""

    letter: str
    official: int
    traditional: int
    estimate: int


def class_variables(
    results: Results, paths: Sequence[str | None], templates: Templates
) -> dict[str, object]:
    """Return the page's variables."""
    sections = groups_of([each.section for each in results.students], "No section")
    lists = _StudentLists(results, paths, sections, templates)
    graded = ~np.isnan(results.official)
    # A student with an override may have no figures of ours.
    compared = ~np.isnan(results.traditional)
    official = results.official[graded]
    traditional, estimate = results.traditional[compared], results.estimate[compared]
    calls = class_statistics.close_calls(results)
    tallies = [
        Counter(compress(each, results.enrolled))
        for each in (results.official_letter, results.traditional_letter, results.letter)
    ]
    variables = {
        "course": course_facts(results),
        "official_name": OFFICIAL_NAMES[results.plan.policy.official],
        "warnings": results.warnings,
        "enrolled": int(results.enrolled.sum()),
        "withdrawn": int((~results.enrolled).sum()),
        "without_grade": int((results.enrolled & ~graded).sum()),
        "letters": [
            LetterCount(letter, *(tally[letter] for tally in tallies))
            for letter in results.plan.letters
        ],
        "early_warning": lists.early_warning(),
        "stopped": lists.stopped(),
        "close_calls": lists.close_calls(calls),
        "close_calls_left_out": calls.left_out,
        "differing": lists.differing(),
        "sections": _sections(results, sections, templates),
        "section_names": sections.names,
        "item_statistics": _items(results, templates),
        "roster": lists.roster(),
    }
    if not compared.any():
        return variables | dict.fromkeys(("mean", "median", "mean_gap", "histogram", "scatter"), "")
    figures = np.array([official.mean(), np.median(official), (estimate - traditional).mean()])
    scatter = class_charts.scatter(traditional, estimate, lists.differs[compared])
    return variables | {
        **dict(zip(("mean", "median", "mean_gap"), fixed(figures, 1), strict=True)),
        "histogram": templates.macro(_PARTS, "histogram")(*class_charts.histogram(official)),
        "scatter": templates.macro(_PARTS, "scatter")(*scatter),
    }


class _StudentLists:
    """The tables that have a row for each of some students."""

    def __init__(
        self, results: Results, paths: Sequence[str | None], sections: Groups, templates: Templates
    ) -> None:
        self._results, self._templates = results, templates
        self._decimals = results.plan.policy.round
        self._names = linked_names(results.students, paths)
        self._sections = sections.numbers
        self._official = self._with_letters(results.official, results.official_letter)
        self._traditional = self._with_letters(results.traditional, results.traditional_letter)
        self._estimate = self._with_letters(results.estimate, results.letter)
        self.differs: Flags = np.array(results.traditional_letter) != np.array(results.letter)

    def early_warning(self) -> Listing | None:
        if (forecast := self._results.forecast) is None:
            return None
        is_at_risk = (forecast.fail_chance >= WORTH_A_WARNING) & self._results.enrolled
        # A set letter leaves nothing to chance, so it is a warning only if it is the lowest.
        is_lowest = np.array(self._results.official_letter) == self._results.plan.letters[-1]
        is_at_risk &= is_lowest | ~self._results.has_set_letter
        who = _ranked(is_at_risk, -forecast.fail_chance)
        names = [
            self._names[each]._replace(remark=forecast.concerns[each]) for each in who.tolist()
        ]
        columns: Columns = {
            f"Chance of {self._results.plan.letters[-1]}": map(chance, forecast.fail_chance[who]),
            "Official now": _picked(self._official, who),
            "Forecast": _with_ranges(forecast.mean[who], forecast.low[who], forecast.high[who]),
            "If all handed in": fixed(forecast.if_all_handed_in[who, 0], 1),
        }
        groups = _picked(self._sections, who)
        return listing(self._templates, "Student, and why", names, columns, groups=groups)

    def stopped(self) -> Listing:
        runs = class_statistics.missed_runs(self._results)
        who = _ranked(runs.has_stopped, -runs.missed.astype(float))
        names = [*(item.name for item in self._results.plan.items), "Nothing"]
        return self._listing(
            who,
            {
                "Missed in a row": map(str, runs.missed[who].tolist()),
                "Official": _picked(self._official, who),
                "Last handed in": _picked(names, runs.last_item[who]),
            },
        )

    def close_calls(self, calls: class_statistics.CloseCalls) -> Listing:
        who = _ranked(calls.is_close, calls.short_by)
        cutoffs = self._results.plan.policy.letters
        places = max(self._decimals + 1, 2)
        names = [Cell(short(lowest), letter) for letter, lowest in cutoffs.items()]
        return self._listing(
            who,
            {
                "Official": _picked(self._official, who),
                "Cut-off": _picked(names, calls.letter[who]),
                "Short by": fixed(np.maximum(calls.short_by[who], 10.0**-places), places),
                "Chance above": map(chance, calls.chance_above[who].tolist()),
            },
        )

    def differing(self) -> Listing:
        gaps = self._results.estimate - self._results.traditional
        who = _ranked(self.differs, -np.abs(gaps))
        return self._listing(
            who,
            {
                "Traditional": _picked(self._traditional, who),
                "Bayesian": _picked(self._estimate, who),
                "Gap": [f"{gap:+.{self._decimals}f}" for gap in gaps[who].tolist()],
            },
        )

    def roster(self) -> Listing:
        results, spread = self._results, self._results.belief.spread
        columns: dict[str, Sequence[Cell | str]] = {
            "Official": self._official,
            "Traditional": self._traditional,
            "Bayesian": self._estimate,
            "Interval": _ranges(spread.low, spread.high),
        }
        if forecast := results.forecast:
            columns["Forecast"] = _with_ranges(forecast.mean, forecast.low, forecast.high)
        columns["Counted as 0"] = list(map(str, counts_as_zero(results).sum(axis=1).tolist()))
        optional = {
            "ID": [each.id if each.id != each.name else "" for each in results.students],
            "Section": [each.section for each in results.students],
            "Remark": self._remarks(),
        }
        columns |= {title: each for title, each in optional.items() if any(each)}
        return self._listing(np.arange(len(results.students)), columns)

    def _remarks(self) -> list[str]:
        is_capped = (self._results.best_letter_allowed > 0) & ~self._results.has_set_letter
        remarks = ["Letter capped" if each else "" for each in is_capped.tolist()]
        titles = {"withdrawn": "Withdrawn", "letter": "Letter set", "override": "LMS override"}
        for each in self._results.decisions:
            title = titles.get(each.kind, "Adjusted")
            if title not in remarks[each.student]:
                remarks[each.student] = f"{remarks[each.student]}, {title}".lstrip(", ")
        return remarks

    def _with_letters(self, grades: Floats, letters: Sequence[str | None]) -> list[Cell]:
        shown = fixed(grades, self._decimals)
        return [Cell(grade, letter or "") for grade, letter in zip(shown, letters, strict=True)]

    def _listing(self, who: Ints, columns: Columns) -> Listing:
        names, groups = _picked(self._names, who), _picked(self._sections, who)
        return listing(
            self._templates, "Student", names, columns, text_columns=_TEXT_COLUMNS, groups=groups
        )


def _sections(results: Results, sections: Groups, templates: Templates) -> Listing | None:
    section_of = np.where(results.enrolled, sections.numbers, -1)
    numbers, sizes = np.unique(section_of[results.enrolled], return_counts=True)
    if len(numbers) < 2:
        return None
    zeros = counts_as_zero(results).sum(axis=1)
    figures = np.column_stack([results.official, results.traditional, results.estimate, zeros])
    means, medians = np.full((len(numbers), 4), np.nan), np.full(len(numbers), np.nan)
    for row, number in enumerate(numbers):
        if len(own := figures[(section_of == number) & ~np.isnan(results.official)]):
            means[row] = np.ma.masked_invalid(own).mean(axis=0).filled(np.nan)
            medians[row] = np.median(own[:, 0])
    columns: Columns = {
        "Students": map(str, sizes),
        "Mean": fixed(means[:, 0], 1),
        "Median": fixed(medians, 1),
        "Mean traditional": fixed(means[:, 1], 1),
        "Mean Bayesian": fixed(means[:, 2], 1),
        "Blanks as 0, each": fixed(means[:, 3], 1),
    }
    names = [RowName(name) for name in _picked(sections.names, numbers)]
    return listing(templates, "Section", names, columns)


def _items(results: Results, templates: Templates) -> Listing:
    plan, statistics = results.plan, class_statistics.item_statistics(results)
    present = np.flatnonzero(plan.has_column)
    items = _picked(plan.items, present)
    columns: Columns = {
        "Mean %": fixed(statistics.mean[present], 1),
        "Median %": fixed(statistics.median[present], 1),
        "SD": fixed(statistics.sd[present], 1),
        "Correlation": fixed(statistics.correlation[present], 2),
        "Marked": map(str, statistics.scored[present]),
        "Blanks as 0": map(str, statistics.zeroed[present]),
        "Open": map(str, statistics.outstanding[present]),
        "Points": [short(item.points) for item in items],
        "Category": [
            RETAKES if item.category is None else plan.categories[item.category].name
            for item in items
        ],
    }
    names = [RowName(item.name) for item in items]
    return listing(templates, "Item", names, columns, text_columns=_TEXT_COLUMNS)


def _ranked(where: Flags, key: Floats) -> Ints:
    """Return the students whom `where` picks, from the lowest key up."""
    who = np.flatnonzero(where)
    return who[np.argsort(key[who], kind="stable")]


def _picked(cells: Sequence[_T], who: Ints) -> list[_T]:
    return [cells[each] for each in who.tolist()]


def _ranges(low: Floats, high: Floats) -> list[str]:
    ends = zip(fixed(low, 1), fixed(high, 1), strict=True)
    return [NOTHING if bottom == NOTHING else f"{bottom} to {top}" for bottom, top in ends]


def _with_ranges(mean: Floats, low: Floats, high: Floats) -> list[Cell]:
    return [
        Cell(figure, range="" if figure == NOTHING else ends)
        for figure, ends in zip(fixed(mean, 1), _ranges(low, high), strict=True)
    ]
