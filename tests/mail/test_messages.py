"""What a message holds, the preview, and the folders that are refused."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bayesgrade_xl import BayesgradeError, grade, prepare_email, write_results
from bayesgrade_xl.gradebook import Student
from bayesgrade_xl.mail import picture
from bayesgrade_xl.output.folder import write_folder
from bayesgrade_xl.output.outbox import Chart, Legend, Level, Message, Outbox, outbox_file
from tests.mail.conftest import ANA, BEN, CLASS, CY, TEACHER, written
from tests.mail.servers import parsed

NOTES = "note_column: Note"


def with_note(note):
    header, points, ana, *rest = CLASS.splitlines()
    return "\n".join([f"{header},Note", points, f'{ana},"{note}"', *rest])


def draft(folder, **options):
    return parsed((prepare_email(folder, **options).preview() / "001.eml").read_bytes())


def merge_sheet(preview):
    text = (preview / "mail-merge.csv").read_text("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def own_templates(name, text):
    Path("own/mail").mkdir(parents=True)
    Path("own/mail", name).write_text(text, encoding="utf-8")
    return "own"


def test_a_message_has_text_html_a_chart_by_content_id_and_the_report():
    message = draft(written(policy="official: traditional"), sender=TEACHER)
    parts = {part.get_content_type(): part for part in message.walk()}
    assert [part.get_content_type() for part in message.walk()] == [
        *("multipart/mixed", "multipart/alternative", "text/plain", "multipart/related"),
        *("text/html", "image/png", "text/html"),
    ]
    assert not any(part.defects for part in message.walk())
    html, text = (message.get_body([kind]).get_content() for kind in ("html", "plain"))
    assert f'src="cid:{parts["image/png"]["Content-ID"][1:-1]}"' in html
    assert Image.open(io.BytesIO(parts["image/png"].get_content())).format == "PNG"
    assert not any(each in html for each in ("<style", "<svg", "<script", "data:", "http"))
    for body in (html, text):
        assert "90.00" in body  # 108 of 120
        assert not any(classmate in body for classmate in ("Ben", "Dorn"))


def test_a_long_course_makes_a_small_message():
    items = range(400)
    rows = [
        ["Student", "ID", "Email", *(f"Item {each}" for each in items)],
        ["Points Possible", "", "", *("10" for _ in items)],
        ["Ana", "001", ANA, *(str(each % 11) for each in items)],
    ]
    message = draft(written("\n".join(map(",".join, rows))))
    assert len(message.get_body(["html"]).get_content()) < 20_000


def test_the_chart_puts_each_dot_at_its_height():
    dots, nothing = np.array([[0.0, 50, 100]]), np.full((1, 3), np.nan)
    chart = Chart("", ["a", "b", "c"], Legend("", "", ""), dots, nothing, nothing, nothing)
    image = np.array(Image.open(io.BytesIO(picture.draw(chart, 0).png)).convert("L"))
    thirds = np.array_split(image[:, picture.LEFT :] < 128, 3, axis=1)
    assert [np.nonzero(each)[0].mean() for each in thirds] == pytest.approx([360, 190, 20], abs=1)


@pytest.mark.parametrize("estimates", [0, 1, 2])
def test_a_chart_shows_as_much_of_the_estimate_as_there_is(estimates):
    dots, line = np.array([[40.0, 50, 100]]), np.full((1, 3), np.nan)
    line[0, :estimates] = 70
    chart = Chart("", ["a", "b", "c"], Legend("", "", ""), dots, line, line, line)
    image = np.array(Image.open(io.BytesIO(picture.draw(chart, 0).png)).convert("RGB"))
    is_blue = (image == (0x17, 0x60, 0x8F)).all(axis=2)
    thirds = np.array_split(is_blue[:, picture.LEFT :], 3, axis=1)
    assert [each.any() for each in thirds] == [step < estimates for step in range(3)]


def test_a_single_score_makes_no_chart():
    one = np.array([[80.0]])
    assert picture.draw(Chart("", ["a"], Legend("", "", ""), one, one, one, one), 0) is None


def test_any_text_arrives_as_text_in_seven_bits(send, server):
    note = "<b>Très bien</b> & more\n.\n.. " + "مرحبا " * 300 + "end"
    send(written(with_note(note), f"{NOTES}\ncourse: Économie {'très ' * 20}1"))
    data, message = dict(server.arrived)[ANA], server.message_to(ANA)
    assert data.isascii()
    assert max(map(len, data.split(b"\r\n"))) <= 78
    assert b"\n" not in data.replace(b"\r\n", b"")
    assert message["Subject"] == f"Économie {'très ' * 20}1: your grade report"
    assert note in message.get_body(["plain"]).get_content().replace("\r\n", "\n")
    assert "&lt;b&gt;Très bien" in message.get_body(["html"]).get_content()


@pytest.mark.parametrize(
    "name", [f"Ana\r\nBcc: {BEN}", "=?utf-8?q?Ana=0ABcc:_x?=", "Ana\u2028X: y"]
)
def test_a_newline_in_a_name_reaches_no_header(send, server, name):
    templates = own_templates("subject.txt", "For {{ student.name }}\nX-Extra: 1")
    send(written(CLASS.replace("Ana Ruiz", f'"{name}"')), "--templates", templates)
    message = server.message_to(ANA)
    headers = ["From", "To", "Subject", "Date", "Message-ID", "MIME-Version", "Content-Type"]
    assert message.keys() == headers
    assert message["Subject"] == f"For {' '.join(name.split())} X-Extra: 1"
    assert server.recipients == [ANA, BEN, CY]


@pytest.mark.parametrize("name", ['Ada "the Countess" Byron, PhD', "Öz, " + "Şükrü " * 20 + "Bey"])
def test_long_addresses_and_any_senders_name_arrive_whole(name):
    address = f"{'a' * 60}@{'b' * 60}.example.edu"
    message = draft(written(CLASS.replace(ANA, address)), sender=f"{name} <{address}>")
    (sender,) = message["From"].addresses
    assert sender.display_name.replace(" ", "") == name.replace(" ", "")
    assert (sender.addr_spec, message["To"]) == (address, address)
    assert dict(message.raw_items())["Message-ID"].endswith(f"@{'b' * 60}.example.edu>")


def test_a_new_note_mails_that_student(send, server):
    send(written(with_note("Good"), NOTES))
    server.take()
    send(written(with_note("Come and see me"), NOTES))
    assert server.take() == [ANA]


def test_the_templates_that_the_reports_were_written_with_are_used():
    folder = written(templates=own_templates("subject.txt", "News from {{ title }}"))
    assert draft(folder)["Subject"] == "News from grades"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{% if student.id == '003' %}{{ headlin }}{% endif %}", "Did you mean 'headline'?"),
        ("{{ 'x' * (200000 if student.id == '003' else 1) }}", "over 100 KB"),
        ("{{ student.__class__ }}", "Not allowed"),
    ],
)
def test_a_fault_in_the_last_message_stops_the_first(send, server, template, message):
    result = send(written(), "--templates", own_templates("message.html", template))
    assert message in result.output
    assert server.recipients == []


def test_a_preview_sends_nothing_and_its_files_are_private(bayesgrade, server):
    result = bayesgrade("email", written(), "--from", TEACHER, "--smtp", server.address, "--yes")
    assert (result.exit_code, server.sessions) == (0, [])
    preview = Path("grades-bayes/email")
    assert sorted(path.name for path in preview.glob("*.eml")) == ["001.eml", "002.eml", "003.eml"]
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in [preview, *preview.iterdir()])


def test_what_is_held_back_cannot_be_sent_from_the_preview():
    preview = prepare_email(written(CLASS.replace("7,6,72", "7,6,"))).preview()
    assert [row["Email"] for row in merge_sheet(preview)] == [ANA, CY]
    assert not (preview / "002.eml").exists()
    assert parsed((preview / "held/002.eml").read_bytes())["To"] is None


def test_cells_of_the_merge_sheet_stay_text():
    preview = prepare_email(
        written(CLASS.replace("Ana Ruiz", "@SUM(A1)"), "course: '=1+1'")
    ).preview()
    row = merge_sheet(preview)[0]
    assert (row["Name"], row["Subject"]) == ("'@SUM(A1)", "'=1+1: your grade report")


def test_drafts_do_not_outlive_their_results_but_the_users_files_do(send):
    preview = prepare_email(written()).preview()
    (preview / "mine.txt").touch()
    written(CLASS.replace("Ben Cole,002,ben@example.edu,7,6,72\n", ""))
    assert [path.name for path in preview.iterdir()] == ["mine.txt"]
    prepare_email("grades-bayes").preview()
    prepare_email("grades-bayes", only="001").preview()
    assert [path.name for path in preview.glob("*.eml")] == ["001.eml"]
    send("grades-bayes")
    assert [path.name for path in preview.iterdir()] == ["mine.txt"]


def test_reports_older_than_the_grades_are_refused():
    folder = written()
    write_results(grade("grades.csv"), reports=False)
    with pytest.raises(BayesgradeError, match="Holds no reports to send"):
        prepare_email(folder)


@pytest.mark.parametrize("source", ["reports/002.html", "class.html"])
def test_a_page_in_anothers_place_stops_all_mail(send, server, source):
    folder = written()
    (folder / source).replace(folder / "reports/001.html")
    assert "somebody else's" in send(folder).output
    assert server.recipients == []


def test_a_folder_without_reports_is_explained(bayesgrade):
    output = bayesgrade("email", ".").output
    assert "Holds no reports" in output
    assert "'bayesgrade grade' or 'bayesgrade growth' wrote, without --no-reports" in output
    assert "Is not a folder" in bayesgrade("email", "absent").output


def test_any_folder_with_an_outbox_can_be_sent(send, server):
    def study(forecast):
        scores, nan = np.array([[352.0, 371.0, np.nan]]), np.nan
        steps = ["fall", "winter", "spring"]
        line, low, high = (np.array([[nan, nan, forecast + each]]) for each in (0, -20, 20))
        legend = Legend("scores", "the forecast", "its likely range")
        chart = Chart("Reading", steps, legend, scores, line, low, high, Level("benchmark", 400))
        student = Student("S1", "Ana Ruiz", email=ANA)
        message = Message(student, "reports/S1.html", f"Ana may reach {forecast}.", [], {})
        outbox = Outbox("Reading", False, "progress", [message], steps, scores, "", chart=chart)
        files = [(message.page, b"<p>Ana's page"), outbox_file(outbox)]
        write_folder(Path("study"), files, (), with_reports=True)
        return "study"

    send(study(395))
    send(study(396))
    html = server.message_to(ANA).get_body(["html"]).get_content()
    assert all(each in html for each in ("Ana may reach 395.", "winter", "benchmark"))
