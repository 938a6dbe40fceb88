"""Drafts a policy for a gradebook, tries it out, and says what to check."""

from collections.abc import Callable
from typing import NamedTuple

from bayesgrade_xl.draft.policy_text import GUESSED, policy_text
from bayesgrade_xl.draft.sketch import Group, Sketch
from bayesgrade_xl.draft.sketching import named_as_optional, sketch_of, with_optional_work
from bayesgrade_xl.errors import BayesgradeError, Problem, counted, listed
from bayesgrade_xl.gradebook import Gradebook, State
from bayesgrade_xl.gradebook.reading import no_items
from bayesgrade_xl.grading import Results, grade_course
from bayesgrade_xl.plan import compile_plan, read_scores
from bayesgrade_xl.policy import Policy, parse_policy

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
    """What must be corrected before the gradebook can be graded."""
    is_study: bool = False


class Fit(NamedTuple):
    """What trying a draft out shows, above all how its grades compare with the LMS's totals."""

    summary: str
    students_matched: int = 0
    notes: tuple[str, ...] = ()
    skips_blanks: bool = False
    """Only by leaving blanks out does the draft give a total that the LMS shows."""
    is_provisional: bool = False
    problems: tuple[Problem, ...] = ()


def draft_for(gradebook: Gradebook, reading: Policy, compare: Callable[[Results], Fit]) -> Draft:
    """Return a policy that grades the gradebook, which was read under the policy `reading`."""
    plain = sketch_of(gradebook)
    plain.reading = reading.model_dump(include=_READING_KEYS, exclude_defaults=True)
    if not plain.groups:
        raise no_items(gradebook)
    # A name makes work optional, unless the LMS's totals show that it is not.
    optional = with_optional_work(plain, gradebook)
    sketches = [plain] if optional == plain else [optional, plain]
    trials = [(each, _tried(each, gradebook, compare)) for each in sketches]
    sketch, fit = max(trials, key=lambda trial: trial[1].students_matched)

    weight = sum(group.weight or 0 for group in sketch.groups)
    work_remains = fit.is_provisional or bool(sketch.empty_groups and 0 < weight < 99.99)
    opening = _opening(gradebook, fit)
    text = policy_text(sketch, gradebook.columns, opening, fit.skips_blanks, work_remains)
    notes = (*gradebook.warnings, *fit.notes, *_things_to_check(sketch, gradebook, work_remains))
    return Draft(text, fit.summary, tuple(map(_outline, sketch.groups)), notes, fit.problems)


def _opening(gradebook: Gradebook, fit: Fit) -> list[str]:
    files = listed([sheet.grid.path.name for sheet in gradebook.sheets])
    return [
        f"Drafted by `bayesgrade init` from {files}.",
        fit.summary,
        f'Check it against your syllabus, above all where it says "{GUESSED}".',
    ]


def _tried(sketch: Sketch, gradebook: Gradebook, compare: Callable[[Results], Fit]) -> Fit:
    untried = Fit("The draft cannot be tried out yet.")
    policy = parse_policy(policy_text(sketch, gradebook.columns, _opening(gradebook, untried)))
    problems: tuple[Problem, ...] = ()
    # A likely typo or a remark must be put right before grading, but the fit can be shown already.
    remarks = {each.text: "pending" for each in gradebook.entries if each.state is State.UNREADABLE}
    lenient = {"score_range": (-1e9, 1e9), "words": remarks | policy.words}
    for each in (policy, policy.model_copy(update=lenient)):
        try:
            plan = compile_plan(each, gradebook.columns)
            results = grade_course(plan, gradebook, read_scores(plan, gradebook))
        except BayesgradeError as error:
            problems = problems or error.problems
        else:
            return compare(results)._replace(is_provisional=results.provisional, problems=problems)
    return untried._replace(problems=problems)


def _things_to_check(sketch: Sketch, gradebook: Gradebook, work_remains: bool) -> list[str]:
    def names(items: list[int]) -> str:
        return listed([gradebook.columns[at].name for at in items])

    retakes = [at for at, original in sketch.retakes.items() if original is not None]
    unplaced = [at for at in sketch.retakes if at not in retakes]
    extra = [at for group in sketch.groups for at in group.extra_credit]
    required = named_as_optional(sketch, gradebook)
    requests = {
        "The file has no points possible, so they are guessed. Check every one.": sketch.points,
        "The file shows no weights, so items count by their points. If your syllabus has "
        "weights, fill them in.": sketch.asks_for_weights,
        f"Guessed to be retakes, which count only if higher: {names(retakes)}.": retakes,
        f"Say under 'replace' which item each of these stands in for: {names(unplaced)}.": unplaced,
        f"Guessed to be extra credit: {names(extra)}.": extra,
        f"Named like a retake or extra credit, but drafted as work that everyone owes: "
        f"{names(required)}.": required,
        f"The meanings of these words are guessed: {listed(list(sketch.words))}.": sketch.words,
        f"Left out, under `ignore`: {counted(len(sketch.ignored), 'column')}.": sketch.ignored,
        "The letters' cut-offs are guessed from the letters in the export.": sketch.letters,
        "Work remains. Fill in each `expected`, and students get a forecast.": work_remains,
    }
    return [request for request, applies in requests.items() if applies]


def _outline(group: Group) -> str:
    facts = [counted(len(group.members), "item")]
    if group.weight is not None:
        facts.append(f"weight {group.weight:g}%")
    drops = {"lowest": group.drop_lowest, "highest": group.drop_highest}
    facts += [f"drop {which} {count}" for which, count in drops.items() if count]
    guessed = f" ({GUESSED}: {', '.join(group.guesses)})" if group.guesses else ""
    return f"{group.name}: {', '.join(facts)}{guessed}"
