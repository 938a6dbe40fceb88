from bayesgrade_xl.forecast.term import term_of
from tests.forecast.classes import as_csv, scores_of

POLICY = "categories:\n  Exam: {kind: exam}\n  HW: {}\n  Quiz: {}\n"


def order_of(graded, names, extra=""):
    policy = POLICY if "Quiz 1" in names else POLICY.replace("  Quiz: {}\n", "")
    plan = graded(as_csv([[80] * len(names)], names=names), policy + extra).plan
    return [plan.items[index].name for index in plan.time_order]


def test_interleaved_columns_are_in_time_order_already(graded):
    names = ["HW 1", "HW 2", "HW 3", "Exam 1", "HW 4", "Exam 2"]
    assert order_of(graded, names) == names


def test_grouped_categories_are_spread_over_the_term_with_exams_last(graded):
    names = ["Exam 1", "Exam 2", "HW 1", "HW 2", "HW 3", "HW 4"]
    assert order_of(graded, names) == ["HW 1", "HW 2", "Exam 1", "HW 3", "HW 4", "Exam 2"]


def test_one_stray_column_leaves_an_export_grouped(graded):
    names = [
        *(f"HW {n}" for n in (1, 2, 3)),
        *(f"Quiz {n}" for n in (1, 2, 3, 4)),
        "Exam 1",
        "HW 4",
    ]
    assert order_of(graded, names)[:3] == ["HW 1", "Quiz 1", "HW 2"]


def test_due_dates_decide(graded):
    due = "due: {HW 1: 2027-03-01, HW 2: 2027-01-10, Exam 1: 2027-02-01}"
    assert order_of(graded, ["HW 1", "HW 2", "Exam 1"], due) == ["HW 2", "Exam 1", "HW 1"]


def test_marked_work_comes_before_the_rest_whatever_the_columns_say(graded):
    text = as_csv(scores_of(5)[:, :3], 2, names=["Exam 1", "HW 1", "HW 2"])
    term = term_of(graded(text, POLICY.replace("  Quiz: {}\n", "")))
    assert (term.names, term.reached) == (("hw 1", "exam 1", "hw 2"), 2)
