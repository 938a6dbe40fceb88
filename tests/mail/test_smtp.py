"""Sending by SMTP, against a real server with faults."""

import json
import os
import smtplib
from pathlib import Path

import keyring
import pytest
import trustme

from bayesgrade_xl import prepare_email
from bayesgrade_xl.mail import smtp
from tests.mail.conftest import ANA, BEN, CY, EVERYONE, TEACHER, class_of, rounds, written
from tests.mail.servers import DROP, PASSWORD

# aiosmtpd uses an attribute that it has itself deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


@pytest.fixture
def secure(start_server, certificate):
    return start_server(tls=certificate(), login=True)


def test_each_student_gets_their_own_report_over_tls_with_a_login(send, secure, monkeypatch):
    monkeypatch.setenv("BAYESGRADE_SMTP_PASSWORD", PASSWORD)
    folder = written()
    assert send(folder, through=secure).exit_code == 0
    assert secure.logins == [TEACHER]
    for address, id_ in zip(EVERYONE, ("001", "002", "003"), strict=True):
        (report,) = secure.message_to(address).iter_attachments()
        assert report.get_payload(decode=True) == (folder / f"reports/{id_}.html").read_bytes()
    ours = [*Path().rglob("*"), *Path(os.environ["BAYESGRADE_HOME"]).rglob("*")]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in ours if path.is_file())


def test_tls_from_the_first_byte_works(send, start_server, certificate):
    server = start_server(implicit_tls=certificate())
    assert send(written(), "--smtp", f"smtps://{server.address}").exit_code == 0
    assert server.recipients == EVERYONE


def test_a_wrong_password_is_tried_once_and_leaves_everything_owed(send, secure, monkeypatch):
    monkeypatch.setenv("BAYESGRADE_SMTP_PASSWORD", "wrong")
    result = send(written(), through=secure)
    assert result.exit_code == 1
    assert "Did not accept the password" in result.output
    assert (secure.logins, secure.recipients, rounds()) == ([TEACHER], [], [])


def test_a_password_outside_ascii_is_explained(send, secure, monkeypatch):
    monkeypatch.setenv("BAYESGRADE_SMTP_PASSWORD", "pässword")
    assert "outside ASCII" in send(written(), through=secure).output


def test_a_server_that_wants_a_password_stops_the_run_without_one(send, secure, monkeypatch):
    assert "BAYESGRADE_SMTP_PASSWORD" in send(written(), through=secure).output
    monkeypatch.setenv("BAYESGRADE_SMTP_PASSWORD", PASSWORD)
    send("grades-bayes", through=secure)
    assert secure.recipients == EVERYONE


def test_the_keyring_is_asked_for_this_server_and_user(send, secure, monkeypatch):
    stored = {("bayesgrade:127.0.0.1", "t123"): PASSWORD}
    monkeypatch.setattr(keyring, "get_password", lambda *key: stored.get(key))
    send(written(), "--user", "t123", through=secure)
    assert (secure.logins, secure.recipients) == (["t123"], EVERYONE)


def test_the_password_is_asked_for_once_though_the_connection_is_made_again(secure):
    secure.faults["RCPT"][BEN] = [DROP]
    questions = []
    prepare_email(written(), sender=TEACHER, smtp=secure.address).send(
        ask_password=lambda question: questions.append(question) or PASSWORD
    )
    assert (len(questions), len(secure.logins), secure.recipients) == (1, 2, EVERYONE)


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("fault", ["issuer", "host"])
def test_an_untrusted_certificate_gets_no_password_and_no_mail(
    send, start_server, certificate, monkeypatch, fault, implicit
):
    monkeypatch.setenv("BAYESGRADE_SMTP_PASSWORD", PASSWORD)
    context = certificate(**{fault: trustme.CA() if fault == "issuer" else "other.example.edu"})
    server = start_server(**{"implicit_tls" if implicit else "tls": context}, login=True)
    result = send(written(), "--smtp", "smtps://" * implicit + server.address)
    assert result.exit_code == 1
    assert "certificate is not trusted" in result.output
    assert (server.logins, server.recipients) == ([], [])


def test_another_computer_must_offer_tls(send, server, monkeypatch):
    monkeypatch.setattr(smtp, "is_loopback", lambda host: False)
    monkeypatch.setattr("socket.getfqdn", lambda: "here.example.edu")
    assert "Offers no encryption" in send(written()).output
    assert server.recipients == []


def test_only_this_computer_is_loopback():
    assert all(map(smtp.is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(smtp.is_loopback, ["localhost.example.edu", "127.0.0.1.example.edu", ""]))


@pytest.mark.parametrize(
    ("command", "address", "reply"),
    [
        ("MAIL", TEACHER, "451 4.3.0 Try later"),
        ("RCPT", BEN, "450 4.2.0 Greylisted"),
        ("RCPT", BEN, "421 4.7.0 Closing"),
        ("RCPT", BEN, DROP),
        ("DATA", BEN, "452 4.3.1 No room"),
    ],
)
def test_a_temporary_refusal_is_retried(send, server, command, address, reply):
    server.faults[command][address] = [reply, reply]
    assert send(written()).exit_code == 0
    assert server.recipients == EVERYONE


def test_a_server_that_hangs_up_between_messages_delays_nobody(send, server, pauses):
    server.faults["MAIL"][TEACHER] = [None, DROP, None, DROP]
    assert send(written()).exit_code == 0
    assert (server.recipients, pauses) == (EVERYONE, [])


def test_one_that_is_put_off_every_time_stays_owed(send, server, pauses):
    server.faults["RCPT"][BEN] = ["450 4.2.2 Mailbox busy"] * 4
    result = send(written())
    assert (result.exit_code, server.take(), pauses) == (1, [ANA, CY], [1, 4, 15])
    assert "Still to send: 1" in result.output
    assert send("grades-bayes").exit_code == 0
    assert server.take() == [BEN]


@pytest.mark.parametrize("command", ["RCPT", "DATA"])
def test_a_permanent_refusal_is_recorded_and_the_rest_go_on(send, server, command):
    server.faults[command][BEN] = ["550 5.1.1 No such user"]
    result = send(written())
    assert (result.exit_code, server.take()) == (1, [ANA, CY])
    assert "550 5.1.1 No such user" in result.output
    assert "1 refused" in send("grades-bayes").output
    assert server.take() == []
    send("grades-bayes", "--resend", "refused")
    assert server.take() == [BEN]


@pytest.mark.parametrize(
    ("command", "reply", "tried"),
    [
        ("RCPT", "553 5.7.1 <{}>: Sender address rejected: not owned by user", 3),
        ("RCPT", "550 5.1.0 Sender address rejected: User unknown", 3),
        ("RCPT", "550 Relay not permitted for {}", 3),
        ("DATA", "554 5.7.1 Message rejected as spam", 3),
        ("RCPT", "550 5.1.1 <{}>: User unknown", 10),
    ],
)
def test_refusals_of_everyone_stop_the_run_and_leave_everyone_owed(
    send, server, command, reply, tried
):
    gradebook, addresses = class_of(25)
    server.faults[command] |= {each: [reply.format(each)] for each in addresses}
    result = send(written(gradebook))
    assert f"Refused {tried} messages in a row" in result.output
    assert (result.exit_code, "Still to send: 25" in result.output) == (1, True)
    assert sum(not left for left in server.faults[command].values()) == tried
    server.faults.clear()
    assert send("grades-bayes").exit_code == 0
    assert server.recipients == sorted(addresses)


@pytest.mark.parametrize("blocked", [[CY], [BEN, CY]])
def test_a_block_that_begins_near_the_end_leaves_the_last_students_owed(send, server, blocked):
    server.faults["DATA"] |= {each: ["554 5.7.1 Blocked"] for each in blocked}
    assert send(written()).exit_code == 1
    server.take()
    send("grades-bayes")
    assert server.take() == blocked


def test_neighbours_with_dead_mailboxes_stop_nobody_else(send, server):
    gradebook, addresses = class_of(8)
    dead = [*addresses[:4], addresses[-1]]
    server.faults["RCPT"] |= {each: ["550 5.1.1 No such user"] for each in dead}
    send(written(gradebook))
    assert server.take() == addresses[4:7]
    assert "5 refused" in send("grades-bayes").output


def test_those_who_stopped_a_run_go_last_in_the_next(send, server):
    gradebook, addresses = class_of(6)
    server.faults["RCPT"] |= {each: ["550 No"] * 2 for each in addresses[:3]}
    send(written(gradebook))
    send("grades-bayes")
    assert server.take() == addresses[3:]


@pytest.mark.parametrize(
    ("command", "reply"),
    [("MAIL", "421 4.7.0 Busy"), ("RCPT", "421 4.7.0 Busy"), ("DATA", "421 Busy"), ("RCPT", DROP)],
)
def test_a_busy_server_is_left_alone_after_growing_waits(send, server, pauses, command, reply):
    gradebook, addresses = class_of(25)
    server.faults[command] |= {each: [reply] * 9 for each in [TEACHER, *addresses]}
    result = send(written(gradebook))
    assert "Still to send: 25" in result.output
    assert pauses == [1, 4, 15]
    assert len(server.sessions) <= 5


def test_a_server_that_puts_off_everyone_is_not_asked_for_the_whole_class(send, server):
    gradebook, addresses = class_of(40)
    server.faults["RCPT"] |= {each: ["451 4.7.1 Rate limit"] * 4 for each in addresses}
    assert "Still to send: 40" in send(written(gradebook)).output
    assert sum(4 - len(left) for left in server.faults["RCPT"].values()) == 4 * 5


def test_a_server_that_never_answers_does_not_make_the_whole_class_unknown(send, server):
    gradebook, addresses = class_of(25)
    server.faults["DATA"] |= {each: [DROP] for each in addresses}
    assert "Still to send: 22" in send(written(gradebook)).output


def test_the_answer_to_a_message_is_awaited_for_ten_minutes(send, server, monkeypatch):
    getreply, waits = smtplib.SMTP.getreply, set()

    def watched(connection):
        code, text = getreply(connection)
        waits.add((text == b"Queued", connection.sock.gettimeout()))
        return code, text

    monkeypatch.setattr(smtplib.SMTP, "getreply", watched)
    send(written())
    assert waits == {(True, 600), (False, 60)}


def test_a_daily_limit_stops_the_run_and_blames_no_student(send, server):
    server.faults["DATA"][BEN] = ["550 5.4.5 Daily user sending limit exceeded"]
    result = send(written())
    assert (result.exit_code, server.take()) == (1, [ANA])
    assert "Still to send: 2" in result.output
    send("grades-bayes")
    assert server.take() == [BEN, CY]


def test_a_drop_after_data_is_unknown_and_is_not_resent_unasked(send, server):
    server.faults["DATA"][BEN] = [DROP]
    result = send(written())
    assert (result.exit_code, server.take()) == (1, EVERYONE)
    assert "Sent: 2" in result.output
    assert "1 unknown" in send("grades-bayes").output
    assert server.take() == []
    send("grades-bayes", "--resend", "unknown")
    assert server.take() == [BEN]
    assert "3 already sent" in send("grades-bayes", "--resend", "unknown").output


def test_a_server_that_goes_away_stops_the_run(send, server, monkeypatch):
    server.faults["RCPT"][BEN] = [DROP]

    def refuse(*_, **__):
        raise ConnectionRefusedError(111, "Connection refused")

    with monkeypatch.context() as patch:
        server.on_arrival = lambda: patch.setattr("socket.create_connection", refuse)
        assert "taking no messages" in send(written()).output
    server.on_arrival = lambda: None
    assert server.take() == [ANA]
    send("grades-bayes")
    assert server.take() == [BEN, CY]


def test_the_pace_is_thirty_a_minute_unless_asked(bayesgrade, server, pauses):
    bayesgrade("email", written(), "--from", TEACHER, "--smtp", server.address, "--send", "--yes")
    assert pauses == [2, 2]


def test_the_confirmation_shows_the_count_and_domains_and_no_means_no(bayesgrade, server):
    words = ["email", written(), "--from", TEACHER, "--smtp", server.address, "--send"]
    result = bayesgrade(*words, input="\n")
    assert f"Send 3 messages (3 at example.edu) from {TEACHER}" in result.output
    assert (result.exit_code, server.recipients) == (1, [])
    bayesgrade(*words, input="y\n")
    assert server.recipients == EVERYONE


def test_a_test_goes_to_the_instructor_alone_and_counts_for_nothing(bayesgrade, send, server):
    account = ["--from", TEACHER, "--smtp", server.address]
    bayesgrade("email", written(), *account, "--test", "--only", "Ben Cole")
    message = server.message_to(TEACHER)
    assert message["Subject"].startswith("[Test] ")
    assert "Ben Cole" in message.get_body("plain").get_content()
    assert server.take() == [TEACHER]
    send("grades-bayes")
    assert server.take() == EVERYONE


def test_the_sender_and_server_are_remembered(bayesgrade, server):
    bayesgrade("email", written(), "--from", f"Dr. Öz, PhD <{TEACHER}>", "--smtp", server.address)
    assert server.recipients == []
    bayesgrade("email", "grades-bayes", "--send", "--yes")
    (sender,) = server.message_to(ANA)["From"].addresses
    assert (sender.display_name, sender.addr_spec) == ("Dr. Öz, PhD", TEACHER)


@pytest.mark.parametrize("action", ["preview", "send_test", "send", "mark_sent"])
def test_preparing_saves_nothing_and_acting_remembers_the_account(server, action):
    home, folder = Path(os.environ["BAYESGRADE_HOME"]), written()
    before = [*home.rglob("*"), *folder.rglob("*")]
    mailing = prepare_email(folder, sender=TEACHER, smtp=server.address)
    mailing.describe()
    assert [*home.rglob("*"), *folder.rglob("*")] == before
    getattr(mailing, action)()
    assert prepare_email(folder).account[:2] == (TEACHER, server.address)


def test_the_command_remembers_a_sender_though_it_stops_for_want_of_a_server(bayesgrade):
    assert bayesgrade("email", written(), "--from", TEACHER, "--send").exit_code == 1
    assert prepare_email("grades-bayes").account.sender == TEACHER


def test_a_login_name_is_forgotten_with_its_server(bayesgrade, server):
    bayesgrade("email", written(), "--smtp", "localhost:2525", "--user", "t123")
    bayesgrade("email", "grades-bayes", "--smtp", server.address)
    settings = json.loads(Path(os.environ["BAYESGRADE_HOME"], "email.json").read_bytes())
    assert (settings["smtp"], settings["user"]) == (server.address, None)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--send", "--yes"], 'no sender yet. Add --from "Your Name <you@example.edu>"'),
        (["--from", TEACHER, "--test"], "no mail server yet. Add --smtp HOST:PORT"),
        (["--from", "teacher"], "not an email address"),
        (["--from", f"{TEACHER}\nBcc: {ANA}"], "more than one address"),
        (["--smtp", "localhost:port"], "not a server"),
        (["--smtp", "me:secret@localhost"], "no user name or password"),
        (["--graph", "secret"], "not a client id"),
        (["--only", "Ana Ruis"], "Did you mean 'Ana Ruiz'?"),
        (["--send", "--test"], "only one of"),
    ],
)
def test_bad_options_are_explained(bayesgrade, words, message):
    result = bayesgrade("email", written(), *words)
    assert result.exit_code != 0
    assert message in result.output
