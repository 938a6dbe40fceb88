"""Counting against Canvas's own cases and an exhaustive search."""

import json

import numpy as np

from bayesgrade_xl import grade, write_results


def canvas_case(case, missing):
    header, points, cells, categories, ignored = [], [], [], {}, []
    for number, group in enumerate(case["groups"]):
        rules = {key: group[key] for key in ("drop_lowest", "drop_highest") if key in group}
        category = {"items": [], "never_drop": [], **rules}
        if case["weighted"]:
            category["weight"] = group["weight"]
        for item in group["items"]:
            name, state = f"Item {len(header)}", item.get("state")
            header.append(f"{name} ({len(header) + 900})")
            points.append("" if item["points"] is None else str(item["points"]))
            score = "" if item["score"] is None else str(item["score"])
            cells.append({"excused": "EX", "not_assigned": "N/A"}.get(state, score))
            (ignored if state == "omitted" else category["items"]).append(name)
            category["never_drop"] += [name] * item.get("never_drop", False)
        categories[f"Group {number}"] = category
    rows = [
        ["Student", "ID", "Section", *header],
        ["    Points Possible", "", "", *points],
        ["Ada", "1", "A", *cells],
    ]
    policy = {"missing": missing, "categories": categories, "ignore": ignored}
    policy["total_weight"] = sum(group.get("weight", 0) for group in case["groups"])
    return "\n".join(map(",".join, rows)), json.dumps(policy)


def test_canvas_cases_agree_to_the_cent(graded, outside_data):
    text = (outside_data / "canvas-calculator-cases.json").read_text(encoding="utf-8")
    ours, theirs = {}, {}
    for case in json.loads(text)["cases"]:
        items = [item for group in case["groups"] for item in group["items"]]
        # An export holds unposted scores like any other, so only the Unposted totals apply.
        prefix = "unposted_" * any(item.get("state") == "unposted" for item in items)
        for total, missing in (("current", "skip"), ("final", "zero")):
            if items and prefix + total in case["expected"]:
                figure = graded(*canvas_case(case, missing)).traditional[0]
                ours[case["name"], total] = None if np.isnan(figure) else figure
                theirs[case["name"], total] = case["expected"][prefix + total]
    assert len(theirs) > 80
    assert ours == theirs


def test_every_real_course_grades_under_its_policy(outside_data):
    courses = sorted((outside_data / "courses").glob("*.csv"))
    assert courses
    for path in courses:
        results = grade(path, path.with_suffix(".yaml"))
        assert ((results.estimate >= 0) & (results.estimate <= 110)).all(), path.name
        assert (write_results(results, reports=False) / path.name).exists()


def test_a_student_with_nothing_counted_has_no_grade(graded):
    results = graded("Student,A,B\nPoints Possible,10,0\nAda,EX,3\nBo,5,")
    assert np.isnan([results.traditional[0], results.estimate[0], results.belief.sd[0]]).all()
    assert results.letter == [None, "F"]
