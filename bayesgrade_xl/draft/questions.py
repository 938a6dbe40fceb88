"""Lists what a gradebook does not state and its policy does not settle, with a suggestion each."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from bayesgrade_xl.course.finding import Finder
from bayesgrade_xl.course.item_names import kind_of, stem_of
from bayesgrade_xl.draft.names import ItemNamer
from bayesgrade_xl.draft.points import suggested_points
from bayesgrade_xl.errors import Place, counted, listed
from bayesgrade_xl.gradebook import Gradebook, Role, State
from bayesgrade_xl.gradebook.entries import guess_meanings, is_usual
from bayesgrade_xl.names import fold
from bayesgrade_xl.plan.doubts import open_doubts
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.policy.roles import COUNT, IGNORE, original_of
from bayesgrade_xl.questions import GUESSED, Case, Choice, Question


class Columns:
    """A gradebook's columns under a policy, with each open doubt taken as it is suggested."""

    def __init__(self, gradebook: Gradebook, policy: Policy, is_draft: bool = False) -> None:
        self.gradebook, self.policy, self.all = gradebook, policy, gradebook.columns
        self.namer, finder = ItemNamer(self.all), Finder(self.all)
        self.in_doubt = open_doubts(policy, self.all)
        self.roles = {
            at: role for name, role in policy.roles.items() for at in finder.matching(name)
        }
        self.roles |= {at: IGNORE for name in policy.ignore for at in finder.matching(name)}
        self.roles |= {at: doubt.role for at in self.in_doubt if (doubt := self.all[at].doubt)}
        given = finder.values(policy.points, lambda _: policy.place("points"), [])
        patterns = [
            x for name, each in policy.categories_or_all.items() for x in each.patterns(name)
        ]
        named = {at for name in (*patterns, *policy.points) for at in finder.named(name)}
        to_come = self._to_come() if is_draft else set()
        self.points: dict[int, float | None] = {
            at: given.get(at, 100.0 if x.points is None and x.holds == "percentages" else x.points)
            for at, x in enumerate(self.all)
            if self.roles.get(at) != IGNORE
            if at in named | to_come or (x.role is not Role.SUMMARY and x.looks_like_scores)
        }
        """Of each column that holds work. None where nothing states them."""

    def _to_come(self) -> set[int]:
        """Find the columns of work that has no scores yet, in a file that states no points."""
        with_points = {x.sheet for x in self.all if x.points and x.role is Role.ASSIGNMENT}
        series = {fold(stem_of(each.name)) for each in self.all if each.holds == "numbers"}
        found = set()
        for at, each in enumerate(self.all):
            is_in_series = fold(stem_of(each.name)) in series
            is_like_work = is_in_series or kind_of(each.name) or each.hinted_points
            if each.role is not Role.OPTIONAL or each.looks_like_scores:
                continue
            if each.stated_weight not in (None, 100) or (
                is_like_work and each.sheet not in with_points
            ):
                codes = np.unique(self.gradebook.cells[:, at]).tolist()
                texts = [self.gradebook.entries[code].text.strip() for code in codes]
                if is_in_series or all(is_usual(text) for text in texts if text):
                    found.add(at)
        return found

    def place(self, at: int) -> Place:
        """Return the cell of a column's heading."""
        grid, layout, *_ = self.gradebook.sheets[self.all[at].sheet]
        return grid.place(layout.header_row, self.all[at].position)

    def guesses(self) -> dict[int, tuple[float, str]]:
        """Return the likeliest points of the items that have none, with the evidence."""
        known = {at: each for at, each in self.points.items() if each is not None}
        wanted = [at for at in self.points if at not in known]
        found = suggested_points(self.gradebook, wanted, known) if wanted else {}
        for at in wanted:
            name = original_of(self.roles.get(at, ""))
            for original in Finder(self.all).named(name)[:1] if name else ():
                points = known.get(original) or found.get(original, found[at])[0]
                found[at] = points, f"it is a retake of {self.all[original].name}"
        return found


def open_questions(columns: Columns) -> Iterator[Question]:
    """Yield the open questions about sheets, rows, columns and points, the earliest first."""
    yield from columns.gradebook.questions
    if cases := _once_each([_about_column(columns, at) for at in columns.in_doubt]):
        text = f"How {'does this column' if len(cases) == 1 else 'do these columns'} count?"
        yield Question("column", text, cases)
    guesses = columns.guesses()
    if cases := _once_each([_about_points(columns, at, *guesses[at]) for at in guesses]):
        text = f"The file gives no points possible for: {listed([x.subject for x in cases])}."
        yield Question("points", f"{text} What is each out of?", cases)

    if cases := _once_each(list(_outdated_guesses(columns))):
        text = "The file now gives other points possible than were guessed. What is each out of?"
        yield Question("points", text, cases)


def _outdated_guesses(columns: Columns) -> Iterator[Case]:
    """Find the points that the policy still marks as guessed, and that the file now states."""
    policy, finder = columns.policy, Finder(columns.all)
    lines = policy.source.text.splitlines() if policy.points else []
    for name, guess in policy.points.items():
        line = policy.place("points", name).line
        is_guess = line and line <= len(lines) and f"# {GUESSED}" in lines[line - 1]
        for at in finder.named(name) if is_guess else ():
            if (stated := columns.all[at].points) is not None and stated != guess:
                evidence = f"the file says so; to keep {guess:g}, remove the comment beside it"
                yield Case.at(("points", name), name, columns.place(at), f"{stated:g}", evidence)


def _once_each(cases: Sequence[Case]) -> tuple[Case, ...]:
    """Columns that a policy cannot tell apart share one answer."""
    return tuple({fold(str(each.key[-1])): each for each in cases}.values())


def _about_column(columns: Columns, at: int) -> Case:
    column, role = columns.all[at], columns.roles[at]
    key, evidence = (
        ("roles", columns.namer.exactly(at)),
        column.doubt.evidence if column.doubt else "",
    )
    return Case.at(key, column.name, columns.place(at), role, evidence, [COUNT, IGNORE])


def _about_points(columns: Columns, at: int, points: float, evidence: str) -> Case:
    name = columns.namer.exactly(at)
    case = Case.at(
        ("points", name), columns.all[at].name, columns.place(at), f"{points:g}", evidence
    )
    return case._replace(choices=(Choice(IGNORE, {("roles", name): IGNORE}),), is_open_ended=True)


def about_words(columns: Columns) -> Iterator[Question]:
    """Yield the question about the usual words in score cells, such as `absent`."""
    gradebook, items = columns.gradebook, list(columns.points)
    known, cells = set(map(fold, columns.policy.words)), gradebook.cells[:, items]
    tally: Counter[str] = Counter()
    places: dict[str, Place] = {}
    codes, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
    for code, first, count in zip(codes.tolist(), firsts.tolist(), counts.tolist(), strict=True):
        entry = gradebook.entries[code]
        if entry.state is State.UNREADABLE and (word := fold(entry.text)) not in known:
            item = first % len(items)
            sheet = gradebook.sheets[columns.all[items[item]].sheet]
            places.setdefault(word, sheet.grid.whole)
            tally[word] += count
    cases = []
    for word, meaning in guess_meanings(tally).items():
        effect = "it then counts for nothing yet" if meaning == "pending" else "that is usual"
        evidence = f"{effect} ({counted(tally[word], 'cell')})"
        cases.append(Case.at(("words", word), word, places[word], meaning, evidence))
    if cases:
        text = "What do these words mean: points, a percentage, excused, blank or pending?"
        yield Question("words", text, tuple(cases))
