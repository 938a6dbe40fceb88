"""A guardian's address is used only where the table says whose it is, and for which child."""

from pathlib import Path

import openpyxl
import pytest

from bayesgrade_xl import BayesgradeError, grade, parse_policy, prepare_email, write_results
from bayesgrade_xl.gradebook.address_columns import owner_of
from bayesgrade_xl.mail.addresses import read_addresses
from tests.mail.conftest import ANA, BEN, CLASS, CY, written

EVA, LUIS, PAT, KIM = (f"{name}@home.example.edu" for name in ("eva", "luis", "pat", "kim"))
BY_NAME = "Student,Test\nPoints Possible,100\nAna Ruiz,91\nBen Cole,72\nCy Dorn,63"


def prepared(roster, gradebook=CLASS, name="roster", to="guardians", **options):
    Path(f"{name}.csv").write_text(roster, encoding="utf-8")
    return prepare_email(written(gradebook), to=to, roster=f"{name}.csv", **options)


def owed(mailing):
    return [(each.student.name.split()[0], each.address) for each in mailing.owed]


def workbook(merge=None, policy="", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([int(x) if x.isdecimal() else x or None for x in line.split(",")])
    if merge:
        sheet.merge_cells(merge)
    book.save("class.xlsx")
    return write_results(grade("class.xlsx", parse_policy(policy, Path("policy.yaml"))))


@pytest.mark.parametrize(
    ("owner", "headings"),
    [
        ("guardian", ["Parent Email", "Parent/Guardian 2 E-mail", "Mother's email", "Dad"]),
        ("guardian", ["guardian1_email", "Student's parent email", "Family email(s)"]),
        ("student", ["Student Email", "Pupil e-mail", "Child's email address"]),
        ("unsaid", ["Email", "E-mail 2", "Contact email"]),
        ("unclear", ["Parent/Student email", "Student or parent email", "Old parent email"]),
        ("unclear", ["Teacher email", "Emergency contact", "Parent liaison email", "Family name"]),
    ],
)
def test_a_heading_says_whose_addresses_they_are(owner, headings):
    assert list(map(owner_of, headings)) == [owner] * len(headings)


@pytest.mark.parametrize(
    "cell",
    [
        *(f"{EVA}{between}{LUIS}" for between in (";", ", ", "\n", " / ", " and ", " ")),
        f'"Ruiz, Eva" <{EVA}>, Luis Ruiz <{LUIS}>',
        f"{EVA} (mom); Father: {LUIS}",
        f"mailto:{EVA}; Luis <{LUIS}>;",
    ],
)
def test_a_cell_may_hold_several(cell):
    assert [each.address for each in read_addresses(cell)] == [EVA, LUIS]


@pytest.mark.parametrize(
    "cell", [f"eva {LUIS}", f"eva,{LUIS}", f"{EVA} (old)", f"not {EVA}", f"Student: {ANA}", "call"]
)
def test_any_other_word_voids_the_cell(cell):
    assert [each.address for each in read_addresses(cell)] == [""]


@pytest.mark.parametrize(
    "roster",
    [
        f"ID,Email,Mother email,Father email\n1,{ANA},{EVA},{LUIS}\n2,{BEN},{PAT},n/a",
        f"ID,Guardian Email\n1,{EVA}\n2,{PAT}\n1,{LUIS}\n1,{EVA.upper()}\n9,{KIM}",
        f'Student,Parent emails\n"Ruiz, Ana",{EVA}; {LUIS}\nBen Cole,{PAT}',
        f"Child,Parent,Phone,Email\nAna Ruiz,E,,{EVA}\nAna Ruiz,L,,{LUIS}\nBen Cole,P,,{PAT}",
        f"Name,Child,Parent email\nCy Dorn,Ana Ruiz,{EVA} {LUIS}\nPat Cole,Ben Cole,{PAT}",
        f"Parent of,Guardian email\nAna Ruiz,{EVA} {LUIS}\nBen Cole,{PAT}",
        f"Student Email,Parent Email\n{ANA},{EVA} {LUIS}\n{BEN},{PAT}",
    ],
)
def test_columns_rows_and_cells_all_give_several(roster):
    mailing = prepared(roster)
    assert owed(mailing) == [("Ana", EVA), ("Ana", LUIS), ("Ben", PAT)]
    assert mailing.recipients[-1].status == "no address"


def test_a_bare_email_is_a_guardians_only_in_a_list_that_is_named_for_them():
    roster = f"ID,Email\n1,{EVA}"
    with pytest.raises(BayesgradeError, match="does not say that it is theirs: 'Email'"):
        prepared(roster)
    assert owed(prepared(roster, name="parents")) == [("Ana", EVA)]
    both = f"ID,Email,Parent Email\n1,other@example.edu,{EVA}"
    assert owed(prepared(both, name="parents")) == [("Ana", EVA)]


def test_a_guardians_address_is_never_the_students():
    roster = f"ID,Parent Email\n1,{EVA}"
    with pytest.raises(BayesgradeError, match="only guardians' addresses"):
        prepared(roster, to="students")
    assert [(x.address, x.guardian) for x in prepared(roster, to=None).owed] == [(EVA, 1)]
    both = [(x.address, x.guardian) for x in prepared(roster, to="both").owed]
    assert both == [(ANA, 0), (EVA, 1), (BEN, 0), (CY, 0)]


def test_a_gradebooks_email_beside_a_parents_name_is_nobodys_until_it_is_headed():
    folder = written(f"Student,Parent,Email,Test\nPoints Possible,,,100\nAna Ruiz,Eva,{EVA},91")
    assert prepare_email(folder, to="students").owed == []
    with pytest.raises(BayesgradeError, match="'Email'"):
        prepare_email(folder, to="guardians")


def test_a_policy_that_names_the_parents_column_makes_no_student_of_them():
    gradebook = f"Student,ID,Parent Email,Test\nPoints Possible,,,100\nAna Ruiz,1,{EVA},91"
    folder = written(gradebook, "columns: {email: Parent Email}")
    assert prepare_email(folder, to="students").owed == []
    for to in (None, "guardians", "both"):
        assert [(x.address, x.guardian) for x in prepare_email(folder, to=to).owed] == [(EVA, 1)]


@pytest.mark.parametrize(
    ("roster", "why"),
    [
        (f"ID,Student,Parent Email\n3,Cy Dorn,{KIM}\n1,Di Eng,{EVA}", "beside another name"),
        (f"ID,Parent Email,Receives mail\n3,{KIM},yes\n1,{EVA},No", "'No' under"),
        (f"ID,Parent Email,Do not contact\n3,{KIM},no\n1,{EVA},x", "'x' under"),
        (f"ID,Parent Email,Notes\n3,{KIM},\n1,{EVA},Do not email", "'Do not email' under"),
        (f"ID,Parent Email\n3,{KIM}\n1,eva@home", "cell B3"),
        (
            f"Student,Class,Parent Email\nCy Dorn,7A,{KIM}\nAna Ruiz,7A,{EVA}\nAna Ruiz,9C,{PAT}",
            "namesake",
        ),
    ],
)
def test_a_row_in_doubt_is_not_used_and_the_reason_is_given(roster, why):
    mailing = prepared(roster)
    assert owed(mailing) == [("Cy", KIM)]
    assert why in mailing.describe()


def test_a_name_that_two_students_have_is_neithers():
    mailing = prepared(
        f"Student,Parent Email\nAna Ruiz,{EVA}", CLASS.replace("Ben Cole", "Ana Ruiz")
    )
    assert mailing.owed == []
    assert "fits more than one student" in mailing.describe()


def test_a_row_with_no_child_is_not_given_to_the_one_above_unless_they_are_merged():
    contacts = f"Student,Guardian,Email\nAna Ruiz,Eva,{EVA}\n,Luis,{LUIS}\nBen Cole,Pat,{PAT}"
    mailing = prepare_email(workbook(Marks=BY_NAME, Contacts=contacts), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ben", PAT)]
    assert "1 row (3)" in mailing.describe()
    mailing = prepare_email(workbook("A2:A3", Marks=BY_NAME, Contacts=contacts), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ana", LUIS), ("Ben", PAT)]


@pytest.mark.parametrize("order", [("Marks", "Guardians"), ("Guardians", "Marks")])
def test_a_sheet_of_guardians_leaves_nothing_to_ask(order):
    rows = [f"1,Ana Ruiz,Eva Ruiz,5550101,{EVA}", f"1,Ana Ruiz,Luis Ruiz,5550102,{LUIS}"]
    rows += [f"2,Ben Cole,Pat Cole,5550103,{PAT}"]
    sheets = {"Marks": CLASS, "Guardians": "\n".join(["ID,Student,Name,Mobile,Email", *rows])}
    mailing = prepare_email(workbook(**{name: sheets[name] for name in order}), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ana", LUIS), ("Ben", PAT)]


@pytest.mark.parametrize("name", ["Parents", "Sheet2"])
def test_the_numbers_in_a_list_of_guardians_are_not_scores(name):
    rows = [f"Ana Ruiz,7,1,14850,{EVA}", f"Ana Ruiz,7,2,14851,{LUIS}", f"Ben Cole,7,1,14853,{PAT}"]
    contacts = "\n".join(["Student,Grade,Priority,Zip,Parent Email", *rows])
    mailing = prepare_email(workbook(**{name: contacts}, Marks=BY_NAME), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ana", LUIS), ("Ben", PAT)]
    assert grade("class.xlsx").warnings == ()


def test_scores_beside_guardians_addresses_are_still_asked_about():
    with pytest.raises(BayesgradeError, match="more than one gradebook"):
        workbook(
            Marks=BY_NAME, More=f"Student,Quiz,Parent Email\nAna Ruiz,7,{EVA}\nBen Cole,9,{PAT}"
        )


def test_a_hidden_row_of_guardians_is_not_used():
    folder = workbook(Marks=BY_NAME, Parents=f"Student,Email\nAna Ruiz,{EVA}\nAna Ruiz,{LUIS}")
    book = openpyxl.load_workbook("class.xlsx")
    book["Parents"].row_dimensions[3].hidden = True
    book.save("class.xlsx")
    mailing = prepare_email(folder, to="guardians")
    assert owed(mailing) == [("Ana", EVA)]
    assert "row 3: is hidden" in mailing.describe()


def test_a_schools_list_is_narrowed_by_the_class():
    parents = f"Student,Class,Email\nAna Ruiz,B7,{EVA}\nAna Ruiz,C9,{KIM}\nBen Cole,B7,{PAT}"
    parents += f"\nCy Dorn,C9,{LUIS}"
    mailing = prepare_email(workbook(B7=BY_NAME, Parents=parents), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ben", PAT)]


@pytest.mark.parametrize(
    "other",
    [
        f"ID,Student,Parent Email\n1,Di Eng,{KIM}\n2,Ed Fox,{KIM}\n3,Flo Gee,{KIM}",
        f"ID,Parent Email\n1,{KIM}\n2,{KIM}\n3,{KIM}",
        f"Student,Parent Email\nDi Eng,{KIM}\nEd Fox,{KIM}\nCy Dorn,{KIM}",
    ],
)
def test_another_classs_sheet_gives_nobody(other):
    ours = f"ID,Student,Parent Email\n1,Ana Ruiz,{EVA}\n2,Ben Cole,{PAT}"
    mailing = prepare_email(workbook(Marks=CLASS, Ours=ours, Other=other), to="guardians")
    assert owed(mailing) == [("Ana", EVA), ("Ben", PAT)]
    assert "sheet Other" in mailing.describe()


def test_a_roster_goes_first_and_the_gradebook_fills_in():
    gradebook = (
        f"Student,Parent Email,Test\nPoints Possible,,100\nAna Ruiz,{EVA},91\nBen Cole,{PAT},7"
    )
    mailing = prepared(f"Student,Parent Email\nAna Ruiz,{LUIS}", gradebook)
    assert owed(mailing) == [("Ana", LUIS), ("Ben", PAT)]


def test_the_gradebook_is_read_as_it_is_now_though_the_course_has_moved():
    gradebook = f"Student,Parent Email,Test\nPoints Possible,,100\nAna Ruiz,{EVA},91"
    Path("old").mkdir()
    folder = written(gradebook, name="old/grades", folder="old/out")
    Path("old").rename("new")
    Path("new/grades.csv").write_text(gradebook.replace(EVA, LUIS), encoding="utf-8")
    assert owed(prepare_email(f"new/{folder.name}", to="guardians")) == [("Ana", LUIS)]


def test_a_gradebook_that_has_gone_is_named():
    folder = written()
    Path("grades.csv").unlink()
    with pytest.raises(BayesgradeError, match="No guardians were read from"):
        prepare_email(folder, to="guardians")
