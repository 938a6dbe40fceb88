"""The syllabus under terms, nested categories, tracks and another scale."""

import re

import pytest

from bayesgrade_xl import export_syllabus, parse_policy
from tests.reports.courses import OUT_OF_FOUR, QUARTERS, TRACKS


def syllabus(policy):
    return export_syllabus(parse_policy(policy))


def test_categories_are_stated_once_and_within_their_parents():
    rules = syllabus(QUARTERS).partition("### An example")[0]
    assert "| Coursework | Made of Homework and Clickers | 40% |" in rules
    assert re.search(r"\| Coursework / Clickers \|.*\| 25% of Coursework \| .*full credit", rules)
    assert '| Q3 | the "Q3" items | 40% |' in rules
    assert "Q1 Homework" not in rules


def test_the_example_works_out_a_term_and_then_the_course():
    example = syllabus(QUARTERS).partition("### An example")[2]
    first = example.partition("#### Q1")[2].partition("####")[0]
    scores = re.findall(r"\| Q1 (\w+) \d \| (\d+) of 20", first)
    assert [score for _, score in scores] == ["17", "18", "12", "16", "19", "18", "17"]
    assert "| Coursework | 90.63 | 40% |" in first  # 0.75 x 35/40 + 0.25 x 100
    terms = re.findall(r"\| Q\d \| ([\d.]+) \| (\d+)% \|", example)
    assert terms[0] == ("88.75", "30")  # 0.4 x 90.625 + 0.6 x 35/40
    total = sum(float(average) * int(weight) / 100 for average, weight in terms)
    assert float(re.search(r"The grade is ([\d.]+),", example)[1]) == pytest.approx(total, abs=0.01)


@pytest.mark.parametrize(
    ("items", "fall", "spring", "names"),
    [
        ("HW *", "sheet: A", "sheet: B", ["HW 1", "HW 2"]),
        (
            "HW *",
            "due: [2026-09-01, 2026-12-20]",
            "due: [2027-01-04, 2027-05-01]",
            ["HW 1", "HW 2"],
        ),
        ("HW *", "items: '* fall'", "items: '* spring'", ["HW 1 fall", "HW 2 fall"]),
        ("*HW*", "items: 'F-*'", "items: 'S-*'", ["F- HW 1", "F- HW 2"]),
        ("HW *", "items: HW 1", "items: [HW 2, HW 3]", ["HW 1"]),
    ],
)
def test_every_term_has_invented_items_that_fit_it(items, fall, spring, names):
    text = syllabus(
        f"categories: {{Homework: {{items: '{items}'}}}}\n"
        f"terms: {{Fall: {{{fall}, weight: 50}}, Spring: {{{spring}, weight: 50}}}}"
    )
    assert re.findall(r"\| (.*) \| [\d.]+ of 20", text) == names
    assert len(re.findall(r"\| (Fall|Spring) \| [\d.]+ \| 50% \|", text)) == 2


def test_each_track_is_stated_and_grades_the_example():
    text = syllabus(TRACKS)
    assert "On the pass-fail track, a pass takes 70, and 'D at best' means NP at best." in text
    homework, exams, project = map(float, re.findall(r"\| \w+ \| ([\d.]+) \| \d+% \|", text))
    grade = re.search(r"On the graduate track, with the same scores, the grade is ([\d.]+)", text)
    assert float(grade[1]) == pytest.approx(0.2 * homework + 0.5 * exams + 0.3 * project, abs=0.01)
    assert "Work in HW does not count." in syllabus(TRACKS.replace("HW: 20, Exam: 50", "Exam: 70"))


def test_the_example_is_on_the_scale():
    text = syllabus(OUT_OF_FOUR)
    percent, grade = re.search(r"is ([\d.]+)%, which is ([\d.]+) out of 4\.", text).groups()
    assert float(grade) == pytest.approx(float(percent) / 25, abs=0.005)
    assert f"The grade is {grade}, and the letter is Meets." in text
    assert "| Grade | 2.40 | 2.80 | 3.20 | 3.52 | 3.80 | 4.00 |" in text
