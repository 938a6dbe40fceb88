"""Gathers the variables of `student.html`."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import chance
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports.category_rows import category_rows
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.gauge import gauges
from bayesgrade_xl.reports.next_steps import next_steps
from bayesgrade_xl.reports.opening import Opening, letter_chances
from bayesgrade_xl.reports.running_chart import running_charts, running_columns, running_rows
from bayesgrade_xl.reports.score_rows import score_tables

_WORTH_A_ROW = 0.02


class Chance(NamedTuple):
    """One letter's chance."""

    letter: str
    percent: int
    shown: str


class ChanceTable(NamedTuple):
    """The letters that have a chance worth showing."""

    title: str
    explanation: str
    rows: list[Chance]
    leaves_some_out: bool


def student_variables(
    results: Results, openings: Sequence[Opening], templates: Templates
) -> Iterator[dict[str, object]]:
    """Yield each student's variables. They hold nothing about anyone else."""
    course, part = course_facts(results), partial(templates.macro, "parts/student.html")
    shared = {
        "course": course,
        "method": Markup(templates.render("method.html", {"course": course})),
        "running_headings": part("running_headings")(list(running_columns(results))),
    }
    # The backs of the two pictures are the same for many students, so each is rendered once.
    strip, grid = cache(part("strip")), cache(templates.macro("parts/chart.html", "grid"))
    gauge, chart = part("gauge"), part("chart")
    by_student = {
        "student": results.students,
        "note": map(str.strip, results.gradebook.notes or [""] * len(results.students)),
        "opening": openings,
        "gauge": (gauge(strip(*each.strip), *each[1:]) if each else "" for each in gauges(results)),
        "chances": _chance_tables(results),
        "next_steps": next_steps(results),
        "categories": category_rows(results),
        "weighting": _weightings(results),
        "chart": (
            chart(grid(each.ticks), *each[1:]) if each else "" for each in running_charts(results)
        ),
        "running_rows": running_rows(results, templates),
    }
    tables = score_tables(results, templates)
    for (scores, rows), *own in zip(tables, *by_student.values(), strict=True):
        yield shared | dict(zip(by_student, own, strict=True), scores=scores, score_rows=rows)


def _chance_tables(results: Results) -> Iterator[ChanceTable]:
    title, explanation, letters, chances = letter_chances(results)
    percents = np.where(chances >= _WORTH_A_ROW, np.floor(100 * chances + 0.5), 0).astype(int)
    for own in percents.tolist():
        rows = [
            Chance(letter, percent, chance(percent / 100))
            for letter, percent in zip(letters, own, strict=True)
            if percent
        ]
        yield ChanceTable(title, explanation, rows, len(rows) < len(letters))


def _weightings(results: Results) -> Iterator[str]:
    """Say which of several weightings each student was given."""
    names, belief = [each.name for each in results.plan.weightings], results.belief
    for one, other in zip(
        belief.traditional.weighting.tolist(), belief.estimate.weighting.tolist(), strict=True
    ):
        if len(names) < 2:
            yield ""
        elif one == other or results.plan.policy.combine == "pooled":
            yield f"You get the weighting that is best for you: '{names[one]}'."
        else:
            yield (
                f"You get the weighting that is best for you: '{names[one]}' for the average, "
                f"and '{names[other]}' for the estimate."
            )
