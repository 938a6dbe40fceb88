"""What a message holds."""

import io
from pathlib import Path

import pytest
from PIL import Image

from bayesgrade_xl import prepare_email
from tests.mail.conftest import ANA, BEN, CLASS, CY, TEACHER, written
from tests.mail.servers import parsed

NOTES = "note_column: Note"


def with_note(note):
    header, points, ana, *rest = CLASS.splitlines()
    return "\n".join([f"{header},Note", points, f'{ana},"{note}"', *rest])


def draft(folder, **options):
    return parsed((prepare_email(folder, **options).preview() / "001.eml").read_bytes())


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
