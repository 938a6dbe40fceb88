"""The ready-made policies, each on a small class that is worked by hand."""

from datetime import UTC, datetime, timedelta

from tests.conftest import ROOT
from tests.grading.plain.course import Cell, Course, Student
from tests.grading.random_courses import gradescope_export

A_FRIDAY = datetime(2026, 10, 2, 12, tzinfo=UTC)


def ready_made(name):
    return (ROOT / "policies" / f"{name}.yaml").read_text(encoding="utf-8")


def export(items, *rows):
    """Each row is a section, and then a score out of 100, or one with its hours late, per item."""

    def cell(week, score):
        score, hours = score if isinstance(score, tuple) else (score, 0)
        late = timedelta(hours=hours)
        return (
            Cell() if score is None else Cell(score, A_FRIDAY + timedelta(weeks=week) + late, late)
        )

    students = [
        Student(
            str(number),
            {item: cell(week, scores[week]) for week, item in enumerate(items)},
            section,
        )
        for number, (section, *scores) in enumerate(rows, start=1)
    ]
    return gradescope_export(Course({}, dict.fromkeys(items, 100), students))


def school_year(ada, bo):
    items = [
        f"Q{quarter} {name}" for quarter in "1234" for name in ("HW 1", "HW 2", "Quiz", "Test")
    ]
    items = [*items, "Final Exam"][: ada.count(",") + 1]
    return f"Student,{','.join(items)}\nPoints Possible{',100' * len(items)}\nAda,{ada}\nBo,{bo}"


def test_a_school_year_in_quarters(graded):
    book = school_year(
        "100,60,80,90, 90,70,90,80, 80,80,70,70, 100,100,100,90, 70",
        ",,60,40, 70,,,80, 90,50,EX,76, 60,60,60,60, 50",
    )
    results = graded(book, ready_made("school-year"), final=True)
    # Ada's quarters are 89, 85, 72 and 95: 0.225 * 341 + 7 = 83.7.
    # Bo's blanks and his 40 count as 50. With 53, 69, 80 and 60: 0.225 * 262 + 5 = 63.95.
    assert (results.official.tolist(), results.official_letter) == ([84, 64], ["B", "D"])


def test_a_school_year_after_its_first_quarter(graded):
    results = graded(school_year("100,60,80,90", "70,,60,40"), ready_made("school-year"))
    assert (results.official.tolist(), results.official_letter) == ([89, 57], ["B", "F"])


def test_a_large_course_with_slip_days_and_a_graduate_track(graded):
    book = export(
        ["HW 1", "HW 2", "HW 3", "HW 4", "Lab 1", "Midterm", "Final", "Project"],
        ["Day", (90, 70), (80, 40), (100, 30), 50, 60, 60, 80, None],
        ["Day", (100, 130), 70, 70, None, 90, None, 90, None],
        ["Graduate", 90, 90, 90, 90, 80, 85, 70, 60],
    )
    results = graded(book, ready_made("large-course"), final=True)
    # The first spends 2, 2 and 1 slip days, and keeps 80, 80 and 90. Her lab counts as 75, and her
    # final replaces the midterm: 0.5 * (50 + 30) + 16 + 24.
    # The second is over three days late even with two slip days, and missed the midterm:
    # 0.5 * (28 + 40) + 0 + 27. The graduate has 0.3 * (54 + 40) + 17 + 21 + 12.
    assert results.traditional.tolist() == [80, 61, 78.2]


def test_a_large_course_before_its_exams(graded):
    book = export(["HW 1", "HW 2", "Lab 1"], ["Day", (90, 70), 70, 60], ["Graduate", 90, 85, 80])
    # Coursework is all that counts: 0.6 * 80 + 0.4 * 75, and 0.6 * 90 + 0.4 * 100.
    assert graded(book, ready_made("large-course")).traditional.tolist() == [78, 94]


def test_a_uk_module_is_final_before_anyone_has_resat(graded):
    book = export(["Essay 1", "Exam", "Exam Resit"], ["", 60, 30, None], ["", 65, 55, None])
    results = graded(book, ready_made("uk-module"), final=True)
    assert (results.official.tolist(), results.official_letter) == ([42, 59], ["Fail", "2:2"])


def test_a_uk_module_with_resits(graded):
    book = export(
        ["Essay 1", "Essay 2", "Exam", "Exam Resit"],
        ["", (80, 71), 70, 68, None],
        ["", 55, (60, 239), 62, None],
        ["", 60, 50, 25, 66],
        ["", 70, 70, 20, 34],
    )
    results = graded(book, ready_made("uk-module"), final=True)
    # Friday to Monday is one working day: 0.4 * 73 + 40.8 = 70. Six working days score 0, which
    # leaves the coursework under 35%: 11 + 37.2. The resits count as 40 and 34: 22 + 24, 28 + 20.4.
    assert results.official.tolist() == [70, 48, 46, 48]
    assert results.official_letter == ["First", "Fail", "Third", "Fail"]


def test_under_specifications_grading_the_counts_alone_decide(graded):
    counts = [(targets, essays) for targets in range(11) for essays in range(5)]
    items = [f"Target {number}" for number in range(1, 11)] + [f"Essay {each}" for each in "1234"]
    rows = [["Student", *items], ["Points Possible", *"1" * 14]]
    for targets, essays in counts:
        done = [at < targets for at in range(10)] + [at < essays for at in range(4)]
        rows.append([f"S{len(rows)}", *("complete" if each else "incomplete" for each in done)])
    results = graded("\n".join(map(",".join, rows)), ready_made("specifications"), final=True)
    asked = {"A": (9, 4), "B": (8, 3), "C": (6, 2), "D": (4, 1), "F": (0, 0)}
    assert results.official_letter == [
        next(
            letter for letter, least in asked.items() if targets >= least[0] and essays >= least[1]
        )
        for targets, essays in counts
    ]
