"""Who is owed a message, as a term goes on."""

import json
import os
from pathlib import Path

import pytest

from bayesgrade_xl import prepare_email
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, TEACHER, written

FIXED = CLASS.replace("7,6,72", "7,9,72")
OTHER_COURSE = CLASS.replace("9,8,91", "4,3,55").replace("7,6,72", "7,10,99")


@pytest.mark.parametrize("policy", ["", "course: STAT 101"])
def test_a_new_download_mails_nobody_and_one_fix_mails_one(mailed, policy):
    assert mailed(CLASS, policy, "2027-01-05_Grades") == EVERYONE
    assert mailed(CLASS, policy, "2027-01-06_Grades") == []
    assert mailed(FIXED, policy, "2027-01-07_Grades") == [BEN]
    assert mailed(FIXED, policy, "2027-01-08_Grades") == []


def test_corrections_that_add_up_over_a_term_never_mail_the_others_again(mailed):
    assert mailed(CLASS, "", "first") == EVERYONE
    assert mailed(FIXED, "", "second") == [BEN]
    assert mailed(FIXED.replace("9,8,91", "9,8,95"), "", "third") == [ANA]


def test_order_an_empty_new_column_and_naming_the_course_change_nothing(mailed):
    mailed()
    rows = [line.split(",") for line in CLASS.splitlines()]
    added = ["HW 3", "10", "", "", ""]
    rows = [[*row[:3], *row[:2:-1], new] for row, new in zip(rows, added, strict=True)]
    shuffled = "\n".join(",".join(row) for row in [*rows[:2], *rows[:1:-1]])
    assert mailed(shuffled, "course: STAT 101", "other") == []


def test_another_kind_of_id_mails_nobody(mailed):
    mailed()
    assert mailed(CLASS.replace(",00", ",L"), name="other") == []


def test_a_classmates_fix_moves_the_forecast_and_mails_nobody_else(bayesgrade, send, server):
    bayesgrade("demo", "-o", "demo")
    gradebook, policy = (
        Path("demo", each).read_text("utf-8") for each in ("grades.csv", "policy.yaml")
    )
    send(before := written(gradebook, policy, "before"))
    server.take()
    lines = [line.split(",") for line in gradebook.splitlines()]
    lines[2][lines[0].index("Midterm 1")] = "41"
    send(after := written("\n".join(map(",".join, lines)), policy, "after"))
    assert server.take() == [lines[2][lines[0].index("Email")]]
    old, new = (json.loads((each / "results.json").read_bytes()) for each in (before, after))
    assert old["students"][1]["forecast"] != new["students"][1]["forecast"]


def test_a_grade_that_changes_back_is_sent_again(mailed):
    mailed(name="monday")
    assert mailed(FIXED, name="tuesday") == [BEN]
    assert mailed(name="wednesday") == [BEN]
    assert mailed(name="thursday") == []


def test_a_change_that_was_never_sent_need_not_be_taken_back(mailed):
    mailed()
    written(FIXED)
    assert mailed() == []


def test_an_older_folder_does_not_undo_a_newer_one(mailed, send, server):
    mailed(name="monday")
    os.utime("monday-bayes/outbox.json", (1e9, 1e9))
    mailed(FIXED, name="tuesday")
    assert "--release older" in send("monday-bayes").output
    assert server.take() == []
    send("monday-bayes", "--release", "older")
    assert server.take() == [BEN]


def test_next_weeks_preview_says_who_has_changed(mailed):
    mailed()
    folder = written(FIXED + "Di Eng,004,di@example.edu,8,8,80\n", name="later")
    owed = {each.student.name: each.detail for each in prepare_email(folder).owed}
    assert owed == {"Ben Cole": "changed", "Di Eng": "first report"}


def test_two_named_courses_with_the_same_scores_are_two_courses(mailed):
    assert mailed(CLASS, "course: Algebra") == EVERYONE
    assert mailed(CLASS, "course: Biology") == EVERYONE
    assert mailed(CLASS, "course: Algebra") == []


def test_two_unnamed_courses_of_the_same_students_are_told_apart_by_their_scores(mailed):
    assert mailed(CLASS, name="algebra") == EVERYONE
    assert mailed(OTHER_COURSE, name="biology") == EVERYONE  # Cy has the same scores in both
    assert mailed(CLASS, name="algebra (1)") == []
    assert mailed(OTHER_COURSE, name="biology (1)") == []


def test_next_terms_class_is_another_course_even_for_a_student_who_repeats(mailed):
    mailed(CLASS, "course: Algebra")
    next_term = CLASS.replace("Ana Ruiz,001,ana", "Di Eng,004,di")
    next_term = next_term.replace("Ben Cole,002,ben", "Ed Fox,005,ed")
    assert CY in mailed(next_term, "course: Algebra")


def test_a_renamed_course_is_noticed_and_can_keep_its_record(mailed, bayesgrade):
    mailed(CLASS, "course: Algbra")
    assert '--formerly "Algbra"' in bayesgrade("email", written(CLASS, "course: Algebra")).output
    assert mailed(FIXED, "course: Algebra", words=["--formerly", "Algbra"]) == [BEN]
    assert mailed(FIXED, "course: Algebra") == []


def test_sections_sent_apart_are_not_sent_again_together(mailed):
    header, points, ana, ben, cy = CLASS.splitlines()
    mailed("\n".join([header, points, ana, ben]), name="a")
    mailed("\n".join([header, points, cy]), name="b")
    assert mailed(name="both") == []


def test_final_grades_are_news_once(mailed):
    mailed()
    assert mailed(final=True) == EVERYONE
    assert mailed(final=True) == mailed() == []


def test_a_corrected_address_gets_the_report_but_a_change_of_case_does_not(mailed):
    mailed()
    corrected = CLASS.replace("ana@", "ANA@").replace("ben@", "bcole@")
    assert mailed(corrected) == ["bcole@example.edu"]


def test_chosen_students_go_first_and_are_not_mailed_again(mailed):
    assert mailed(words=["--only", "001", "--only", "cy dorn"]) == [ANA, CY]
    assert mailed() == [BEN]
    assert mailed(words=["--only", BEN, "--resend", "sent"]) == [BEN]


def test_drafts_sent_by_hand_can_be_recorded(mailed, bayesgrade):
    assert bayesgrade("email", written(), "--mark-sent", "--yes").exit_code == 0
    assert mailed(FIXED) == [BEN]


def test_an_interrupt_says_where_everyone_stands(server):
    def interrupt(_):
        raise KeyboardInterrupt

    server.faults["RCPT"][BEN] = ["450 Later"]
    delivery = prepare_email(written(), sender=TEACHER, smtp=server.address).send(notify=interrupt)
    assert isinstance(delivery.stopped_by, KeyboardInterrupt)
    assert [each.status for each in delivery.recipients] == ["sent", "owed", "sent"]
