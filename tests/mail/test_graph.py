"""Microsoft Graph, against a stand-in on loopback. MSAL is replaced at its boundary."""

import sys
from unittest import mock

import msal
import pytest

from bayesgrade_xl.mail import graph
from tests.mail.conftest import ANA, BEN, CLASS, CY, EVERYONE, TEACHER, written
from tests.mail.servers import DROP, GraphServer

CLIENT = "11111111-2222-3333-4444-555555555555"


@pytest.fixture(autouse=True)
def sign_in(monkeypatch):
    """Has the signatures of MSAL's own class."""
    application = mock.create_autospec(msal.PublicClientApplication)
    application.return_value.acquire_token_interactive.return_value = {"access_token": "token-1"}
    application.return_value.get_accounts.return_value = [{"username": TEACHER}]
    application.return_value.acquire_token_silent.return_value = {"access_token": "token-2"}
    monkeypatch.setattr(msal, "PublicClientApplication", application)
    return application


@pytest.fixture(autouse=True)
def service(monkeypatch):
    server = GraphServer()
    monkeypatch.setattr(graph, "SEND_MAIL", server.url)
    monkeypatch.setenv("no_proxy", "*")
    yield server
    server.stop()


@pytest.fixture
def send(bayesgrade):
    folder = written()
    account = ["--from", TEACHER, "--graph", CLIENT, "--per-minute", 0]
    return lambda *words: bayesgrade("email", folder, *account, "--send", "--yes", *words)


def test_everyone_is_mailed_once_with_leave_to_send_and_no_more(send, service, sign_in):
    assert send().exit_code == send().exit_code == 0
    assert service.recipients == EVERYONE
    assert "Ben Cole" in service.message_to(BEN).get_body("plain").get_content()
    assert sign_in.call_args.kwargs["authority"] == "https://login.microsoftonline.com/example.edu"
    (call,) = sign_in.return_value.acquire_token_interactive.call_args_list
    assert call.args == (["Mail.Send"],)


def test_throttling_waits_as_long_as_asked(send, service, pauses):
    service.faults = [None, (429, "TooManyRequests", "2.128"), (429, "TooManyRequests", "30")]
    assert send().exit_code == 0
    assert (service.recipients, pauses) == (EVERYONE, [2.128, 30])


def test_without_retry_after_the_waits_grow(send, service, pauses):
    service.faults = [(503, "serviceNotAvailable", None)] * 3
    assert send().exit_code == 0
    assert (service.recipients, pauses) == (EVERYONE, [1, 4, 15])


def test_a_wait_of_hours_is_left_to_a_later_run(send, service, pauses):
    service.faults = [None, (429, "TooManyRequests", "7200")]
    assert "again later" in send().output
    assert (service.take(), pauses) == ([ANA], [])
    send()
    assert service.take() == [BEN, CY]


def test_an_expired_token_is_renewed(send, service):
    service.tokens = {"token-2"}
    assert send().exit_code == 0
    assert service.recipients == EVERYONE


@pytest.mark.parametrize("fault", [DROP, (504, "generalException", None)])
def test_no_clear_answer_is_unknown_and_is_not_resent(send, service, fault):
    service.faults = [None, fault]
    assert send().exit_code == 1
    service.take()
    assert "2 already sent, 1 unknown" in send().output
    assert service.take() == []


def test_an_outage_stops_the_run_before_it_makes_the_whole_class_unknown(send, service):
    written(CLASS + "Di Eng,004,di@example.edu,8,8,80\n")
    service.faults = [(500, "generalException", None)] * 4
    assert "Still to send: 1" in send().output


def test_a_bad_message_is_refused_and_the_rest_go_on(send, service):
    service.faults = [(400, "invalidRequest", None)]
    assert "400 invalidRequest" in send().output
    assert service.recipients == [BEN, CY]


def test_no_permission_stops_the_run_and_leaves_everything_owed(send, service):
    service.faults = [(403, "accessDenied", None)]
    assert "Mail.Send" in send().output
    assert service.recipients == []
    send()
    assert service.recipients == EVERYONE


def test_a_failed_sign_in_is_explained(send, service, sign_in):
    sign_in.return_value.acquire_token_interactive.return_value = {
        "error": "access_denied",
        "error_description": "Needs an administrator's approval.",
    }
    assert "Needs an administrator's approval" in send().output
    assert service.recipients == []


def test_without_the_extra_the_message_names_it(send, monkeypatch):
    monkeypatch.setitem(sys.modules, "msal", None)
    assert "bayesgrade-xl[graph]" in send().output


def test_a_refusal_of_every_message_leaves_everyone_owed(send, service):
    service.faults = [(400, "invalidRequest", None)] * 3
    assert "Refused 3 messages in a row" in send().output
    send()
    assert service.recipients == EVERYONE


@pytest.mark.parametrize("step", ["start", "sign in", "renew"])
def test_an_outage_of_the_sign_in_is_explained_and_leaves_everyone_owed(
    send, service, sign_in, step
):
    call = {
        "start": sign_in,
        "sign in": sign_in.return_value.acquire_token_interactive,
        "renew": sign_in.return_value.acquire_token_silent,
    }[step]
    call.side_effect = msal.exceptions.MsalServiceError(
        "HTTP Error: 503", error="", error_description=""
    )
    service.tokens = {"token-2"}
    result = send()
    assert "sign-in is not working" in result.output
    assert "HTTP Error: 503" in result.output
    assert (result.exit_code, service.recipients) == (1, [])
    call.side_effect = None
    send()
    assert service.recipients == EVERYONE
