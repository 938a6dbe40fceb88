"""Gathers the variables of `student.html`, for a block of students at a time."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from bayesgrade_xl.arrays import Floats
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.numbers import chance
from bayesgrade_xl.render.templating import Templates
from bayesgrade_xl.reports import running_chart
from bayesgrade_xl.reports.category_rows import CategoryRows
from bayesgrade_xl.reports.course_facts import course_facts
from bayesgrade_xl.reports.gauge import gauges
from bayesgrade_xl.reports.next_steps import next_steps
from bayesgrade_xl.reports.opening import Opening, letter_chances
from bayesgrade_xl.reports.score_rows import ScoreRows

_CELLS_AT_A_TIME = 20_000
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
    shared = {
        "course": course,
        "method": Markup(templates.render("method.html", {"course": course})),
        "running_headings": Markup("<th>" + "<th>".join(running_chart.running_columns(results))),
    }
    score_rows, category_rows = ScoreRows(results), CategoryRows(results)
    chances = letter_chances(results)
    whole_class = zip(
        results.students,
        results.gradebook.notes or [""] * len(results.students),
        openings,
        gauges(results),
        next_steps(results),
        _weightings(results),
        strict=True,
    )
    size = max(_CELLS_AT_A_TIME // max(len(results.plan.items), 1), 1)
    for start in range(0, len(results.students), size):
        rows = slice(start, start + size)
        block = zip(
            islice(whole_class, size),
            _chance_rows(chances.labels, chances.values[rows]),
            category_rows.of(rows),
            running_chart.charts(results, rows),
            running_chart.running_rows(results, rows),
            score_rows.html(rows),
            strict=True,
        )
        for number, (own, likely, categories, chart, running, scores) in enumerate(block, start):
            student, note, opening, gauge, steps, weighting = own
            is_cut = len(likely) < len(chances.labels)
            variables = {
                **shared,
                "student": student,
                "note": note.strip(),
                "opening": opening,
                "gauge": Markup(gauge),
                "chances": ChanceTable(chances.title, chances.explanation, likely, is_cut),
                "next_steps": steps,
                "categories": categories,
                "weighting": weighting,
                "chart": Markup(chart),
                "running_rows": Markup(running),
                "score_rows": Markup(scores),
            }
            if templates.are_own:
                variables["scores"] = score_rows.scores(number)
            yield variables


def _chance_rows(letters: tuple[str, ...], chances: Floats) -> list[list[Chance]]:
    found: list[list[Chance]] = [[] for _ in chances]
    students, places = np.nonzero(chances >= _WORTH_A_ROW)
    percents = np.floor(100 * chances[students, places] + 0.5).astype(int)
    for student, place, percent in zip(
        students.tolist(), places.tolist(), percents.tolist(), strict=True
    ):
        found[student].append(_chance(letters[place], percent))
    return found


@lru_cache(maxsize=4096)
def _chance(letter: str, percent: int) -> Chance:
    return Chance(letter, percent, chance(percent / 100))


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
