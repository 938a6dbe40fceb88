import shutil
from pathlib import Path

import pytest

from bayesgrade_xl import grade, parse_policy, write_results
from tests.reports.courses import ADJUSTMENTS, AWKWARD, EVERY_RULE, RELEASED_TEMPLATES, large


@pytest.mark.parametrize(
    "page", ["class", *(f"reports/{each}" for each in ("top", "low", "new", "rtl"))]
)
def test_a_page_fits_is_accessible_and_loads_nothing(graded, inspect_page, page):
    folder = write_results(graded(AWKWARD, EVERY_RULE + "forecast: true", ADJUSTMENTS))
    assert inspect_page(folder / f"{page}.html") == []


def test_so_does_one_with_long_names_and_many_figures(graded, inspect_page):
    name = "Laboratory_notebook_and_practical_examination"
    policy = EVERY_RULE.replace("Homework", name) + (
        "round: 6\nestimator: median\ncombine: pooled\n"
        "letters: {Outstanding: 90, Satisfactory: 60, F: 0}"
    )
    folder = write_results(graded(AWKWARD.replace("HW 1", f"HW {name}"), policy))
    assert inspect_page(folder / "reports/top.html", widths=[360]) == []
    assert inspect_page(folder / "class.html", widths=[360]) == []


def test_the_what_if_grid_and_the_curves_fit_a_phone_and_print(
    graded, inspect_page, open_page, printed
):
    policy = EVERY_RULE.replace("expected: 2", "expected: 2, kind: exam")
    path = write_results(graded(AWKWARD, policy)) / "reports/top.html"
    assert inspect_page(path, widths=[360]) == []
    page = open_page(path, 360)
    assert page.locator(".scroll").evaluate("(box) => box.scrollWidth <= box.clientWidth")
    cells = page.locator(".what-if tbody td").all_text_contents()
    paper = " ".join(printed(page).split())
    assert len(cells) == 25
    assert all(each.strip() in paper for each in [*cells, "Now: 90% range"])


def test_the_checks_find_a_page_that_is_at_fault(inspect_page, tmp_path):
    (tmp_path / "bad.html").write_text("<p style='width:900px'><img src='a.png'>", encoding="utf-8")
    faults = " ".join(inspect_page(tmp_path / "bad.html", widths=[360]))
    assert all(word in faults for word in ("overflows", "loads", "console", "image-alt"))


def test_the_table_sorts_and_searches_rows_that_are_not_on_show(graded, chromium):
    best = "Zoë O'Neil </script>"
    gradebook = (
        large(700, 9) + f"{best},last,21,21,21,21,21,21,21,21,\nNo Scores,none{',N/A' * 9}\n"
    )
    folder = write_results(graded(gradebook, "official: traditional"))
    page = chromium.new_page()
    page.goto((folder / "class.html").resolve().as_uri())
    students = page.locator("#students")
    names, grades = students.locator("tbody th"), students.locator("tbody td:nth-child(2)")
    assert names.count() == 50

    for _ in range(2):
        students.get_by_role("button", name="Official").click()
    shown = [float(each.split()[0]) for each in grades.all_inner_texts()]
    assert shown == sorted(shown, reverse=True)
    assert names.first.inner_text() == best

    for _ in range(2):
        students.get_by_role("button", name="Show more").click()
    assert (names.count(), names.last.inner_text()) == (702, "No Scores")

    students.get_by_role("searchbox").fill("o'neil, ZOE")
    assert names.all_inner_texts() == [best]
    names.first.get_by_role("link").click()
    assert page.locator("h1").inner_text() == best


NAMES = ["Łukasz Wójcik", "Mette Sørensen", "Pat O’Brien", "Kit D'Arcy", "Işık Weiß", "Đỗ Sæther"]
LONG_CODE = "2027SP_CHEM_1010_LECTURE_AND_LABORATORY_EVENING_%03dEND"


def sectioned(label="Section %d"):
    """Return the class page of 300 students in 25 sections, of whom every fifth has stopped."""
    lines = ["Student,ID,Section,T1,T2,T3,T4,T5,T6,T7", "Points Possible,," + ",100" * 7]
    for number in range(300):
        name = NAMES[number] if number < len(NAMES) else f"Given{number} Family-Name"
        scores = [50 + number % 49] * 3 + [(60 + number % 37) * (number % 5 > 0)] * 3
        section = label % (number // 12 + 1)
        lines.append(f"{name},2027{number:04},{section},{','.join(map(str, scores))},")
    Path("grades.csv").write_text("\n".join(lines), encoding="utf-8")
    return write_results(grade("grades.csv", parse_policy("forecast: true"))) / "class.html"


@pytest.mark.parametrize("width", [360, 1280])
def test_a_section_filter_serves_every_list_of_students(open_page, width):
    page = open_page(sectioned(), width)
    page.locator("#students select").select_option(label="Section 2")
    members = {f"Given{number} Family-Name" for number in range(12, 24)}
    assert set(page.locator("#students tbody th").all_inner_texts()) == members
    stopped = page.locator("#stopped tbody th").all_inner_texts()
    assert stopped == ["Given15 Family-Name", "Given20 Family-Name"]
    assert set(page.locator(".listing tbody a").all_inner_texts()) == members
    assert page.locator("#stopped [role=status]").inner_text() == "Showing 2 of 2 in Section 2."
    assert page.get_by_label("Statistics by item").locator("tbody tr").count() == 7
    page.get_by_role("combobox").first.select_option(label="All sections")
    assert page.locator("#students [role=status]").inner_text() == "Showing 50 of 300."


@pytest.mark.parametrize("label", ["Section %d", "%03d"])
def test_searching_for_a_section_finds_that_section_alone(open_page, label):
    students = open_page(sectioned(label), 1280).locator("#students")
    students.get_by_role("searchbox").fill("Section 2")
    assert students.locator("tbody td:last-child").all_inner_texts() == [label % 2] * 12


def test_a_name_is_found_as_it_is_typed_on_any_keyboard(open_page):
    students = open_page(sectioned(), 360).locator("#students")
    typed = ["Lukasz", "sorensen", "O'Brien", "D’Arcy", "isik weiss", "Saether, Do"]
    more = {"obrien": NAMES[2], "O Brien": NAMES[2], "ŁUK": NAMES[0], "70001": NAMES[1]}
    for query, name in (dict(zip(typed, NAMES, strict=True)) | more).items():
        students.get_by_role("searchbox").fill(query)
        assert students.locator("tbody th").all_inner_texts() == [name]


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("section", ["All sections", "Section 20"])
def test_going_back_from_a_report_returns_to_the_same_place(open_page, width, section):
    page = open_page(sectioned(), width)
    students = page.locator("#students")
    students.get_by_role("combobox").select_option(label=section)
    page.locator("a[href='#students']").click()
    for _ in range(2):
        students.get_by_role("button", name="Official").click()
    students.get_by_role("searchbox").fill("family")
    if section == "All sections":
        students.get_by_role("button", name="Show more").click()
    link = students.locator("tbody a").last
    link.scroll_into_view_if_needed()
    names, top = students.locator("tbody th").all_inner_texts(), link.bounding_box()["y"]
    link.click()
    assert page.locator("h1").inner_text() == names[-1]
    page.go_back()
    assert students.locator("tbody th").all_inner_texts() == names
    assert students.get_by_role("searchbox").input_value() == "family"
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_names_stay_in_view_while_a_table_scrolls_on_a_phone(open_page, inspect_page):
    path = sectioned(LONG_CODE)
    page = open_page(path, 360)
    for box in (page.get_by_label("All students"), page.get_by_label("Students at risk")):
        name = box.locator("tbody th").first
        left = name.bounding_box()["x"]
        assert box.evaluate("(box) => { box.scrollLeft = 9999; return box.scrollLeft }") > 50
        assert name.bounding_box()["x"] == pytest.approx(left, abs=1)
        assert name.bounding_box()["width"] < 0.6 * box.bounding_box()["width"]
    assert inspect_page(path) == []


def test_long_section_codes_are_printed_whole(open_page, printed):
    page = open_page(sectioned(LONG_CODE), 1280)
    roster = printed(page).partition("A name opens")[2].partition("Mean traditional")[0]
    assert all(f"2027{number:04}" in roster for number in range(300))
    # The codes wrap, but each still ends on the paper.
    assert sum(line.rstrip().endswith("D") for line in roster.splitlines()) >= 300
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 960})
    assert page.evaluate("document.documentElement.scrollWidth") == 680


@pytest.mark.parametrize("name", ["class.html", "class.js"])
def test_a_copy_of_one_released_template_still_works_with_the_rest(graded, open_page, name):
    Path("own").mkdir()
    shutil.copy(RELEASED_TEMPLATES / name, "own")
    folder = write_results(graded(AWKWARD, EVERY_RULE + "forecast: true"), templates="own")
    students = open_page(folder / "class.html", 1280).locator("#students")
    students.get_by_role("searchbox").fill("zoe")
    assert students.locator("tbody th").all_inner_texts() == ["Zoë O'Neil"]
