"""Dropping the scores whose loss helps most."""

import random
from fractions import Fraction
from itertools import combinations

import pytest

from tests.rules.small_course import BOOK, WEIGHTED, said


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


def test_keep_best_drops_the_rest(graded):
    results = graded(BOOK, WEIGHTED.replace("weight: 20", "weight: 20, keep_best: 1"))
    assert results.traditional[0] == 20 + 15 + 45
    assert said(results) == [("HW 2", "Dropped."), ("HW 3", "Dropped.")]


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


@pytest.mark.parametrize("labs", ["Lab 1,Lab 2", "Lab 2,Lab 1"])
@pytest.mark.parametrize("drop", ["drop_lowest", "drop_highest"])
def test_a_tie_among_items_of_equal_weight_keeps_more_points(graded, labs, drop):
    book = f"ID,{labs},Final\nPoints Possible,20,10,10\n1,10,5,10\n"
    policy = f"categories: {{Lab: {{within: equal, {drop}: 1}}, Final: }}"
    assert graded(book, policy).traditional == 66.67
