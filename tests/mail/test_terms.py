"""Each term's report is owed once, whatever was sent for the other terms."""

from pathlib import Path

from tests.mail.conftest import ANA, BEN, EVERYONE

YEAR = """\
Student,ID,Email,Q1 Test,Q2 Test
Points Possible,,,100,100
Ana Ruiz,001,ana@example.edu,91,{}
Ben Cole,002,ben@example.edu,72,{}
Cy Dorn,003,cy@example.edu,63,{}
"""
POLICY = 'terms: {Q1: {items: "Q1 *", weight: 50}, Q2: {items: "Q2 *", weight: 50}}'
AUTUMN, WINTER = YEAR.format("", "", ""), YEAR.format(91, 72, 63)


def test_the_next_term_is_news_even_with_the_same_grades(mailed):
    assert mailed(AUTUMN, POLICY, term="Q1", final=True) == EVERYONE
    assert mailed(WINTER, POLICY, term="Q2", final=True) == EVERYONE
    assert mailed(WINTER, POLICY, final=True) == EVERYONE
    for term in ("Q1", "Q2", None):
        assert mailed(WINTER, POLICY, term=term, final=True) == []


def test_a_correction_is_sent_for_its_own_term_alone(mailed, send, server):
    mailed(AUTUMN, POLICY, term="Q1")
    mailed(WINTER, POLICY, term="Q2")
    assert (send("grades-Q1-bayes").exit_code, server.take()) == (0, [])
    corrected = WINTER.replace("91,91", "95,91")
    assert mailed(corrected, POLICY, term="Q2") == []
    assert mailed(corrected, POLICY, term="Q1") == [ANA]


def test_a_decision_that_is_lost_between_terms_holds_the_report(mailed):
    Path("a.yaml").write_text("- {student: 002, withdrawn: true}", encoding="utf-8")
    mailed(AUTUMN, POLICY, term="Q1", adjustments="a.yaml")
    assert BEN not in mailed(WINTER, POLICY, term="Q2")


def test_a_student_who_joined_later_gets_no_report_on_an_earlier_term(mailed):
    joined = WINTER.replace("72,72", "N/A,72")
    assert mailed(joined, POLICY, term="Q1", final=True) == sorted({*EVERYONE} - {BEN})
    assert mailed(joined, POLICY, term="Q2") == EVERYONE


def test_a_report_that_was_sent_is_corrected_if_the_whole_term_is_then_excused(mailed):
    mailed(WINTER, POLICY, term="Q1")
    assert mailed(WINTER.replace("72,72", "EX,72"), POLICY, term="Q1") == [BEN]


def test_a_student_who_left_in_the_second_term_still_gets_the_first_ones_report(mailed):
    Path("a.yaml").write_text("- {student: 002, withdrawn: true, term: Q2}", encoding="utf-8")
    assert BEN not in mailed(WINTER, POLICY, term="Q2", adjustments="a.yaml")
    assert mailed(WINTER, POLICY, term="Q1", adjustments="a.yaml") == EVERYONE
