"""Work that is still to come means one thing to retakes, minimums, final grades and the pages."""

import pytest

from bayesgrade_xl import BayesgradeError
from bayesgrade_xl.grading.needed import needed_scores

QUIZZES = """Student,ID,Quiz 1,Quiz 2,Quiz 3,Retake
Points Possible,,100,100,100,100
Rita,1,60,70,,90
Will,2,90,80,,50
Sam,3,79,77,{sam},
"""
RETAKE = 'categories: {Quiz: {expected: 4}}\nreplace: {items: "Quiz *", by: Retake, which: %s}\n'


@pytest.mark.parametrize("extra", ["", "missing: skip", "open: Quiz 3"])
@pytest.mark.parametrize("sam", ["", "78"])
@pytest.mark.parametrize(("which", "rita"), [("one", 80), ("all", 90)])
def test_a_retake_never_stands_in_for_work_to_come(graded, extra, sam, which, rita):
    results = graded(QUIZZES.format(sam=sam), RETAKE % which + extra)
    assert results.traditional.tolist() == [rita, 85, 78]


def test_under_missing_zero_work_to_come_is_a_zero_that_no_retake_fills(graded):
    results = graded(QUIZZES.format(sam=""), RETAKE % "one" + "missing: zero")
    assert results.traditional.tolist() == [53.33, 56.67, 52]  # (90 + 70 + 0) / 3, 170 / 3, 156 / 3
    assert results.provisional
    assert "still to come: Quiz 3" in results.warnings[-1]


def test_one_early_score_does_not_end_an_item_for_everyone_else(graded):
    rows = "".join(f"S{number},8,\n" for number in range(9))
    results = graded(f"Student,A,B\nPoints Possible,10,10\nEarly,8,9\n{rows}", "missing: zero")
    assert results.traditional[:2].tolist() == [85, 40]
    assert results.to_come[:, 1].tolist() == [False, *[True] * 9]


def test_an_item_listed_as_closed_is_over_although_nobody_has_a_score(graded):
    results = graded(QUIZZES.format(sam=""), "closed: Quiz 3\n" + RETAKE % "one")
    assert results.traditional.tolist() == [73.33, 73.33, 52]  # 220 / 3 twice, and 156 / 3
    assert not results.to_come[:, 2].any()


@pytest.mark.parametrize("name", ["Quiz Retake", "Quiz 1 again", "Quiz make-up"])
def test_a_pattern_does_not_make_a_retake_into_work_that_is_owed(graded, name):
    book = f"Student,Quiz 1,Quiz 2,{name}\nPoints,10,10,10\nAda,5,9,8\nBo,9,8,2\nCy,7,7,\n"
    policy = f'categories: {{Quiz: }}\nreplace: {{items: "Quiz *", by: {name}}}'
    assert graded(book, policy).traditional.tolist() == [85, 85, 70]


def test_an_exam_that_replaces_another_still_counts_itself(graded):
    book = "Student,Exam 1,Exam 2\nPoints,10,10\nAda,5,9\nBo,9,5\n"
    policy = "categories: {Exam: }\nreplace: {items: Exam 1, by: Exam 2}"
    assert graded(book, policy).traditional.tolist() == [90, 70]


@pytest.mark.parametrize("subject", ["item: Final", "category: Final"])
def test_a_minimum_waits_for_work_to_come_that_counts_as_zero(graded, subject):
    policy = f"""missing: zero
categories: {{HW: {{weight: 90}}, Final: {{weight: 10}}}}
minimums: {{{subject}, score: 50, cap: F}}
official: traditional
"""
    assert graded("Student,HW,Final\nPoints,10,10\nAda,10,", policy).official_letter == ["A-"]


UNMARKED = "Student,Quiz,Exam\nPoints,10,100\nAnn,8,\nBob,7,\n"


@pytest.mark.parametrize("policy", ["", "missing: zero", "missing: skip", "open: Exam"])
def test_final_grades_refuse_an_item_on_which_nobody_has_a_score(graded, policy):
    with pytest.raises(BayesgradeError, match="Nobody has a score on Exam"):
        graded(UNMARKED, policy, final=True)


@pytest.mark.parametrize(
    ("policy", "ann"),
    [
        ("closed: Exam", 7.27),
        ("ignore: Exam", 80),
        ("ignore: Exam\ncategories: {Quiz: , Exam: {expected: 1, kind: exam}}", 80),
        ("categories: {All: {items: '*', extra_credit: Exam}}", 80),
        ("categories: {Quiz: {weight: 100}, Exam: {weight: 0}}", 80),
        ("replace: {items: Quiz, by: Exam}", 80),
    ],
)
def test_final_grades_allow_an_empty_item_that_the_policy_accounts_for(graded, policy, ann):
    assert graded(UNMARKED, policy, final=True).traditional[0] == ann


@pytest.mark.parametrize(
    "exams", ["{items: [Midterm, Final], expected: 2}", '{items: "Mid*", expected: 2, kind: exam}']
)
def test_final_grades_refuse_an_exam_that_the_gradebook_lacks(graded, exams):
    with pytest.raises(BayesgradeError, match="which the gradebook lacks"):
        graded("Student,Midterm\nPoints,10\nAda,8", f"categories: {{Exams: {exams}}}", final=True)


def test_final_grades_name_the_homework_that_was_never_set(graded):
    results = graded(
        "Student,HW 1\nPoints,10\nAda,8", "categories: {HW: {expected: 2}}", final=True
    )
    assert (results.traditional[0], results.provisional) == (80, False)
    assert "left out: HW 2" in results.warnings[-1]


def test_extra_credit_uses_up_none_of_the_expected_items(graded):
    book = "Student,HW 1,HW 2,HW Challenge\nPoints,10,10,10\nAda,10,9,1"
    policy = """official: traditional
categories: {HW: {items: "HW *", extra_credit: [HW Challenge], expected: 4}}
"""
    results = graded(book, policy)
    assert [item.name for item in results.plan.items if item.column is None] == ["HW 3", "HW 4"]
    # An A takes 37.6 of 40 points, and she has 20.
    assert needed_scores(results).to_keep[0] == 88


def test_a_zero_point_bonus_takes_no_place_among_the_best(graded):
    book = "Student,A,B,C,Bonus\nPoints,10,10,10,0\nAda,10,5,4,1"
    assert graded(book, "categories: {All: {items: '*', keep_best: 2}}").traditional == [80]


def test_final_grades_refuse_a_section_that_is_not_marked_yet(graded):
    rows = [f"{name}{k},{name},9,{exam}" for name, exam in (("A", 90), ("B", "")) for k in range(5)]
    book = "\n".join(["Student,Section,Quiz,Exam", "Points,,10,100", *rows])
    with pytest.raises(BayesgradeError, match="Nobody in the section 'B' has a score on Exam"):
        graded(book, final=True)
    assert graded(book, "closed: Exam", final=True).traditional[-1] == 8.18  # 9 of 110


def test_a_student_who_sat_the_make_up_is_forecast_like_one_who_sat_the_exam(graded):
    rows = "".join(f"S{k},{70 + k},{72 + k},{65 + 2 * k},\n" for k in range(10))
    book = f"Student,HW 1,HW 2,Midterm,Make-up\nPoints,100,100,100,100\n{rows}"
    book += "Di,80,80,,75\nEd,80,80,75,"
    policy = """forecast: true
categories: {HW: {expected: 4}, Exams: {items: [Midterm, Final], expected: 2}}
replace: {items: Midterm, by: Make-up}
"""
    di, ed = graded(book, policy).forecast.mean[-2:]
    assert di == pytest.approx(ed, abs=0.01)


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


QUARTERS = 'terms: {Q1: {items: "Q1 *", weight: 50}, Q2: {items: "Q2 *", weight: 50}}\n'


def quarters(q1_done, q2_done):
    """Six students with 8 on Q1 A. The last few have 6 on Q1 B, and the last few 9 on Q2 A."""
    rows = [f"{at},8,{'6' * (at > 6 - q1_done)},{'9' * (at > 6 - q2_done)}" for at in range(1, 7)]
    return "\n".join(["ID,Q1 A,Q1 B,Q2 A", "Points Possible,10,10,10", *rows])


@pytest.mark.parametrize(
    ("q1_done", "q2_done", "more", "expected"),
    [
        (4, 4, "", 40),
        (4, 1, "", 80),  # One student is working ahead.
        (2, 6, "", 80),  # Q1 B is still being marked.
        (4, 6, "open: Q1 B", 80),
        (4, 6, "missing: skip", 80),
    ],
)
def test_a_later_terms_marks_close_an_earlier_terms_marked_items(
    graded, q1_done, q2_done, more, expected
):
    results = graded(quarters(q1_done, q2_done), QUARTERS + more)
    assert results.terms[0].traditional[0] == expected


def test_an_item_whose_blanks_count_is_not_called_open_for_one_pending_score(graded):
    book = "Name,ID,HW 1,HW 2\nPoints Possible,,10,10\nAna Ruiz,1,9,\nBen Cole,2,8,\n"
    results = graded(book + "Cy Dunn,3,,\nDi Eng,4,pending,", "official: traditional")
    assert results.official[2] == 0
    said = "Blanks do not count yet in: HW 2. Scores are pending in: HW 1."
    assert f"The grades are provisional. {said}" in results.warnings
