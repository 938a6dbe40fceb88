"""Each cause, on cases worked by hand. Ana starts at 0.4 * 70 + 0.6 * 90 = 82."""

import pytest

from bayesgrade_xl import compare
from tests.changes.conftest import CLASS, POLICY, causes, texts

MARKED = CLASS.replace("8,,90", "8,4,90").replace("6,,70", "6,8,70").replace("10,,60", "10,9,60")
DROPPING = POLICY.replace("weight: 40", "weight: 40, drop_lowest: 1")
LATE = """\
Name,SID,Email,HW 1,HW 1 - Max Points,HW 1 - Submission Time,HW 1 - Lateness (H:M:S)
Ana Ruiz,1,ana@example.edu,80,100,2026-10-10 18:00:00 +0000,30:00:00
Ben Cole,2,ben@example.edu,70,100,2026-10-09 11:00:00 +0000,00:00:00
"""
PLAIN = "official: traditional\n"
LATE_RULE = PLAIN + 'late: {items: "HW *", per_day: 10%}'


def test_nothing_changed(changes):
    found = changes({}, {})
    assert [(each.move.has_moved, each.move.causes) for each in found.students] == [(False, [])] * 3


def test_a_new_score_and_a_regrade_come_largest_first(changes):
    found = changes({}, {"gradebook": MARKED.replace("4,90", "4,80")})
    assert causes(found) == [("Exam", -6), ("HW 3", -4)]
    assert texts(found) == [
        "Exam was regraded from 90 to 80 of 100.",
        "HW 3 has a new score: 4 of 10.",
    ]
    move = found.students[0].move
    assert (str(move.before), str(move.after), move.shown) == ("82.00 (B-)", "72.00 (C-)", "-10.00")


def test_a_blank_closes_when_the_others_are_marked(changes):
    found = changes({}, {"gradebook": MARKED.replace("8,4,90", "8,,90")})
    assert causes(found) == [("HW 3", -9.33)]  # 0.4 * (14/30 - 14/20)
    assert texts(found) == ["HW 3 has no score, and now counts as 0."]


def test_a_different_drop_is_a_cause_of_its_own(changes):
    found = changes({"policy": DROPPING}, {"policy": DROPPING, "gradebook": MARKED})
    # With HW 1 still dropped, 8/10 falls to 12/20. Dropping HW 3 in its place gives 14/20.
    assert causes(found) == [("HW 3", -8), ("HW 3", 4)]
    assert texts(found)[1] == "HW 3 is now dropped, and HW 1 counts again."


def test_a_regrade_of_the_dropped_score_is_told_although_it_moves_nothing(changes):
    regraded = CLASS.replace("001,6", "001,7")
    found = changes({"policy": DROPPING}, {"policy": DROPPING, "gradebook": regraded})
    assert causes(found) == [("HW 1", 0)]
    assert texts(found) == ["HW 1 was regraded from 6 to 7 of 10. It is dropped."]


@pytest.mark.parametrize(
    ("entry", "item", "change", "text"),
    [
        ("excuse: HW 1", "HW 1", 4, "HW 1 is now excused, so it is left out. It was 6 of 10."),
        ("scores: {HW 1: 9}", "HW 1", 6, "The instructor changed HW 1 from 6 to 9 of 10."),
        ("letter: I", None, 0, "The instructor set the letter to I."),
    ],
)
def test_an_adjustment_and_its_undoing(changes, entry, item, change, text):
    adjusted = {"adjustments": f'- {{student: "001", {entry}, reason: Private words}}'}
    found = changes({}, adjusted)
    assert (causes(found), texts(found)) == ([(item, change)], [text])
    assert causes(compare("new", "old")) == [(item, -change)]


def test_each_key_of_the_policy_is_a_cause_with_no_item(changes):
    policy = POLICY.replace("40", "50").replace("60", "50") + "curves: {Exam: {add: 6}}"
    found = changes({}, {"policy": policy})
    assert causes(found) == [(None, 3), (None, -2)]
    assert texts(found) == [
        "The grading policy changed. Each marked score on Exam is raised by 6 points.",
        "The grading policy changed. The weight of Homework went from 40% to 50%. "
        "The weight of Exams went from 60% to 50%.",
    ]


def test_a_policy_that_only_makes_room_for_a_new_item_is_no_cause(changes):
    book = "Student,ID,Exam\nPoints Possible,,100\nAna,1,90\nBen,2,70\n"
    more = "Student,ID,Exam,Final\nPoints Possible,,100,100\nAna,1,90,70\nBen,2,70,75\n"
    policy = PLAIN + "categories: {Exams: {items: %s}}\n"
    curved = policy % "[Exam, Final]" + "curves: {Final: {add: 4}}"
    found = changes(
        {"gradebook": book, "policy": policy % "Exam"}, {"gradebook": more, "policy": curved}
    )
    assert causes(found) == [("Final", -8)]
    assert texts(found) == ["Final has a new score: 70 of 100. Curved, it counts as 74."]


def test_a_new_score_that_replaces_another_says_so(changes):
    policy = POLICY + "replace: {items: HW 1, by: Exam}"
    old = CLASS.replace(",90", ",").replace(",70", ",").replace(",60", ",")
    found = changes({"gradebook": old, "policy": policy}, {"policy": policy})
    assert causes(found) == [("Exam", 18)]  # from 70 to 0.4 * 85 + 0.6 * 90
    assert texts(found)[0].endswith("As a result, HW 1 counts as 9 in place of 6.")


def test_a_new_late_rule_is_the_policys_doing_and_an_extension_the_items(changes):
    late = {"gradebook": LATE, "policy": LATE_RULE}
    assert causes(changes({"gradebook": LATE, "policy": PLAIN}, late)) == [(None, -20)]
    found = changes(late, late | {"adjustments": "- {student: 1, extension: {HW 1: 1 day}}"})
    assert causes(found) == [("HW 1", 10)]
    assert texts(found) == [
        "The deadline of HW 1 was extended by 1 day. Lowered for lateness, it counts as 70."
    ]


def test_extra_slip_days(changes):
    late = {"gradebook": LATE, "policy": LATE_RULE}
    found = changes(late, late | {"adjustments": "- {student: 1, slip_days: 2}"})
    assert (causes(found), causes(found, 1)) == ([(None, 20)], [])


def test_an_item_that_is_out_of_other_points_is_one_cause(changes):
    doubled = CLASS.replace(",,10,10", ",,20,10").replace("001,6", "001,12")
    found = changes({}, {"gradebook": doubled})
    assert causes(found) == [("HW 1", -1.33)]  # 0.4 * (20/30 - 14/20)
    assert texts(found) == [
        "HW 1 is now out of 20, not 10. The score is 12 of 20, and was 6 of 10."
    ]


def test_an_ignored_item_is_a_change_of_policy(changes):
    found = changes({}, {"policy": POLICY + "ignore: HW 1"})
    assert causes(found) == [(None, 4)]
    assert "now leaves out HW 1" in texts(found)[0]


@pytest.mark.parametrize("names", ['{HW 1: "HW 1: Sets"}', '{"HW 1: Sets": HW 1}'])
def test_an_item_that_same_item_renames_is_no_cause(changes, names):
    renamed = CLASS.replace("HW 1", "HW 1: Sets")
    found = changes({}, {"gradebook": renamed, "policy": f"{POLICY}same_item: {names}"})
    assert (causes(found), found.warnings) == ([], [])


def test_an_item_that_is_renamed_without_a_word_goes_and_comes(changes):
    found = changes({}, {"gradebook": CLASS.replace("HW 1", "HW 1: Sets")})
    assert causes(found) == [("HW 1", 4), ("HW 1: Sets", -4)]
    assert "'same_item'" in found.warnings[0]


def test_canvas_knows_a_renamed_item_by_its_id(changes):
    book = (
        "Student,ID,SIS User ID,SIS Login ID,Section,%s (11),Exam (12)\n"
        "    Points Possible,,,,,10,100\n"
        '"Ruiz, Ana",1,001,ana,A,6,%d\n"Cole, Ben",2,002,ben,A,7,70\n'
    )
    policy = PLAIN + "curves: {%s: {add: 1}}"
    found = changes(
        {"gradebook": book % ("Quiz", 90), "policy": policy % "Quiz"},
        {"gradebook": book % ("Warm-up", 79), "policy": policy % "Warm-up"},
    )
    assert (causes(found), causes(found, 1)) == ([("Exam", -10)], [])


def test_a_track_and_new_cut_offs(changes):
    policy = POLICY + "tracks: {graduate: {weights: {Homework: 20, Exams: 80}}}\n"
    moved = {"adjustments": '- {student: "001", track: graduate}'}
    found = changes({"policy": policy}, moved | {"policy": policy + "letters: {P: 60, F: 0}"})
    assert (causes(found), texts(found)) == (
        [(None, 4)],
        ["The grade now follows the graduate track."],
    )
    assert texts(found, 1) == ["The cut-offs changed. This grade now earns P, not D+."]


def test_a_minimum_that_caps_the_letter(changes):
    policy = POLICY + "minimums: {item: Exam, score: 85%, cap: D}"
    found = changes({"policy": policy}, {"policy": policy, "gradebook": CLASS.replace("90", "80")})
    assert causes(found) == [("Exam", -6), (None, 0)]
    assert texts(found)[1].endswith("so the letter can be D at best.")


def test_on_another_scale_the_shown_figures_add_up_too(changes):
    policy = POLICY + "grade_out_of: 4"
    new = {"policy": policy, "gradebook": MARKED.replace("4,90", "4,80")}
    move = changes({"policy": policy}, new).students[0].move
    assert (move.before.shown, move.after.shown, move.shown) == ("3.28", "2.88", "-0.40")
    assert [(each.change, each.shown) for each in move.causes] == [(-6, "-0.24"), (-4, "-0.16")]


def test_other_rounding_is_a_change_of_policy(changes):
    found = changes({"gradebook": MARKED}, {"gradebook": MARKED, "policy": POLICY + "round: 0"})
    assert causes(found, 2) == []  # 68 exactly
    book = {"gradebook": MARKED.replace("8,4,90", "8,5,90")}
    assert causes(changes(book, book | {"policy": POLICY + "round: 0"})) == [(None, -0.33)]


def test_one_terms_comparison_names_no_score_of_another(changes):
    book = "Student,ID,Q1 Test,Q2 Test\nPoints Possible,,100,100\nAna,1,60,%d\nBen,2,70,65\n"
    policy = PLAIN + 'terms: {Q1: {items: "Q1 *", weight: 50}, Q2: {items: "Q2 *", weight: 50}}\n'

    def weeks(policy):
        return ({"gradebook": book % x, "policy": policy, "term": "Q1"} for x in (50, 80))

    assert causes(changes(*weeks(policy))) == []
    found = changes(*weeks(policy + "replace: {items: Q1 Test, by: Q2 Test, share: 50%}"))
    assert causes(found) == [(None, 10)]
    assert texts(found) == [
        "Work in another term changed. As a result, Q1 Test counts as 70 in place of 60."
    ]


@pytest.mark.parametrize(
    "letters", ["letters: {A: 45%, F: 0}", "grade_out_of: 7\nletters: {A: 4.1, B: 2.3, F: 0}"]
)
def test_cut_offs_of_any_kind_are_read_back(changes, letters):
    policy = {"policy": POLICY + letters}
    found = changes(policy, policy | {"gradebook": CLASS.replace("90", "80")})
    assert causes(found) == [("Exam", -6)]


def test_a_letter_that_is_set_for_a_term_is_news_for_the_course(changes):
    policy = POLICY + 'terms: {Q1: {items: "HW *", weight: 50}, Q2: {items: Exam, weight: 50}}'
    old, new = (
        {"policy": policy, "adjustments": "\n".join(f"- {{student: {x}, term: Q1}}" for x in own)}
        for own in (["001, letter: I", "002, letter: I"], ["001, letter: C", "003, letter: I"])
    )
    found = changes(old, new)
    assert [texts(found, row) for row in range(3)] == [
        ["The instructor set the letter for Q1 to C."],
        ["The letter that the instructor set for Q1 no longer applies."],
        ["The instructor set the letter for Q1 to I."],
    ]
