"""LibreOffice works the formulas out, and must agree with `grade`.

One session does everything, and saves the first sheet as CSV after each step.
"""

from collections import Counter
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_workbook, grade, parse_policy, write_results
from bayesgrade_xl.rules.replace import Replacements
from tests.workbook.classes import assert_agrees, random_course
from tests.workbook.files import EXPORT_POLICY, EXPORTS, TEACHER, TEACHER_POLICY, load
from tests.workbook.libreoffice import Session, rows_of, without_stored_values

SEEDS = range(18)
EARLY_SEEDS = SEEDS[12:]
LAYOUTS = [
    *("canvas_all_options.csv", "moodle.ods"),
    "sakai_semicolon_decimal_comma.csv",
]
CLASS = """\
Student,ID,Section,HW 1,HW 2,HW 3,Exam
Points Possible,,,10,20,50,100
Sam Lee,001,1,9,15,40,88
Sam Lee,002,1,5,20,31,61
=1+1,003,1,7,EX,45,
Di Dunn,004,1,10,,50,97
Ed Eng,005,1,2,11,,45
Max,006,01,8,18,22,
Gil Gray,007,2,6,9,38,
"""
POLICY = """
official: bayes
round: 4
categories:
  Homework: {items: "HW *", weight: 40, drop_lowest: 1, sigma: 0.15}
  Exam: {weight: 60}
"""
CHANGED = POLICY.replace("0.15", "0.08").replace("40", "30").replace("60", "70") + (
    "sigma: 0.1\nprior: {mean: 0.6}\nmissing: zero\nletters: {A: 85, A-: 83, B+: 82, B: 81, "
    "B-: 80, C+: 77, C: 74, C-: 70, D+: 67, D: 64, D-: 61, F: 0}"
)
# Layouts in which another column, or the heading, changes what a score cell means.
COMPANIONS = {
    "handed in": "Name,SID,Email,HW,HW - Max Points,HW - Submission Time,HW - Lateness (H:M:S)\n"
    "Ann,1,a@example.edu,8,10,2027-01-05 10:00:00 -0800,00:00:00\n"
    "Bo,2,b@example.edu,,10,2027-01-05 10:00:00 -0800,00:00:00\nCy,3,c@example.edu,,10,,00:00:00\n",
    "exempt": "OrgDefinedId,Username,HW Points Grade <Numeric MaxPoints:10>,"
    "HW Scheme Symbol <Numeric MaxPoints:10>,End-of-Line Indicator\n"
    "#1,#ann,8,B,#\n#2,#bo,3,Exempt,#\n#3,#cy,,,#\n",
    "in percent": "Last Name,First Name,Username,Student ID,HW [Total Pts: 10 Percentage] |11\n"
    "Ames,Ann,ann,1,80\nByrd,Bo,bo,2,Needs Grading\nCole,Cy,cy,3,0%\n",
}
TYPOS = ["abc", "8 of 10", "e*", "=1/0", "16", "-1", "850%", '="1,234"', '="1.2.3"', '="3/4"']


def use(office, folder):
    """A term's work in one workbook, which still has its stored values."""
    (folder / "class.csv").write_text(CLASS, encoding="utf-8")
    path = export_workbook(
        folder / "class.csv", parse_policy(POLICY), folder / "used.xlsx", spare_rows=3
    )
    rows = {cell.value: cell.row for cell in reversed(load(path)["Policy"]["A"])}

    def note(step):
        office.save(folder / f"{step}.csv")

    # Each kind of edit must show even when it is the first, before anything is calculated.
    for step, *edit in [
        ("first sigma", "B8", 0.1, "Policy"),
        ("first points", "D2", 12),
        ("first result", "I3", 99),
    ]:
        office.open(path)
        office.type(*edit)
        note(step)
        office.close()
    office.open(path)
    for cell, typed in {
        "D3": 4,
        "E4": "ex",
        "F4": "80%",
        "G5": "'72.5",
        "G6": "'90%",
        "E2": 25,
    }.items():
        office.type(cell, typed)
    note("edit")
    office.sort("A3:N9", 5)
    note("sort")
    office.sort("A3:G9", 3, ascending=False)
    note("sort the scores alone")
    for cell, typed in zip("ABCDEG", ["Hal Ho", "008", "1", 10, 12, 75], strict=True):
        office.type(f"{cell}10", typed)
    note("add")
    office.do("sheet.Rows.removeByIndex(2, 1)")
    note("delete")
    office.do("sheet.Rows.insertByIndex(3, 1)")
    for cell, typed in zip("ABDEF", ["Ida Ito", "009", 3, 19, 44], strict=True):
        office.type(f"{cell}4", typed)
    note("insert without formulas")
    office.copy("H3:N3", "H4")
    note("insert")
    office.do("sheet.Rows.insertByIndex(0, 2)")
    office.type("A1", "Fall term")
    note("add a title")
    office.do("sheet.Rows.removeByIndex(0, 2)")
    office.save(folder / "resaved.xlsx")
    for number, typo in enumerate(TYPOS):
        office.type("D5", typo)
        note(f"typo {number}")
    office.type("D5", '="7,5"')

    for label, cell, typed in [
        *(("Homework", "C", 0.08), ("Homework", "B", 30), ("Sigma", "B", 0.1)),
        *(("Prior mean", "B", 0.6), ("Blanks", "B", "zero")),
        *(("A", "B", 85), ("A-", "B", 83), ("B+", "B", 82), ("B", "B", 81)),
    ]:
        office.type(f"{cell}{rows[label]}", typed, "Policy")
    note("weights")
    office.type(f"B{rows['Category'] + 2}", 70, "Policy")
    note("policy")
    for suffix in ("xlsx", "ods"):
        office.save(folder / f"changed.{suffix}")
    office.type(f"B{rows['Sigma']}", 6, "Policy")
    note("sigma")
    office.type(f"B{rows['Sigma']}", 0.1, "Policy")
    office.do("sheet.Columns.insertByIndex(4, 1)")
    note("column inserted")
    office.type("E1", "Notes")
    office.type(f"B{rows['Added columns without scores']}", 1, "Policy")
    note("column allowed")
    office.type("F1", "Exam 2")
    note("heading retyped")
    office.type("R1", "HW 4")
    note("column on the right")
    office.type("R2", 0.1, "Bayes Tables")
    note("broken")
    office.close()


def fill_in_blank(office, folder):
    path = folder / "blank.xlsx"
    export_workbook(folder / "class.csv", parse_policy(POLICY), path, blank=True, spare_rows=3)
    office.open(path)
    for row, typed in ((3, ["Ann", "01", "", 9, 12, 41, 77]), (4, ["Bo", "02", "", "EX", 20, 0])):
        for column, value in zip("ABCDEFG", typed, strict=False):
            office.type(f"{column}{row}", value)
    office.save(folder / "fill in a blank one.csv")
    office.close()


@pytest.fixture(scope="module")
def calculated(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calculated")
    office = Session(program("soffice"), folder)
    courses = {name: (EXPORTS / name, EXPORT_POLICY) for name in LAYOUTS}
    courses["teacher"] = TEACHER, TEACHER_POLICY
    for name, gradebook in COMPANIONS.items():
        (folder / f"{name}.txt").write_text(gradebook, encoding="utf-8")
        courses[name] = folder / f"{name}.txt", "missing: zero"
    for seed in SEEDS:
        gradebook, policy = random_course(seed, is_early=seed in EARLY_SEEDS)
        (folder / f"{seed}.txt").write_text(gradebook, encoding="utf-8")
        courses[seed] = folder / f"{seed}.txt", policy
    results = {}
    for name, (gradebook, text) in courses.items():
        policy = parse_policy(text)
        results[name] = grade(gradebook, policy)
        path = export_workbook(gradebook, policy, folder / f"{name}.xlsx", spare_rows=1)
        office.open(without_stored_values(path))
        office.save(folder / f"{name}.csv")
        if name == "teacher":
            filtered = load(path).active.auto_filter.ref  # it takes in the row of points
            office.sort(filtered.replace("A4:", "A5:"), 13)
            office.save(folder / "teacher sorted.csv")
        if name == 0:
            labels = [cell.value for cell in load(path)["Bayes Tables"]["A"]]
            office.type(f"B{labels.index('Sees formats') + 1}", "=FALSE()", "Bayes Tables")
            office.save(folder / "no formats.csv")
        office.close()
    office.open(write_results(results["teacher"], folder / "copy", reports=False) / TEACHER.name)
    office.save(folder / "copy.csv")
    office.close()
    use(office, folder)
    fill_in_blank(office, folder)
    office.run()
    return folder, results


def status_in(path):
    [status] = [
        text
        for row in rows_of(path)[:3]
        for text in row
        if text.startswith(("Bayes status", "Bayes problem"))
    ]
    return status


@pytest.mark.parametrize("name", [*SEEDS, *LAYOUTS, *COMPANIONS, "teacher"])
def test_formulas_without_stored_values_give_the_grades_of_grade(calculated, name):
    folder, results = calculated

    assert_agrees(folder / f"{name}.csv", results[name])


def test_the_random_courses_put_retakes_and_minimums_against_work_to_come(calculated):
    met = Counter()
    for seed in EARLY_SEEDS:
        results = calculated[1][seed]
        work, retake = results.work, results.plan.rule(Replacements).replacements[0]
        has_retake, items = work.scored[:, [retake.by]], list(retake.items)
        early_zero, due_zero = work.zeroed & work.to_come, work.zeroed & ~work.to_come
        met["a retake and an early 0"] += (has_retake & early_zero[:, items]).sum()
        met["a retake and a due 0"] += (has_retake & due_zero[:, items]).sum()
        met["a retake and an uncounted blank"] += (has_retake & work.waiting[:, items]).sum()
        met["a minimum on an early 0"] += early_zero[
            :, results.evaluation.minimums.minimums[0].items
        ].sum()
        has_settled = (work.scored | due_zero)[:, items].any(axis=1)
        met["a category of early 0s"] += (early_zero[:, items].any(axis=1) & ~has_settled).sum()

    assert all(met.values()), met


@pytest.mark.parametrize("name", COMPANIONS)
def test_a_companion_column_decides_between_no_grade_and_a_zero(calculated, name):
    header, *rows = rows_of(calculated[0] / f"{name}.csv")

    assert [row[header.index("Traditional")] for row in rows[:3]] == ["80.00", "", "0.00"]


def test_a_program_that_cannot_see_percent_formats_shows_no_grade_for_a_mixed_column(calculated):
    header, *rows = rows_of(calculated[0] / "no formats.csv")

    assert "cannot tell 80% from 0.8" in header[-1]
    assert {row[header.index("Traditional")] for row in rows} == {""}


def test_rows_that_are_not_students_get_no_grade(calculated):
    folder, results = calculated
    for name in ("teacher", "canvas_all_options.csv"):
        sheet, rows = results[name].gradebook.sheets[0], rows_of(folder / f"{name}.csv")
        at = rows[sheet.layout.header_row].index("Bayes Letter")
        graded = [number for number, row in enumerate(rows) if 0 < len(row[at]) < 3]
        assert graded == list(sheet.rows)


def test_a_sort_that_moves_the_row_of_points_changes_no_grade(calculated):
    before, after = (
        rows_of(calculated[0] / f"teacher{step}.csv")[4:35] for step in ("", " sorted")
    )

    assert after[0][0] != before[0][0] == "Points possible"
    assert "Bayes status: OK" in rows_of(calculated[0] / "teacher sorted.csv")[3]
    assert {row[0]: row[19:] for row in after} == {row[0]: row[19:] for row in before}


def test_libreoffice_opens_the_copy_of_a_teachers_workbook(calculated):
    assert rows_of(calculated[0] / "copy.csv")[5][15:20:4] == ["73.1%", "73.49"]


@pytest.mark.parametrize(
    "step",
    [
        "edit",
        "sort",
        "sort the scores alone",
        "add",
        "delete",
        "insert",
        "add a title",
        "fill in a blank one",
    ],
)
def test_every_student_keeps_their_own_grade_through_use(calculated, step):
    path = calculated[0] / f"{step}.csv"

    assert_agrees(path, grade(path, parse_policy(POLICY)))


def test_the_steps_really_changed_the_class(calculated):
    ids = {
        step: [row[1] for row in rows_of(calculated[0] / f"{step}.csv")[2:] if row[1]]
        for step in ("edit", "sort the scores alone", "insert")
    }

    assert ids["edit"] == ["001", "002", "003", "004", "005", "006", "007"]
    assert ids["sort the scores alone"] == ["004", "006", "003", "007", "002", "001", "005"]
    assert ids["insert"] == ["006", "009", "003", "007", "002", "001", "005", "008"]


def test_a_workbook_that_libreoffice_saved_can_be_graded_and_exported_again(calculated):
    folder, policy = calculated[0], parse_policy(POLICY)

    assert_agrees(folder / "insert.csv", grade(folder / "resaved.xlsx", policy))
    again = export_workbook(folder / "resaved.xlsx", policy, "again.xlsx", spare_rows=3)
    book = load(again, read_only=True, data_only=True)
    assert len(book.sheetnames) == 5
    assert list(next(book.active.values)) == rows_of(folder / "insert.csv")[0]
    book.close()


@pytest.mark.parametrize(
    ("step", "policy"),
    [("policy", CHANGED), ("first sigma", f"{POLICY}sigma: 0.1"), ("first points", POLICY)],
    ids=["many changes", "sigma", "points"],
)
def test_grades_follow_the_policy_sheet_and_the_points_possible(calculated, step, policy):
    path = calculated[0] / f"{step}.csv"

    assert_agrees(path, grade(path, parse_policy(policy)))


@pytest.mark.parametrize("name", ["changed.xlsx", "changed.ods"])
def test_changes_that_libreoffice_saved_on_the_policy_sheet_must_be_in_the_policy(calculated, name):
    with pytest.raises(BayesgradeError, match=r"'Weight \(%\) for Homework' is 30 here"):
        export_workbook(calculated[0] / name, parse_policy(POLICY), "again.xlsx")

    notices = []
    export_workbook(
        calculated[0] / name, parse_policy(CHANGED), "again.xlsx", notify=notices.append
    )
    assert not any("Policy" in notice for notice in notices)


@pytest.mark.parametrize("number", range(len(TYPOS)), ids=TYPOS)
def test_a_typo_shows_beside_its_student_in_place_of_a_grade(calculated, number):
    path = Path(calculated[0], f"typo {number}.csv")
    students = rows_of(path)[2:10]

    assert students[2][7:13] == [""] * 6
    assert students[2][13].startswith("Check HW 1: ")
    assert all(row[8] and not row[13] for row in students if row is not students[2])
    assert "a student has no grade" in status_in(path)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("insert without formulas", "Bayes problem: a student's row lacks our formulas"),
        ("first result", "Bayes problem: a student's row lacks our formulas"),
        ("weights", "Bayes problem: the weights must add up to 100"),
        ("sigma", "Bayes problem: Policy, cell B8, must be a number from 0.001 to 1"),
        ("column inserted", "Bayes problem: a column has been added"),
        ("column allowed", "Bayes status: OK"),
        ("heading retyped", "Bayes problem: an item's heading has changed"),
        ("column on the right", "Bayes problem: a column has been added"),
        ("broken", "Bayes problem: this program gets the built-in test wrong"),
    ],
)
def test_the_status_names_what_is_wrong(calculated, step, words):
    assert status_in(calculated[0] / f"{step}.csv").startswith(words)
