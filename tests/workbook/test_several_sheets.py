"""Each live sheet of a workbook has its own grades, or else a red status."""

import shutil
from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, export_workbook, grade, parse_policy, write_results
from tests.workbook.files import EXPORTS, load
from tests.workbook.libreoffice import Session, rows_of, without_stored_values

RELEASED = EXPORTS.parent / "release-0.1.0" / "workbooks"
CLASSES = {
    "Period 1": [["Ann Ames", "001", 9, 95], ["Bo Byrd", "002", 8, 70], ["Cy Cole", "003", 6, 85]],
    "Period 2": [["Di Dunn", "004", 4, 41], ["Ed Eng", "005", 7, 60], ["Flo Fry", "006", 10, 75]],
}
# With the homework at 40%, Ann has 0.4 * 90 + 0.6 * 95, and so on.
FIRST, SECOND = [93, 74, 75], [40.6, 64, 85]
FIRST_BY_HALVES, SECOND_BY_HALVES = [92.5, 75, 72.5], [40.5, 65, 87.5]
OK = "Bayes status: OK"


def policy(sheet, homework=40):
    return parse_policy(
        f'course: Biology\nsheet: "{sheet}"\ncategories:\n'
        f'  Homework: {{items: "HW *", weight: {homework}}}\n  Exam: {{weight: {100 - homework}}}'
    )


def two_classes(path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, students in CLASSES.items():
        sheet = book.create_sheet(name)
        for row in (["Student", "ID", "HW 1", "Exam"], ["Points Possible", None, 10, 100]):
            sheet.append(row)
        for row in students:
            sheet.append(row)
    book.save(path)
    return path


class Term:
    """Exports workbooks into one folder, and has LibreOffice show their sheets."""

    def __init__(self, program, folder):
        self.program, self.folder, self.notices = program, folder, {}
        self.office = Session(program, folder)

    def export(self, source, name, sheet, homework=40):
        told = self.notices.setdefault(name, [])
        return export_workbook(
            self.folder / source,
            policy(sheet, homework),
            self.folder / name,
            spare_rows=2,
            notify=told.append,
        )

    def note(self, step, *sheets):
        for sheet in sheets:
            self.office.go_to(sheet)
            self.office.save_sheet(self.folder / f"{step}.csv")

    def calculate(self, name, *sheets):
        bare = shutil.copy(self.folder / name, self.folder / f"bare {Path(name).name}")
        self.office.open(without_stored_values(bare))
        self.note(name, *sheets)
        self.office.close()

    def run(self):
        self.office.run()
        self.office = Session(self.program, self.folder)

    def shown(self, step, sheet):
        header, _, *rows = rows_of(self.folder / f"{step}-{sheet}.csv")
        texts = [row[header.index("Traditional")] for row in rows[:3]]
        [status] = [text for text in header if text.startswith(("Bayes status", "Bayes problem"))]
        return [text and float(text) for text in texts], status


def rename_and_duplicate(term):
    office = term.office
    office.open(term.folder / "both.xlsx")
    office.go_to("Period 1")
    office.do('sheet.Name = "Ann\'s class"')
    office.do('doc.Sheets.getByName("Period 2").Name = "Period 1"')
    office.type("D3", 95)
    term.note("renamed", "Ann's class", "Period 1")
    office.do('doc.Sheets.copyByName("Ann\'s class", "Spring", 0)')
    term.note("duplicated", "Spring")
    office.type("D3", 45)
    term.note("typed in", "Spring", "Ann's class")
    office.save(term.folder / "saved.xlsx")
    office.save(term.folder / "saved.ods")
    office.close()
    office.open(term.folder / "saved.xlsx")
    term.note("reopened", "Spring", "Ann's class", "Period 1")
    office.close()


@pytest.fixture(scope="module")
def term(program, tmp_path_factory):
    term = Term(program("soffice"), tmp_path_factory.mktemp("term"))
    two_classes(term.folder / "classes.xlsx")
    term.export("classes.xlsx", "one.xlsx", "Period 1")
    term.export("one.xlsx", "both.xlsx", "Period 2")
    term.export("both.xlsx", "first again.xlsx", "Period 1", 50)
    term.export("first again.xlsx", "second again.xlsx", "Period 2", 50)
    term.export("classes.xlsx", "two.xlsx", "Period 2", 50)
    term.export("two.xlsx", "backwards.xlsx", "Period 1")
    results = grade(term.folder / "both.xlsx", policy("Period 2", 50))
    copy = write_results(results, term.folder / "out", reports=False) / "both.xlsx"
    shutil.copy(copy, term.folder / "graded.xlsx")
    term.export(RELEASED / "one-live-sheet.xlsx", "old.xlsx", "Period 1", 50)
    term.export(RELEASED / "one-live-sheet.xlsx", "old and new.xlsx", "Period 2")
    term.export(RELEASED / "two-live-sheets.xlsx", "mixed up.xlsx", "Period 2")
    term.export(RELEASED / "two-live-sheets.xlsx", "mended.xlsx", "Period 1")
    for name in [*term.notices, "graded.xlsx"]:
        term.calculate(name, *CLASSES)
    rename_and_duplicate(term)
    term.run()
    for name, sheet in (("spring.xlsx", "Spring"), ("ann.xlsx", "Ann's class")):
        term.export("saved.xlsx", name, sheet, 50)
        term.calculate(name, "Spring", "Ann's class", "Period 1")
    term.run()
    return term


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("both.xlsx", FIRST, SECOND),
        ("first again.xlsx", FIRST_BY_HALVES, SECOND),
        ("second again.xlsx", FIRST_BY_HALVES, SECOND_BY_HALVES),
        ("backwards.xlsx", FIRST, SECOND_BY_HALVES),
        ("old and new.xlsx", FIRST, SECOND),
        ("mended.xlsx", FIRST, SECOND),
    ],
)
def test_each_live_sheet_has_its_own_grades_under_its_own_policy(term, name, first, second):
    assert [term.shown(name, sheet) for sheet in CLASSES] == [(first, OK), (second, OK)]


def test_exporting_a_sheet_again_adds_no_sheets(term):
    before, after = (load(term.folder / name) for name in ("both.xlsx", "second again.xlsx"))

    visible = [sheet.title for sheet in after if sheet.sheet_state == "visible"]
    assert visible == [*CLASSES, "Policy", "Policy for Period 2"]
    assert after.sheetnames == before.sheetnames
    assert term.notices["second again.xlsx"] == []


def test_grading_one_live_sheet_leaves_the_other_live(term):
    sheet = load(term.folder / "graded.xlsx")["Period 2"]

    assert [sheet.cell(row, 5).value for row in (3, 4, 5)] == SECOND_BY_HALVES
    assert term.shown("graded.xlsx", "Period 1") == (FIRST, OK)


@pytest.mark.parametrize("step", ["renamed", "reopened"])
def test_sheets_keep_their_grades_when_one_takes_the_others_name(term, step):
    assert term.shown(step, "Ann's class") == (FIRST, OK)
    assert term.shown(step, "Period 1") == (SECOND, OK)


@pytest.mark.parametrize("step", ["duplicated", "typed in", "reopened"])
def test_a_duplicate_of_a_live_sheet_has_a_red_status(term, step):
    assert term.shown(step, "Spring")[1].startswith("Bayes problem: this sheet is a copy")
    assert term.shown("typed in", "Ann's class") == (FIRST, OK)


def test_a_duplicate_that_is_exported_gets_grades_of_its_own(term):
    assert term.shown("spring.xlsx", "Spring") == ([67.5, 75, 72.5], OK)
    assert term.shown("spring.xlsx", "Ann's class") == (FIRST, OK)
    assert term.shown("spring.xlsx", "Period 1") == (SECOND, OK)


def test_a_renamed_sheet_is_exported_again_onto_its_own_working(term):
    before, after = (load(term.folder / name).sheetnames for name in ("saved.xlsx", "ann.xlsx"))

    assert after == before
    assert term.shown("ann.xlsx", "Ann's class") == (FIRST_BY_HALVES, OK)
    assert term.shown("ann.xlsx", "Period 1") == (SECOND, OK)


@pytest.mark.parametrize(("name", "sheet"), [("ann.xlsx", "Spring"), ("mixed up.xlsx", "Period 1")])
def test_an_export_empties_a_sheet_that_shows_another_sheets_grades(term, name, sheet):
    grades, status = term.shown(name, sheet)

    assert grades == ["", "", ""]
    assert status.startswith("Bayes problem: this sheet has no grades of its own")
    assert f"The sheet '{sheet}' showed another sheet's grades" in " ".join(term.notices[name])


def test_several_live_sheets_are_not_exported_from_a_format_that_hides_their_formulas(term):
    with pytest.raises(BayesgradeError, match="Save the workbook as xlsx"):
        term.export("saved.ods", "from ods.xlsx", "Period 1")


def test_a_sheet_that_lost_its_formulas_in_a_copy_does_not_say_ok(term):
    results = grade(term.folder / "saved.ods", policy("Period 1"))
    copy = write_results(results, "out", reports=False) / "saved.xlsx"

    *_, status = load(copy, data_only=True)["Ann's class"][1]
    assert status.value.startswith("Bayes problem: this sheet has lost its formulas")


@pytest.mark.parametrize("name", ["one-live-sheet.xlsx", "two-live-sheets.xlsx"])
def test_a_released_live_workbook_is_graded(name):
    grades = [grade(RELEASED / name, policy(sheet)).traditional.tolist() for sheet in CLASSES]

    assert grades == [pytest.approx(FIRST), pytest.approx(SECOND)]


def test_a_released_live_workbook_is_exported_again_with_nothing_lost(term):
    before, after = load(RELEASED / "one-live-sheet.xlsx"), load(term.folder / "old.xlsx")

    assert after.sheetnames == before.sheetnames
    assert term.shown("old.xlsx", "Period 1") == (FIRST_BY_HALVES, OK)
    for name in (*CLASSES, "Notes"):
        assert list(after[name].iter_rows(max_col=4, values_only=True)) == list(
            before[name].iter_rows(max_col=4, values_only=True)
        )
