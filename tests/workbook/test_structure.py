"""Parents, terms and other scales in a live workbook, as LibreOffice works them out."""

import random
import shutil
from pathlib import Path

import openpyxl
import pytest
import yaml

from bayesgrade_xl import BayesgradeError, export_workbook, grade, parse_policy
from bayesgrade_xl.spreadsheet.addresses import address
from tests.rules.test_missing import QUARTERS, quarters
from tests.workbook.classes import assert_agrees, random_course
from tests.workbook.files import load
from tests.workbook.libreoffice import Session, rows_of, without_stored_values
from tests.workbook.test_edits import edited, notices_of_export, setting

SEEDS = (2, 4, 5, 6, 115)
"""In 6, drops tie. In 115, a stand-in that is still to come could lift either of two terms."""
YEAR = """\
Student,ID,Q1 HW 1,Q1 HW 2,Q1 Quiz,Q1 Test,Q2 HW 1,Q2 HW 2,Q2 Quiz,Q2 Test
Points Possible,,10,10,20,100,10,10,20,100
Ann Ames,001,10,2,16,70,8,6,,
Bo Byrd,002,EX,EX,EX,EX,9,9,,
Cy Cole,003,3,1,20,90,EX,EX,,
"""
POLICY = """
grade_out_of: 4
letters: {A: 3.5, B: 3, C: 2, F: 0}
official: traditional
floor: 50%
terms:
  Q1: {items: "Q1 *", weight: 20}
  Q2: {items: "Q2 *", weight: 30}
  Q3: {items: "Q3 *", weight: 50}
categories:
  Coursework:
    weight: 40
    categories:
      Homework: {items: "* HW *", weight: 75, drop_lowest: 1}
      Quizzes: {items: "* Quiz", weight: 25}
  Tests: {items: "* Test", weight: 60}
"""
NEXT_TERM = {"1": "Q3 Test", "2": 100, "3": 50, "4": 75, "5": 100}
BY_SHEET = "terms: {S1: {sheet: Fall, weight: 50}, S2: {sheet: Spring, weight: 50}}"


def exported(folder=Path(), policy=POLICY, name="year.xlsx", **options):
    (folder / "year.txt").write_text(YEAR, encoding="utf-8")
    return export_workbook(folder / "year.txt", parse_policy(policy), folder / name, **options)


def two_sheets():
    book = openpyxl.Workbook()
    for name, score in (("Fall", 8), ("Spring", 6)):
        sheet = book.create_sheet(name)
        for row in (["Student", "ID", "Test"], ["Points Possible", None, 10], ["Ann", "01", score]):
            sheet.append(row)
    book.save("sheets.xlsx")
    return "sheets.xlsx"


def weight_cells(path):
    """Return the cell of each term's and each category's weight on the Policy sheet."""
    return {cell.value: f"B{cell.row}" for cell in reversed(load(path)["Policy"]["A"])}


def reweighed(dice, siblings):
    """Deal the weights of some siblings out again, and of their parts. Yield each that is new."""
    weighed = {
        name: each
        for name, each in siblings.items()
        if "weight" in each and each.get("extra_credit") is not True
    }
    cuts = sorted(dice.choices(range(0, 101, 10), k=max(len(weighed) - 1, 0)))
    for (name, each), low, high in zip(weighed.items(), [0, *cuts], [*cuts, 100], strict=False):
        each["weight"] = high - low
        yield name, high - low
    for each in siblings.values():
        yield from reweighed(dice, each.get("categories", {}))


def use_random_course(office, folder, seed):
    """Recalculate it afresh. Then type scores and weights into it as it was exported."""
    gradebook, text = random_course(seed, is_early=seed % 5 == 4, is_structured=True)
    (source := folder / f"{seed}.txt").write_text(gradebook, encoding="utf-8")
    path = export_workbook(source, parse_policy(text), folder / f"{seed}.xlsx", spare_rows=1)
    office.open(without_stored_values(shutil.copy(path, folder / f"{seed} bare.xlsx")))
    office.save(folder / f"{seed}.csv")
    office.close()

    dice, changed, cells = random.Random(seed), yaml.safe_load(text), weight_cells(path)
    office.open(path)
    for key in ("terms", "categories"):
        for name, weight in reweighed(dice, changed.get(key, {})):
            office.type(cells[name], weight, "Policy")
    rows = rows_of(source)
    for column, points in enumerate(rows[1][3:], 3):
        # A number that is typed over a percentage would take its sign.
        plain = [row for row in range(2, len(rows)) if "%" not in rows[row][column]]
        for row in dice.sample(plain, 2):
            office.type(address(row, column), dice.choice(["EX", int(points), int(points) // 2]))
    office.save(folder / f"{seed} typed.csv")
    office.close()
    return text, yaml.safe_dump(changed, sort_keys=False)


def use_the_year(office, folder):
    path = exported(folder, spare_rows=1)
    cells = weight_cells(path)
    office.open(without_stored_values(path))
    office.save(folder / "year.csv")
    for name, weight, as_before in (("Q3", 40, 50), ("Quizzes", 35, 25)):
        office.type(cells[name], weight, "Policy")
        office.save(folder / f"{name}.csv")
        office.type(cells[name], as_before, "Policy")
    for name in ("Q1", "Q2", "Q3"):
        office.type(cells[name], 33.3, "Policy")
    office.save(folder / "thirds.csv")
    office.save(folder / "thirds.xlsx")
    office.close()

    office.open(exported(folder, name="blank.xlsx", blank=True, spare_rows=3))
    for row, typed in enumerate(rows_of(folder / "year.txt")[2:], 2):
        for column, value in enumerate(typed):
            office.type(address(row, column), value)
    office.save(folder / "blank.csv")
    office.close()

    book = load(exported(folder, name="second term.xlsx", spare_rows=1))
    column = book.active.cell(1, book.active.max_column + 1).column_letter
    for row, value in NEXT_TERM.items():
        book.active[column + row] = value
    book.save(folder / "begun.xlsx")
    office.open(export_workbook(folder / "begun.xlsx", parse_policy(POLICY), folder / "third.xlsx"))
    office.type(f"{column}3", 100)
    office.save(folder / "third term.csv")
    office.close()


def use_a_past_term(office, folder):
    """Two of six have no Q1 B. Q2 A has three scores, and then a fourth is typed."""
    (folder / "past.txt").write_text(quarters(4, 3), encoding="utf-8")
    path = export_workbook(folder / "past.txt", parse_policy(QUARTERS), folder / "past.xlsx")
    office.open(without_stored_values(path))
    office.save(folder / "not past.csv")
    office.type("D5", 9)
    office.save(folder / "past.csv")
    office.close()


@pytest.fixture(scope="module")
def calculated(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("structure")
    office = Session(program("soffice"), folder)
    policies = {seed: use_random_course(office, folder, seed) for seed in SEEDS}
    use_the_year(office, folder)
    use_a_past_term(office, folder)
    office.run()
    return folder, policies


def column_of(path, heading):
    header, _, *students = rows_of(path)
    return [row[header.index(heading)] for row in students[:3]]


@pytest.mark.parametrize("seed", SEEDS)
def test_formulas_give_the_grades_of_grade_before_and_after_typing(calculated, seed):
    folder, policies = calculated
    before, after = map(parse_policy, policies[seed])

    assert_agrees(folder / f"{seed}.csv", grade(folder / f"{seed}.txt", before))
    assert_agrees(folder / f"{seed} typed.csv", grade(folder / f"{seed} typed.csv", after))


@pytest.mark.parametrize(("name", "expected"), [("not past.csv", "80.00"), ("past.csv", "40.00")])
def test_marks_in_a_later_term_close_an_earlier_terms_item(calculated, name, expected):
    assert column_of(calculated[0] / name, "Bayes Q1 Traditional") == [expected, expected, "70.00"]


@pytest.mark.parametrize("name", ["year.csv", "blank.csv"])
def test_a_part_or_a_term_with_nothing_counted_passes_its_weight_on(calculated, name):
    path = calculated[0] / name

    # Ann: 0.4 * (0.75 * 100% + 0.25 * 80%) + 0.6 * 70% = 80%. Cy's homework is lifted to 50%.
    assert column_of(path, "Bayes Q1 Traditional") == ["3.20", "", "3.16"]
    assert column_of(path, "Bayes Q2 Traditional") == ["3.20", "3.60", ""]
    assert column_of(path, "Bayes Q2 Letter") == ["B", "A", ""]
    assert column_of(path, "Bayes Q3 Official") == ["", "", ""]
    assert column_of(path, "Official") == ["3.20", "3.60", "3.16"]
    assert_agrees(path, grade(path, parse_policy(POLICY)))


def test_a_term_that_begins_is_followed_after_the_next_export(calculated):
    path = calculated[0] / "third term.csv"

    # Ann: 0.5 * 80% + 0.5 * 100%. Bo: (30 * 90% + 50 * 75%) / 80. Cy: (20 * 79% + 50 * 100%) / 70.
    assert column_of(path, "Traditional") == ["3.60", "3.23", "3.76"]
    assert_agrees(path, grade(path, parse_policy(POLICY)))


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("Q3", "Bayes problem: the weights of the terms must add up to 100."),
        ("Quizzes", "Bayes problem: the weights within Coursework must add up to 100."),
        ("thirds", "Bayes status: OK"),
    ],
)
def test_the_status_adds_up_the_weights_of_terms_and_of_parts(calculated, step, status):
    assert rows_of(calculated[0] / f"{step}.csv")[0][-1] == status


def test_rounded_thirds_on_the_policy_sheet_agree_with_the_same_in_the_file(calculated):
    thirds = POLICY
    for weight in (20, 30, 50):
        thirds = thirds.replace(f"weight: {weight}}}", "weight: 33.3}")

    results = grade(calculated[0] / "thirds.xlsx", parse_policy(thirds))

    assert_agrees(calculated[0] / "thirds.csv", results)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (setting("Q2", "B", 35), r"'Weight \(%\) for Q2' is 35 here, but the policy has 30"),
        (setting("Quizzes", "B", 30), r"'Weight \(%\) for Quizzes' is 30 here"),
        (setting("Coursework", "B", 50), r"'Weight \(%\) for Coursework' is 50 here"),
        (setting("Homework", "F", 2), "'Drop lowest for Homework' is 2 here"),
        (setting("Coursework", "F", 1), "'Drop lowest for Coursework' is 1 here"),
        (setting("Grades out of", "B", 5), "'Grades out of' is 5 here"),
        (setting("B", "B", 2.9), r"'Lowest score for B' is 2\.9 here, but the policy has 3"),
    ],
)
def test_a_change_on_the_policy_sheet_stops_grade_and_the_export(change, words):
    source = edited(change, exported(spare_rows=1))

    with pytest.raises(BayesgradeError, match=words):
        notices_of_export(source, POLICY)
    with pytest.raises(BayesgradeError, match=words):
        grade(source, parse_policy(POLICY), term="Q1")


def test_new_weights_in_the_policy_file_alone_raise_no_question():
    source = edited(lambda _: None, exported(spare_rows=1))
    changed = POLICY.replace("75", "70").replace("25", "30").replace("20}", "0}")

    notices = notices_of_export(source, changed.replace("weight: 50", "weight: 70"))

    assert not any("Policy" in notice for notice in notices)


def test_tracks_are_refused_by_name():
    with pytest.raises(BayesgradeError, match="Formulas cannot follow 'tracks'"):
        exported(policy=POLICY + "tracks: {audit: {letters: {P: 2, NP: 0}}}")


def test_a_sheet_for_each_term_is_refused_by_name():
    with pytest.raises(BayesgradeError, match="cannot follow a 'sheet' for each") as refused:
        export_workbook(two_sheets(), parse_policy(BY_SHEET), "live.xlsx")
    assert len(refused.value.problems) == 1


def test_a_terms_sheet_that_is_live_by_itself_is_graded_with_the_year_until_it_is_changed():
    live = export_workbook(two_sheets(), parse_policy("sheet: Fall"), "live.xlsx", spare_rows=1)

    assert grade(live, parse_policy(BY_SHEET)).traditional[0] == 70  # the mean of 80% and 60%
    with pytest.raises(BayesgradeError, match="'Points for Test' is 20 here"):
        grade(edited(setting("Test", "C", 20), live), parse_policy(BY_SHEET))


def test_messages_stand_beside_the_course_grade_and_parts_beneath_their_parent():
    book = load(exported(spare_rows=1))
    header = [cell.value for cell in book.active[1]]
    labels = {cell.value: cell.alignment.indent for cell in book["Policy"]["A"]}

    assert header[15:18] == ["Official Letter", "Bayes Check", "Bayes Q1 Traditional"]
    assert labels["Coursework"] == labels["Tests"] < labels["Homework"] == labels["Quizzes"]
