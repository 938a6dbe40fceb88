"""What a file does not settle is asked, and one answer serves the whole term."""

import subprocess
from pathlib import Path

import pytest

from bayesgrade_xl import (
    BayesgradeError,
    OpenQuestionsError,
    describe_plan,
    draft_policy,
    edit_policy,
    grade,
    parse_policy,
)
from bayesgrade_xl.cli import grading
from tests.gradebook.reading import averages, refusal, saved, with_formulas

UNCLEAR = (
    "Name,Homeroom,Quiz 1,Quiz 2,Exam,Bonus\n"
    "Ann Lee,201,10,8,50,\nBo Roy,202,6,9,95,5\nCy Wu,201,7,3,71,2\n"
)
# Out of 120, with the bonus on top.
SUGGESTED = [56.67, 95.83, 69.17]


def questions(content, policy=""):
    with pytest.raises(OpenQuestionsError) as caught:
        averages(content, policy)
    return caught.value.questions


def test_grading_lists_every_open_question_with_its_place():
    columns, points = questions(UNCLEAR)
    assert [(x.subject, x.place.cell, x.suggestion.value) for x in columns.cases] == [
        ("Homeroom", "B1", "ignore"),
        ("Bonus", "F1", "extra credit"),
    ]
    assert [(x.subject, x.suggestion.value) for x in points.cases] == [
        *(("Quiz 1", "10"), ("Quiz 2", "10"), ("Exam", "100"), ("Bonus", "5"))
    ]


def test_the_edits_of_the_answers_settle_the_questions():
    policy = "round: 2  # mine\n"
    for case in (case for question in questions(UNCLEAR) for case in question.cases):
        policy = edit_policy(policy, case.suggestion.edits)
    assert list(averages(UNCLEAR, policy).values()) == SUGGESTED
    assert "# mine" in policy


def test_an_unanswered_draft_stops_at_every_todo_and_works_once_they_are_filled_in():
    text = draft_policy(saved(UNCLEAR)).text
    with pytest.raises(BayesgradeError) as caught:
        parse_policy(text)
    assert str(caught.value).count(": TODO") == 6
    answers = {"Homeroom": "ignore", "Bonus": "count"}
    edits = {("roles", name): role for name, role in answers.items()}
    edits |= {("points", x): 10 for x in ("Quiz 1", "Quiz 2", "Bonus")} | {("points", "Exam"): 120}
    assert averages(UNCLEAR, edit_policy(text, edits), final=True)["Bo Roy"] == 76.67  # 115 of 150


def test_taking_every_suggestion_marks_each_as_guessed():
    text = draft_policy(saved(UNCLEAR), yes=True).text
    assert list(averages(UNCLEAR, text).values()) == SUGGESTED
    assert text.count("# guessed") == 6


def test_on_a_terminal_enter_takes_the_suggestion_and_a_slip_is_asked_again(
    bayesgrade, monkeypatch
):
    monkeypatch.setattr(grading, "is_interactive", lambda: True)
    typed = ["", "", "no", "", "", "many", "120", ""]
    run = bayesgrade("init", saved(UNCLEAR), input="\n".join(typed) + "\n")
    text = Path("policy.yaml").read_text(encoding="utf-8")
    assert "'many' is not a number" in run.output
    assert averages(UNCLEAR, text)["Bo Roy"] == 82.14  # 115 of 140
    assert "# guessed" not in text


def test_nothing_is_asked_if_the_draft_could_not_be_written():
    Path("policy.yaml").write_text("round: 1", encoding="utf-8")
    with pytest.raises(BayesgradeError):
        draft_policy(saved(UNCLEAR), "policy.yaml", ask=pytest.fail)
    assert Path("policy.yaml").read_text(encoding="utf-8") == "round: 1"


def test_next_weeks_columns_raise_only_their_own_questions():
    policy = draft_policy(saved(UNCLEAR), yes=True).text
    added = (",Quiz 3,Quiz 2 Retake", ",9,10", ",4,", ",10,")
    later = "".join(f"{a}{b}\n" for a, b in zip(UNCLEAR.splitlines(), added, strict=True))
    asked = [case for question in questions(later, policy) for case in question.cases]
    assert [(x.subject, x.suggestion.value) for x in asked] == [
        ("Quiz 2 Retake", "retake of Quiz 2"),
        ("Quiz 3", "10"),
        ("Quiz 2 Retake", "10"),
    ]
    for case in asked:
        policy = edit_policy(policy, case.suggestion.edits)
    assert averages(later, policy)["Ann Lee"] == 60.77  # 10 + 10 + 9 + 50 of 130


@pytest.mark.parametrize(
    ("typed", "ann"),
    [("87.5", 86), ("points", 63.33), (None, 74)],
    ids=["own", "points", "suggested"],
)
def test_weights_that_do_not_add_up_are_asked(typed, ann):
    text = "Name,Quiz /20,Exam /100\nWeight,2,2\nAnn Lee,18,58\nBo Roy,11,75\n"

    def ask(question):
        quiz, exam = question.cases
        if typed == "87.5":
            return [quiz.answer("87.5"), exam.answer("12.5")]
        return [question.otherwise] if typed else [quiz.suggestion, exam.suggestion]

    assert averages(text, draft_policy(saved(text), ask=ask).text)["Ann Lee"] == ann


def test_stated_weights_are_asked_about_if_the_categories_have_none():
    text = "Name,HW (20%),Exam (80%)\nAnn Lee,90%,70%\nBo Roy,50%,100%\n"
    policy = "categories: {HW: {}, Exam: {}}\n"
    [question] = questions(text, policy)
    assert averages(text, edit_policy(policy, question.otherwise.edits))["Ann Lee"] == 80
    for case in question.cases:
        policy = edit_policy(policy, case.suggestion.edits)
    assert averages(text, policy)["Ann Lee"] == 74


HIDDEN = {
    "Marks": [
        ["Name", "Quiz /10", "Old quiz /10", "Exam /80"],
        ["Ann Lee", 8, 2, 64],
        ["Bo Roy", 9, 10, 36],
        ["Cy Left", 1, 0, 2],
    ]
}


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_hidden_students_and_scores_count_as_the_policy_says(suffix, program):
    path = with_formulas(HIDDEN, "C", [4])
    if suffix != "xlsx":
        profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
        command = [program("soffice", "libreoffice"), profile, "--headless", "--convert-to"]
        subprocess.run([*command, suffix, path], check=True, capture_output=True)
        path = path.with_suffix(f".{suffix}")
    assert "Old quiz, Cy Left" in refusal(path)
    assert averages(path, "hidden: count") == {"Ann Lee": 74, "Bo Roy": 55, "Cy Left": 3}
    assert averages(path, "hidden: leave_out") == {"Ann Lee": 80, "Bo Roy": 50}
    warnings = grade(path, parse_policy("hidden: leave_out")).warnings
    assert any("Old quiz, Cy Left" in each for each in warnings)


def test_check_accounts_for_all_that_is_left_out():
    rows = [["No.", "Name", "A /10", "B /10", "Suma"]]
    for number, (name, a, b) in enumerate(
        zip("VWXYZ", (8, 3, 9, 5, 7), (6, 9, 2, 5, 10), strict=True)
    ):
        rows.append([number + 1, f"{name}a Lee", a, b, f"=C{number + 2}+D{number + 2}|{a + b}"])
    rows.append(["", "Media", "=AVERAGE(C2:C6)|6.4", "=AVERAGE(D2:D6)|6.4"])
    path = with_formulas({"Marks": rows, "Ideas": [["Try a poster"]]})
    left_out = " ".join(describe_plan(grade(path)).partition("Left out")[2].split())
    for evidence in (
        "No.: it numbers the students",
        "Suma: its formula works it out from A, B",
        "Media: its formulas sum up the rows",
        "sheet Ideas: it has no scores",
    ):
        assert evidence in left_out


def test_like_faults_are_one_problem():
    text = "ID,Quiz /10\n" + "".join(f"s{k},ill\n" for k in range(150)) + "s,5\n"
    with pytest.raises(BayesgradeError) as caught:
        averages(text)
    [problem] = caught.value.problems
    assert (problem.place.cell, "149 more" in problem.problem) == ("B2", True)


def test_a_clean_export_raises_no_question(exports):
    paths = [each for each in exports.iterdir() if each.is_file() and each.suffix != ".json"]
    asked = {each.name: {x.kind for x in draft_policy(each).questions} for each in paths}
    without_points = {f"moodle.{suffix}": {"points"} for suffix in ("csv", "ods", "xlsx")}
    assert {name: kinds for name, kinds in asked.items() if kinds} == without_points


def test_real_courses_and_public_exports_raise_no_question(outside_data):
    paths = [*outside_data.glob("courses/*.csv"), *outside_data.glob("public/*.csv")]
    assert len(paths) == 24
    assert [each.name for each in paths if draft_policy(each).questions] == []
