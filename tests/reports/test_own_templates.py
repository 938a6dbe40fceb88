from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, copy_templates, write_results
from tests.reports.courses import AWKWARD, EVERY_RULE, RELEASED_TEMPLATES, SMALL, WEIGHTED


def own(name, text, encoding="utf-8"):
    Path("own", name).parent.mkdir(parents=True, exist_ok=True)
    Path("own", name).write_text(text, encoding=encoding)
    return Path("own")


def test_our_templates_copied_out_give_the_same_pages(graded, pages):
    results = graded(AWKWARD, EVERY_RULE + "forecast: true")
    copy_templates("own")
    ours, copied = pages(results), pages(results, Path("own"))
    for name, page in ours.items():
        assert page.source == copied[name].source


def test_the_released_report_is_still_given_its_ready_made_html(graded, pages):
    released = (RELEASED_TEMPLATES / "student.html").read_text(encoding="utf-8")
    page = pages(graded(SMALL, WEIGHTED), own("student.html", released))["a1"]
    assert ["HW 2", "8 / 10", "80.0%"] in page.rows("//table[@class='scores']")
    assert page.rows("//table[@class='running']")[-1][1] == "86.0"
    assert page.tree.xpath("//svg[@class='gauge']/circle") and page.tree.xpath("//svg/svg/path")
    assert "After Average Estimate Mode SD" in page.text
    assert "How this was worked out" in page.text


def test_ready_made_html_comes_from_parts_that_can_be_replaced(graded, pages):
    copy_templates("own")
    part = Path("own/parts/student.html").read_text(encoding="utf-8")
    folder = own("parts/student.html", part.replace("{{ percent }}", "({{ percent }})"))
    rows = pages(graded(SMALL, WEIGHTED), folder)["a1"].rows("//table[@class='scores']")
    assert ["HW 2", "8 / 10", "(80.0%)"] in rows


def test_copying_never_overwrites(bayesgrade):
    folder = own("student.html", "Mine")
    output = bayesgrade("templates", "-o", folder).output
    assert (folder / "student.html").read_text(encoding="utf-8") == "Mine"
    assert f"Kept your {folder / 'student.html'}" in output
    assert (folder / "mail" / "message.html").is_file()


def test_one_file_is_overridden_and_the_rest_stay(graded, pages):
    page = pages(graded(SMALL, WEIGHTED), own("student.css", "h1 { color: teal }", "utf-8-sig"))[
        "a1"
    ]
    assert "<style>h1 { color: teal }</style>" in page.source
    assert "Your grade so far 86.00" in page.text


def test_scores_come_as_data_and_are_escaped(graded, pages):
    template = (
        "<p>{{ student.name }}{% for s in scores %}|{{ s.earned }} {{ s.remark }}{% endfor %}"
    )
    gradebook = SMALL.replace("Cy Marsh", "<Cy>")
    source = pages(graded(gradebook, WEIGHTED), own("student.html", template))["c3"].source
    assert source.startswith("<p>&lt;Cy&gt;|9.0 |None Excused.|9.0 |79.9 |None No score yet")


@pytest.mark.parametrize(
    ("name", "line", "said"),
    [
        ("student.html", "{{ studnet.name }}", "Did you mean 'student'?"),
        ("student.html", "{{ opening.lettr }}", "Did you mean 'letter'?"),
        ("student.html", "{% if note %}", "endif"),
        ("student.html", "{{ note | shout }}", "shout"),
        ("student.html", "{{ 1 / 0 }}", "division by zero"),
        ("student.html", "{{ student.__class__.__mro__ }}", "Not allowed"),
        ("student.html", "{{ course.letters.clear() }}", "Not allowed"),
        ("student.html", "{% include '../grades.csv' %}", "no template called"),
        ("method.html", "{{ student }}", "nothing called 'student'"),
        ("base.html", "{{ stylesheet('none.css') }}", "no template called 'none.css'"),
        ("class.html", "{{ roster.sise }}", "Did you mean 'size'?"),
        ("parts/class.html", "{% macro histogram(a, b, c) %}{{ d }}{% endmacro %}", "called 'd'"),
        ("parts/class.html", "{% macro histogram( %}", "Correct the template."),
    ],
)
def test_a_fault_names_its_file_and_line_and_writes_nothing(graded, name, line, said):
    with pytest.raises(BayesgradeError) as caught:
        write_results(graded(SMALL, WEIGHTED), "out", templates=own(name, f"<p>\n{line}"))
    assert str(caught.value).startswith(f"{Path('own', name)}, line 2: ")
    assert said in str(caught.value)
    place = caught.value.problems[0].place
    assert (place.file, place.line) == (Path("own", name), 2)
    assert not Path("out").exists()


def test_a_macro_that_is_missing_is_named(graded, pages):
    with pytest.raises(BayesgradeError, match=r"class\.html: There is no macro called 'histogram'"):
        pages(graded(SMALL, WEIGHTED), own("parts/class.html", ""))


def test_a_file_that_is_not_utf_8_is_named(graded, pages):
    with pytest.raises(BayesgradeError, match=r"student\.css: .*UTF-8"):
        pages(graded(SMALL, WEIGHTED), own("student.css", "/* é */", "cp1252"))


def test_a_folder_that_would_change_nothing_is_refused(graded, pages):
    with pytest.raises(BayesgradeError, match="not a folder"):
        pages(graded(SMALL, WEIGHTED), Path("own"))
    with pytest.raises(BayesgradeError, match="Holds no file with the name of a template"):
        pages(graded(SMALL, WEIGHTED), own("report.html", ""))
