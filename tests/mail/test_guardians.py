"""Each guardian gets each child's results once, in words for a parent."""

import csv
import re
from pathlib import Path

import pytest

from bayesgrade_xl import BayesgradeError, fit_growth, prepare_email, write_growth
from bayesgrade_xl.shipped import shipped
from tests.growth.conftest import quick_fits  # noqa: F401
from tests.mail.conftest import ANA, BEN, CY, EVERYONE, TEACHER, class_of, rounds, written
from tests.mail.servers import parsed
from tests.mail.test_guardian_addresses import EVA, KIM, LUIS, PAT

# By points out of 120: Ana has 108 (90%), Ben 78 (65%) and Cy 48 (40%).
FAMILIES = f"""\
Student,ID,Email,Parent Email,Parent 2 Email,HW 1,HW 2,Exam
Points Possible,,,,,10,10,100
"Ruiz, Ana",001,{ANA},{EVA},{LUIS},9,8,91
Ben Cole,002,{BEN},{PAT},,,6,72
Cy Ruiz,003,{CY},{EVA},,5,10,33
"""
POLICY = "course: Biology\nofficial: traditional\nmissing: zero\n"
AT_HOME = [EVA, EVA, LUIS, PAT]
GUARDIANS, BOTH = ("--to", "guardians"), ("--to", "both")


def text_of(message, kind="plain"):
    return message.get_body([kind]).get_content()


def test_each_message_is_about_one_child_and_shows_one_address(send, server):
    assert send(written(FAMILIES, POLICY), *GUARDIANS).exit_code == 0
    subjects = sorted((to, parsed(data)["Subject"]) for to, data in server.arrived)
    children = [(EVA, "Ana Ruiz"), (EVA, "Cy Ruiz"), (LUIS, "Ana Ruiz"), (PAT, "Ben Cole")]
    assert subjects == [(to, f"Biology: grade report for {child}") for to, child in children]
    for to, data in server.arrived:
        message = parsed(data)
        parts = [
            x.get_payload(decode=True).decode() for x in message.walk() if not x.is_multipart()
        ]
        whole = " ".join([*message.values(), *parts])
        assert set(re.findall(r"\w+@home\.example\.edu", whole)) == {to}
        assert len(set(re.findall(r"\b(?:Ana|Ben|Cy)\b", whole))) == 1


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_the_wording_names_the_child_the_term_and_the_missing_work(send, server, kind):
    policy = (
        POLICY + "terms: {Q1: {items: [HW 1], weight: 50}, Q2: {items: [HW 2, Exam], weight: 50}}"
    )
    gradebook = FAMILIES.replace(",,6,72", ",,,77")
    send(written(gradebook, policy, term="Q2", final=True), *GUARDIANS)
    message = server.message_to(PAT)
    text = text_of(message, kind).replace("&#39;", "'")
    assert message["Subject"] == "Biology: Q2 final grade report for Ben Cole"
    assert "Ben Cole's final grade for Q2 is 70.0" in text
    assert ("HW 2" in text, "counts as 0" in text, "HW 1" in text) == (True, True, False)
    assert "No work is recorded as missing" in text_of(server.message_to(LUIS), kind)


def test_missing_work_says_how_it_counts():
    def missing(rules):
        folder = written(FAMILIES, POLICY + rules)
        return prepare_email(folder, to="guardians").preview() / "002-guardian-1.eml"

    floored = text_of(parsed(missing("floor: {missing: 50%}").read_bytes()))
    assert "HW 1 (counts as 50%)" in floored
    categories = "categories: {HW: {weight: 50, drop_lowest: 1}, Exam: {weight: 50}}"
    assert "HW 1 (dropped)" in text_of(parsed(missing(categories).read_bytes()))


def test_a_blank_that_most_have_filled_is_missing_even_if_it_does_not_count():
    folder = written(FAMILIES, POLICY.replace("missing: zero", "missing: skip"))
    draft = prepare_email(folder, to="guardians").preview() / "002-guardian-1.eml"
    assert "HW 1 (not counted)" in text_of(parsed(draft.read_bytes()))


def test_own_templates_replace_each_wording_by_itself(send, server):
    Path("own/mail").mkdir(parents=True)
    Path("own/mail/guardian.txt").write_text("{{ child }}: {{ missing | join }}", encoding="utf-8")
    send(written(FAMILIES, POLICY, templates="own"), *BOTH)
    assert text_of(server.message_to(PAT)).strip() == "Ben Cole: HW 1"
    assert "Your grade so far is 65.0" in text_of(server.message_to(BEN))


def test_once_only_holds_for_each_address(mailed):
    assert mailed(FAMILIES, POLICY) == EVERYONE
    assert mailed(FAMILIES, POLICY, words=BOTH) == AT_HOME
    assert mailed(FAMILIES, POLICY, words=BOTH) == []
    reordered = FAMILIES.replace(f"{EVA},{LUIS}", f"{LUIS.upper()},{EVA}")
    assert mailed(reordered, POLICY, words=GUARDIANS) == []
    added = FAMILIES.replace(f"{PAT},", f"{PAT},{KIM}")
    assert mailed(added, POLICY, words=BOTH) == [KIM]
    corrected = added.replace(LUIS, "l.ruiz@home.example.edu")
    assert mailed(corrected, POLICY, words=BOTH) == ["l.ruiz@home.example.edu"]
    regraded = corrected.replace(",33", ",43")
    assert mailed(regraded, POLICY, words=GUARDIANS) == [EVA]
    assert mailed(regraded, POLICY, words=BOTH) == [CY]


def test_a_sibling_who_leaves_mails_nobody(mailed):
    mailed(FAMILIES, POLICY, words=GUARDIANS)
    assert mailed(FAMILIES[: FAMILIES.index("Cy Ruiz")], POLICY, words=GUARDIANS) == []


def test_an_interrupted_round_goes_on_with_the_childs_other_guardian(send, server):
    folder = written(FAMILIES, POLICY)
    server.faults["RCPT"][LUIS] += ["421 Closing"] * 4
    assert (send(folder, *GUARDIANS).exit_code, server.take()) == (1, [EVA])
    assert (send(folder, *GUARDIANS).exit_code, server.take()) == (0, [EVA, LUIS, PAT])
    kept = [path.name for path in sorted(rounds()[0].glob("messages/001*"))]
    assert kept == ["001-guardian-1.eml", "001-guardian-2.eml"]


def test_one_guardians_refusal_is_theirs_alone(send, server):
    folder = written(FAMILIES, POLICY)
    server.faults["RCPT"][LUIS].append("550 5.1.1 No such user")
    assert (send(folder, *GUARDIANS).exit_code, server.take()) == (1, [EVA, EVA, PAT])
    send(folder, *GUARDIANS, "--resend", "refused")
    assert server.take() == [LUIS]


def test_only_takes_a_child_or_a_guardians_address(mailed):
    assert mailed(FAMILIES, POLICY, words=(*GUARDIANS, "--only", EVA)) == [EVA, EVA]
    assert mailed(FAMILIES, POLICY, words=(*BOTH, "--only", "001")) == [ANA, LUIS]


def test_addresses_that_have_moved_to_another_child_are_held(mailed):
    mailed(FAMILIES, POLICY, words=GUARDIANS)
    swapped = FAMILIES.replace(PAT, "?").replace(LUIS, PAT).replace("?", LUIS)
    assert mailed(swapped, POLICY, words=GUARDIANS) == []
    assert mailed(swapped, POLICY, words=(*GUARDIANS, "--release", "shared")) == [LUIS, PAT]


def test_a_students_address_among_the_guardians_is_held(mailed):
    assert mailed(FAMILIES.replace(PAT, CY), POLICY, words=GUARDIANS) == [EVA, EVA, LUIS]
    own = FAMILIES.replace(PAT, BEN)
    assert mailed(own, POLICY, words=GUARDIANS) == []
    assert mailed(own, POLICY, words=(*BOTH, "--release", "shared")) == EVERYONE


def test_an_address_filled_down_the_column_is_held():
    Path("r.csv").write_text("ID,Parent Email\n" + "".join(f"{n},{EVA}\n" for n in range(1, 6)))
    mailing = prepare_email(written(class_of(5)[0]), to="guardians", roster="r.csv")
    assert [list(each.holds) for each in mailing.recipients] == [["shared"]] * 5


def test_holds_and_withdrawals_cover_guardians(mailed):
    Path("a.yaml").write_text("- {student: 001, withdrawn: true}", encoding="utf-8")
    gradebook = FAMILIES.replace(",,6,72", ",7,6,") + "Di Eng,004,,,,9,9,90\nEd Fox,005,,,,9,9,90\n"
    assert mailed(gradebook, "course: Biology", words=GUARDIANS, adjustments="a.yaml") == [EVA]
    released = (*GUARDIANS, "--release", "blanks")
    assert mailed(gradebook, "course: Biology", words=released, adjustments="a.yaml") == [PAT]


def test_the_preview_and_the_test_have_the_parents_wording(bayesgrade, server):
    folder = written(FAMILIES, POLICY)
    said = bayesgrade("email", folder, *BOTH, "--only-flagged").output
    assert "--to both --only-flagged" in said
    with (folder / "email/mail-merge.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["Email"], row["Headline"]) for row in csv.DictReader(file)]
    assert rows == [
        (CY, "Your grade so far is 40.00 (F)."),
        (EVA, "Cy Ruiz's grade so far is 40.00 (F)."),
    ]
    bayesgrade("email", folder, *BOTH, "--from", TEACHER, "--smtp", server.address, "--test")
    assert ["parent or guardian" in text_of(parsed(x)) for _, x in server.arrived] == [False, True]
    assert (server.take(), rounds()) == ([TEACHER] * 2, [])


def test_only_flagged_goes_by_the_pass_mark_and_mails_nobody_twice(mailed):
    flagged = (*BOTH, "--only-flagged")
    assert mailed(FAMILIES, POLICY, words=flagged) == [CY, EVA]
    assert mailed(FAMILIES, POLICY + "pass_mark: C", words=flagged) == [BEN, PAT]
    assert mailed(FAMILIES, POLICY + "pass_mark: C", words=BOTH) == [ANA, EVA, LUIS]
    assert mailed(FAMILIES, POLICY, words=flagged) == []


@pytest.mark.parametrize("forecast", ["", "forecast: true"])
def test_the_flagged_are_those_on_the_class_page(forecast):
    # Ana has 95% so far, Ben 71% and Cy 30%, with 60 of 260 points to come and a pass at 70.
    gradebook = f"""Student,ID,Email,Test 1,Test 2,Exam\nPoints Possible,,,100,100,60
Ana Ruiz,001,{ANA},96,94,\nBen Cole,002,{BEN},66,76,\nCy Dorn,003,{CY},35,25,"""
    folder = written(gradebook, f"official: traditional\npass_mark: C-\n{forecast}")
    section = (
        (folder / "class.html").read_text("utf-8").split('id="warning"')[1].split("</section")[0]
    )
    owed = {each.student.id for each in prepare_email(folder, only_flagged=True).owed}
    assert owed == set(re.findall(r"reports/(\d+)", section))
    assert owed == ({"002", "003"} if forecast else {"003"})


@pytest.mark.usefixtures("quick_fits")
@pytest.mark.parametrize("heading", ["Parent Email", "email"])
def test_a_studys_families_are_written_to_once(send, server, heading):
    example = shipped("examples") / "study"
    with (example / "scores.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    ids = list(dict.fromkeys(row[0] for row in rows))
    homes = {ids[0]: f"{EVA}; {LUIS}", ids[1]: EVA}
    with Path("scores.csv").open("w", encoding="utf-8", newline="") as file:
        table = [[*row[:2], homes.get(row[0], ""), *row[3:]] for row in rows]
        csv.writer(file).writerows([[*header[:2], heading, *header[3:]], *table])
    folder = write_growth(fit_growth("scores.csv", example / "policy.yaml"))
    for expected in ([EVA, EVA, LUIS], []):
        send(folder, *GUARDIANS)
        assert server.take() == expected
    with pytest.raises(BayesgradeError, match="written for families"):
        prepare_email(folder, to="both")
    with pytest.raises(BayesgradeError, match="no early-warning list"):
        prepare_email(folder, only_flagged=True)
