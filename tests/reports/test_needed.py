import pytest

from bayesgrade_xl.grading.needed import OUT_OF_REACH, needed_scores
from tests.reports.courses import AWKWARD, EVERY_RULE, SMALL, WEIGHTED


def test_the_needed_score_is_the_one_worked_out_by_hand(graded):
    needed = needed_scores(graded(SMALL, WEIGHTED))
    # Ada ends on 32 + 0.3 x (90 + final): a B from 70, and at best 89. Ben on 32.5 + 0.3 x final.
    assert (needed.to_keep[0], needed.to_rise[0], needed.best[0]) == (70, OUT_OF_REACH, 89)
    assert (needed.to_rise[1], needed.best[1]) == (92, 62.5)


def test_the_report_shows_it(graded, pages):
    rendered = pages(graded(SMALL, WEIGHTED))
    assert (
        "To reach A Out of reach To keep B 70% Full marks would give you 89.00 (B)"
        in rendered["a1"].text
    )
    assert "To reach D 92% Full marks" in rendered["b2"].text


def test_an_item_that_nobody_has_done_remains_even_if_it_counts_as_zero(graded):
    needed = needed_scores(graded(SMALL, WEIGHTED + "missing: zero"))
    # Ada has 59 for now, and 4% of the final's 30 points brings her to 60.
    assert (needed.to_rise[0], needed.best[0]) == (4, 89)


@pytest.mark.parametrize(
    "extra",
    ["", "official: higher\nround: 0", "combine: pooled", "estimator: {quantile: 0.3}"],
)
@pytest.mark.parametrize("minimum", ["category: Exams, score: 50", "item: Final, score: 83"])
def test_typing_in_the_needed_score_earns_the_letter_and_one_less_does_not(graded, extra, minimum):
    policy = EVERY_RULE.replace("category: Exams, score: 50", minimum) + extra
    policy = policy.replace("{Midterm: {add: 2}}", "{Final: {multiply: 1.1}}")
    policy = policy.replace(", expected: 4", "").replace("by: Retake", "by: Final")
    policy += "\nignore: Retake"
    results = graded(AWKWARD, policy)
    needed, lines = needed_scores(results), AWKWARD.splitlines()
    assert needed.applies.sum() == 6

    def letters_with(finals):
        typed = [f"{line}{final}" for line, final in zip(lines[2:], finals, strict=True)]
        return graded("\n".join(lines[:2] + typed), policy).official_letter

    for step, scores in enumerate([needed.to_keep, needed.to_rise]):
        enough, short = letters_with(scores.clip(0, 100)), letters_with((scores - 1).clip(0, 100))
        for row in needed.applies.nonzero()[0]:
            good = results.plan.letters[: needed.letter[row] - step + 1]
            assert (enough[row] in good) == (scores[row] != OUT_OF_REACH)
            assert (short[row] in good) == (scores[row] == 0)
