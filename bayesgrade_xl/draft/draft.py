"""Drafts a policy for a gradebook, and tries it out."""

from typing import NamedTuple

import numpy as np

from bayesgrade_xl.draft.from_headings import (
    learn_from_totals,
    place_by_name,
    sketch_from_headings,
)
from bayesgrade_xl.draft.items import find_items
from bayesgrade_xl.draft.policy_text import GUESSED, policy_text
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.errors import BayesgradeError, Problem, counted, listed
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.reading import no_items
from bayesgrade_xl.grading import Results, grade_course
from bayesgrade_xl.lms import find_totals, lms_of
from bayesgrade_xl.lms.groups import CellValues, InferredCourse
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan import compile_plan, read_scores
from bayesgrade_xl.policy import Policy, parse_policy
from bayesgrade_xl.reconciliation.comparison import Reconciliation, reconcile

_READING_KEYS = {"sheet", "columns", "decimal", "note_column", "encoding", "same_item"}


class Draft(NamedTuple):
    """A drafted policy, and what the instructor should know about it."""

    text: str
    fit: str
    """How well it gives the LMS's totals."""
    outline: tuple[str, ...] = ()
    """A line for each category."""
    notes: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    """What must be corrected, in the gradebook, before it can be graded."""
    is_study: bool = False


def draft_for(gradebook: Gradebook, reading: Policy) -> Draft:
    """Return a policy that grades the gradebook, which was read under the policy `reading`."""
    sketch = sketch_of(gradebook)
    sketch.reading = reading.model_dump(include=_READING_KEYS, exclude_defaults=True)
    if not sketch.groups:
        raise no_items(gradebook)
    results, problems = _tried(gradebook, policy_text(sketch, gradebook.columns, [], False))
    comparison = reconcile(results) if results else None
    notes: list[str] = []
    if comparison:
        sketch.skips_blanks = _lies_between(comparison)
        fit, notes = _fit(comparison, sketch.skips_blanks)
    elif results:
        fit = "The export has no course totals to compare the draft with."
    else:
        fit = "The draft cannot be tried out yet."
    files = listed([sheet.grid.path.name for sheet in gradebook.sheets])
    opening = [
        f"Drafted by `bayesgrade init` from {files}.",
        fit,
        f'Check it against your syllabus, above all where it says "{GUESSED}".',
    ]
    weight = sum(group.weight or 0 for group in sketch.groups)
    work_remains = bool(results and results.provisional) or bool(
        sketch.empty_groups and 0 < weight < 99.99
    )
    text = policy_text(sketch, gradebook.columns, opening, work_remains)
    notes += _requests(sketch, work_remains)
    return Draft(text, fit, _outline(sketch), (*gradebook.warnings, *notes), problems)


def sketch_of(gradebook: Gradebook) -> Sketch:
    """Find out what the export shows of the course."""
    sketch, cells, totals = Sketch(), CellValues.of(gradebook), find_totals(gradebook)
    items = find_items(gradebook, cells, sketch)
    if totals:
        lms = lms_of(totals.sheet)
        if course := lms.infer_course(gradebook, items, totals):
            _adopt(course, totals.lms, sketch)
        sketch.letters = lms.infer_letters(totals)
    if not (is_from_totals := bool(sketch.groups)):
        sketch.ignored = {at: why for at, why in sketch.ignored.items() if at not in items}
        sketch.empty_groups = []
        sketch_from_headings(gradebook, items, sketch)
    place_by_name(gradebook, items, sketch)
    if totals and sketch.groups and not is_from_totals:
        learn_from_totals(cells, items, totals, sketch)
    _keep_twins_together(gradebook, sketch)
    for group in sketch.groups:
        for column in (gradebook.columns[at] for at in group.members):
            if column.doubt:
                group.guesses["items"] = f"{' '.join(column.name.split())!r} {column.doubt}"
    return sketch


def _adopt(course: InferredCourse, lms: str, sketch: Sketch) -> None:
    """Take over the groups that the LMS's totals show."""
    sketch.source, sketch.asks_for_weights = f"{lms}'s group totals", course.hides_weights
    sketch.empty_groups = course.empty_groups
    sketch.ignored |= dict.fromkeys(course.uncounted, f"{lms}'s totals leave it out")
    sketch.groups = [
        Group(name, members, weight, lowest, highest, never_drop, guesses=doubts)
        for name, members, lowest, highest, never_drop, doubts, weight in course.groups
    ]


def _keep_twins_together(gradebook: Gradebook, sketch: Sketch) -> None:
    """A policy cannot tell apart two columns of the same heading, so they share a category."""
    homes: dict[str, Group] = {}
    for group in sketch.groups:
        for at in list(group.members):
            home = homes.setdefault(fold(gradebook.columns[at].heading), group)
            if home is not group and len(group.members) > 1:
                group.members.remove(at)
                home.members.append(at)
                home.guesses["items"] = "columns with the same heading cannot be told apart"


def _tried(gradebook: Gradebook, text: str) -> tuple[Results | None, tuple[Problem, ...]]:
    policy = parse_policy(text)
    problems: tuple[Problem, ...] = ()
    # A likely typo or a remark must be put right before grading, but the fit can be shown already.
    remarks = {each.text: "pending" for each in gradebook.entries if each.state is State.UNREADABLE}
    lenient = {"score_range": (-1e9, 1e9), "words": remarks | policy.words}
    for each in (policy, policy.model_copy(update=lenient)):
        try:
            plan = compile_plan(each, gradebook.columns)
            return grade_course(plan, gradebook, read_scores(plan, gradebook)), problems
        except BayesgradeError as error:
            problems = problems or error.problems
    return None, problems


def _lies_between(comparison: Reconciliation) -> bool:
    """Say whether `missing: auto` gives the class neither its Current nor its Final scores."""
    ours = comparison.results.belief.traditional.grade[comparison.compared]
    return (
        comparison.totals.titles is not None
        and not any(
            np.allclose(ours, both.traditional.grade[comparison.compared], equal_nan=True)
            for both in (comparison.recount(False), comparison.recount(True))
        )
        and len(comparison.results.gradebook.sheets) == 1
    )


def _fit(comparison: Reconciliation, skips_blanks: bool) -> tuple[str, list[str]]:
    results, lms = comparison.results, comparison.totals.lms
    total, fitting = int(comparison.compared.sum()), int(comparison.fitting.sum())
    matches = f"matches {lms} for {fitting:,} of {counted(total, 'student')}"
    notes = []
    if misfits := np.flatnonzero(comparison.compared & ~comparison.fitting).tolist():
        names = listed([results.students[at].name or results.students[at].id for at in misfits], 5)
        notes.append(f"The totals differ for: {names}. `bayesgrade check` shows how.")
    zeroed = counted(int(results.work.zeroed.any(axis=1).sum()), "student")
    if skips_blanks:
        notes.append(
            f"Work that looks missed is left out for {zeroed}, as in Canvas's Current Score. "
            "To count it as 0 from now on, change `missing` to auto."
        )
    elif results.work.zeroed.any():
        titles = comparison.totals.titles
        whose = f"as in {lms}'s {titles[1]}" if titles else f"though {lms} may leave it out"
        notes.append(f"A blank on marked work counts as 0 for {zeroed}, {whose}.")
    return f"The draft does not fit: it {matches}." if misfits else f"The draft {matches}.", notes


def _requests(sketch: Sketch, work_remains: bool) -> list[str]:
    requests = {
        "The file has no points possible, so they are guessed. Check every one.": sketch.points,
        "The file shows no weights, so items count by their points. If your syllabus has "
        "weights, fill them in.": sketch.asks_for_weights,
        f"The meanings of these words are guessed: {listed(list(sketch.words))}.": sketch.words,
        f"Left out, under `ignore`: {counted(len(sketch.ignored), 'column')}.": sketch.ignored,
        "The letters' cut-offs are guessed from the letters in the export.": sketch.letters,
        "Work remains. Fill in each `expected`, and students get a forecast.": work_remains,
    }
    return [request for request, applies in requests.items() if applies]


def _outline(sketch: Sketch) -> tuple[str, ...]:
    lines = []
    for group in sketch.groups:
        facts = [counted(len(group.members), "item")]
        facts += [] if group.weight is None else [f"weight {group.weight:g}%"]
        facts += [f"drop lowest {group.drop_lowest}"] * bool(group.drop_lowest)
        facts += [f"drop highest {group.drop_highest}"] * bool(group.drop_highest)
        guessed = f" ({GUESSED}: {', '.join(group.guesses)})" if group.guesses else ""
        lines.append(f"{group.name}: {', '.join(facts)}{guessed}")
    return tuple(lines)
