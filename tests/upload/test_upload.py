import csv
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, draft_policy, export_upload, grade, parse_policy
from tests.lms.canvas_course import CANVAS, POLICY
from tests.lms.simulate_canvas import Item, invent, write_export

OUT = Path("upload.csv")
TRADITIONAL = POLICY + "official: traditional\nmissing: skip\n"


def with_column(text, heading, points="100", cell=""):
    header, second, *students = text.splitlines()
    rows = [f"{header},{heading}", f"{second},{points}", *(f"{row},{cell}" for row in students)]
    return "\n".join(rows) + "\n"


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def example_results(path):
    policy = parse_policy(draft_policy(path, yes=True).text)
    changes = {"official": "traditional", "missing": "skip"}
    return grade(path, policy.model_copy(update=changes), forecast=False)


@pytest.mark.parametrize(
    ("export", "example", "option"),
    [
        ("canvas_weighted.csv", "canvas_new_column.csv", "new_column"),
        ("canvas_all_options.csv", "canvas_override.csv", "override"),
        ("canvas_semicolon_decimal_comma.csv", "canvas_new_column.csv", "new_column"),
        ("moodle.xlsx", "moodle.csv", "new_column"),
        ("brightspace_weighted.csv", "brightspace.csv", "new_column"),
        ("blackboard_original_utf16.xls", "blackboard.csv", "new_column"),
    ],
)
def test_each_layout_is_that_of_its_example(exports, export, example, option):
    export_upload(example_results(exports / export), OUT, **{option: True})
    rows = (exports / "upload" / example).read_bytes().splitlines()
    # In the export with every option, the instructor has overridden the grade of slee2.
    wanted = [row for row in rows if option != "override" or b"slee2" not in row]
    assert OUT.read_bytes().splitlines() == wanted


def test_sakai_gets_its_own_decimal_mark(exports):
    export_upload(
        example_results(exports / "sakai_semicolon_decimal_comma.csv"), OUT, new_column=True
    )
    assert OUT.read_text(encoding="utf-8").splitlines()[:2] == [
        '"Student ID";"Name";"Bayes Estimate [100]"',
        '"ialvarez";"Álvarez-Núñez, Inés";"94,60"',  # 324 of 342.5
    ]


def test_by_default_only_the_instructors_column_is_written(graded):
    export_upload(graded(with_column(CANVAS, "Bayes Estimate (77)"), TRADITIONAL), OUT)
    assert rows_of(OUT)[:3] == [
        ["Student", "ID", "SIS Login ID", "Section", "Bayes Estimate (77)"],
        ["    Points Possible", "", "", "", ""],
        ["Ann", "11", "ann", "", "84.00"],
    ]


@pytest.mark.parametrize(
    ("gradebook", "heading"),
    [
        ("Email address,A (Real),Bayes Estimate (Real)\na@example.edu,7.00,-", "Bayes Estimate"),
        (
            "Username,A Points Grade <Numeric MaxPoints:10>,Bayes Estimate Text Grade\n#a,7,",
            "Bayes Estimate Text Grade",
        ),
        (
            "Username,A [Total Pts: 10 Score] |1,Bayes Estimate [Total Pts: 0 Text] |2\na,7,",
            "Bayes Estimate [Total Pts: 0 Text] |2",
        ),
    ],
)
def test_the_instructors_column_is_found_in_other_systems(graded, gradebook, heading):
    export_upload(graded(gradebook, "points: {A: 10}\nofficial: traditional"), OUT)
    assert [row[1] for row in rows_of(OUT)] == [heading, "70.00"]


def test_without_a_column_the_command_says_how_to_make_one(bayesgrade):
    Path("grades.csv").write_text(CANVAS, encoding="utf-8")
    refused = bayesgrade("export", "upload", "grades.csv", "-o", OUT)
    assert refused.exit_code == 1
    assert "Do not count this assignment" in refused.output
    assert not OUT.exists()
    assert bayesgrade("export", "upload", "grades.csv", "-o", OUT, "--new-column").exit_code == 0


@pytest.mark.parametrize(
    ("added", "options", "message"),
    [
        (("Bayes Estimate", "(read only)", "80"), {}, "Has no Canvas item"),
        (("Bayes Estimate (7)", "0"), {}, "out of 0"),
        (("Bayes Estimate (7)",), {"new_column": True}, "Exists in Canvas"),
        (("Mine (7)",), {"column": "Exam 2"}, "is graded"),
        (("Mine (7)", "100", "5"), {"column": "Mine"}, "holds scores"),
        (("Mine (7)",), {"column": "My Final Grade", "new_column": True}, "silently skips"),
        (("Mine (7)",), {"column": "Bayes (2026)", "new_column": True}, "plain name"),
        (("Mine (7)",), {"column": "Mine", "override": True}, "Writes no column"),
    ],
)
def test_what_could_do_harm_is_refused(graded, added, options, message):
    results = graded(with_column(CANVAS, *added), POLICY + "ignore: Mine" * ("Mine" in added[0]))
    with pytest.raises(BayesgradeError, match=message):
        export_upload(results, OUT, **options)
    assert not OUT.exists()


def test_an_earlier_upload_is_replaced(graded):
    results = graded(with_column(CANVAS, "Mine (7)", cell="5"), TRADITIONAL + "ignore: Mine")
    assert export_upload(results, OUT, column="mine", replace=True).heading == "Mine (7)"
    results = graded(with_column(CANVAS, "Bayes Estimate (7)", cell="5"), TRADITIONAL)
    assert export_upload(results, "again.csv").students == 4


@pytest.mark.parametrize("counts", [True, False])
def test_a_column_that_counts_in_canvas_is_refused(counts):
    course = invent(2)
    column = Item("Bayes Estimate", 200, is_graded=False, counts=counts)
    max(course.groups, key=lambda group: group.weight).items.append(column)
    course.columns.append(column)
    for scores in course.students:
        scores[column.name] = None
    write_export(course, Path("canvas.csv"))
    if counts:
        with pytest.raises(BayesgradeError, match="totals show that 'Bayes Estimate' counts"):
            export_upload(grade("canvas.csv"), OUT)
    else:
        assert export_upload(grade("canvas.csv"), OUT).students == len(course.students)


def test_students_without_a_grade_get_no_row(graded):
    adjustments = """
    - {student: ben, withdrawn: true}
    - {student: cy, excuse: '*'}
    - {student: di, letter: A}
    """
    upload = export_upload(graded(CANVAS, TRADITIONAL, adjustments), OUT, override=True)
    assert [(row[0], row[-1]) for row in rows_of(OUT)[2:]] == [("Ann", "84.00")]
    assert [note.rpartition(": ")[2] for note in upload.notes[:3]] == ["Ben.", "Cy.", "Di."]


def test_the_official_grade_is_the_one_uploaded(graded):
    results = graded(CANVAS, POLICY + "prior: {mean: 0.99, sd: 0.01}\nofficial: higher")
    export_upload(results, OUT, new_column=True)
    assert all(float(row[-1]) > 90 for row in rows_of(OUT)[2:])


def test_a_file_of_the_users_is_not_overwritten(graded):
    results = graded(CANVAS, POLICY)
    Path("old export.csv").write_text(with_column(CANVAS, "Bayes Estimate (7)"))
    for name in ("grades.csv", "old export.csv"):
        with pytest.raises(BayesgradeError):
            export_upload(results, name, new_column=True)
    export_upload(results, OUT, new_column=True)
    assert export_upload(results, OUT, override=True).data == OUT.read_bytes()


def test_a_plain_sheet_has_no_lms_to_upload_to(graded):
    with pytest.raises(BayesgradeError, match="not an export from an LMS"):
        export_upload(graded("ID,HW\nPoints Possible,10\na,5\n"), OUT, new_column=True)


MOODLE = """\
First name,Last name,ID number,Email address,Quiz: One (Real),Last downloaded from this course
Ann,Lee,1,ann@example.edu,11.4,1790000000
Bo,Ray,2,bo@example.edu,8.8,1790000000
"""
BRIGHTSPACE = """OrgDefinedId,Last Name,One Points Grade <Numeric MaxPoints:11>
#1,Lee,11.4
#2,Ray,8.8
"""


@pytest.mark.parametrize(
    ("book", "option", "top"),
    [(MOODLE, "new_column", "100.00"), (BRIGHTSPACE, "override", "100.00")],
)
def test_extra_credit_is_cut_to_what_the_lms_takes_and_the_student_is_named(
    graded, book, option, top
):
    results = graded(book, "official: traditional\npoints: {'*One': 11}")
    upload = export_upload(results, OUT, **{option: True})

    assert results.official[0] == 103.64
    assert [row[1] for row in rows_of(OUT)[1:]] == [top, "80.00"]
    assert "0 to 100 only" in upload.notes[0]
    assert "Lee" in upload.notes[0]
    assert "Ray" not in upload.notes[0]


def test_a_text_item_takes_extra_credit_as_it_is(graded):
    export_upload(graded(BRIGHTSPACE, "official: traditional"), OUT, new_column=True)
    assert rows_of(OUT)[1][1] == "103.64"


@pytest.mark.parametrize(
    "book",
    [CANVAS.replace("Ann,11,", "Ann,1.23457E+14,"), BRIGHTSPACE.replace("#1,", '"1,23457E+14",')],
)
def test_ids_that_a_spreadsheet_has_rounded_are_refused(graded, book):
    with pytest.raises(BayesgradeError, match="rounded"):
        export_upload(graded(book), OUT, new_column=True)
    assert not OUT.exists()
