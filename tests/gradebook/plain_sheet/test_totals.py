"""A column is an item or a total by its heading and its numbers, and a doubt stops the run."""

import random

import pytest

from bayesgrade_xl import draft_policy, grade, parse_policy
from bayesgrade_xl.gradebook import Role
from tests.gradebook.reading import averages, items, read, refusal, saved

UNRELATED = (31, 12, 7, 95)
PERCENT = (77.14, 84.29, 54.29, 50)
HOMEWORK = (70, 70, 90, 25)


def sheet(heading, points, cells):
    rows = zip(("1,8,6,40", "2,5,9,45", "3,9,9,20", "4,2,3,30"), cells, strict=True)
    text = f"ID,HW 1,HW 2,Midterm,{heading}\nPoints Possible,10,10,50,{points}\n"
    return text + "".join(f"{row},{cell}\n" for row, cell in rows)


def verdict(heading, points, cells=UNRELATED):
    column = read(sheet(heading, points, cells)).columns[-1]
    return "doubt" if column.doubt else column.role


TOTALS = {
    **dict.fromkeys(("Total", "Average (%)", "Final Grade", "Grade", "%", "Grade %"), PERCENT),
    **dict.fromkeys(("Homework Average", "HW Total", "Coursework Average"), HOMEWORK),
    **dict.fromkeys(("Weighted Total", "Course Grade", "Labs Current Score"), (75, 80, 60, 45)),
    "Letter Grade": "CBFF",
    "HW 1 %": (80, 50, 90, 20),
    "Term 1 Grade": PERCENT,
}


@pytest.mark.parametrize("heading", TOTALS)
@pytest.mark.parametrize("points", ["", "100"])
def test_a_total_is_not_an_item_even_with_points(heading, points):
    assert verdict(heading, points, TOTALS[heading]) is Role.SUMMARY


@pytest.mark.parametrize(
    "heading",
    [
        *("Final", "Cumulative Final", "Cover Letter", "Letter", "Mean Value Theorem", "Class"),
        *("Participation Grade", "Quiz 1 Total", "Lab Total", "First", "Section", "Bayes Quiz"),
        *("HW Exam %", "HW 3 %", "Best Practices", "Lowest Common Multiple"),
    ],
)
def test_an_item_whose_name_looks_like_a_total_or_an_identity_still_counts(heading):
    assert verdict(heading, 100) is Role.ASSIGNMENT


@pytest.mark.parametrize(
    ("heading", "drafted"),
    [
        # Their numbers are unlike the other scores, so a draft counts them: 85 of 170.
        *(("Final Grade", 50), ("Final Score", 50), ("HW Total", 50)),
        *(("HW 1 %", 50), ("Midterm Total", 50)),
        # These are named as steps of a calculation, so a draft ignores them: 54 of 70.
        *(("Midterm Curved", 77.14), ("Lowest HW", 77.14)),
    ],
)
def test_a_heading_that_its_numbers_do_not_bear_out_is_for_the_policy_to_settle(heading, drafted):
    text = sheet(heading, 100, UNRELATED)
    assert f"{heading}: suggested" in refusal(text)
    assert heading in refusal(text, "categories: {All: {items: '*'}}")
    assert averages(text, f"ignore: ['{heading}']")["1"] == 77.14  # 54 of 70
    assert averages(text, f"categories: {{All: {{items: ['*', '{heading}']}}}}")["1"] == 50
    draft = draft_policy(saved(text), yes=True).text
    assert averages(text, draft)["1"] == drafted
    assert any("guessed" in line and heading in line for line in draft.splitlines())


def test_a_total_is_known_by_its_numbers_whatever_it_is_called():
    assert verdict("Yhteensä", 70, [54, 59, 38, 35]) is Role.SUMMARY
    # Four students are too few to be sure of a sum, or a mean, of only two items.
    assert verdict("Homework", 100, HOMEWORK) == "doubt"
    assert verdict("Exam 1", 60, [46, 54, 29, 33]) == "doubt"


def test_an_average_that_drops_the_lowest_score_is_a_total():
    rows = "1,8,6,2,70\n2,5,9,10,95\n3,,9,4,65\n4,8,8,8,80\n"
    book = read(f"ID,Reading 1,Reading 2,Reading 3,Homework Average\nPoints,10,10,10,100\n{rows}")
    assert book.columns[-1].role is Role.SUMMARY


def test_a_final_grade_that_is_a_weighted_mean_is_a_total():
    draw = random.Random(1).randint
    marks = [(draw(0, 10), draw(0, 10), draw(30, 100)) for _ in range(15)]
    rows = [
        f"{k},{a},{b},{c},{round(1.5 * (a + b) + 0.7 * c)}" for k, (a, b, c) in enumerate(marks)
    ]
    book = read("\n".join(["ID,HW 1,HW 2,Exam,Final Grade", "Points,10,10,100,100", *rows]))
    assert book.columns[-1].role is Role.SUMMARY


@pytest.mark.parametrize(
    ("text", "average"),
    [
        ("Exam 1 Total,Exam 2 Total,Exam 1 Bonus\nPoints,100,100,0\nAnn,40,50,5", 47.5),
        (
            "Lab 1,Lab 2,Lab Exam %,Exam 1,Exam 2 %\nPoints,10,10,100,100,100\nAnn,8,8,40,50,50",
            48.75,
        ),
        ("Exam 1 Total,Exam 1 Corrections\nPoints,100,10\nAnn,40,10", 45.45),
        ("Project Total,Project Proposal\nPoints,100,10\nAnn,30,10", 36.36),
        ("Exam 1 Total,Exam 2 Total,Exam 3 Total\nPoints,50,50,100\nAnn,20,30,52", 51),
        ("PS 1,PS 2,Essay Total\nPoints,10,10,30\nAnn,2,9,14", 50),
        ("Fractions,Percent\nPoints,10,10\nAnn,8,3", 55),
        ("Quiz Score,Final Score\nPoints,10,50\nAnn,8,22", 50),
        ("A,B,Points Earned,Points Possible\nPoints,10,10,20,20\nAnn,8,9,17,20", 85),
        ("A,Exam,,Grade,Min\nPoints,10,90,,A,90\nAnn,8,42,,B,80\n,,,,F,0", 50),
        ("A,Exam,,Cutoff,Letter\nPoints,10,90,,90,A\nAnn,8,42,,80,B", 50),
        ("A,Exam,,Scale,\nPoints,10,90,,A,90\nAnn,8,42,,B,80\n,,,,F,0", 50),
        ("A,,Exam,Absences\nPoints,10,,90,\nAnn,8,,42,3", 50),
    ],
)
def test_each_piece_of_work_counts_once_and_nothing_else_does(text, average):
    assert averages(f"Name,{text}\n") == {"Ann": average}


def test_a_pattern_settles_a_doubt_only_if_it_can_mean_nothing_else():
    text = "Name,Quiz 1,Quiz Total,Final Grade\nPoints,10,100,100\nAnn,10,30,5\n"
    policy = "categories: {Quiz: {%s}, Final: {}}"
    message = refusal(text, policy % "")
    assert "Quiz Total: suggested" in message
    assert "Final" not in message
    assert averages(text, policy % "items: [Quiz Total, Quiz *]") == {"Ann": 21.43}


def test_a_total_that_no_weights_give_is_no_item_but_raises_a_question():
    assert verdict("Total", 100) is Role.SUMMARY
    assert "follows neither the points" in refusal(sheet("Total", 100, UNRELATED))
    assert averages(sheet("Total", 100, UNRELATED), "by_points: true")["1"] == 77.14
    assert verdict("Mean", 10, (3, 1, 0, 10)) == "doubt"


def test_a_bonus_uses_up_no_expected_item():
    text = "Name,HW 1,HW 2,HW EC\nPoints,10,10,0\nAnn,8,6,1\n"
    plan = grade(saved(text), parse_policy("categories: {HW: {expected: 4}}")).plan
    assert [item.name for item in plan.items] == ["HW 1", "HW 2", "HW EC", "HW 3", "HW 4"]


@pytest.mark.parametrize("heading", ["HW 3", "Final", "Poster"])
def test_scores_whose_points_were_left_blank_do_not_drop_out(heading):
    last = f"Name,HW 1,Midterm,{heading}\nPoints,10,80,\nAnn,8,40,2\n"
    among = f"Name,HW 1,{heading},Midterm\nPoints,10,,80\nAnn,8,2,40\n"
    for text in (among, last):
        assert heading in refusal(text)
        assert averages(text, f"points: {{{heading}: 10}}") == {"Ann": 50}
        assert averages(text, f"ignore: [{heading}]") == {"Ann": 53.33}
        assert draft_policy(saved(text), yes=True).problems == ()


def test_work_to_come_and_comments_need_no_points():
    text = "Name,HW 1,HW 1 comments,HW 2,Exam\nPoints,10,,10,\nAnn,8,good,6,\n"
    assert averages(text, "points: {HW *: 10}") == {"Ann": 70}
    assert "no points possible yet: Exam" in refusal(text, "categories: {HW: {}, Exam: {}}")


def test_a_draft_does_not_grade_absences():
    text = "Name,Quiz 1,Absences,Late Days\nAnn,10,2,1\n"
    assert averages(text, draft_policy(saved(text), yes=True).text) == {"Ann": 100}


def test_a_gradebook_without_items_says_which_row_was_taken_for_the_headings():
    message = refusal("Biology\nName,Email,Major\nAnn,a@example.edu,Art\n")
    assert "row 2: No column holds scores" in message
    assert "Name, Email, Major" in message


def test_the_teachers_own_columns_are_not_taken_for_ours():
    book = read(
        "Name,HW,Official,Traditional,Forecast,Traditional,Bayes Estimate,Bayes Old,Bayes comment\n"
        "Points,10,,,,,,,\nAnn,8,yes,no,B,80,79,79,see me\n"
    )
    assert (items(book), book.sheets[0].own_columns) == ({"HW": 10}, (5, 6, 7))
