"""A small class, and servers on loopback. No test here can reach a real service."""

import os
import ssl
import time
from pathlib import Path
from types import SimpleNamespace

import keyring
import pytest
import trustme

from bayesgrade_xl import grade, parse_policy, write_results
from bayesgrade_xl.mail import sending
from tests.mail.servers import SmtpServer

CLASS = """\
Student,ID,Email,HW 1,HW 2,Exam
Points Possible,,,10,10,100
Ana Ruiz,001,ana@example.edu,9,8,91
Ben Cole,002,ben@example.edu,7,6,72
Cy Dorn,003,cy@example.edu,5,10,63
"""
ANA, BEN, CY = EVERYONE = ["ana@example.edu", "ben@example.edu", "cy@example.edu"]
TEACHER = "teacher@example.edu"


def written(gradebook=CLASS, policy="", name="grades", folder=None, **options):
    """Grade a CSV that is given as text, and return the output folder."""
    path = Path(f"{name}.csv")
    path.write_text(gradebook, encoding="utf-8", newline="")
    templates = options.pop("templates", None)
    results = grade(path, parse_policy(policy, Path("policy.yaml")), **options)
    return write_results(results, folder, templates=templates)


def class_of(size):
    """Return a gradebook of S1 to S<size>, and their addresses in order."""
    rows = [f"S{n},{n},s{n}@example.edu,{n}" for n in range(1, size + 1)]
    addresses = [f"s{n}@example.edu" for n in range(1, size + 1)]
    return "\n".join(["Student,ID,Email,Exam", "Points Possible,,,100", *rows]), addresses


def rounds():
    return sorted(Path(os.environ["BAYESGRADE_HOME"], "sent").glob("[0-9]*"))


@pytest.fixture(autouse=True)
def _no_real_secrets(monkeypatch):
    monkeypatch.delenv("BAYESGRADE_SMTP_PASSWORD", raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    monkeypatch.setattr(keyring, "get_password", lambda service, user: None)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The sender's pauses, which take no time here."""
    slept = []
    start = time.monotonic()
    clock = SimpleNamespace(
        sleep=lambda seconds: slept.append(round(seconds, 6)) if seconds else None,
        monotonic=lambda: start + sum(slept),
    )
    monkeypatch.setattr(sending, "time", clock)
    return slept


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture
def certificate(authority, tmp_path_factory, monkeypatch):
    """Makes a server's TLS context. Only `authority` is trusted."""
    trusted = tmp_path_factory.mktemp("ca") / "ca.pem"
    authority.cert_pem.write_to_path(trusted)
    monkeypatch.setenv("SSL_CERT_FILE", str(trusted))

    def make(host="127.0.0.1", issuer=authority):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(host).configure_cert(context)
        return context

    return make


@pytest.fixture
def start_server():
    started = []

    def start(**options):
        started.append(SmtpServer(**options))
        return started[-1]

    yield start
    for each in started:
        each.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def send(bayesgrade, server):
    """Runs `email --send --yes`, unpaced."""

    def run(folder, *words, through=server):
        account = ["--from", TEACHER, "--smtp", through.address]
        return bayesgrade("email", folder, *account, "--per-minute", 0, "--send", "--yes", *words)

    return run


@pytest.fixture
def mailed(send, server):
    """Grades and sends, and returns who got a message."""

    def run(*arguments, words=(), **options):
        send(written(*arguments, **options), *words)
        return server.take()

    return run
