import statistics
from urllib.parse import unquote

import lxml.html
import pytest

from bayesgrade_xl import write_results
from tests.reports.courses import ADJUSTMENTS, AWKWARD, EVERY_RULE, SMALL, WEIGHTED


def table(label):
    return f"//div[@aria-label='{label}']"


def test_the_page_says_first_that_it_is_not_for_students(graded, pages):
    tree = pages(graded(SMALL, WEIGHTED))["class"].tree
    assert tree.findtext(".//title").startswith("Instructor only")
    assert tree.find("body").text_content().strip().startswith("Instructor only. Not for students.")


def test_the_distribution_counts_each_letter(graded, pages):
    page = pages(graded(SMALL, WEIGHTED))["class"]
    # 86, 49, 83.94 and 66
    counts = [row[:2] for row in page.rows("//table[@class='letters']")]
    assert counts == [["A", "0"], ["B", "2"], ["C", "0"], ["D", "1"], ["F", "1"]]
    assert "Mean 71.2 Median 75.0" in page.text
    assert page.tree.xpath("//text[@class='count']/text()") == ["1"] * 4


def test_everyone_whose_letter_differs_is_listed(graded, pages):
    # One perfect score at sigma 0.15 gives 88.
    gradebook = "Student,T\nPoints Possible,100\nAda,100\nBen,75\n"
    page = pages(graded(gradebook, "sigma: 0.15\nround: 0\nletters: {A: 90, C: 70, F: 0}"))["class"]
    assert page.rows("//section[@id='differ']") == [["Ada", "100 A", "88 C", "-12"]]


def test_close_calls_are_those_near_a_cut_off_whose_letter_is_not_set(graded, pages):
    gradebook = "Student,ID,T\nPoints Possible,,100\nA,a,79.8\nB,b,75\nC,c,70.1\nD,d,0\nE,e,80\n"
    policy = "official: traditional\nsigma: 0.02\nletters: {B: 80, C: 70, F: 0}"
    page = pages(graded(gradebook, policy, "- {student: e, letter: B}"))["class"]
    rows = [row[:3] for row in page.rows("//section[@id='close']")]
    assert rows == [["C", "70.10 C", "70 C"], ["A", "79.80 C", "80 B"]]


@pytest.mark.parametrize("missing", ["auto", "zero", "skip"])
def test_stopping_is_three_misses_in_a_row_of_work_that_was_due(graded, pages, missing):
    gradebook = (
        "Student,T1,T2,T3,T4,T5,T6,T7,T8\nPoints Possible,9,9,9,9,9,9,9,9\n"
        "Stopped,5,5,5,,0,,,\nCame back,5,,,,,5,,\nTwo short,5,5,5,5,,,,\n"
        "Excused,5,5,5,EX,EX,EX,,\nNever,,,,,,,,\n"
    ) + "".join(f"Steady {number},5,5,5,5,5,5,,\n" for number in range(9))
    rows = pages(graded(gradebook, f"missing: {missing}"))["class"].rows("//section[@id='stopped']")
    assert [(row[0], row[1], row[3]) for row in rows] == [
        ("Never", "6", "Nothing"),
        ("Stopped", "3", "T3"),
    ]


def test_item_statistics_match_the_standard_library(graded, pages):
    first, second = [3, 9, 4, 10, 7, 6], [10, 15, 12, 20, 11, 19]
    lines = [f"S{a},{a},{b}" for a, b in zip(first, second, strict=True)]
    gradebook = "\n".join(["Student,T1,T2", "Points Possible,10,20", *lines, "Blank,,"])
    row = pages(graded(gradebook))["class"].rows(table("Statistics by item"))[0]
    measures = (statistics.mean, statistics.median, statistics.stdev)
    assert row[1:4] == [f"{10 * measure(first):.1f}" for measure in measures]
    assert row[4:8] == [f"{statistics.correlation(first, second):.2f}", "6", "1", "0"]


def test_sections_are_compared_however_they_are_spelt(graded, pages):
    page = pages(graded(SMALL.replace("b2,North", "b2,north"), WEIGHTED))["class"]
    rows = [row[:3] for row in page.rows(table("Statistics by section"))]
    assert rows == [["North", "2", "67.5"], ["South", "2", "75.0"]]


def test_each_link_opens_that_students_report(graded):
    gradebook = "Student,ID,T\nPoints Possible,,10\nSam Lee,../x y,9\nSam Lee,é&#1,5\n"
    folder = write_results(graded(gradebook))
    tree = lxml.html.fromstring((folder / "class.html").read_text(encoding="utf-8"))
    links = tree.xpath("//section[@id='students']//a")
    assert [link.text_content() for link in links] == ["Sam Lee (../x y)", "Sam Lee (é&#1)"]
    for link, score in zip(links, ["9 / 10", "5 / 10"], strict=True):
        assert score in (folder / unquote(link.get("href"))).read_text(encoding="utf-8")


def test_a_withdrawn_student_is_named_but_has_no_link_and_no_say(graded, pages):
    page = pages(graded(AWKWARD, EVERY_RULE, ADJUSTMENTS))["class"]
    assert page.rows("//section[@id='students']")[-1][::8] == ["Gone Away", "Withdrawn"]
    assert page.text.count("Gone Away") == 1
    assert "gone.html" not in page.source
