from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from bayesgrade_xl.growth.planning import plan_support
from tests.growth.studies import study_of

MARGINS = np.array([-40.0, -22, -12, -5, -1, 4, 15, 30])
SD = np.array([10.0, 14, 6, 10, 20, 5, 10, 10])
LATEST = [1, 5, 2, 3, 4, 6, 7, 8]


def planned(seats="3", more="", margins=MARGINS):
    rows = [(f"s{n}", "NS"[n % 2], "", t, "LW", s) for n, s in enumerate(LATEST) for t in (1, 4)]
    support = f"support: {{seats: {seats}, effect: {{mean: 0.5}}, objective: shortfall, {more}}}"
    study = study_of(rows, "benchmark: {measure: LW, score: 0}", support)
    return plan_support(study, study.settings.support, margins, SD, np.full(8, 12.0))


def seated(seats):
    return np.flatnonzero(seats).tolist()


def test_each_objective_is_the_best_of_all_ways_to_fill_the_seats():
    scores = [[stats.norm(m + e, sd) for m, sd in zip(MARGINS, SD, strict=True)] for e in (0, 6)]
    reach = np.array([[each.sf(0) for each in row] for row in scores])
    short = np.array([[each.expect(lambda y: -y, ub=0) for each in row] for row in scores])
    ways = [(np.isin(range(8), way).astype(int), range(8)) for way in combinations(range(8), 3)]
    outcomes = planned().outcomes
    assert outcomes["benchmark"].reaching == pytest.approx(max(reach[way].sum() for way in ways))
    assert outcomes["shortfall"].shortfall == pytest.approx(min(short[way].sum() for way in ways))


def test_the_most_over_the_benchmark_passes_over_the_weakest_unless_seats_are_reserved():
    outcomes = planned(more="reserved: 33%").outcomes
    assert seated(outcomes["benchmark"].seats) == [2, 3, 5]
    assert seated(outcomes["reserved"].seats) == [0, 3, 5]
    assert seated(outcomes["cut_score"].seats) == [0, 2, 3]


@pytest.mark.parametrize(
    ("seats", "more", "expected"),
    [
        ("1", "per: school", [0, 1]),
        ("{s: 2}", "", [1, 3]),
        ("0", "", []),
        ("99", "", list(range(8))),
    ],
)
def test_seats_come_from_each_childs_own_pool(seats, more, expected):
    assert seated(planned(seats, more).seats) == expected


def test_a_child_who_has_the_last_score_leaves_the_seat_to_the_next_in_line():
    # A seat adds 6 points. The expected shortfall is sd * L(-margin / sd), with L(z) = pdf(z) +
    # z * cdf(z), so from tables it falls by 6.00 for child 0, by 14 * (1.5962 - 1.2059) = 5.46 for
    # child 1, by 6 * (2.0085 - 1.0833) = 5.55 for child 2, and by less than 4 for the others.
    assert seated(planned("1").seats) == [0]
    plan = planned("1", margins=np.append(np.nan, MARGINS[1:]))
    assert seated(plan.seats) == [2]
    gain = plan.outcomes["none"].shortfall - plan.outcomes["shortfall"].shortfall
    assert gain == pytest.approx(5.551, abs=0.001)
    assert plan.queue[:2].tolist() == [2, 1]
    assert not any(outcome.seats[0] for outcome in plan.outcomes.values())
