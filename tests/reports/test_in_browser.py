import pytest

from bayesgrade_xl import write_results
from tests.reports.courses import ADJUSTMENTS, AWKWARD, EVERY_RULE, large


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
