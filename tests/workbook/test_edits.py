"""An export never loses what was typed into a live workbook."""

from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, export_workbook, grade, parse_policy, write_results
from bayesgrade_xl.rules.curves import Curves
from tests.workbook.files import EXPORTS, load, small_workbook

POLICY = "categories:\n  Homework: {items: 'HW *', drop_lowest: 1}\n"


def edited(change, source=None):
    book = load(source or export_workbook(small_workbook(), parse_policy(POLICY), "live.xlsx"))
    change(book)
    book.save("edited.xlsx")
    return Path("edited.xlsx")


def setting(label, column, value):
    def change(book):
        row = next(cell.row for cell in book["Policy"]["A"] if cell.value == label)
        book["Policy"][f"{column}{row}"] = value

    return change


def notices_of_export(source, policy=POLICY):
    notices = []
    export_workbook(source, parse_policy(policy), "again.xlsx", notify=notices.append)
    return notices


@pytest.mark.parametrize(
    ("change", "words", "agreeing"),
    [
        (setting("Sigma", "B", 0.1), "B8: 'Sigma' is 0.1 here", f"{POLICY}sigma: 0.1"),
        (setting("Sigma", "B", "=0.2/2"), "B8: 'Sigma' is ", None),
        (setting("Blanks", "B", "Zero"), "the policy has auto", f"{POLICY}missing: zero"),
        (
            setting("Homework", "F", 0),
            "'Drop lowest for Homework' is 0",
            POLICY.replace(", drop_lowest: 1", ""),
        ),
        (setting("HW 2", "C", 25), "'Points for HW 2' is 25", POLICY + "points: {HW 2: 25}"),
        (setting("HW 2", "E", "skip"), "'Blanks for HW 2' is skip", POLICY + "open: [HW 2]"),
        (setting("A", "B", 95), "'Lowest score for A' is 95", None),
        (setting("F", "A", "E"), "the policy has no such letter", None),
        (setting("Decimals", "B", 0), "'Decimals' is 0", f"{POLICY}round: 0"),
    ],
)
def test_an_export_stops_until_the_policy_has_the_policy_sheets_change(change, words, agreeing):
    source = edited(change)

    with pytest.raises(BayesgradeError, match=words) as stop:
        notices_of_export(source)
    assert len(stop.value.problems) == 1
    assert not Path("again.xlsx").exists()
    if agreeing:
        assert notices_of_export(source, agreeing) == []


def test_a_change_to_the_policy_file_alone_raises_no_question():
    def add_an_item(book):
        book.active["P1"], book.active["P2"], book.active["P3"] = "HW 0", 10, 7
        book.active["C2"] = 12
        book["Policy"]["B12"] = 1

    changed = "course: New\nsigma: 0.2\nmissing: zero\nletters: {P: 60, NP: 0}\nofficial: bayes"

    assert notices_of_export(edited(add_an_item), changed) == []


def test_a_policy_sheet_in_an_earlier_wording_is_no_edit(monkeypatch):
    policy = POLICY + "curves: {HW 1: {add: 1}}"
    with monkeypatch.context() as earlier:
        earlier.setattr(Curves, "describe", lambda _: ["Curve on HW 1: add 1.", "That is all."])
        source = edited(
            lambda _: None, export_workbook(small_workbook(), parse_policy(policy), "live.xlsx")
        )

    assert "That is all." in [cell.value for cell in load(source)["Policy"]["A"]]
    assert grade(source, parse_policy(policy)).traditional[0] == 100  # 9 + 1 of 10; 15 of 20 goes
    assert notices_of_export(source, policy) == []


def test_a_note_on_the_policy_sheet_is_named_when_the_sheet_is_written_anew():
    [notice] = notices_of_export(edited(setting("Sigma", "K", "Ask the chair")))

    assert "without what was typed in K8 ('Ask the chair')" in notice


def test_a_change_on_a_released_policy_sheet_stops_the_export_too():
    released = EXPORTS.parent / "release-0.1.0" / "workbooks" / "one-live-sheet.xlsx"
    source = edited(setting("Sigma", "B", 0.1), released)
    policy = """
sheet: Period 1
categories:
  Homework: {items: "HW *", weight: 40}
  Exam: {weight: 60}
"""

    with pytest.raises(BayesgradeError, match=r"'Sigma' is 0\.1 here, but the policy has 0\.06"):
        notices_of_export(source, policy)
    notices_of_export(source, f"{policy}sigma: 0.1")
    assert load("again.xlsx")["Policy"]["B8"].value == 0.1


def test_a_grade_typed_over_a_formula_stops_the_export_and_is_named_by_grade():
    source, notices = edited(lambda book: book.active.cell(4, 11, "A")), []

    with pytest.raises(BayesgradeError, match="cell K4: 'A' was typed into a column of results"):
        notices_of_export(source)
    write_results(grade(source), "out", reports=False, notify=notices.append)
    assert "typed over the results in K4" in " ".join(notices)


def test_the_export_of_a_worked_in_workbook_is_not_replaced_by_that_of_another_file():
    source = edited(lambda book: book.active.cell(3, 3, 2))
    notices_of_export(source)
    notices_of_export(source, f"{POLICY}sigma: 0.1")

    with pytest.raises(BayesgradeError, match="Exists already"):
        notices_of_export("grades.xlsx")
    assert load("again.xlsx").active["C3"].value == 2


def test_grade_stops_at_a_change_on_the_policy_sheet_but_not_at_one_in_the_file():
    changed = edited(setting("Sigma", "B", 0.1))
    with pytest.raises(BayesgradeError, match=r"'Sigma' is 0\.1 here"):
        grade(changed, parse_policy(POLICY))

    results = grade(changed, parse_policy(POLICY.replace("1}", "0}") + "sigma: 0.1"))
    assert results.traditional[0] == 80  # 24 of 30
