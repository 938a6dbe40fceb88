"""Invented classes whose truth is known."""

import numpy as np

NAMES = [*(f"HW {n}" for n in range(1, 5)), "Exam 1", *(f"HW {n}" for n in range(5, 9)), "Exam 2"]
CATEGORIES = "categories:\n  HW: {weight: 50}\n  Exam: {weight: 50, kind: exam}\n"
POLICY = f"official: traditional\nmissing: zero\nforecast: true\n{CATEGORIES}"


def scores_of(students=40, seed=0, exam_gap=8, leaving=0.0):
    """Return percentages, students by NAMES, with NaN for missed work."""
    random = np.random.default_rng(seed)
    scores = random.normal(78, 10, (students, 1)) + random.normal(0, 7, (students, len(NAMES)))
    scores[:, [4, 9]] -= exam_gap
    scores = scores.clip(5, 100).round()
    scores[(random.random(scores.shape) < leaving).cumsum(axis=1) > 0] = np.nan
    return scores


def as_csv(scores, seen=None, names=NAMES, ids=None, cells=None, sections=None):
    """Write the first `seen` items. `cells` maps (student, item) to text of its own."""
    lines = [["Student", "Section", *names], ["Points Possible", "", *["100"] * len(names)]]
    for row, values in enumerate(scores):
        texts = ["" if v != v or at >= (seen or 999) else f"{v:g}" for at, v in enumerate(values)]
        texts = [(cells or {}).get((row, at), text) for at, text in enumerate(texts)]
        section = "" if sections is None else sections[row]
        lines.append([f"S{row if ids is None else ids[row]}", section, *texts])
    return "\n".join(map(",".join, lines)) + "\n"


def totals(scores):
    """The traditional grade under POLICY, worked out without the product."""
    filled = np.nan_to_num(scores)
    return (np.delete(filled, [4, 9], axis=1).mean(axis=1) + filled[:, [4, 9]].mean(axis=1)) / 2
