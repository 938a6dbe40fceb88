"""Gathers the variables of `student.html`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import chance
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports import student_charts
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.next_steps import next_steps
from bayesgrade_xl.reports.opening import Opening, letter_chances
from bayesgrade_xl.reports.student_tables import category_rows, score_tables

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
    course = course_facts(results)
    headings_html = templates.macro("parts/student.html", "running_headings")
    shared = {
        "course": course,
        "method": Markup(templates.render("method.html", {"course": course})),
        "running_headings": headings_html(list(student_charts.running_columns(results))),
    }
    by_student = {
        "student": results.students,
        "note": map(str.strip, results.gradebook.notes or [""] * len(results.students)),
        "opening": openings,
        "gauge": student_charts.gauges(results, templates),
        "chances": _chance_tables(results),
        "next_steps": next_steps(results),
        "categories": category_rows(results),
        "weighting": _weightings(results),
        "chart": student_charts.running_charts(results, templates),
        "running_rows": student_charts.running_rows(results, templates),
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
    lead = "You get the weighting that is best for you:"
    for one, other in zip(belief.traditional.weighting, belief.estimate.weighting, strict=True):
        if len(names) < 2:
            yield ""
        elif one == other or results.plan.policy.combine == "pooled":
            yield f"{lead} '{names[one]}'."
        else:
            yield f"{lead} '{names[one]}' for the average, and '{names[other]}' for the estimate."
