"""Gathers the variables of `class.html`, the instructor's page."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from bayesgrade_xl.arrays import Flags, Floats, ratio
from bayesgrade_xl.course.phrases import short
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.charts import Mark, Scale, Tick, dots, ticks_within
from bayesgrade_xl.render.listing import Columns, Groups, Listing, RowName, groups_of, listing
from bayesgrade_xl.render.numbers import fixed
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.opening import counts_as_zero
from bayesgrade_xl.reports.plain_text import OFFICIAL_NAMES
from bayesgrade_xl.reports.student_lists import StudentLists
from bayesgrade_xl.reports.student_tables import RETAKES

_PARTS = "parts/class.html"
_FEWEST_FOR_CORRELATION = 5
_MOST_BARS = 30
_COLUMNS, _ROWS = 300, 100
"""The grid of the scatter plot, on which students who fall together share a dot."""


class LetterCount(NamedTuple):
    """How many students have a letter, by each figure."""

    letter: str
    official: int
    traditional: int
    estimate: int


def class_variables(
    results: Results, paths: Sequence[str | None], templates: Templates
) -> dict[str, object]:
    sections = groups_of([each.section for each in results.students], "No section")
    lists = StudentLists(results, paths, sections, templates)
    graded = ~np.isnan(results.official)
    # A student with an override may have no figures of ours.
    compared = ~np.isnan(results.traditional)
    official = results.official[graded]
    traditional, estimate = results.traditional[compared], results.estimate[compared]
    close_calls, left_out = lists.close_calls()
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
        "close_calls": close_calls,
        "close_calls_left_out": left_out,
        "differing": lists.differing(),
        "sections": _sections(results, sections, templates),
        "section_names": sections.names,
        "item_statistics": _items(results, templates),
        "roster": lists.roster(),
    }
    if not compared.any():
        return variables | dict.fromkeys(("mean", "median", "mean_gap", "histogram", "scatter"), "")
    figures = np.array([official.mean(), np.median(official), (estimate - traditional).mean()])
    return variables | {
        **dict(zip(("mean", "median", "mean_gap"), fixed(figures, 1), strict=True)),
        "histogram": _histogram(official, templates),
        "scatter": _scatter(traditional, estimate, lists.differs[compared], templates),
    }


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
    names = [RowName(sections.names[number]) for number in numbers]
    return listing(templates, "Section", names, columns)


def _items(results: Results, templates: Templates) -> Listing:
    """List the items. Percentages are of the marked scores, before curves and penalties."""
    plan, work = results.plan, results.work
    marked = work.scored & (plan.points > 0)
    percent = 100 * ratio(work.earned, plan.points) * marked
    required = marked & (plan.possible > 0)
    # For each score, the mean of the same student's other required scores.
    others = required.sum(axis=1, keepdims=True) - required
    rest = ratio((percent * required).sum(axis=1, keepdims=True) - percent * required, others)
    paired = marked & (others > 0)
    present = np.flatnonzero(plan.has_column)
    summaries = [_summary(percent[marked[:, at], at]) for at in present]
    means, medians, sds = np.reshape(summaries, (-1, 3)).T
    pairs = ((percent[paired[:, at], at], rest[paired[:, at], at]) for at in present)
    items = [plan.items[at] for at in present]
    columns: Columns = {
        "Mean %": fixed(means, 1),
        "Median %": fixed(medians, 1),
        "SD": fixed(sds, 1),
        "Correlation": fixed(np.array([_correlation(*pair) for pair in pairs]), 2),
        "Marked": map(str, work.scored.sum(axis=0)[present]),
        "Blanks as 0": map(str, (work.zeroed & (plan.scale > 0)).sum(axis=0)[present]),
        "Open": map(str, results.outstanding.sum(axis=0)[present]),
        "Points": [short(item.points) for item in items],
        "Category": [
            RETAKES if item.category is None else plan.categories[item.category].name
            for item in items
        ],
    }
    names = [RowName(item.name) for item in items]
    return listing(templates, "Item", names, columns, text_columns={"Category"})


def _summary(scores: Floats) -> tuple[float, float, float]:
    """Return the mean, the median and the sd; each is NaN if the scores are too few for it."""
    if not len(scores):
        return np.nan, np.nan, np.nan
    sd = scores.std(ddof=1) if len(scores) > 1 else np.nan
    return scores.mean(), float(np.median(scores)), sd


def _correlation(one: Floats, other: Floats) -> float:
    """Return Pearson's correlation, or NaN if the scores are too few or all alike."""
    if len(one) < _FEWEST_FOR_CORRELATION or min(np.ptp(one), np.ptp(other)) < 1e-6:
        return np.nan
    return float(np.corrcoef(one, other)[0, 1])


def _histogram(grades: Floats, templates: Templates) -> str:
    """Count the grades in bars of 5 points, or of more if they are widely spread."""
    low, high = _ends(grades)
    width = 5 * math.ceil((high - low) / 5 / _MOST_BARS)
    counts, edges = np.histogram(grades, np.arange(low, high + width, width))
    across, up = Scale(low, int(edges[-1])), Scale.upward(0, int(counts.max()))
    bars = []  # The middle of the top of each, labelled with its count.
    for edge, count in zip(edges[:-1].tolist(), counts.tolist(), strict=True):
        if count:
            x, y = across.place(edge + width / 2), up.place(count)
            label = f"{count / 1000:.1f}k" if count >= 1000 and len(counts) > 10 else str(count)
            bars.append(Mark(round(x, 2), round(y, 2), label))
    bar_width = round(90 / len(counts), 2)
    return templates.macro(_PARTS, "histogram")(bars, bar_width, _grade_ticks(across))


def _scatter(traditional: Floats, estimate: Floats, differs: Flags, templates: Templates) -> str:
    """Plot the gap between the two figures against the traditional grade."""
    gaps = estimate - traditional
    reach = max(math.ceil(np.abs(gaps).max() / 2) * 2, 2)
    across, up = Scale(*_ends(traditional)), Scale.upward(-reach, reach)
    places = np.column_stack([across.place(traditional) * _COLUMNS, up.place(gaps) * _ROWS])
    cells = np.rint(places / 100).astype(int)
    return templates.macro(_PARTS, "scatter")(
        f"0 0 {_COLUMNS} {_ROWS}",
        dots(*np.unique(cells[~differs], axis=0).T.tolist()),
        dots(*np.unique(cells[differs], axis=0).T.tolist()),
        _grade_ticks(across),
        [up.tick(gap, "+" if gap else "") for gap in range(reach, -reach - 1, -reach // 2)],
    )


def _ends(grades: Floats) -> tuple[int, int]:
    return min(math.floor(grades.min() / 10) * 10, 50), max(math.ceil(grades.max() / 10) * 10, 100)


def _grade_ticks(scale: Scale) -> list[Tick]:
    # A label every 10 points, unless there would be more than 11.
    steps = min(int(scale.high - scale.low) // 10, 10)
    return [scale.tick(each) for each in ticks_within(scale.low, scale.high, steps)]
