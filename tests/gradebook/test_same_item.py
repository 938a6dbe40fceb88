"""An item with two names counts once, and keeps its lateness."""

import random

import pytest

from bayesgrade_xl import draft_policy, parse_policy
from tests.gradebook.reading import averages, items, read, refusal, saved

MARKS = [9, 10, 11, 12, 13, 14, 15]
REGRADED = [9, 10, 11, 12, 14, 14, 15]
LATE = "late: {items: 'HW *', per_day: 10%}\n"
SAME = "same_item: {HW 2: 'HW 2: Tables'}\n"


def canvas(marks, name="HW 2: Tables", points=20):
    rows = "".join(f"S{k},50{k},{k},{mark}\n" for k, mark in enumerate(marks))
    text = f"Student,ID,SIS User ID,{name} (12)\nPoints Possible,,,{points}\n{rows}"
    return saved(text, "canvas.csv")


def gradescope(marks):
    """The first student is four days late, which costs 8 of the 20 points."""
    rows = "".join(f"{k},{mark},20,{0 if k else 96}:00:00\n" for k, mark in enumerate(marks))
    return saved(f"SID,HW 2,HW 2 - Max Points,HW 2 - Lateness (H:M:S)\n{rows}", "gradescope.csv")


@pytest.mark.parametrize("name", ["HW 2: Tables", "Homework 2", "Tables"])
@pytest.mark.parametrize("scale", [1, 5])
def test_a_renamed_item_with_a_regraded_score_stops_the_run(name, scale):
    said = refusal(
        [canvas([scale * each for each in REGRADED], name, 20 * scale), gradescope(MARKS)]
    )
    assert f'same_item: {{"HW 2": "{name}"}}' in said
    assert "ignore" not in said


@pytest.mark.parametrize("name", ["HW 2: Tables", "Homework 2"])
def test_a_renamed_item_with_three_of_eight_scores_regraded_stops_the_run(name):
    paths = [canvas([8, 7, 6, 6, 5, 4, 20, 3], name), gradescope([9, 8, 7, 6, 5, 4, 20, 3])]
    assert "would count twice" in refusal(paths)


@pytest.mark.parametrize("name", ["HW 2: Tables", "Homework 2", "Homework 2 (tables)"])
def test_a_renamed_item_with_every_score_regraded_does_not_count_twice_in_silence(name):
    paths = [canvas([each + 1 for each in MARKS], name), gradescope(MARKS)]
    (warning,) = read(paths).warnings
    assert "Their names are alike, but both count" in warning
    assert read(paths, f"same_item: {{HW 2: HW 2, '{name}': '{name}'}}").warnings == ()


@pytest.mark.parametrize("name", ["HW 3", "HW 2.1", "HW 22", "History 2", "Lab 2", "Tables"])
def test_items_with_other_names_and_other_scores_need_no_warning(name):
    assert read([canvas([each + 1 for each in MARKS], name), gradescope(MARKS)]).warnings == ()


def test_a_misspelt_name_in_same_item_is_reported():
    policy = "same_item: {HW 2: 'HW 2: Tabels'}"
    said = "'HW 2: Tables' is not 'HW 2: Tabels', so was not taken for 'HW 2'"
    ours = canvas([each + 1 for each in MARKS])
    for paths in (ours, [ours, gradescope(MARKS)]):
        assert said in read(paths, policy).warnings[-1]


@pytest.mark.parametrize("others", ["HW 3: Tables /10", "HW 2 /10,HW 2: Table B /10", "Exam /10"])
def test_a_name_that_this_weeks_files_lack_is_no_misspelling(others):
    assert read(f"ID,{others}\n1{',8' * others.count('/')}\n", SAME).warnings == ()


def test_a_declared_item_counts_once_under_its_first_name_and_keeps_its_lateness():
    paths = [canvas(MARKS), gradescope(MARKS)]
    assert items(read(paths, SAME)) == {"HW 2": 20}
    assert list(averages(paths, SAME + LATE).values()) == [5, 50, 55, 60, 65, 70, 75]


@pytest.mark.parametrize(
    ("left_out", "grade"),
    [
        ("HW 2 in gradescope.csv", 70),
        ("HW 2 in canvas.csv", 65),
        ("HW 2: Tables in canvas.csv", 65),
    ],
)
def test_choosing_one_files_scores_keeps_the_lateness(left_out, grade):
    paths = [canvas(REGRADED), gradescope(MARKS)]
    assert "disagree on 1 score" in refusal(paths, SAME + LATE)
    grades = averages(paths, f"{SAME}{LATE}ignore: ['{left_out}']")
    assert (grades["0"], grades["4"]) == (5, grade)


def test_a_file_with_only_the_second_name_goes_by_the_first():
    policy = "same_item: {HW 2: [Tables, Gone], Exam: Test}\npoints: {HW 2: 10}\ncategories: {HW: }"
    excusal = saved("- {student: 2, excuse: [HW 2]}", "adjustments.yaml")
    text = "ID,HW 1 /10,tables\n1,8,6\n2,4,0\n"
    assert averages(text, policy, adjustments=excusal) == {"1": 70, "2": 40}


def test_a_chain_of_names_leads_to_its_first():
    assert items(read("ID,C /10\n1,8\n", "same_item: {A: B, B: C}")) == {"A": 10}


@pytest.mark.parametrize(
    ("names", "cause"), [("{A: C, B: C}", "both 'A' and 'B'"), ("{A: B, B: A}", "back to itself")]
)
def test_names_that_contradict_each_other_are_refused(names, cause):
    assert cause in refusal("ID,C /10\n1,8\n", f"same_item: {names}")


def test_both_names_in_one_file_stop_the_run_until_one_is_ignored():
    text = "ID,B /10,A /10\n1,8,6\n"
    assert "list 'B' under 'ignore'" in refusal(text, "same_item: {A: B}")
    assert averages(text, "same_item: {A: B}\nignore: B") == {"1": 60}


def test_two_items_that_are_declared_apart_both_count():
    paths = [canvas(REGRADED, "Tables"), gradescope(MARKS)]
    assert averages(paths, "same_item: {HW 2: HW 2, Tables: Tables}")["4"] == 67.5


def test_different_items_with_similar_scores_both_count():
    assert averages([canvas(REGRADED, "HW 3"), gradescope(MARKS)])["4"] == 67.5
    for seed in range(20):
        rng = random.Random(seed)
        usual = rng.choices([20, 0, None], [7, 1, 2], k=150)
        ours, theirs = ([rng.randint(12, 19) if k is None else k for k in usual] for _ in "ab")
        assert len(items(read([canvas(ours, "HW 2 Quiz"), gradescope(theirs)]))) == 2


def test_a_draft_keeps_the_names_that_it_was_read_with():
    paths = [canvas(MARKS), gradescope(MARKS)]
    draft = draft_policy(paths, reading=parse_policy(SAME))
    assert averages(paths, draft.text)["0"] == 45
