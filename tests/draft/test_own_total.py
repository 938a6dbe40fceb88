"""A teacher's own total gives the draft its weights, and every student is compared with it."""

import pytest

from bayesgrade_xl import draft_policy, grade, parse_policy, reconcile
from tests.gradebook.reading import averages, refusal, saved, with_formulas

HEADINGS = ["Aluno", "Teste 1 /10", "Teste 2 /10", "Teste 3 /10", "Prova /50", "Nota final"]
MARKS = {
    "Ana Arce": (8, 6, 10, 40),
    "Ben Bell": (5, 9, 7, 45),
    "Cy Cho": (9, 9, 3, 21),
    "Di Dunn": (2, 3, 6, 33),
    "Ed Eng": (10, 7, 8, 29),
    "Flo Fox": (6, 4, 4, 48),
    "Gus Gray": (7, 10, 9, 17),
    "Hal Hay": (4, 8, 5, 36),
}


def weighted(a, b, c, exam):
    return 40 * (a + b + c) / 30 + 60 * exam / 50


def dropping(a, b, c, exam):
    return 40 * (a + b + c - min(a, b, c)) / 20 + 60 * exam / 50


def book(formula, total, typed=None):
    rows = [
        [name, *marks, f"={formula.replace('#', str(row))}|{total(*marks)}"]
        for row, (name, marks) in enumerate(MARKS.items(), start=2)
    ]
    if typed:
        rows[1][-1] = typed
    return with_formulas({"Notas": [HEADINGS, *rows], "Pesos": [[0.4], [0.6]]})


def expected(total):
    return pytest.approx({name: total(*marks) for name, marks in MARKS.items()}, abs=0.0051)


@pytest.mark.parametrize(
    ("formula", "total"),
    [
        ("40*SUM(B#:D#)/30+60*E#/50", weighted),
        ("(AVERAGE(B#:D#)/10*40%+E#/50*60%)*100", weighted),
        ('IF(E#="","",SUMPRODUCT(B#:E#,{4,4,4,3.6})/3)', weighted),
        ("100*(Pesos!$A$1*SUM(B#:D#)/30+Pesos!$A$2*E#/50)", weighted),
        ("2*(SUM(B#:D#)-MIN(B#:D#))+1.2*E#", dropping),
        ("2*SUM(LARGE(B#:D#,{1,2}))+1.2*E#", dropping),
        ("2*(SUM(B#:D#)-SMALL(B#:D#,1))+MIN(60,1.2*E#)", dropping),
    ],
)
def test_a_formula_gives_the_weights_with_no_question(formula, total):
    path = book(formula, total)
    draft = draft_policy(path)
    assert (draft.questions, draft.fit) == (
        (),
        "The draft matches your Nota final for 8 of 8 students.",
    )
    assert averages(path, draft.text) == expected(total)
    assert averages(path) == expected(total)


@pytest.mark.parametrize("total", [weighted, dropping])
@pytest.mark.parametrize("scale", [1, 0.2])
def test_rounded_numbers_give_the_weights_on_any_scale(total, scale):
    rows = (f"{name},{','.join(map(str, x))},{scale * total(*x):.2f}" for name, x in MARKS.items())
    text = "\n".join([",".join(HEADINGS), *rows])
    assert averages(text) == expected(total)
    assert reconcile(grade(saved(text))).all_agree


def test_a_total_that_was_typed_over_is_named_with_its_cell():
    results = grade(book("40*SUM(B#:D#)/30+60*E#/50", weighted, typed=85))
    assert reconcile(results).summary.endswith("matches your Nota final for 7 of 8 students.")
    assert str(*reconcile(results).differences()) == (
        "Ben Bell: 82.00 here; your Nota final is 85.00. "
        "Cell F3 has a typed value in place of the formula."
    )


def test_a_curve_on_the_total_is_asked_about():
    path = book("40*SUM(B#:D#)/30+60*E#/50+3", lambda *marks: weighted(*marks) + 3)
    assert "adds or takes away" in refusal(path)


def test_a_formula_shows_the_weight_of_work_that_is_not_marked_yet():
    rows = [["Name", "HW 1 /10", "HW 2 /10", "Final /100", "Total"]]
    rows += [["Ann Lee", 8, "", "", "=1.5*(B2+C2)+0.7*D2|12"]]
    rows += [["Bo Roy", 6, "", "", "=1.5*(B3+C3)+0.7*D3|9"]]
    draft = draft_policy(with_formulas({"Marks": rows}))
    weights = [each.weight for each in parse_policy(draft.text).categories.values()]
    assert (weights, draft.questions) == ([30, 70], ())


def so_far(total):
    """Return the sheet before the exam is marked, with a total of the other work."""
    rows = (f"{name},{a},{b},{c},,{total(a, b, c):.2f}" for name, (a, b, c, _) in MARKS.items())
    return "\n".join([",".join(HEADINGS), *rows])


def test_numbers_alone_cannot_show_that_weight_but_none_is_suggested_as_0():
    [question] = draft_policy(saved(so_far(lambda a, b, c: 2 * a + 3 * b + 5 * c))).questions
    # The exam has 50 of the 80 points, and the tests share the rest as 2 to 3 to 5.
    assert [float(each.suggestion.value) for each in question.cases] == [7.6, 11.4, 19, 62]


def test_a_total_that_skips_blanks_is_drafted_so():
    text = so_far(lambda a, b, c: (a + b + c) / 3).replace(
        "Cy Cho,9,9,3,,7.00", "Cy Cho,9,,3,,6.00"
    )
    assert averages(text, draft_policy(saved(text)).text)["Cy Cho"] == 60


def test_an_item_with_a_curve_of_its_own_counts_in_place_of_the_raw_score():
    rows = [["Name", "HW /50", "Exam /50", "Exam ajustado /50", "Total /100"]]
    for row, (name, hw, exam) in enumerate([("Ann Lee", 40, 30), ("Bo Roy", 25, 48)], start=2):
        curved = min(50, exam + 5)
        rows.append(
            [name, hw, exam, f"=MIN(50,C{row}+5)|{curved}", f"=B{row}+D{row}|{hw + curved}"]
        )
    path = with_formulas({"Marks": rows})
    assert "Exam ajustado" in refusal(path)
    assert averages(path, draft_policy(path, yes=True).text) == {"Ann Lee": 75, "Bo Roy": 75}


def test_a_formula_that_only_looks_a_score_up_is_an_item():
    rows = [["Name", "Quiz /10", "Exam /90"], ["Ann Lee", "=VLOOKUP(A2,Q!A:B,2,0)|8", "=30+42|72"]]
    assert averages(with_formulas({"Marks": rows})) == {"Ann Lee": 80}
