"""Categories within categories."""

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError, parse_policy

BOOK = """\
Student,ID,HW 1,HW 2,HW 3,Lab 1,Exam
Points Possible,,10,10,10,20,100
Ann,1,10,6,8,12,70
Bo,2,5,7,9,EX,50
"""
POLICY = """\
categories:
  Coursework:
    weight: 40
    categories:
      HW: {weight: 75, drop_lowest: 1}
      Lab: {weight: 25}
  Exam: {weight: 60}
"""


def test_an_empty_part_passes_its_weight_to_its_siblings_only(graded):
    results = graded(BOOK, POLICY)
    assert results.traditional.tolist() == [27 + 6 + 42, 32 + 30]
    coursework, _ = results.plan.tree.parts
    assert results.belief.of_group(coursework) == pytest.approx([82.5, 80])


def test_an_empty_parent_passes_its_weight_on(graded):
    assert graded(BOOK + "Cy,3,EX,EX,EX,EX,64\n", POLICY).traditional[2] == 64


def test_parts_without_weights_weigh_by_their_points(graded):
    policy = "categories: {Work: {weight: 40, categories: {HW: , Lab: }}, Exam: {weight: 60}}"
    assert graded(BOOK, policy).traditional.tolist() == [70.8, 58]  # 36 of 50, and 21 of 30


def test_a_parent_without_a_weight_weighs_by_its_points(graded):
    policy = "categories: {Work: {categories: {HW: {weight: 50}, Lab: {weight: 50}}}, Exam: }"
    assert graded(BOOK, policy).traditional[0] == 70  # 70% of 50 points, and 70 of 100


def test_a_bonus_within_a_parent_is_a_share_of_the_parent(graded):
    policy = POLICY.replace("weight: 75", "weight: 100").replace("25", "10, extra_credit: true")
    assert graded(BOOK, policy).traditional[0] == 80.4  # 0.4 * (90 + 6) + 42


def test_two_parents_can_have_parts_of_one_name(graded):
    policy = """\
categories:
  First: {weight: 50, categories: {Tasks: {items: "HW *"}}}
  Second: {weight: 50, categories: {Tasks: {items: Lab 1, weight: 50}, Exam: {weight: 50}}}
minimums: {category: Second / Tasks, score: 70, cap: F}
"""
    results = graded(BOOK, policy)
    assert [each.name for each in results.plan.categories][:2] == [
        "First / Tasks",
        "Second / Tasks",
    ]
    assert (results.traditional[0], results.official_letter[0]) == (72.5, "F")


def test_other_weightings_are_for_the_top_level(graded):
    results = graded(BOOK, POLICY + "weightings: {Steady: {Coursework: 80, Exam: 20}}")
    assert results.traditional.tolist() == [66 + 14, 64 + 10]


def test_a_parent_passes_on_its_floor(graded):
    policy = POLICY.replace("weight: 40", "weight: 40\n    floor: 70%")
    assert graded(BOOK, policy).traditional[0] == 27 + 7 + 42


def test_pooled_leaves_out_all_that_is_under_a_weight_of_0(graded):
    nested = POLICY.replace("40", "0").replace("60", "100") + "combine: pooled"
    alone = 'ignore: ["HW *", Lab 1]\ncombine: pooled'
    assert graded(BOOK, nested).estimate.tolist() == graded(BOOK, alone).estimate.tolist()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("75", "30", r"line 4: The weights within 'Coursework' add up to 55.*not of the course"),
        ("{weight: 25}", "", "line 6: 'Lab' has no weight"),
        ("weight: 40", "drop_highest: 1\n    weight: 40", "move 'drop_highest' to those"),
        ("weight: 40", "at_most: 100%\n    weight: 40", "move 'at_most' to those"),
        ("weight: 25", "wieght: 25", "line 6: 'wieght' is not a key here. Did you mean 'weight'"),
        ("60}", "60}\nweightings: {B: {HW: 50, Exam: 50}}", "'HW' is within 'Coursework'"),
    ],
)
def test_misuse_is_refused(old, new, message):
    with pytest.raises(BayesgradeError, match=message):
        parse_policy(POLICY.replace(old, new))


def test_a_problem_in_a_part_has_its_line(graded):
    with pytest.raises(BayesgradeError, match=r"line 6: 'Lab 9' matches no item"):
        graded(BOOK, POLICY.replace("weight: 25", "weight: 25, never_drop: Lab 9"))


def random_tree(random, leaves, share=1.0, depth=0):
    """Return nested categories as YAML, and add each leaf with its flattened weight."""
    entries = []
    cuts = np.sort(random.choice(np.arange(1, 100), random.integers(0, 3), replace=False))
    for weight in np.diff([0, *cuts, 100]).tolist():
        if depth < 3 and random.random() < 0.45:
            parts = random_tree(random, leaves, share * weight / 100, depth + 1)
            name = f"P{depth}x{len(leaves)}"
            entries.append(f"{name}: {{weight: {weight}, categories: {parts}}}")
            continue
        name = f"C{len(leaves)}x"
        extras = (
            "drop_lowest: 1",
            "within: equal",
            "full_credit: 80%",
            "sigma: 0.12",
            "kind: exam",
        )
        own = ", ".join(each for each in extras if random.random() < 0.3)
        leaves.append((name, share * weight, own))
        entries.append(f"{name}: {{weight: {weight}, {own}}}")
    return f"{{{', '.join(entries)}}}"


@pytest.mark.parametrize("seed", range(12))
def test_with_no_empty_category_it_is_its_flattened_twin(graded, seed):
    random, leaves = np.random.default_rng(seed), []
    nested = random_tree(random, leaves)
    flat = ", ".join(f"{name}: {{weight: {weight!r}, {own}}}" for name, weight, own in leaves)
    names = [f"{name} {number}" for name, *_ in leaves for number in (1, 2, 3)]
    points = random.integers(5, 50, len(names))
    scores = (random.uniform(0.2, 1.1, (8, len(names))) * points).round(1)
    rows = [
        ["ID", *names],
        ["Points Possible", *points],
        *([f"s{at}", *row] for at, row in enumerate(scores)),
    ]
    book = "".join(",".join(map(str, row)) + "\n" for row in rows)
    combine, estimator = random.choice(["weighted", "pooled"]), random.choice(["mean", "median"])
    rest = f"\ncombine: {combine}\nestimator: {estimator}"

    one, other = (graded(book, f"categories: {each}{rest}") for each in (nested, f"{{{flat}}}"))

    def figures(results):
        belief = results.belief
        return np.column_stack(
            [
                belief.traditional.grade,
                belief.estimate.grade,
                belief.sd,
                *belief.spread,
                results.running.estimate[:, -1],
            ]
        )

    assert figures(one) == pytest.approx(figures(other), abs=1e-6)
    assert one.official_letter == other.official_letter
