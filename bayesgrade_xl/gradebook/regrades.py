"""Settles the scores on which files disagree, by the policy's `prefer`, or else asks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bayesgrade_xl.errors import counted, listed
from bayesgrade_xl.gradebook.matching import described
from bayesgrade_xl.gradebook.model import Gradebook, State
from bayesgrade_xl.names import fold, matches
from bayesgrade_xl.policy import Policy
from bayesgrade_xl.questions import Case, Choice, Question

_KEY = ("prefer",)
_MOST_SHOWN = 12


class Disagreement(NamedTuple):
    """One student's score on one item, in a gradebook with the files' columns side by side."""

    student: int
    columns: tuple[int, ...]
    """Each that has a result for them."""
    earned: tuple[float, ...]
    """What each of those gives, in points."""
    clashes: Sequence[set[int]]
    """The pairs of them that differ."""


class Regrades:
    """The disagreements of several files."""

    def __init__(self, gradebook: Gradebook, policy: Policy) -> None:
        self._gradebook, self._prefer = gradebook, policy.prefer
        self._ranks = [self._rank(at) for at in range(len(gradebook.sheets))]
        self._names = [self._name(at) for at in range(len(gradebook.sheets))]
        self._is_export = [each.layout.lists_the_class for each in gradebook.sheets]
        self._open: list[str] = []
        self._settled: list[str] = []
        self._higher: Counter[int] = Counter()
        """For each file in an open disagreement, how often its score is the highest."""

    def winner(self, found: Disagreement) -> int:
        """Return the column that counts. While the question is open, the first stands in."""
        book, student = self._gradebook, found.student
        file_of = {at: book.columns[at].sheet for at in found.columns}
        entries = {at: book.entries[book.cells[student, at]] for at in found.columns}
        earned = dict(zip(found.columns, found.earned, strict=True))
        best = min(self._ranks[file] for file in file_of.values())
        first, *rivals = (at for at in found.columns if self._ranks[file_of[at]] == best)
        shown = " and ".join(f"{entries[x].text[:30]} in {self._names[file_of[x]]}" for x in earned)
        said = f"{described(book.students[student])} on {book.columns[first].name} has {shown}"
        if any(pair <= {first, *rivals} for pair in found.clashes):
            self._open.append(said)
            for at in (first, *rivals):
                self._higher[file_of[at]] += earned[at] == max(found.earned)
            return first
        # An excusal is no regrade, and the file that is preferred may have no way to record one.
        for at in found.columns:
            if entries[at].state is State.EXCUSED and self._is_export[file_of[at]]:
                first = at
                break
        self._settled.append(f"{said}, so {entries[first].text[:30]} counts")
        return first

    def warnings(self) -> list[str]:
        """Say which scores `prefer` has decided, or that it cannot decide any."""
        if self._prefer and min(self._ranks) == len(self._prefer):
            return [f"The policy's 'prefer' names none of the files: {listed(self._names)}."]
        if not self._settled:
            return []
        scores = counted(len(self._settled), "score")
        return [f"The files disagree on {scores}, which 'prefer' settles: {_some(self._settled)}."]

    def questions(self) -> tuple[Question, ...]:
        """Ask which file wins, if the policy leaves any score open."""
        if not self._open:
            return ()
        sheets = self._gradebook.sheets
        files = sorted(self._higher, key=lambda x: (-self._higher[x], not self._is_export[x]))
        choices = tuple(map(self._choice, files))
        evidence = (
            "it is the course's own record" if self._is_export[files[0]] else "it comes first"
        )
        if (higher := self._higher[files[0]]) > self._higher[files[1]]:
            evidence = f"it is higher in {higher:,} of them, and most regrades raise a score"
        case = Case("", sheets[files[0]].grid.whole, _KEY, choices[0], evidence, choices)
        text = f"The files disagree on {counted(len(self._open), 'score')}: {_some(self._open)}. "
        if self._prefer:
            text += f"The policy prefers {listed(self._prefer)}, which does not tell them apart. "
        return (Question("regrade", f"{text}Which file counts where they differ?", (case,)),)

    def _choice(self, file: int) -> Choice:
        """Put a file before those of its own rank, and keep the rest of the policy's list."""
        names = list(self._prefer)
        names.insert(self._ranks[file], self._names[file])
        if len(names) == 1:
            return Choice(names[0], {_KEY: names[0]})
        return Choice(f"[{', '.join(names)}]", {_KEY: names})

    def _name(self, file: int) -> str:
        """An LMS's name outlasts that of its export, which often has the date in it."""
        grid, layout, *_ = self._gradebook.sheets[file]
        others = [each for at, each in enumerate(self._gradebook.sheets) if at != file]
        if not layout.is_teachers and all(each.layout.lms != layout.lms for each in others):
            return layout.lms
        is_distinct = all(each.grid.path.name != grid.path.name for each in others)
        return grid.path.name if is_distinct else grid.path.as_posix()

    def _rank(self, file: int) -> int:
        grid, layout, *_ = self._gradebook.sheets[file]
        names = [fold(each) for each in (layout.lms, grid.path.name, grid.path.as_posix())]
        fits = [any(matches(fold(each), name) for name in names) for each in self._prefer]
        return fits.index(True) if any(fits) else len(fits)


def _some(said: Sequence[str]) -> str:
    more = f"; and {len(said) - _MOST_SHOWN:,} more" * (len(said) > _MOST_SHOWN)
    return "; ".join(said[:_MOST_SHOWN]) + more
