"""Binding a policy to a gradebook's columns."""

import pytest

from bayesgrade_xl import BayesgradeError, describe_plan

BOOK = """Student,HW 1,hw  2,HW notes,Quiz [A],Roll Call,Final
Points Possible,10,10,,20,100,100
Ada,9,7,see me,15,oops,80
"""
POLICY = """ignore: Roll*
categories:
  HW: {}
  Tests: {items: ["quiz [a]", Final]}
"""


def members(results):
    plan = results.plan
    return {each.name: [plan.items[at].name for at in each.items] for each in plan.categories}


def test_names_match_whatever_their_case_and_unread_columns_raise_nothing(graded):
    results = graded(BOOK, POLICY)
    assert [len(names) for names in members(results).values()] == [2, 2]
    assert results.traditional == [round(100 * 111 / 140, 2)]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (
            "categories: {HW: }",
            "line 1: These columns are in no category: Quiz [A], Roll Call, Final.",
        ),
        (
            POLICY + "  Last: {items: Final}",
            "'Final' is in more than one category: Tests and Last.",
        ),
        (
            POLICY.replace("Final", "Fnial"),
            "line 4: 'Fnial' matches no item. Did you mean 'Final'?",
        ),
        (POLICY + "  Labs: {}", "line 5: 'Labs*' matches no item."),
        (POLICY + "closed: [HW 7]", "line 5: 'HW 7' matches no item."),
        (POLICY + "open: Final\nclosed: F*", "both open and closed: Final."),
        (POLICY.replace("{}", "{within: {HW 1: 1}}"), "'within' gives no weight for:"),
        (
            POLICY.replace("{}", "{within: equal}") + "points: {HW 1: 0}",
            "no points to take a share of: HW 1.",
        ),
        (POLICY.replace("{}", "{drop_lowest: 25, expected: 20}"), "'HW' drops 25 of 20"),
        (POLICY + "points: {HW 1: 2}", "cell B3 (Ada, HW 1): 9 out of 2 is outside 0% to 150%."),
        ("", "cell F3 (Ada, Roll Call): 'oops' is not a score."),
    ],
)
def test_a_misfit_is_reported_with_its_place(graded, policy, message):
    with pytest.raises(BayesgradeError) as error:
        graded(BOOK, policy)
    assert message in str(error.value)


def test_a_column_of_scores_without_points_is_not_passed_over(graded):
    with pytest.raises(BayesgradeError, match="no points possible for: HW 2"):
        graded("Student,HW 1,HW 2\nPoints Possible,10,\nAda,9,7", "categories: {HW: }")


def test_the_policy_can_give_points_and_the_meaning_of_words(graded):
    policy = 'points: {"HW *": 10, HW 3: 20}\nwords: {absent: 0, B+: 88%, sick: excused}'
    assert graded("Student,HW 1,HW 2,HW 3,HW 4\nAda,80%,Absent, b+,sick", policy).traditional == [
        64
    ]


def test_expected_items_are_planned_but_change_no_grade(graded):
    policy = """missing: zero
categories:
  HW: {weight: 40, expected: 3, within: equal}
  Exams: {items: [Midterm, Final], weight: 40, expected: 2, within: {Midterm: 40, Final: 60}}
  Project: {weight: 20, expected: 1}
"""
    results = graded("Student,HW 1,Midterm\nPoints Possible,10,50\nAda,9,35", policy)
    assert members(results) == {
        "HW": ["HW 1", "HW 2", "HW 3"],
        "Exams": ["Midterm", "Final"],
        "Project": ["Project 1"],
    }
    midterm, final = results.plan.possible[list(results.plan.categories[1].items)]
    assert final / midterm == pytest.approx(60 / 40)
    assert (results.traditional[0], results.provisional) == (80, True)


def test_weights_may_be_fractions_of_one(graded):
    policy = "categories: {A: {weight: 0.25}, B: {weight: 0.75}}"
    assert graded("Student,A,B\nPoints Possible,10,10\nAda,10,6", policy).traditional == [70]


def test_check_shows_the_pull_of_the_prior_and_the_lift_near_the_ceiling(graded):
    policy = "sigma: 0.15\ncategories: {HW: {expected: 40}}"
    lines = describe_plan(graded("Student,HW 1\nPoints Possible,10\nAda,9", policy)).splitlines()
    now, end = (
        [round(float(x)) for x in line.split()[-6:]]
        for line in lines
        if line.startswith("  Estimate ")
    )
    assert (now[-1], end[3]) == (88, 97)


def test_check_shows_each_categorys_share_of_pooled_evidence(graded):
    policy = (
        "combine: pooled\ncategories: {A: {weight: 80, sigma: 0.2}, B: {weight: 20, sigma: 0.1}}"
    )
    text = describe_plan(graded("Student,A,B\nPoints Possible,10,10\nAda,10,6", policy))
    assert text.splitlines()[-2].split() == ["A", "80%", "20.0%", "20.0%"]


@pytest.mark.parametrize("rule", ["drop_highest", "drop_lowest"])
def test_check_points_out_where_a_higher_score_can_lower_a_grade(graded, rule):
    results = graded(
        "Student,A1,A2,B\nPoints Possible,10,20,10\nAda,10,6,5",
        f"categories: {{A: {{{rule}: 1}}, B: }}",
    )
    assert "can lower the grade" in results.warnings[0]
