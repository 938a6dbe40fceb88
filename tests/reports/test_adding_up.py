"""A student with a calculator, who knows only what their report shows, arrives at their grade."""

import math
import random
import re
from typing import NamedTuple

import pytest
import yaml

from tests.reports.conftest import words_of

ROUNDING = 0.02


class Row(NamedTuple):
    name: str
    depth: int
    weight: float | None
    stated: float | None
    figures: list
    adds: list


def number(text):
    found = re.search(r"-?\d+(\.\d+)?", text or "")
    return found and float(found[0])


def random_course(seed):
    """Return a gradebook, a policy, and the options to grade them with."""
    draw = random.Random(seed)

    def leaf(name, weight):
        choices = {"drop_lowest": 1, "full_credit": "80%", "at_most": "95%", "floor": "40%"}
        rules = {key: value for key, value in choices.items() if draw.random() < 0.3}
        return {"items": f"* {name} *", "weight": weight, **rules}

    lab = {"Notes": leaf("Notes", 30), "Demos": leaf("Demos", 70)}
    coursework = {"HW": leaf("HW", 75), "Lab": {"weight": 25, "categories": lab}}
    bonus = {"items": "* Bonus *", "weight": 3, "extra_credit": True}
    categories = {"Coursework": {"weight": 40, "categories": coursework}, "Test": leaf("Test", 60)}
    draw.choice([categories, coursework, lab])["Bonus"] = bonus
    top = draw.choice([100, 100, 4, 20])
    policy = {
        "categories": categories,
        "grade_out_of": top,
        "letters": {"A": 0.85 * top, "B": 0.7 * top, "C": 0.5 * top, "F": 0},
        "official": draw.choice(["traditional", "higher", "bayes"]),
        "round": draw.choice([0, 1, 2]),
        "floor": draw.choice([None, "50%", {"missing": "50%"}]),
        "missing": draw.choice(["zero", "skip"]),
        "weightings": draw.choice([{}, {"Tests first": {"Coursework": 10, "Test": 90}}]),
        "tracks": {"honours": {"sections": "H", "weights": {"Coursework": 70, "Test": 30}}},
    }
    options = {}
    if draw.random() < 0.8:
        weights = {"Q1": 20, "Q2": 30, "Q3": 50}
        policy["terms"] = {q: {"items": f"{q} *", "weight": each} for q, each in weights.items()}
        options = draw.choice([{}, {}, {"term": "Q2"}])
    points = {
        f"{term} {name} {at}": draw.choice([10, 20, 50])
        for term in ("Q1", "Q2", "Q3")[: draw.choice([2, 3])]
        for name in ("HW", "Notes", "Demos", "Test", "Bonus")
        for at in range(draw.randint(term == "Q1" or name == "Test", 3))
    }
    lines = [["ID", "Section", *points], ["Points Possible", "", *points.values()]]
    for student in range(4):
        excused = draw.choice(["Notes", "Demos", "HW", "Q1", "nothing"])
        scores = [
            "EX" if excused in name else "" if draw.random() < 0.15 else draw.randint(1, most + 2)
            for name, most in points.items()
        ]
        lines.append([f"s{student}", "HR"[student > 0], *scores])
    gradebook = "".join(",".join(map(str, line)) + "\n" for line in lines)
    return gradebook, yaml.safe_dump(policy, sort_keys=False), options


def rows_of(table):
    for row in table.xpath(".//tr[not(parent::thead or parent::tfoot)]"):
        name, weight, *figures = row
        stated = re.search(r"(?:syllabus:|up to) ([\d.]+)", words_of(weight))
        yield Row(
            name.text,
            int(number(row.get("style")) or 0),
            number(weight.text),
            float(stated[1]) if stated else number(weight.text),
            [number(each.text) for each in figures],
            [number(each.findtext("small")) for each in figures],
        )


def footer_of(table):
    return [[number(cell.text) for cell in row[1:]] for row in table.xpath("tfoot/tr")]


def from_the_items(table):
    """Return each category's percentage, from its scores and the rules that stand above them."""
    found = {}
    for body in table.xpath("tbody"):
        [heading], *items = body
        earned = possible = 0
        for row in items:
            score = row[1].text.strip()
            if offered := re.search(r"Up to (\d+) points", words_of(row)):
                earned, possible = earned + (number(score) or 0), possible + int(offered[1])
            elif row.get("class") != "dropped" and score[0].isdigit():
                top, bottom = map(float, score.split("/"))
                earned, possible = earned + top, possible + bottom
        percent = 100 * earned / possible if possible else None
        if possible and (full := re.search(r"divided by ([\d.]+\d)", words_of(heading))):
            percent = min(percent / float(full[1]), 100)
        if possible and (most := re.search(r"counts as (\d+)% at most", words_of(heading))):
            percent = min(percent, int(most[1]))
        found[heading.text.split(" / ")[-1].strip()] = percent
    return found


def add_up(rows, own_figures, depth=0):
    """Check the rows at one depth, and return their two sums. `own_figures` has the leaves'."""
    starts = [at for at, row in enumerate(rows) if row.depth == depth]
    siblings = [rows[at] for at in starts]
    in_play = sum(row.stated for row in siblings if row.figures[0] is not None)
    if not in_play:
        assert all(row.adds == [None, None] for row in rows)
        return [None, None]
    for at, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        row, parts = rows[at], rows[at + 1 : end]
        own = add_up(parts, own_figures, depth + 1) if parts else own_figures[row.name]
        if row.weight is None:
            assert (row.adds[0] or 0) == pytest.approx(row.stated * own[0] / 100, abs=ROUNDING)
            continue
        assert row.figures[: len(own)] == pytest.approx(own, abs=ROUNDING)
        if own[0] is None:
            assert (row.weight, row.adds) == (0, [None, None])
            continue
        assert row.weight == pytest.approx(100 * row.stated / in_play, abs=0.006)
        assert row.adds[0] == pytest.approx(row.weight * row.figures[0] / 100, abs=ROUNDING)
    return [sum(row.adds[column] or 0 for row in siblings) for column in (0, 1)]


def check_weights_of_estimates(table):
    for row, html in zip(rows_of(table), table.xpath("tr | tbody/tr"), strict=True):
        if row.figures[1] is not None:
            other = re.search(r"estimate: ([\d.]+)", words_of(html))
            weight = float(other[1]) if other else row.weight
            assert row.adds[1] == pytest.approx(weight * row.figures[1] / 100, abs=ROUNDING)


def sum_in(section, scores):
    [table] = section.xpath(".//table[@class='categories']")
    check_weights_of_estimates(table)
    percents = {name: [each] for name, each in from_the_items(scores).items()}
    return add_up(list(rows_of(table)), percents)


def check(page):
    tree = page.tree
    [course] = tree.xpath("//section[h2='How it adds up']")
    if sections := tree.xpath("//section[@class='term']"):
        [table] = course.xpath("table")
        terms = {row.name: [None, None] for row in rows_of(table)}
        for section in sections:
            if own := section.xpath(".//table[@class='categories']"):
                name = section.findtext(".//h2/bdi")
                terms[name] = sum_in(section, section.xpath("table[@class='scores']")[0])
                assert footer_of(own[0])[0] == pytest.approx(terms[name], abs=ROUNDING)
        check_weights_of_estimates(table)
        sums = add_up(list(rows_of(table)), terms)
    else:
        sums = sum_in(course, tree.xpath("//table[@class='scores']")[0])

    top = number(tree.findtext(".//section[@class='opening']/h2/small")) or 100
    texts = tree.xpath("//section[@class='opening']/dl//dd/text()")
    half_a_step = 0.5 / 10 ** len(texts[0].partition(".")[2])
    shown = list(map(float, texts))
    on_scale = [each * top / 100 for each in sums]
    assert shown == pytest.approx(on_scale, abs=half_a_step + ROUNDING * top / 100)
    rule = re.search(r"The letter\. (.*?) is .* starts at: (.*?)\.( |$)", page.text)
    choices = {"The ordinary average": shown[0], "The estimate": shown[1]}
    grade = choices.get(rule[1], max(shown))
    cutoffs = (each.split() for each in rule[2].split(", "))
    letter = next(
        name for name, low in cutoffs if grade >= float(low) or math.isclose(grade, float(low))
    )
    headline = tree.find(".//section[@class='opening']/h2")
    assert (float(headline.findtext("b")), headline.findtext("i")) == (grade, letter)


@pytest.mark.parametrize("seed", range(25))
def test_a_student_can_add_up_their_report(graded, pages, seed):
    gradebook, policy, options = random_course(seed)
    rendered = pages(graded(gradebook, policy, **options))
    reports = [page for page in rendered.values() if "How it adds up" in page.text]
    assert reports
    for page in reports:
        check(page)
