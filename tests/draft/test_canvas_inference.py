import csv
from fractions import Fraction
from pathlib import Path

import pytest

from bayesgrade_xl import draft_policy, grade, parse_policy
from tests.lms.canvas_course import CANVAS
from tests.lms.simulate_canvas import Course, Group, Item, invent, write_export

EXPORT = Path("canvas.csv")


def totals_under(text, missing):
    policy = parse_policy(text).model_copy(update={"missing": missing})
    grades = grade(EXPORT, policy, forecast=False).traditional
    return [f"{each:.2f}" if each == each else "" for each in grades]


def draft_of(course):
    expected = write_export(course, EXPORT)
    draft = draft_policy(EXPORT, yes=True)
    both = zip(totals_under(draft.text, "skip"), totals_under(draft.text, "zero"), strict=True)
    return draft, list(both) == expected


def course_of(*groups, students=12):
    columns = [item for group in groups for item in group.items]
    scores = [
        {
            item.name: item.points - (7 * row * row + 5 * at * row + 3 * at * at) % 19 % item.points
            if item.is_graded
            else None
            for at, item in enumerate(columns)
        }
        for row in range(students)
    ]
    return Course(list(groups), True, columns, scores)


def edit_cells(change):
    with EXPORT.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    change(rows)
    with EXPORT.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def test_groups_weights_and_drops_come_from_the_totals(drafted):
    draft, results = drafted(CANVAS)
    homework, exams = results.plan.policy.categories.values()
    assert (homework.items, homework.weight, homework.drop_lowest) == (("HW *",), 40, 1)
    assert (exams.items, exams.weight, exams.kind) == (("Exam *",), 60, "exam")
    assert draft.fit == "The draft matches Canvas for 4 of 4 students."
    assert results.traditional.tolist() == [84, 82, 58, 79]
    assert results.plan.policy.official == "higher"


def test_the_draft_says_when_it_leaves_missed_work_out_as_canvas_does(drafted):
    draft, results = drafted(CANVAS)
    assert results.plan.policy.missing == "skip"
    assert any("left out for 1 student" in note for note in draft.notes)


def test_remaining_work_turns_the_forecast_on_and_asks_for_counts(drafted):
    draft, results = drafted(CANVAS)
    assert results.plan.policy.forecast is not None
    assert draft.text.count("    expected:") == 2
    assert [category.expected for category in results.plan.categories] == [None, None]


@pytest.mark.parametrize("half_graded", [False, True])
@pytest.mark.parametrize("seed", range(20, 32))
def test_simulated_classes_are_reproduced_to_the_cent(seed, half_graded):
    draft, is_reproduced = draft_of(invent(seed, half_graded))
    assert is_reproduced
    assert draft.fit.startswith("The draft matches")


@pytest.mark.parametrize("twist", ["uncounted", "never-drop", "drop-highest", "reordered"])
@pytest.mark.parametrize("seed", range(3))
def test_the_wider_search_finds_unusual_courses(seed, twist):
    assert draft_of(invent(seed, False, (twist,)))[1]


def test_weights_over_100_are_kept():
    course = course_of(
        Group("Work", [Item("a", 40), Item("b", 60)], Fraction(100)),
        Group("Bonus", [Item("c", 20)], Fraction(5)),
    )
    draft, is_reproduced = draft_of(course)
    assert is_reproduced
    assert parse_policy(draft.text).total_weight == 105


def test_an_empty_group_leaves_the_others_their_round_weights():
    course = course_of(
        Group("Labs", [Item("a", 40)], Fraction(30)),
        Group("Essays", [Item("b", 60)], Fraction(35)),
        Group("Final", [], Fraction(35)),
    )
    policy = parse_policy(draft_of(course)[0].text)
    assert [each.weight for each in policy.categories.values()] == [30, 35]
    assert policy.forecast is not None


def test_weights_of_unmarked_groups_are_marked_as_guessed():
    course = course_of(
        Group("Labs", [Item("a", 40), Item("b", 40)], Fraction(30)),
        Group("Midterm", [Item("Midterm", 200, is_graded=False)], Fraction(25)),
        Group("Final", [Item("Final", 200, is_graded=False)], Fraction(45)),
    )
    draft, is_reproduced = draft_of(course)
    assert is_reproduced
    weights = [line for line in draft.text.splitlines() if line.startswith("    weight:")]
    assert ["guessed" in line for line in weights] == [False, True, True]


def test_an_uncounted_item_is_ignored_even_if_nothing_else_is_marked():
    items = [Item("Practice", 40, counts=False), Item("Essay", 60, is_graded=False)]
    draft, is_reproduced = draft_of(course_of(Group("Work", items, Fraction(100), drop_highest=1)))
    assert is_reproduced
    assert parse_policy(draft.text).ignore == ("Practice",)


def test_one_stale_row_does_not_hide_the_course():
    course = course_of(
        Group("Labs", [Item(name, 40) for name in "abc"], Fraction(35), drop_lowest=1),
        Group("Tests", [Item("d", 100), Item("e", 60)], Fraction(65)),
        students=20,
    )
    write_export(course, EXPORT)
    edit_cells(lambda rows: rows[5].__setitem__(7, "1.00"))
    draft = draft_policy(EXPORT, yes=True)
    labs, tests = parse_policy(draft.text).categories.values()
    assert (labs.weight, labs.drop_lowest, tests.weight, tests.items) == (35, 1, 65, ("d", "e"))
    assert draft.fit == "The draft does not fit: it matches Canvas for 19 of 20 students."


def test_an_export_that_omits_items_does_not_fit_and_loses_none():
    course = course_of(
        Group("Labs", [Item(name, 40) for name in "abc"], Fraction(35)),
        Group("Tests", [Item("d", 100), Item("e", 60)], Fraction(65)),
    )
    del course.columns[1]
    draft, is_reproduced = draft_of(course)
    assert not is_reproduced
    assert "does not fit" in draft.fit
    assert "does not fit" in draft.text
    labs, tests = parse_policy(draft.text).categories.values()
    assert (labs.items, labs.weight, tests.weight) == (("a", "c"), 35, 65)


def test_letters_follow_canvas_when_its_scheme_is_not_the_default(drafted):
    extra = ["Unposted Current Grade", "(read only)", "B", "B", "F", "C"]
    rows = (f"{row},{cell}\n" for row, cell in zip(CANVAS.splitlines(), extra, strict=True))
    _, results = drafted("".join(rows))
    assert results.plan.policy.letters == {"A": 90, "B": 80, "C": 70, "D": 60, "F": 0}


def test_scores_from_another_file_do_not_disturb_the_inference():
    EXPORT.write_text(CANVAS, encoding="utf-8")
    Path("more.csv").write_text("Login,HW 3,HW 4\nPoints Possible,10,10\nben,9,8\nann,6,7\n")
    draft = draft_policy([EXPORT, "more.csv"], yes=True)
    results = grade([EXPORT, "more.csv"], parse_policy(draft.text), forecast=False)
    homework = results.plan.categories[0]
    assert (len(homework.items), homework.weight, homework.drop_lowest) == (4, 40, 1)
    assert any("Scored in another file" in warning for warning in results.warnings)
