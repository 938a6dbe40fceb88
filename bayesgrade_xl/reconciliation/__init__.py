"""Compares the traditional grade with the LMS's total, and explains each difference.

The gap is split in two by a recount, which applies only the policy's items, drops and weights to
the file's scores. If the recount is not the LMS's total, those rules differ. If it is not our
grade, the cause is blanks, adjustments or a rule that no LMS has.
"""

from collections.abc import Sequence
from functools import cached_property

from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import find_totals
from bayesgrade_xl.reconciliation.explaining import Difference, Explainer
from bayesgrade_xl.reconciliation.figures import Figures

_MOST_IN_NOTICES = 5


class Reconciliation(Figures):
    """The comparison for one class, in words."""

    @property
    def summary(self) -> str:
        """Say for how many students the grades agree."""
        total, lms = int(self.compared.sum()), self.totals.lms
        ours = "The traditional grade" + " of the whole course" * bool(self.results.plan.terms)
        text = f"{ours} matches {self.totals.title} for {total - len(self.differing):,} of "
        text += f"{counted(total, 'student')}."
        if self.all_agree:
            return text
        if misfits := int((~self.fitting[self.differing]).sum()):
            if self.totals.heading:
                return text
            text += f" For {misfits:,}, the policy's items, drops or weights are not {lms}'s."
            return f"{text} A policy can be drafted from the export."
        return f"{text} The others differ only through blanks, adjustments or the policy's rules."

    def differences(self, most: int | None = None) -> list[Difference]:
        """Explain each difference, or the `most` largest."""
        return self.explain(self.differing[:most].tolist())

    def explain(self, students: Sequence[int]) -> list[Difference]:
        """Return some students' figures, and the causes of each gap."""
        return list(map(Explainer(self).explain, students)) if students else []

    @cached_property
    def notices(self) -> tuple[str, ...]:
        """The summary and the largest differences; nothing if there are none."""
        if self.all_agree:
            return ()
        notices = [self.summary, *map(str, self.differences(_MOST_IN_NOTICES))]
        if (more := len(self.differing) - _MOST_IN_NOTICES) > 0:
            notices.append(f"A check of the policy explains {counted(more, 'more difference')}.")
        return tuple(notices)


def reconcile(results: Results) -> Reconciliation | None:
    """Compare a graded class with its LMS. Return None if the export shows no course totals.

    The LMS's total is of all its items, so one term's results are compared as the whole course.
    """
    totals = find_totals(results.gradebook)
    reconciliation = None if totals is None else Reconciliation(results.whole, totals)
    return reconciliation if reconciliation and reconciliation.compared.any() else None
