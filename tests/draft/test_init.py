import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bayesgrade_xl import draft_policy, grade, load_policy, parse_policy
from bayesgrade_xl.names import fold
from tests.lms.canvas_course import CANVAS

AWKWARD = [
    *('Say "hi"', "Part 1: Limits", "Quiz #1", "*", "Quiz*", "* Exam", "a\\b", "null", "No"),
    *("“Curly” ‘one’", "1.10", "- x", "[y], {z}", "two\nlines", "it's", "~", "<<", "x" * 600),
]


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def canvas_with(first, second, groups=("One", "Two")):
    """Two groups of weight 25 and 75, with the given names for the items."""
    names = [f"{name} ({at})" for at, name in enumerate([*first, *second], start=100)]
    totals = [f"{group} Current Score" for group in groups] + ["Current Score"]
    rows = [
        ["Student", "ID", "SIS Login ID", "Section", *names, *totals],
        ["Points Possible", "", "", "", *[100] * len(names), *["(read only)"] * 3],
    ]
    for number, (a, b) in enumerate([(40, 80), (100, 60), (80, 20), (20, 48)]):
        scores = [a] * len(first) + [b] * len(second)
        rows.append([f"S{number}", number + 1, f"s{number}", "A", *scores, a, b, (a + 3 * b) / 4])
    return as_csv(rows)


def members(results):
    plan = results.plan
    return {each.name: [plan.items[at].name for at in each.items] for each in plan.categories}


def test_init_writes_a_policy_that_grades_at_once(bayesgrade):
    Path("grades.csv").write_text(CANVAS, encoding="utf-8")
    assert "matches Canvas for 4 of 4 students" in bayesgrade("init", "grades.csv").output
    graded = bayesgrade("grade", "grades.csv", "-p", "policy.yaml", "--no-reports")
    assert graded.exit_code == 0
    assert "matches Canvas for 4 of 4 students" in graded.output


def test_init_never_overwrites(bayesgrade):
    Path("grades.csv").write_text(CANVAS, encoding="utf-8")
    Path("policy.yaml").write_text("mine")
    assert bayesgrade("init", "grades.csv").exit_code == 1
    assert Path("policy.yaml").read_text() == "mine"


def test_every_layout_gets_a_draft_that_grades_every_item(exports):
    expected = json.loads((exports / "expected.json").read_text(encoding="utf-8"))
    wanted = {category["name"]: [] for category in expected["categories"]}
    for item in expected["items"]:
        wanted[item["category"]].append(item["name"])
    for name, facts in expected["files"].items():
        draft = draft_policy(exports / name, yes=True)
        results = grade(exports / name, parse_policy(draft.text), forecast=False)
        assert members(results) == wanted, name
        assert results.plan.points.tolist() == [item["points"] for item in expected["items"]], name
        if facts["lms"] in ("canvas", "moodle", "brightspace", "blackboard"):
            weights = [None] * 3 if "points" in name else [30, 20, 50]
            rules = [(each.weight, each.drop_lowest) for each in results.plan.categories]
            assert rules == list(zip(weights, [1, 0, 0], strict=True)), name


def test_awkward_names_stay_in_their_own_groups(drafted):
    _, results = drafted(canvas_with(AWKWARD[::2], AWKWARD[1::2]))
    assert results.traditional.tolist() == [70, 70, 35, 41]


def test_items_of_the_same_name_go_to_different_groups(drafted):
    _, results = drafted(canvas_with(["Week 1", "Week 2"], ["Week 1", "Week 2"]))
    assert results.traditional.tolist() == [70, 70, 35, 41]


@pytest.mark.parametrize("groups", [("Low", "Estimate"), ("Work", "Work"), ("a: b", "#1 *")])
def test_any_group_name_can_be_a_category(drafted, groups):
    assert drafted(canvas_with(["a"], ["b"], groups))[1].traditional.tolist() == [70, 70, 35, 41]


_NAME = st.text("aB1 *:#\"'\\,[{“\u00a0\u2028é-", min_size=1, max_size=6).filter(fold)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(_NAME, min_size=1, max_size=3), st.lists(_NAME, min_size=1, max_size=3))
def test_the_draft_fits_whatever_the_names_hold(drafted, first, second):
    draft, results = drafted(canvas_with(first, second))
    assert results.traditional.tolist() == [70, 70, 35, 41]
    assert list(yaml.safe_load(draft.text)["categories"]) == ["One", "Two"]


def test_patterns_take_in_the_next_weeks_columns(drafted, graded):
    now = ["HW1", "Week 1 Reading", "Week 2 Reading", "Quiz 1: Sets", "Midterm 1"]
    later = [*now, "HW2", "Week 3 Reading", "Quiz 2: Maps", "Midterm 2"]

    def sheet(names):
        return as_csv(
            [["ID", *names], ["Points Possible", *[10] * len(names)], ["a", *[7] * len(names)]]
        )

    draft, _ = drafted(sheet(now))
    assert [len(each) for each in members(graded(sheet(later), draft.text)).values()] == [
        2,
        3,
        2,
        2,
    ]


def test_only_exams_are_of_the_kind_exam(drafted):
    _, results = drafted("ID,Final Project,Final Exam,Contest\nPoints Possible,9,9,9\na,1,2,3\n")
    kinds = {each.name: each.kind for each in results.plan.categories}
    assert kinds == {"Projects": "coursework", "Exams": "exam", "Other": "coursework"}


def test_a_finished_course_gets_no_forecast(drafted):
    draft, _ = drafted("ID,HW 1\nPoints Possible,10\na,5\nb,6\n")
    assert "forecast" not in yaml.safe_load(draft.text)


def test_missing_points_are_guessed_and_marked(drafted):
    draft, results = drafted("ID,HW 1,HW 2,HW 3,Exam,Notes\na,9,10.5,,93,ill\nb,7,8,,71,\n")
    assert results.plan.points.tolist() == [10, 10, 10, 100]
    assert draft.text.count("# guessed") == 4


def test_an_unknown_word_is_held_back_and_never_made_zero(drafted):
    draft, results = drafted("ID,HW 1,HW 2\nPoints Possible,10,10\na,8,late\nb,8,absent\n")
    assert results.traditional.tolist() == [80, 80]
    assert results.provisional
    assert [case.subject for case in draft.questions[0].cases] == ["absent", "late"]


def test_a_typo_is_reported_and_not_drafted_away(bayesgrade):
    Path("grades.csv").write_text("ID,HW 1\nPoints Possible,10\na,85\nb,7\n")
    assert "cell B3" in bayesgrade("init", "grades.csv").output
    assert load_policy("policy.yaml").score_range == (0, 1.5)


def test_brightspace_weights_within_a_category_are_kept(drafted):
    items = [
        f"{name} Points Grade <Numeric MaxPoints:10 Weight:{share} Category:T CategoryWeight:100>"
        for name, share in (("A", 25), ("B", 75))
    ]
    rows = [["OrgDefinedId", *items, "End-of-Line Indicator"], ["#1", 10, 6, "#"]]
    assert drafted(as_csv(rows))[1].traditional.tolist() == [70]


def test_the_keys_that_read_an_unusual_file_go_into_the_draft(bayesgrade):
    book = openpyxl.Workbook()
    for title, score in (("Fall", 4), ("Spring", 9)):
        sheet = book.create_sheet(title)
        for row in (["Badge", "HW 1"], ["Points Possible", 10], ["a", score]):
            sheet.append(row)
    book.save("grades.xlsx")
    Path("reading.yaml").write_text("columns: {id: Badge}")
    bayesgrade("init", "grades.xlsx", "--sheet", "Spring", "--reading", "reading.yaml")
    assert grade("grades.xlsx", "policy.yaml").traditional.tolist() == [90]


def test_a_roster_alone_is_refused(bayesgrade):
    Path("roster.csv").write_text("Name,Email\nAnn,ann@example.edu\n")
    assert bayesgrade("init", "roster.csv").exit_code == 1
    assert not Path("policy.yaml").exists()


def test_a_study_table_gets_a_growth_section(bayesgrade):
    rows = [[f"S{n}", "", "", t, "LW", 300 + n + 9 * t] for n in range(9) for t in (1, 5, 9)]
    header = ["student", "school", "classroom", "time", "measure", "score"]
    Path("scores.csv").write_text(as_csv([header, *rows]))
    assert "bayesgrade growth scores.csv" in bayesgrade("init", "scores.csv").output
    assert list(load_policy("policy.yaml").growth.measures) == ["LW"]
