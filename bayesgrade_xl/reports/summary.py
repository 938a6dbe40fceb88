"""The few lines about the class with which a run ends."""

from collections import Counter

import numpy as np

from bayesgrade_xl.errors import counted
from bayesgrade_xl.grading import Results
from bayesgrade_xl.render.text_tables import figure, table

OFFICIAL_NAMES = {
    "bayes": "the Bayesian estimate",
    "traditional": "the traditional grade",
    "higher": "the higher of the traditional grade and the Bayesian estimate",
}


def class_summary(results: Results) -> str:
    """Return the class's grades in brief."""
    plan, graded = results.plan, ~np.isnan(results.traditional)
    items = counted(int(plan.has_column.sum()), "item")
    lines = [f"{plan.course}: {counted(len(graded), 'student')}, {items}."]
    if graded.any():
        rows = [["", "Lowest", "Mean", "Highest"]]
        for title, grades in (
            ("Traditional", results.traditional),
            ("Bayes Estimate", results.estimate),
        ):
            figures = (grades[graded].min(), grades[graded].mean(), grades[graded].max())
            rows.append([title, *(figure(each, plan.policy.round) for each in figures)])
        tallied = Counter(results.official_letter)
        letters = ", ".join(
            f"{letter} {tallied[letter]}" for letter in plan.letters_and_marks if tallied[letter]
        )
        differ = sum(
            a != b for a, b in zip(results.letter, results.traditional_letter, strict=True)
        )
        lines += [
            *table(rows),
            f"The official grade is {OFFICIAL_NAMES[plan.policy.official]}.",
            f"Letters: {letters}.",
            f"The two figures give different letters to {counted(differ, 'student')}.",
        ]
    if withdrawn := int((~results.enrolled).sum()):
        lines.append(f"Withdrawn: {counted(withdrawn, 'student')}.")
    if waiting := int((np.isnan(results.official) & results.enrolled).sum()):
        lines.append(f"No grade, as nothing counts yet: {counted(waiting, 'student')}.")
    return "\n".join(lines)
