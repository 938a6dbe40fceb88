"""What a sheet states is read in any language, and no plain class loses a student or an item."""

import random

import pytest

from bayesgrade_xl import OpenQuestionsError, draft_policy, edit_policy, grade, parse_policy
from tests.gradebook.reading import averages, read, refusal, saved, with_formulas

PEOPLE = [
    f"{first} {last}"
    for first in ("Ann", "Bo", "Cy", "Di", "Ed")
    for last in ["Lee", "Roy", "Wu", "Fox", "Ash"]
]
MARKS = "Ann Lee,10,16\nBo Roy,20,9\nCy Wu,9,15\nDi Fox,15,12\n"


def suggested(content):
    return averages(content, draft_policy(saved(content), yes=True).text)


@pytest.mark.parametrize("out_of", [4, 5, 10])
@pytest.mark.parametrize("items", [2, 4, 12])
def test_a_class_with_many_equal_scores_keeps_everyone_in_any_order(out_of, items):
    headings = ",".join(f"Quiz {k} /{out_of}" for k in range(1, items + 1))
    for seed in range(12):
        rng = random.Random(seed)
        levels = {name: rng.gauss(0.8, 0.13) for name in rng.sample(PEOPLE, 20)}
        rows = [
            ",".join(
                [name, *(str(round(out_of * min(rng.gauss(x, 0.05), 1))) for _ in range(items))]
            )
            for name, x in levels.items()
        ]
        assert averages("\n".join([f"Name,{headings}", *rows])).keys() == levels.keys()


@pytest.mark.parametrize(
    "headings",
    [
        "Vize (%25) /20,Final (%75) /20",
        "Taller (0.25) /20,Parcial (0.75) /20",
        "平时（25％）/20,期末（75％）/20",
        "Test /20 - 25%,Exam /20 - 75%",
        "DS coef 1 /20,DM coef 3 /20",
    ],
)
def test_weights_in_headings_are_never_passed_over(headings):
    text = f"Name,{headings}\n{MARKS}"
    assert suggested(text)["Ann Lee"] == 72.5  # a quarter of 50, and three quarters of 80
    if "coef" in text:
        assert "percentage of the course" in refusal(text)
    else:
        assert averages(text)["Ann Lee"] == 72.5


@pytest.mark.parametrize("row", ["Gewichtung,1,3\n", "Peso,0.25,0.75\n", "Weight,1,3\n"])
@pytest.mark.parametrize("is_below", [False, True])
def test_a_row_of_weights_is_no_student(row, is_below):
    text = "Name,Test /20,Exam /20\n" + (MARKS + row if is_below else row + MARKS)
    assert "?" in refusal(text)
    assert suggested(text) == {"Ann Lee": 72.5, "Bo Roy": 58.75, "Cy Wu": 67.5, "Di Fox": 63.75}


@pytest.mark.parametrize("row", ["Höchstwert,20,16", "Mittel Wert,13.5,13", "Anzahl,4,4"])
def test_a_statistic_in_any_language_is_no_student(row):
    assert list(suggested(f"Name,Test /20,Exam /20\n{MARKS}{row}\n").values()) == [
        65,
        72.5,
        60,
        67.5,
    ]


@pytest.mark.parametrize(
    "top",
    [
        "姓名,A,B\n满分,20,20\n",
        ",Test,Exam\nName,20,20\n",
        "Title\n,Test,Exam\nPoints,20,20\nName,,\n",
        "Name,Test (20 Punkte),Exam (sur 20)\n",
    ],
)
def test_points_are_found_around_the_headings(top):
    assert suggested(top + MARKS)["Ann Lee"] == 65


def test_a_date_in_a_heading_is_not_suggested_for_the_points():
    assert suggested("Name,Quiz 9/12,Quiz 9/26\nAnn Lee,5,8\nBo Roy,10,9\n")["Ann Lee"] == 65


def test_an_item_may_be_called_email():
    assert averages("Name,Quiz,Email\nPoints Possible,20,20\nAnn Lee,10,20\n") == {"Ann Lee": 75}


def test_a_maximum_may_have_a_column_of_its_own():
    text = "roster_identifier,points_awarded,points_available\nab12,30,40\ncd34,0,0\nef56,10,40\n"
    assert averages(text) == {"ab12": 75, "cd34": 0, "ef56": 25}


@pytest.mark.parametrize("name", ["Exam (2nd try)", "Exam Nachholtermin"])
def test_a_retake_is_known_by_repeating_a_name(name):
    text = f"Name,Exam /20,{name} /20\nAnn Lee,10,15\nBo Roy,18,\nCy Wu,16,\n"
    assert suggested(text) == {"Ann Lee": 75, "Bo Roy": 90, "Cy Wu": 80}


def test_the_best_of_two_attempts_counts_once():
    rows = [["Name", "Quiz /10", "Try A /90", "Try B /90", "Best /90"]]
    rows += [["Ann Lee", 5, 40, 70, "=MAX(C2:D2)|70"], ["Bo Roy", 9, 81, 20, "=MAX(C3:D3)|81"]]
    assert averages(with_formulas({"Marks": rows})) == {"Ann Lee": 75, "Bo Roy": 90}


def test_a_sum_of_ignored_questions_is_the_item():
    rows = [["Name", "Q1 /5", "Q2 /5", "Exam 1 /10", "Exam 2 /10"], ["Ann", 2, 3, "=B2+C2|5", 9]]
    policy = "ignore: Q*\ncategories: {Exams: {items: Exam *}}"
    assert averages(with_formulas({"Marks": rows}), policy) == {"Ann": 70}


def test_a_quiz_that_is_the_mean_of_the_others_still_counts_under_a_pattern():
    rows = [["Name", "Quiz 1 /10", "Quiz 2 /10", "Quiz 3 /10", "Exam /10"]]
    path = with_formulas({"Marks": [*rows, ["Ann", 6, 8, "=AVERAGE(B2:C2)|7", 3]]})
    assert averages(path, "categories: {Quiz: {}, Exam: {}}") == {"Ann": 60}


def test_guessed_points_give_way_once_the_sheet_states_them():
    policy = draft_policy(saved("Name,Quiz\nAnn Lee,6\nBo Roy,9\n"), yes=True).text
    later = saved("Name,Quiz /12\nAnn Lee,6\nBo Roy,9\n")
    with pytest.raises(OpenQuestionsError) as caught:
        grade(later, parse_policy(policy))
    policy = edit_policy(policy, caught.value.questions[0].cases[0].suggestion.edits)
    assert averages(later, policy)["Ann Lee"] == 50


def test_a_retake_of_a_mistyped_item_is_asked_again():
    typed = iter(["retake of Exm", "retake of Exam"])
    text = "Name,Exam /20,Resit /20\nAnn Lee,10,15\nBo Roy,18,\n"
    draft = draft_policy(saved(text), ask=lambda question: [question.cases[0].answer(next(typed))])
    assert averages(text, draft.text) == {"Ann Lee": 75, "Bo Roy": 90}


def test_a_title_is_no_items_name():
    text = "Biology,,,\n,,Paper (40%),Exam (60%)\n#,Student,Paper /20,Exam /20\n1,Ann Lee,10,20\n"
    assert averages(text) == {"Ann Lee": 80}


def test_names_in_two_columns_under_unknown_headings_tell_students_apart():
    rows = "Белых,Вера,3\nБелых,Иван,4\nБойко,Иван,5\n"
    assert [each.name for each in read(f"Фамилия,Имя,Тест /5\n{rows}").students] == [
        *("Белых Вера", "Белых Иван", "Бойко Иван")
    ]


CONSISTENT = """Name,HW 1,HW 2,HW 3,Lab 1,{}
Points Possible,10,10,10,20,50
Ann Lee,10,8,6,18,45
Bo Roy,2,,7,10,20
Cy Wu,9,9,9,EX,40
Di Fox,5,6,7,12,40
Ed Ash,10,10,10,20,50
Flo Gil,7,7,,14,35
"""


def test_a_numbered_test_counts_however_well_it_goes_with_the_other_scores():
    assert averages(CONSISTENT.format("Test 1"))["Ann Lee"] == 87  # 87 of 100 points


def test_an_answer_that_fits_no_column_is_named_with_the_question_that_it_leaves_open():
    message = refusal(f"Name,Exam /20,Exam retake /20\n{MARKS}", "roles: {Exam retak: ignore}")
    assert "'Exam retak' matches no item. Did you mean 'Exam retake'" in message


def test_two_rows_of_full_marks_are_one_question():
    text = "Name,HW 1,HW 2\nAnn Lee,7,16\nBo Roy,10,20\nCy Wu,9,15\nDi Fox,10,20\nEd Ash,6,12\n"
    with pytest.raises(OpenQuestionsError) as caught:
        grade(saved(text))
    asked = [[case.subject for case in each.cases] for each in caught.value.questions]
    assert ["Bo Roy", "Di Fox"] in asked


def test_an_easy_quiz_is_not_lost_because_it_happens_to_equal_the_best_of_other_scores():
    text = """Name,Lab 1 %,Lab 2 %,Lab 3 %,Lab 4 %,Quiz 1 %,Quiz 2 %,Quiz 3 %,Quiz 4 %
Ann Lee,100%,86%,90%,100%,100%,78%,100%,90%
Bo Roy,95%,100%,94%,100%,77%,71%,100%,70%
Cy Wu,100%,100%,100%,100%,100%,100%,100%,100%
Di Fox,97%,100%,100%,100%,79%,84%,100%,100%
Ed Ash,85%,62%,90%,77%,49%,50%,,77%
Flo Gil,100%,94%,100%,100%,81%,85%,100%,100%
Gus Ho,96%,90%,68%,100%,60%,53%,98%,81%
Hal Ito,100%,100%,100%,100%,88%,83%,100%,100%
Ida Jay,100%,93%,100%,96%,80%,92%,100%,100%
"""
    assert suggested(text)["Ann Lee"] == 93  # 744 of 800


def test_a_row_that_adds_up_to_100_far_above_the_scores_is_suggested_as_weights():
    text = f"Name,Essay (20),Exam (20)\n,20,80\n{MARKS}"
    assert suggested(text)["Ann Lee"] == 74  # a fifth of 50, and four fifths of 80


@pytest.mark.parametrize("retake", ["Tarea 3 Recuperación (10)", "Tarea recuperación"])
def test_a_drafted_pattern_does_not_make_everyone_owe_a_retake(retake):
    text = f"""Name,Tarea 1 (10),Tarea 2 (10),Tarea 3 (10),{retake},Examen (50%)
Points,10,10,10,10,10
Ann Lee,9,8,4,7,10
Bo Roy,10,8,9,,6
Cy Wu,7,5,6,,8
Di Fox,6,7,8,,5
"""
    found = suggested(text)
    assert (found["Ann Lee"], found["Bo Roy"]) == (90, 75)  # 24 and 27 of 30, for half the grade
