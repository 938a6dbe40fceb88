import re

import numpy as np
import pytest
from scipy.integrate import trapezoid

from tests.grading.random_courses import random_course, results_of
from tests.grading.slow_integration import SlowPosterior
from tests.grading.test_densities import one_student
from tests.reports.conftest import words_of
from tests.reports.courses import MIXED_CLASS, PASS_FAIL, SMALL, TRACKS, WEIGHTED

PICTURE = "//div[@class='chart belief']/svg"


def key_of(page):
    return [words_of(each) for each in page.tree.xpath("//ul[@class='key soft']/li")]


def todays_curve(page):
    """Return the corners of the solid curve, with x in percent of the picture's width."""
    [path] = page.tree.xpath(f"{PICTURE}//path[@class='line']")
    step, *_, start, _ = map(float, path.get("transform")[7:-1].split())
    xs, ys = np.array(re.findall(r"(\d+),(\d+)", path.get("d")), dtype=float)[1:-1].T
    return start + step * xs, ys


def test_the_key_says_in_words_how_the_curve_sharpened(graded, pages):
    scores, expected = [85, 97, 92, 96], []
    for when, count in (("After 1 score", 1), ("After 2 scores", 2), ("Now", 4)):
        slow = SlowPosterior(([each / 100 for each in scores[:count]], 0.06))
        expected.append(f"{when}: 90% range {slow.quantile(0.05):.1f} to {slow.quantile(0.95):.1f}")
    page = pages(graded(one_student(scores)))["a1"]
    assert key_of(page) == expected
    styles = page.tree.xpath(f"{PICTURE}//path/@class")
    assert styles == ["dotted", "dashed", "line"]


@pytest.mark.parametrize("scores", [[80], [80, 90]])
def test_no_curve_is_drawn_twice(graded, pages, scores):
    page = pages(graded(one_student(scores)))["a1"]
    assert len(page.tree.xpath(f"{PICTURE}//path")) == len(key_of(page)) == len(scores)


def test_it_has_the_letters_of_the_students_own_track(graded, pages):
    rendered = pages(graded(MIXED_CLASS, TRACKS, PASS_FAIL))
    assert rendered["b2"].tree.xpath(f"{PICTURE}/text/text()") == ["A", "B", "F"]
    assert rendered["c3"].tree.xpath(f"{PICTURE}/text/text()") == ["P", "NP"]


def test_a_cap_is_stated_and_a_set_letter_has_no_picture(graded, pages):
    policy = WEIGHTED + "minimums: {item: HW 3, score: 70, cap: D}"
    rendered = pages(graded(SMALL, policy, "- {student: b2, letter: I}"))
    assert "A minimum still holds your letter to D at best." in rendered["a1"].text
    assert "A minimum still holds" not in rendered["c3"].text
    assert rendered["b2"].tree.xpath(PICTURE) == []


def check_the_drawing(results, rendered):
    for row in np.flatnonzero(~np.isnan(results.estimate) & ~results.has_set_letter):
        page = rendered[results.students[row].id]
        xs, ys = todays_curve(page)
        assert -0.1 < xs[0] < xs[-1] < 100.1
        assert 0 < ys.max() <= 500
        ticks = page.tree.xpath(f"{PICTURE}/g/text")
        scale = np.polyfit(
            [float(e.get("x")[:-1]) for e in ticks], [float(e.text) for e in ticks], 1
        )
        mean = np.polyval(scale, trapezoid(xs * ys, xs) / trapezoid(ys, xs))
        mean *= 100 / results.plan.policy.grade_out_of
        assert mean == pytest.approx(results.belief.location("mean")[row], abs=0.3)
        interval = key_of(page)[-1].split("range ")[1].replace(" to ", " and ")
        assert f"{interval}." in page.text.split("that the level you have shown")[1][:40]

        letter, chance = re.search(r"range of (\S+), which has \D*(\d+)%", page.text).groups()
        label = float(page.tree.xpath(f"{PICTURE}/text[.='{letter}']/@x")[0][:-1])
        edges = [0, 100, *(float(each[:-1]) for each in page.tree.xpath(f"{PICTURE}/line/@x1"))]
        over = np.linspace(
            max(e for e in edges if e < label), min(e for e in edges if e > label), 999
        )
        area = trapezoid(np.interp(over, xs, ys, left=0, right=0), over) / trapezoid(ys, xs)
        assert 100 * area == pytest.approx(int(chance), abs=3)


@pytest.mark.parametrize("seed", range(15))
def test_the_drawing_has_the_mean_the_interval_and_the_area_that_are_stated(pages, seed):
    results = results_of(random_course(seed))
    check_the_drawing(results, pages(results))
