"""A workbook's copy has our columns, and everything else as it was."""

import re
from pathlib import Path

import pytest
from lxml import etree
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from bayesgrade_xl import BayesgradeError, grade, parse_policy, write_results
from bayesgrade_xl.output.columns import NewColumn
from bayesgrade_xl.output.copies import copy_with
from tests.workbook.files import (
    SHEET,
    TEACHER,
    TEACHER_POLICY,
    column,
    load,
    parts_of,
    rewrite,
    small_workbook,
)

BY_HAND = [None, 80, 83.33, 70]  # 24/30, 25/30 and 7/10, under the row of points


def copied(path, policy="", folder="out"):
    results = grade(path, parse_policy(policy))
    write_results(results, folder, reports=False)
    [copy] = Path(folder).glob("*.xls*")
    return copy


def notices_of(path):
    notices = []
    write_results(grade(path), "noticed", reports=False, notify=notices.append)
    return " ".join(notices)


@pytest.mark.parametrize("name", ["teacher-workbook.xlsx", "teacher-workbook-libreoffice.xlsx"])
def test_a_teachers_workbook_keeps_every_part_cell_and_rule(name):
    source = TEACHER.with_name(name)
    before, after = parts_of(source), parts_of(copied(source, TEACHER_POLICY))

    assert list(after) == list(before)
    changed = {part for part in before if before[part] != after[part]}
    assert changed == {SHEET, "xl/styles.xml", "xl/workbook.xml"}
    old, new = (etree.fromstring(parts[SHEET]) for parts in (before, after))
    cells = {cell.get("r"): etree.tostring(cell) for cell in new.iter("{*}c")}
    assert all(cells[cell.get("r")] == etree.tostring(cell) for cell in old.iter("{*}c"))
    for was, now in zip(old, new, strict=True):
        if etree.QName(was).localname not in ("dimension", "cols", "sheetData", "autoFilter"):
            assert etree.tostring(was) == etree.tostring(now)
    old_styles, new_styles = (
        [
            etree.tostring(each)
            for each in etree.fromstring(parts["xl/styles.xml"]).find("{*}cellXfs")
        ]
        for parts in (before, after)
    )
    assert new_styles[: len(old_styles)] == old_styles


def test_our_columns_match_the_header_and_join_the_filter_and_the_print_area():
    sheet = load(copied(TEACHER, TEACHER_POLICY)).active

    assert [sheet[at].value for at in ("T4", "U4", "AB4")] == [
        "Traditional",
        "Bayes Estimate",
        "Bayes Exams",
    ]
    assert (sheet["T4"].font.b, sheet["T4"].fill.fgColor.rgb) == (True, "FF1F3864")
    # Homework 38/50 after its drop, quizzes 39.5/60, exams 188/250.
    assert (sheet["T6"].value, sheet["T6"].number_format) == (73.49, "0.00")
    assert sheet.auto_filter.ref == "A4:AD35"
    assert sheet.print_area == "'Grades'!$A$1:$AD$37"
    assert sheet.dimensions == "A1:AD37"


def test_the_same_input_gives_the_same_bytes_and_a_rerun_the_same_sheet():
    first, again = (copied(TEACHER, TEACHER_POLICY, folder) for folder in "ab")
    second = copied(first, TEACHER_POLICY, "c")

    assert first.read_bytes() == again.read_bytes()
    assert parts_of(second)[SHEET] == parts_of(first)[SHEET]
    assert parts_of(second)["xl/styles.xml"] == parts_of(first)["xl/styles.xml"]


def test_a_rerun_replaces_our_columns_in_place_and_spares_what_the_teacher_added():
    book = load(copied(small_workbook(), "official: higher", "a"))
    sheet = book.active
    sheet["C3"], sheet["N1"], sheet["N3"] = 3, "Notes", "see me"
    sheet["A7"], sheet["E7"] = "Average", "=AVERAGE(E3:E5)"
    book.save("edited.xlsx")
    rewrite(
        "edited.xlsx", SHEET, lambda xml: re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>1</v>", xml)
    )

    sheet = load(copied("edited.xlsx", "official: bayes")).active

    assert column(sheet, "Traditional") == ("E", [None, 60, 83.33, 70, None, "=AVERAGE(E3:E5)"])
    assert [cell.value for cell in sheet[1][11:]] == [None, None, "Notes"]
    assert [cell.value for cell in sheet[3][11:]] == [None, None, "see me"]


def test_the_order_of_calculation_goes_when_a_rerun_may_overwrite_a_formula():
    parts = parts_of(copied(copied(TEACHER, TEACHER_POLICY, "a"), TEACHER_POLICY))

    assert not any(b"calcChain" in data or "calcChain" in name for name, data in parts.items())
    assert b'fullCalcOnLoad="1"' in parts["xl/workbook.xml"]


def _prefixed(xml):
    return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b'xmlns="', b'xmlns:x="')


@pytest.mark.parametrize(
    "spelling",
    [
        _prefixed,
        lambda xml: re.sub(rb'(<row|<c) r="(?!C2)\w+"', rb"\1", xml),
        lambda xml: xml.replace(b"><c ", b">\n <!-- </row> --> <c ").replace(
            b"</row>", b"\n</row>\n"
        ),
        lambda xml: xml.replace(b"</row>", b'<c s="0"/><c s="0"></c></row>'),
        lambda xml: xml.replace(
            b"</sheetData>", b'<row r="6"/><row r="9" ht="9"></row></sheetData>'
        ),
        lambda xml: re.sub(rb'(<row r="\d+")', rb'\1 spans="1:4"', xml),
        lambda xml: re.sub(rb"<dimension [^>]*>", b"", xml),
        lambda xml: etree.tostring(etree.fromstring(xml), encoding="UTF-16"),
    ],
    ids=[
        "prefixes",
        "no addresses",
        "comments",
        "empty cells",
        "empty rows",
        "spans",
        "no size",
        "utf-16",
    ],
)
def test_any_spelling_of_a_sheet_is_patched(spelling):
    copy = copied(rewrite(small_workbook(), SHEET, spelling))

    assert column(load(copy).active, "Traditional") == ("E", BY_HAND)
    assert grade(copy).traditional.tolist() == BY_HAND[1:]
    assert b"spans" not in parts_of(copy)[SHEET]


def test_the_sheet_is_found_through_its_link_and_not_by_its_file_name():
    def cover_first(sheet):
        sheet.parent.create_sheet("Cover", 0)["A1"] = "Fall term"

    book = load(copied(small_workbook(cover_first)))

    assert book["Cover"].dimensions == "A1:A1"
    assert column(book["Sheet"], "Traditional") == ("E", BY_HAND)


@pytest.mark.parametrize(
    ("occupy", "first"),
    [
        (lambda sheet: sheet.cell(4, 6, "ask about HW 2"), "G"),
        (lambda sheet: sheet.merge_cells("E3:H4"), "I"),
        (lambda sheet: sheet.cell(4, 5, '=""'), "F"),
        (lambda sheet: sheet.merge_cells("E9:H9"), "E"),
    ],
    ids=["a note", "an empty merge", "an empty formula", "a merge further down"],
)
def test_occupied_cells_on_the_right_are_never_overwritten(occupy, first):
    source = small_workbook(occupy)
    before, after = load(source).active, load(copied(source)).active

    letter, values = column(after, "Traditional")
    assert (letter, values[:4]) == (first, BY_HAND)
    assert all(
        after[cell.coordinate].value == cell.value for row in before for cell in row if cell.value
    )
    assert after.merged_cells == before.merged_cells


def test_a_table_takes_in_our_columns_and_lets_go_of_those_that_a_rerun_drops():
    source = small_workbook(lambda sheet: sheet.add_table(Table(displayName="Class", ref="A1:D5")))
    wide = copied(source, "official: higher", "a")

    for copy, reference in ((wide, "A1:M5"), (copied(wide, "official: bayes"), "A1:K5")):
        sheet = load(copy).active
        table = sheet.tables["Class"]
        assert table.ref == table.autoFilter.ref == reference
        assert table.column_names == [cell.value for cell in sheet[reference][0]]
        assert len({each.id for each in table.tableColumns}) == len(table.tableColumns)


def test_a_table_with_another_on_its_right_stays_and_the_run_says_so():
    def two_tables(sheet):
        sheet["F1"], sheet["F2"] = "Scale", "A"
        sheet.add_table(Table(displayName="Class", ref="A1:D5"))
        sheet.add_table(Table(displayName="Scale", ref="F1:F2"))

    source = small_workbook(two_tables)

    assert dict(load(copied(source)).active.tables.items()) == {"Class": "A1:D5", "Scale": "F1:F2"}
    assert "The table at A1:D5 cannot take in the new columns" in notices_of(source)


def test_a_filter_is_not_widened_over_a_scale_that_a_sort_would_scramble():
    def scale_on_the_right(sheet):
        sheet["F3"], sheet["F4"] = "A is 90", "B is 80"
        sheet.auto_filter.ref = "A1:D5"

    sheet = load(copied(small_workbook(scale_on_the_right)), data_only=True).active

    assert sheet.auto_filter.ref == "A1:D5"
    assert column(sheet, "Traditional") == ("G", BY_HAND)


def test_our_columns_come_out_of_a_hidden_run_of_columns():
    source = small_workbook(lambda sheet: sheet.column_dimensions.group("E", "XFD", hidden=True))

    runs = load(copied(source)).active.column_dimensions

    assert not any(runs[letter].hidden for letter in "EFGHIJKLM")
    assert (runs["N"].hidden, runs["N"].max) == (True, 16384)


def test_a_columns_font_carries_over_but_not_one_students_highlight():
    def style(sheet):
        for row in (3, 4, 5):
            sheet.cell(row, 4).font = Font(name="Georgia")
        sheet["D4"].fill = PatternFill("solid", "FFFF0000")

    cell = load(copied(small_workbook(style))).active["E4"]

    assert (cell.font.name, cell.fill.fill_type) == ("Georgia", None)


def test_a_sheet_formatted_down_to_the_last_row_keeps_its_rows():
    below = b"".join(b'<row r="%d" s="0" customFormat="1"/>' % at for at in range(6, 1_048_577, 8))
    source = rewrite(
        small_workbook(), SHEET, lambda xml: xml.replace(b"</sheetData>", below + b"</sheetData>")
    )

    copy = copied(source)

    assert below in parts_of(copy)[SHEET]
    assert grade(copy).gradebook.sheets[0].grid.rows[2][4] == "80"


def test_macros_and_their_extension_are_kept():
    source = rewrite(small_workbook(name="grades.xlsm"), "xl/vbaProject.bin", lambda _: b"\0macros")
    ordinary = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    enabled = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
    copy = copied(
        rewrite(source, "[Content_Types].xml", lambda xml: xml.replace(ordinary, enabled))
    )

    assert (copy.name, parts_of(copy)["xl/vbaProject.bin"]) == ("grades.xlsm", b"\0macros")


def test_any_text_that_we_add_stays_that_text():
    texts = ["=1+1", " <b>&amp; _x0041_\x07", None]
    name, data = copy_with(grade(small_workbook()).gradebook.sheets[0], [NewColumn("@Note", texts)])
    Path("copy", name).parent.mkdir()
    Path("copy", name).write_bytes(data)

    assert load(Path("copy", name)).active["E3"].data_type == "s"
    rows = grade(Path("copy", name)).gradebook.sheets[0].grid.rows
    assert [row[4] for row in rows] == ["@Note", "", *texts[:2], ""]


def test_damage_in_a_part_that_grading_never_read_is_explained():
    source = small_workbook(lambda sheet: sheet.add_table(Table(displayName="Class", ref="A1:D5")))

    with pytest.raises(BayesgradeError, match="damaged"):
        copied(rewrite(source, "xl/tables/table1.xml", lambda xml: xml[:-9]))
    assert not Path("out").exists()
