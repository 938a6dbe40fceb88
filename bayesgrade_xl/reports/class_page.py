"""Gathers the variables of `class.html`, the instructor's page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from html import escape
from itertools import compress
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Flags, Floats, Ints
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.listing import Groups, Listing, groups_of, linked_names, listing
from bayesgrade_xl.render.numbers import NOTHING, chance, fixed
from bayesgrade_xl.reports import class_charts, class_statistics
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.opening import counts_as_zero
from bayesgrade_xl.reports.summary import OFFICIAL_NAMES

WORTH_A_WARNING = 0.1
_TEXT_COLUMNS = {"ID", "Section", "Category", "Last handed in", "Remark"}


class LetterCount(NamedTuple):
    """How many students have a letter, by each figure."""

    letter: str
    official: int
    traditional: int
    estimate: int


def class_variables(results: Results, paths: Sequence[str | None]) -> dict[str, object]:
    """Return the page's variables."""
    sections = groups_of([each.section for each in results.students], "No section")
    graded, lists = ~np.isnan(results.official), _Lists(results, paths, sections)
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
        "sections": _sections(results, sections),
        "section_names": sections.names,
        "item_statistics": _items(results),
        "roster": lists.roster(),
    }
    if not compared.any():
        return variables | dict.fromkeys(("mean", "median", "mean_gap", "histogram", "scatter"), "")
    median = class_statistics.medians(official[:, None])[0]
    figures = fixed(np.array([official.mean(), median, (estimate - traditional).mean()]), 1)
    return variables | {
        **dict(zip(("mean", "median", "mean_gap"), figures, strict=True)),
        "histogram": Markup(class_charts.histogram(official)),
        "scatter": Markup(class_charts.scatter(traditional, estimate, lists.differs[compared])),
    }


class _Lists:
    """The tables that have a row for each of some students. Their cells are HTML."""

    def __init__(self, results: Results, paths: Sequence[str | None], sections: Groups) -> None:
        self._results, self._decimals = results, results.plan.policy.round
        self._names = linked_names(results.students, paths)
        self._sections = np.array(sections.numbers)
        self._official = self._with_letters(results.official, results.official_letter)
        self._traditional = self._with_letters(results.traditional, results.traditional_letter)
        self._estimate = self._with_letters(results.estimate, results.letter)

    @cached_property
    def differs(self) -> Flags:
        pairs = zip(self._results.traditional_letter, self._results.letter, strict=True)
        return np.array([one != other for one, other in pairs], dtype=bool)

    def early_warning(self) -> Listing | None:
        if (forecast := self._results.forecast) is None:
            return None
        is_at_risk = (forecast.fail_chance >= WORTH_A_WARNING) & self._results.enrolled
        # A set letter leaves nothing to chance, so it is a warning only if it is the lowest.
        is_lowest = np.array(self._results.official_letter) == self._results.plan.letters[-1]
        is_at_risk &= is_lowest | ~self._results.has_set_letter
        who = _ranked(is_at_risk, -forecast.fail_chance)
        return listing(
            {
                "Student, and why": [
                    f"{self._names[each]} <small>{escape(forecast.concerns[each])}</small>"
                    for each in who.tolist()
                ],
                f"Chance of {self._results.plan.letters[-1]}": map(
                    chance, forecast.fail_chance[who].tolist()
                ),
                "Official now": _picked(self._official, who),
                "Forecast": _with_ranges(forecast.mean[who], forecast.low[who], forecast.high[who]),
                "If all handed in": fixed(forecast.if_all_handed_in[who, 0], 1),
            },
            groups=self._sections[who].tolist(),
        )

    def stopped(self) -> Listing:
        silence = class_statistics.silences(self._results)
        who = _ranked(silence.has_stopped, -silence.missed.astype(float))
        names = [*(escape(item.name) for item in self._results.plan.items), "Nothing"]
        return self._listing(
            who,
            {
                "Missed in a row": map(str, silence.missed[who].tolist()),
                "Official": _picked(self._official, who),
                "Last handed in": _picked(names, silence.last_item[who]),
            },
        )

    def close_calls(self, calls: class_statistics.CloseCalls) -> Listing:
        who = _ranked(calls.is_close, calls.short_by)
        cutoffs = self._results.plan.policy.letters
        places = max(self._decimals + 1, 2)
        names = [f"{short(lowest)} <b>{escape(letter)}</b>" for letter, lowest in cutoffs.items()]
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
        columns = {
            "Student": self._names,
            "Official": self._official,
            "Traditional": self._traditional,
            "Bayesian": self._estimate,
            "Interval": _ranges(spread.low, spread.high),
        }
        if forecast := results.forecast:
            columns["Forecast"] = _with_ranges(forecast.mean, forecast.low, forecast.high)
        columns["Counted as 0"] = list(map(str, counts_as_zero(results).sum(axis=1).tolist()))
        optional = {
            "ID": [escape(each.id) if each.id != each.name else "" for each in results.students],
            "Section": [escape(each.section) for each in results.students],
            "Remark": self._remarks(),
        }
        columns |= {title: each for title, each in optional.items() if any(each)}
        return listing(columns, _TEXT_COLUMNS, self._sections.tolist())

    def _remarks(self) -> list[str]:
        is_capped = (self._results.best_letter_allowed > 0) & ~self._results.has_set_letter
        remarks = ["Letter capped" if each else "" for each in is_capped.tolist()]
        titles = {"withdrawn": "Withdrawn", "letter": "Letter set", "override": "LMS override"}
        for each in self._results.decisions:
            title = titles.get(each.kind, "Adjusted")
            if title not in remarks[each.student]:
                remarks[each.student] = f"{remarks[each.student]}, {title}".lstrip(", ")
        return remarks

    def _with_letters(self, grades: Floats, letters: Sequence[str | None]) -> list[str]:
        marks: dict[str | None, str] = {
            None: "",
            **{each: f" <b>{escape(each)}</b>" for each in self._results.plan.letters_and_marks},
        }
        shown = fixed(grades, self._decimals)
        return [grade + marks[letter] for grade, letter in zip(shown, letters, strict=True)]

    def _listing(self, who: Ints, columns: Mapping[str, Iterable[str]]) -> Listing:
        named = {"Student": _picked(self._names, who), **columns}
        return listing(named, _TEXT_COLUMNS, self._sections[who].tolist())


def _sections(results: Results, sections: Groups) -> Listing | None:
    members: dict[int, list[int]] = {}
    for student in np.flatnonzero(results.enrolled).tolist():
        members.setdefault(sections.numbers[student], []).append(student)
    if len(members) < 2:
        return None
    groups = [members[number] for number in sorted(members)]
    zeros = counts_as_zero(results).sum(axis=1)
    figures = np.column_stack([results.official, results.traditional, results.estimate, zeros])
    means, middles = np.full((len(groups), 4), np.nan), np.full(len(groups), np.nan)
    for number, group in enumerate(groups):
        if len(own := figures[group][~np.isnan(figures[group, 0])]):
            means[number], middles[number] = (
                class_statistics.means(own),
                class_statistics.medians(own[:, :1])[0],
            )
    return listing(
        {
            "Section": [escape(sections.names[number]) for number in sorted(members)],
            "Students": [str(len(group)) for group in groups],
            "Mean": fixed(means[:, 0], 1),
            "Median": fixed(middles, 1),
            "Mean traditional": fixed(means[:, 1], 1),
            "Mean Bayesian": fixed(means[:, 2], 1),
            "Blanks as 0, each": fixed(means[:, 3], 1),
        }
    )


def _items(results: Results) -> Listing:
    plan, statistics = results.plan, class_statistics.item_statistics(results)
    present = np.flatnonzero(plan.has_column)
    items = [plan.items[index] for index in present.tolist()]
    return listing(
        {
            "Item": [escape(item.name) for item in items],
            "Mean %": fixed(statistics.mean[present], 1),
            "Median %": fixed(statistics.median[present], 1),
            "SD": fixed(statistics.sd[present], 1),
            "Correlation": fixed(statistics.correlation[present], 2),
            "Marked": map(str, statistics.scored[present].tolist()),
            "Blanks as 0": map(str, statistics.zeroed[present].tolist()),
            "Open": map(str, statistics.outstanding[present].tolist()),
            "Points": [short(item.points) for item in items],
            "Category": [
                "Retakes" if item.category is None else escape(plan.categories[item.category].name)
                for item in items
            ],
        },
        _TEXT_COLUMNS,
    )


def _ranked(where: Flags, key: Floats) -> Ints:
    who = np.flatnonzero(where)
    return who[np.argsort(key[who], kind="stable")]


def _picked(cells: Sequence[str], who: Ints) -> list[str]:
    return [cells[each] for each in who.tolist()]


def _ranges(low: Floats, high: Floats) -> list[str]:
    ends = zip(fixed(low, 1), fixed(high, 1), strict=True)
    return [NOTHING if bottom == NOTHING else f"{bottom} to {top}" for bottom, top in ends]


def _with_ranges(mean: Floats, low: Floats, high: Floats) -> list[str]:
    return [
        figure if figure == NOTHING else f"{figure} <span>({ends})</span>"
        for figure, ends in zip(fixed(mean, 1), _ranges(low, high), strict=True)
    ]
