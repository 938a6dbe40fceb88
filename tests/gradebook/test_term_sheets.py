"""A workbook with a sheet for each term."""

from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, write_results

HEADINGS = [["Student", "HW 1", "HW 2", "Test"], ["Points Possible", 10, 10, 100]]
FIRST = [*HEADINGS, ["Ann Lee", 10, 8, 70], ["Bo Ray", 6, 6, 80]]
SECOND = [*HEADINGS, ["bo ray", 10, 10, 50], ["Ann Lee", 5, 5, 90]]
POLICY = """\
categories: {HW: {weight: 30}, Test: {weight: 70}}
terms:
  Q1: {sheet: Quarter 1, weight: 60}
  Q2: {sheet: Quarter 2, weight: 40}
"""


def year(first=FIRST, second=SECOND, **others):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in {"Quarter 2": second, "Quarter 1": first, **others}.items():
        if rows is not None:
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
    book.save("year.xlsx")
    return "year.xlsx"


def graded(path, more="", adjustments=None, **options):
    if adjustments:
        options["adjustments"] = Path("a.yaml")
        options["adjustments"].write_text(adjustments, encoding="utf-8")
    return grade(path, parse_policy(POLICY + more), **options)


def headings(path):
    return {
        sheet.title: [cell.value for cell in sheet[1]] for sheet in openpyxl.load_workbook(path)
    }


def test_sheets_with_the_same_items_are_joined_on_names():
    results = graded(year())
    assert results.traditional.tolist() == [76.8, 70.4]  # 76 and 78; 74 and 65
    assert [(each.id, each.login) for each in results.students] == [("Ann Lee", ""), ("Bo Ray", "")]
    assert [item.name for item in results.plan.items][2:4] == ["Q1 Test", "Q2 HW 1"]
    assert not results.warnings


def test_sheets_with_ids_are_joined_on_them():
    def with_ids(rows, *ids):
        return [[row[0], each, *row[1:]] for row, each in zip(rows, ("ID", "", *ids), strict=True)]

    second = with_ids([*HEADINGS, ["B. Ray", 10, 10, 50], ["Ann Lee", 5, 5, 90]], "s2", "s1")
    assert graded(year(with_ids(FIRST, "s1", "s2"), second)).traditional.tolist() == [76.8, 70.4]


def test_the_same_scores_in_two_terms_are_two_items():
    rows = [
        *HEADINGS,
        *([f"Pupil {name}", at, 9 - at, 50 + at] for at, name in enumerate("abcdefg")),
    ]
    assert len(graded(year(rows, rows)).plan.items) == 6


@pytest.mark.parametrize("second", [None, []])
def test_a_term_without_a_sheet_or_with_an_empty_one_has_not_begun(second):
    results = graded(year(second=second))
    assert (results.traditional.tolist(), results.terms_to_come) == ([76, 74], ["Q2"])


def test_a_sheet_under_another_name_is_not_passed_over():
    with pytest.raises(BayesgradeError, match=r"line 4: .*no sheet called 'Quarter 2'.*'Qtr 2'"):
        graded(year(second=None, **{"Qtr 2": SECOND}))


def test_a_text_file_has_no_sheets():
    Path("g.csv").write_text("ID,HW 1,Test\nPoints Possible,10,10\na,1,2\n", encoding="utf-8")
    with pytest.raises(BayesgradeError, match="none of the terms' sheets"):
        graded("g.csv")


def test_a_newcomer_is_graded_on_their_own_terms():
    results = graded(year(second=[*SECOND, ["Cy Dunn", 9, 9, 90]]), final=True)
    assert results.traditional[2] == 90
    assert "sheet Quarter 1: Has no row for 1 student: Cy Dunn" in results.warnings[0]
    assert "joined later" in results.warnings[0] and "withdraw" not in results.warnings[0]


def test_a_leaver_must_be_settled_before_the_year_is_final():
    path = year([*FIRST, ["Cy Dunn", 9, 9, 90]])
    assert graded(path, term="Q1", final=True).traditional[2] == 90
    with pytest.raises(BayesgradeError, match=r"Cy Dunn.*withdraw or excuse"):
        graded(path, final=True)
    excused = '- {student: Cy Dunn, excuse: "Q2 *"}'
    assert graded(path, adjustments=excused, final=True).traditional[2] == 90


@pytest.mark.parametrize("name", ["Anne Lee", "Lee, Ann", "Annie"])
def test_a_name_that_is_written_in_two_ways_is_asked_about(name):
    first = [*HEADINGS, ["Anne" if name == "Annie" else "Ann Lee", 10, 8, 70], FIRST[3]]
    with pytest.raises(BayesgradeError, match="write the name alike"):
        graded(year(first, [*SECOND[:3], [name, 5, 5, 90]]))


def test_one_terms_item_is_named_with_its_term():
    results = graded(year(), "curves: {Q2 Test: {add: 10}}", "- {student: Bo Ray, excuse: Q1 Test}")
    assert [each.traditional.tolist() for each in results.terms] == [[76, 60], [85, 72]]


@pytest.mark.parametrize(
    ("more", "adjustments"),
    [("curves: {Test: {add: 5}}", ""), ("", "- {student: Bo Ray, excuse: Test}")],
)
def test_a_decision_on_a_name_that_every_sheet_has_is_refused(more, adjustments):
    with pytest.raises(
        BayesgradeError, match=r"'Test' is on the sheets of Q1, Q2\. Write 'Q1 Test'"
    ):
        graded(year(), more, adjustments)


def test_each_sheet_gets_its_columns_and_a_second_run_replaces_them():
    copy = write_results(graded(year()), "one", reports=False) / "year.xlsx"
    first = headings(copy)
    assert "Bayes Q1 Letter" in set(first["Quarter 1"]) - set(first["Quarter 2"])
    sheet = openpyxl.load_workbook(copy)["Quarter 2"]
    ann = dict(zip(first["Quarter 2"], (cell.value for cell in sheet[4]), strict=True))
    assert (ann["Traditional"], ann["Bayes Q2 Traditional"]) == (76.8, 78)

    again = graded(copy)
    assert again.traditional.tolist() == [76.8, 70.4]
    assert headings(write_results(again, "two", reports=False) / "year.xlsx") == first


def test_one_terms_columns_go_on_its_sheet_alone():
    found = headings(write_results(graded(year(), term="Q2"), reports=False) / "year.xlsx")
    assert found["Quarter 1"] == HEADINGS[0]
    assert {"Traditional", "Bayes Q2 HW"} < set(found["Quarter 2"])
