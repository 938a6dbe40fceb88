"""What the instructor decided in the LMS is followed, and told from what we uploaded."""

import csv
import re
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_upload, export_workbook, write_results
from tests.lms.canvas_overrides import canvas

TRADITIONAL = "official: traditional\n"


def uploaded(results):
    upload = export_upload(results, "upload.csv", override=True)
    with Path("upload.csv").open(newline="", encoding="utf-8-sig") as file:
        return {row[0]: row[-1] for row in list(csv.reader(file))[2:]}, " ".join(upload.notes)


@pytest.mark.parametrize("mark", ["", " (Autumn)"])
def test_an_override_is_the_official_grade_and_the_report_says_so(graded, mark):
    policy = TRADITIONAL + "minimums: {item: Exam, score: 60, cap: D}\nforecast: true"
    results = graded(canvas("90,80,,", "60,50,74.00,C", mark=mark), policy)

    assert (results.official.tolist(), results.official_letter) == ([85, 74], ["B", "C"])
    assert (results.traditional[1], results.forecast.mean[1]) == (55, 74)
    page = (write_results(results) / "reports" / "2.html").read_text(encoding="utf-8")
    assert "Your instructor set your grade to 74, with an override" in page
    assert "under the minimum" not in page


def test_a_letter_typed_in_canvas_stands_whatever_our_cut_offs(graded):
    policy = TRADITIONAL + "letters: {A: 85, B: 70, C: 55, F: 0}"
    assert graded(canvas("90,80,,", "60,50,74.00,C"), policy).official_letter == ["A", "C"]


def test_a_student_with_an_override_and_no_scores_gets_every_page(graded):
    results = graded(canvas("90,80,,", ",,74,", "70,70,,"), TRADITIONAL + "missing: skip")
    folder = write_results(results)

    assert results.official.tolist() == [85, 74, 70]
    assert "nan" not in (folder / "class.html").read_text(encoding="utf-8").lower().split()
    assert "<b>74.00</b>" in (folder / "reports" / "2.html").read_text(encoding="utf-8")


def test_an_upload_leaves_the_instructors_decisions_alone(graded):
    book = canvas("90,80,,", "60,50,74.00,C", "70,70,,")
    rows, notes = uploaded(graded(book, TRADITIONAL, "- {student: 3, letter: I}"))

    assert rows == {"Ana": "85.00"}
    assert "(your own override): Ben." in notes
    assert "Incomplete, which you must enter yourself): Cy." in notes


def test_our_own_upload_is_worked_out_afresh_week_after_week(graded):
    uploaded(graded(canvas("90,80,,", "60,50,,", "70,70,,"), TRADITIONAL))

    second = graded(canvas("90,90,85.0,B", "60,60,74.0,C", "70,80,70.0,C-"), TRADITIONAL)
    assert second.official.tolist() == [90, 74, 75]
    assert uploaded(second)[0] == {"Ana": "90.00", "Cy": "75.00"}

    never_imported = canvas("90,100,85.0,B", "60,60,74.0,C", "70,90,70.0,C-")
    assert graded(never_imported, TRADITIONAL).official.tolist() == [95, 74, 80]

    uploaded(graded(canvas("90,100,90.0,", "60,60,74.0,", "70,90,75.0,"), TRADITIONAL))
    put_back_by_hand = canvas("90,100,85.0,", "60,60,,", "70,90,80.0,")
    assert graded(put_back_by_hand, TRADITIONAL).official.tolist() == [85, 60, 80]


def test_one_courses_upload_explains_no_override_in_another(graded):
    uploaded(graded(canvas("90,80,,", "60,50,,"), TRADITIONAL))
    other = canvas("70,70,85,", "60,60,,", ids=(21, 22))
    assert graded(other, TRADITIONAL).official.tolist() == [85, 60]


def test_with_no_record_and_most_of_the_class_overridden_it_asks(graded):
    book = canvas("90,90,85,", "60,60,55,", "70,70,,")
    with pytest.raises(BayesgradeError, match=r"2 of 3 students .* 'overrides: keep'"):
        graded(book, TRADITIONAL)
    assert graded(book, TRADITIONAL + "overrides: keep").official.tolist() == [85, 55, 70]

    policy = TRADITIONAL + "overrides: replace"
    assert uploaded(graded(book, policy))[0] == {"Ana": "90.00", "Ben": "60.00", "Cy": "70.00"}
    decided_since = canvas("90,90,90,", "60,60,74,", "70,70,70,")
    assert graded(decided_since, policy).official.tolist() == [90, 74, 70]


def test_brightspaces_adjusted_grade_is_an_override_unless_it_is_only_a_copy(graded):
    totals = [
        f"{a} Final Grade {b}"
        for a in ("Calculated", "Adjusted")
        for b in ("Numerator", "Denominator")
    ]
    book = f"""OrgDefinedId,Last Name,HW Points Grade <Numeric MaxPoints:10>,{",".join(totals)}
#1,Arce,9,9,10,9,10
#2,Bell,5,5,10,7.4,10
"""
    results = graded(book, TRADITIONAL + "curves: {HW: {add: 1}}")
    assert results.official.tolist() == [100, 74]


def test_replace_names_the_overrides_that_it_discards(graded):
    results = graded(
        canvas("90,90,85,", "60,60,97,", "70,70,,"), TRADITIONAL + "overrides: replace"
    )
    assert results.official.tolist() == [90, 60, 70]
    assert "do not count: Ana (85), Ben (97). To keep one" in " ".join(results.warnings)


def test_replace_left_in_the_policy_discards_nothing_after_a_recorded_upload(graded):
    policy = TRADITIONAL + "overrides: replace"
    uploaded(graded(canvas("90,80,,", "60,50,,", "70,70,,"), policy))
    by_hand = canvas("90,80,90,", "60,50,74,", "70,70,70,")

    with pytest.raises(BayesgradeError, match=r"uploaded: Ana \(90\), Ben \(74\)\.") as stop:
        graded(by_hand, policy)
    assert graded(by_hand, TRADITIONAL + "overrides: keep").official.tolist() == [90, 74, 70]

    Path(re.search(r"delete (.*\.json)", str(stop.value))[1]).unlink()
    assert graded(by_hand, policy).official.tolist() == [85, 55, 70]


def test_one_sections_upload_does_not_use_up_replace_for_another(graded):
    policy = TRADITIONAL + "overrides: replace"
    uploaded(graded(canvas("90,80,,", "60,50,,"), policy))
    other = (
        canvas("70,70,61,", "80,80,62,")
        .replace("Ana,1,s0", "Di,4,s3")
        .replace("Ben,2,s1", "Ed,5,s4")
    )
    assert graded(other, policy).official.tolist() == [70, 80]


def test_one_override_is_kept_among_uploads_that_have_no_record(graded):
    book, policy = canvas("90,90,85,", "60,60,97,", "70,70,,"), TRADITIONAL + "overrides: replace"
    keep = "- {student: 2, keep_override: true, reason: Appeal upheld.}"
    with pytest.raises(BayesgradeError, match="1 of 3 students"):
        graded(book, TRADITIONAL, keep)

    results = graded(book, policy, keep)
    assert results.official.tolist() == [90, 97, 70]
    assert results.reasons[1][-1].text.endswith("in the gradebook. Appeal upheld.")
    assert "do not count: Ana (85)." in " ".join(results.warnings)
    assert uploaded(results)[0] == {"Ana": "90.00", "Cy": "70.00"}


def test_an_override_can_be_kept_after_an_upload_has_discarded_it(graded):
    book, policy = canvas("90,90,85,", "60,60,97,"), TRADITIONAL + "overrides: replace"
    uploaded(graded(book, policy))
    assert graded(book, policy, "- {student: 2, keep_override: true}").official.tolist() == [90, 97]


def brightspace(scores, overrides=("", "", "", "")):
    """Four pupils, each with one score for both items."""
    items = ",".join(f"HW {k} Points Grade <Numeric MaxPoints:100>" for k in (1, 2))
    adjusted = "Adjusted Final Grade Numerator,Adjusted Final Grade Denominator"
    lines = [f"OrgDefinedId,Last Name,{items},{adjusted}"]
    for name, score, override in zip(
        ("Arce", "Bell", "Cho", "Dow"), scores, overrides, strict=True
    ):
        lines.append(f"#{name[0]}1,{name},{score},{score},{override},100")
    return "\n".join(lines)


def test_two_subjects_with_the_same_pupils_and_item_names_keep_their_own_records(graded):
    maths, science = (91, 82, 73, 64), (55, 66, 77, 88)
    export_upload(graded(brightspace(maths), TRADITIONAL), "maths.csv", override=True)
    for overrides in (("",) * 4, science):
        results = graded(brightspace(science, overrides), TRADITIONAL)
        export_upload(results, "science.csv", override=True)

    curved = graded(brightspace(maths, maths), TRADITIONAL + "curves: {'HW *': {add: 1}}")
    assert curved.official.tolist() == [92, 83, 74, 65]


@pytest.mark.parametrize(
    ("first", "second", "option"),
    [
        (canvas("90,80,,", "60,50,,"), canvas("70,70,,", "60,60,,", ids=(21, 22)), "override"),
        (canvas("90,80,,", "60,50,,"), canvas("70,70,,", "60,60,,", ids=(21, 22)), "new_column"),
        (brightspace((91, 82, 73, 64)), brightspace((55, 66, 77, 88)), "new_column"),
    ],
)
def test_the_upload_of_another_subject_with_the_same_pupils_is_left(graded, first, second, option):
    earlier = export_upload(graded(first, TRADITIONAL), "upload.csv", **{option: True})
    with pytest.raises(BayesgradeError, match="upload of another class"):
        export_upload(graded(second, TRADITIONAL), "upload.csv", **{option: True})
    assert Path("upload.csv").read_bytes() == earlier.data

    corrected = first.replace(",60,50,", ",61,50,").replace(",64,64,", ",65,64,")
    later = export_upload(graded(corrected, TRADITIONAL), "upload.csv", **{option: True})
    assert Path("upload.csv").read_bytes() == later.data != earlier.data


def with_status(book, *statuses):
    cells = ("Override Status", "", *statuses)
    return "\n".join(f"{line},{cell}" for line, cell in zip(book.splitlines(), cells, strict=True))


@pytest.mark.parametrize(
    ("status", "mark"),
    [("Incomplete", "I"), ("inc", "INC"), ("Audit", "AU"), ("Under review", "I")],
)
def test_a_status_in_canvas_is_a_mark_and_no_final_letter(graded, status, mark):
    book = with_status(canvas("90,80,,", "60,50,,"), "", status)
    results = graded(book, TRADITIONAL, final=True)

    assert (results.official.tolist(), results.official_letter) == ([85, 55], ["B", mark])
    assert f"Ben ({status}: {mark})" in " ".join(results.warnings)
    page = (write_results(results) / "reports" / "2.html").read_text(encoding="utf-8")
    assert f"set the letter to {mark}." in page
    assert uploaded(results)[0] == {"Ana": "85.00"}


def test_a_status_comes_before_a_typed_letter_and_after_the_adjustments(graded):
    book = with_status(canvas("90,80,,", "60,50,74,A", "70,70,,"), "Incomplete", "Incomplete", "")
    assert graded(book, TRADITIONAL, "- {student: 1, letter: P}").official_letter == [
        "P",
        "I",
        "C-",
    ]


def test_a_live_workbook_does_not_give_a_letter_in_place_of_a_status():
    Path("canvas.csv").write_text(with_status(canvas("90,80,,", "60,50,,"), "", "Incomplete"))
    with pytest.raises(BayesgradeError, match="cannot follow the status 'Incomplete'"):
        export_workbook("canvas.csv", None, "live.xlsx")
