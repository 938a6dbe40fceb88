import pytest

from bayesgrade_xl import BayesgradeError
from bayesgrade_xl.growth.model.scale_check import check_scale
from tests.growth.simulate_study import simulate
from tests.growth.studies import season, study_of


def test_an_occasion_that_shares_no_measure_is_refused_with_what_would_link_it():
    with pytest.raises(BayesgradeError) as raised:
        check_scale(study_of(simulate(40, design="broken")[0]))
    (problem,) = raised.value.problems
    assert problem.problem.startswith("Cut off from the scale: spring.")
    assert "one of ISF, LNF, PV at spring" in problem.fix


def test_an_occasion_in_the_future_is_not_cut_off():
    rows = [row for row in simulate(40, design="broken")[0] if season(row[3]) != "spring"]
    links, _ = check_scale(study_of(rows))
    assert {(link.earlier, link.later, link.is_bridge) for link in links} == {
        ("fall", "winter", False)
    }


def test_a_chain_links_occasions_and_counts_who_carries_it():
    rows = simulate(40, design="chained", missing=0)[0]
    rows = [
        row for row in rows if (row[4], season(row[3])) != ("NWF", "spring") or row[0] <= "S00012"
    ]
    links, notes = check_scale(study_of(rows))
    assert links == (("LNF", "fall", "winter", 40, True), ("NWF", "winter", "spring", 12, True))
    assert len(notes) == 1
    assert "only 12 of" in notes[0]


@pytest.mark.parametrize(
    ("change", "line", "said"),
    [
        (lambda row: row if season(row[3]) == "fall" else None, "", "Only fall has scores"),
        (lambda row: (*row[:5], 7) if row[4] == "PV" else row, "", "PV does not differ"),
        (
            lambda row: (*row[:5], -row[5]) if row[4] == "LNF" else row,
            "",
            "higher on LNF score lower",
        ),
        (lambda row: row, "standardise_at: fall", "Not every measure has scores at 'fall'"),
        (lambda row: row, "benchmark: {measure: ORF, score: 9}", "No table has a score on 'ORF'"),
    ],
)
def test_a_study_that_cannot_be_fitted_says_why(change, line, said):
    with pytest.raises(BayesgradeError, match=said):
        check_scale(study_of(filter(None, map(change, simulate(150)[0])), line))
