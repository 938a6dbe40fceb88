"""Counting against Canvas's own cases and an exhaustive search."""

import json
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from bayesgrade_xl import BayesgradeError, grade, write_results


def canvas_case(case, missing):
    header, points, cells, categories, ignored = [], [], [], {}, []
    for number, group in enumerate(case["groups"]):
        rules = {key: group[key] for key in ("drop_lowest", "drop_highest") if key in group}
        category = {"items": [], "never_drop": [], **rules}
        if case["weighted"]:
            category["weight"] = group["weight"]
        for item in group["items"]:
            name, state = f"Item {len(header)}", item.get("state")
            header.append(f"{name} ({len(header) + 900})")
            points.append("" if item["points"] is None else str(item["points"]))
            score = "" if item["score"] is None else str(item["score"])
            cells.append({"excused": "EX", "not_assigned": "N/A"}.get(state, score))
            (ignored if state == "omitted" else category["items"]).append(name)
            category["never_drop"] += [name] * item.get("never_drop", False)
        categories[f"Group {number}"] = category
    rows = [
        ["Student", "ID", "Section", *header],
        ["    Points Possible", "", "", *points],
        ["Ada", "1", "A", *cells],
    ]
    policy = {"missing": missing, "categories": categories, "ignore": ignored}
    policy["total_weight"] = sum(group.get("weight", 0) for group in case["groups"])
    return "\n".join(map(",".join, rows)), json.dumps(policy)


def test_canvas_cases_agree_to_the_cent(graded, outside_data):
    text = (outside_data / "canvas-calculator-cases.json").read_text(encoding="utf-8")
    ours, theirs = {}, {}
    for case in json.loads(text)["cases"]:
        items = [item for group in case["groups"] for item in group["items"]]
        # An export holds unposted scores like any other, so only the Unposted totals apply.
        prefix = "unposted_" * any(item.get("state") == "unposted" for item in items)
        for total, missing in (("current", "skip"), ("final", "zero")):
            if items and prefix + total in case["expected"]:
                figure = graded(*canvas_case(case, missing)).traditional[0]
                ours[case["name"], total] = None if np.isnan(figure) else figure
                theirs[case["name"], total] = case["expected"][prefix + total]
    assert len(theirs) > 80
    assert ours == theirs


def test_every_real_course_grades_under_its_policy(outside_data):
    courses = sorted((outside_data / "courses").glob("*.csv"))
    assert courses
    for path in courses:
        results = grade(path, path.with_suffix(".yaml"))
        assert ((results.estimate >= 0) & (results.estimate <= 110)).all(), path.name
        assert (write_results(results, reports=False) / path.name).exists()


def exhaustive(items, protected, drops, choose):
    free = [at for at in items if at not in protected]
    subsets = (
        {at: items[at] for at in (*kept, *(items.keys() & protected))}
        for kept in combinations(free, len(free) - drops)
    )

    def merit(subset):
        earned, possible = map(sum, zip(*subset.values(), strict=True))
        return choose * Fraction(earned, possible), possible

    return max((each for each in subsets if any(points for _, points in each.values())), key=merit)


@pytest.mark.parametrize("seed", range(25))
def test_drops_keep_the_best_subset_and_then_the_most_points(graded, seed):
    rng = random.Random(seed)
    points = [10, *(rng.choice([0, 5, 10, 10, 20, 100]) for _ in range(rng.randint(3, 7)))]
    protected = set(rng.sample(range(len(points)), rng.randint(0, 1)))
    rule, drops = rng.choice(["drop_lowest", "drop_lowest", "drop_highest"]), rng.randint(1, 2)
    scores = [[rng.choice([0, p, rng.randint(0, p or 3)]) for p in points] for _ in range(40)]
    rows = [["Student", *(f"T{at}" for at in range(len(points)))], ["Points Possible", *points]]
    rows += [[f"S{number}", *row] for number, row in enumerate(scores)]
    policy = f"categories: {{T: {{{rule}: {drops}, never_drop: {[f'T{at}' for at in protected]}}}}}"
    totals = graded("\n".join(",".join(map(str, row)) for row in rows), policy).belief.totals
    for student, row in enumerate(scores):
        items = dict(enumerate(zip(row, points, strict=True)))
        best = exhaustive(items, protected, drops, 1 if rule == "drop_lowest" else -1)
        expected = tuple(map(sum, zip(*best.values(), strict=True)))
        assert (totals.earned[student, 0], totals.possible[student, 0]) == expected


def test_a_bonus_never_costs_a_student_the_whole_category(graded):
    results = graded(
        "Student,T1,T2\nPoints Possible,10,0\nAda,9,2", "categories: {T: {drop_lowest: 1}}"
    )
    assert (results.traditional[0], results.belief.totals.n[0, 0]) == (90, 1)


def test_a_student_with_nothing_counted_has_no_grade(graded):
    results = graded("Student,A,B\nPoints Possible,10,0\nAda,EX,3\nBo,5,")
    assert np.isnan([results.traditional[0], results.estimate[0], results.belief.sd[0]]).all()
    assert results.letter == [None, "F"]


def test_zero_point_bonus_adds_to_both_grades_in_a_total_points_course(graded):
    results = graded(
        "Student,HW,Bonus\nPoints Possible,50,0\nAda,35,2\nBo,35,0", "categories: {HW: , Bonus: }"
    )
    assert results.traditional.tolist() == [74, 70]
    assert results.estimate[0] - results.estimate[1] == pytest.approx(4)


@pytest.mark.parametrize(
    ("within", "expected"),
    [("points", 55), ("equal", 75), ("{T1: 20, T2: 80}", 60), ("{T1: 0, T2: 1}", 50)],
)
def test_within_says_how_items_weigh(graded, within, expected):
    book = "Student,T1,T2\nPoints Possible,10,90\nAda,10,45"
    assert graded(book, f"categories: {{T: {{within: {within}}}}}").traditional == [expected]


def test_a_category_weighs_by_its_counted_points_whatever_within_says(graded):
    book = "Student,HW,Q1,Q2,Q3\nPoints Possible,100,10,30,190\nAda,100,0,30,"
    results = graded(book, "categories: {HW: , Q: {within: equal}}")
    assert results.traditional == [round(100 * (100 + 0.5 * 40) / 140, 2)]
    assert results.running.traditional[0, -1] == pytest.approx(100 * 120 / 140)


def marked(*sections):
    spelt = {"_": "", "x": "EX", "p": "Needs Grading", "9": "9"}
    rows = [
        f"S{section}{number},{section},10,{spelt[cell]}"
        for section, cells in zip("AB", sections, strict=False)
        for number, cell in enumerate(cells)
    ]
    return "\n".join(["Student,Section,First,Second", "Points Possible,,10,10", *rows])


@pytest.mark.parametrize(
    ("sections", "zeroed"),
    [
        (["99999999__"], 2),
        (["9999999___"], 0),
        (["99_"], 1),
        (["9_"], 0),
        (["9999999x__"], 0),
        (["9999_", "_____"], 1),
        (["9" * 40 + "_", "9____"], 1),
        (["9" * 40, "9___"], 3),
        (["9999p"], 0),
    ],
)
def test_auto_counts_a_blank_only_once_the_item_is_plainly_marked(graded, sections, zeroed):
    assert (graded(marked(*sections)).traditional == 50).sum() == zeroed


@pytest.mark.parametrize(
    ("policy", "final", "expected"),
    [
        ("missing: zero", False, 50),
        ("missing: zero\nopen: Second", False, 100),
        ("missing: skip\nclosed: [Second]", False, 50),
        ("missing: skip\nopen: Second", True, 50),
    ],
)
def test_open_closed_and_final_overrule_missing(graded, policy, final, expected):
    results = graded(marked("9__"), policy, final=final)
    assert results.traditional[1] == expected
    assert results.provisional == (expected == 100) == any("Second" in w for w in results.warnings)


def test_pending_work_is_never_a_zero_and_stops_final_grades(graded):
    assert graded(marked("9p"), "missing: zero").traditional[1] == 100
    with pytest.raises(BayesgradeError, match=r"cell D4 \(SA1, Second\): Handed in but not marked"):
        graded(marked("9p"), final=True)
