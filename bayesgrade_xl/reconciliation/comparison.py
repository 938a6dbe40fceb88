"""Compares the traditional grade with the totals that the LMS put in its export."""

from functools import cached_property

from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.lms import find_totals
from bayesgrade_xl.reconciliation.differences import Difference, Explainer
from bayesgrade_xl.reconciliation.figures import Figures

_MOST_IN_NOTICES = 5


class Reconciliation(Figures):
    """The comparison for one class, in words."""

    @property
    def all_agree(self) -> bool:
        """Whether every student's traditional grade is one of the LMS's totals."""
        return not len(self.differing)

    @property
    def summary(self) -> str:
        """Say for how many students the grades agree."""
        total, lms = int(self.compared.sum()), self.totals.lms
        text = f"The traditional grade matches {lms} for {total - len(self.differing):,} of "
        text += f"{counted(total, 'student')}."
        if self.all_agree:
            return text
        if misfits := int((~self.fitting[self.differing]).sum()):
            return (
                f"{text} For {misfits:,}, the policy's items, drops or weights are not {lms}'s. "
                "A policy can be drafted from the export."
            )
        return f"{text} The others differ only through blanks, adjustments or the policy's rules."

    def differences(self, most: int | None = None) -> list[Difference]:
        """Explain each difference, or the `most` largest."""
        if self.all_agree:
            return []
        return list(map(Explainer(self).explain, self.differing[:most].tolist()))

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
    """Compare a graded class with its LMS. Return None if the export shows no course totals."""
    totals = find_totals(results.gradebook)
    reconciliation = None if totals is None else Reconciliation(results, totals)
    return reconciliation if reconciliation and reconciliation.compared.any() else None
