"""Senders that are killed, and senders that start together."""

import random
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest

from bayesgrade_xl import prepare_email
from tests.mail.conftest import TEACHER, written
from tests.mail.servers import parsed

SIZE = 60
ADDRESSES = [f"s{number:02d}@example.edu" for number in range(SIZE)]


@pytest.fixture
def folder():
    rows = [f"Student {at},{at},{address},{at},{99 - at}" for at, address in enumerate(ADDRESSES)]
    return written("\n".join(["Student,ID,Email,A,B", "Points Possible,,,100,100", *rows]))


def start(folder, server, *more):
    account = ["--from", TEACHER, "--smtp", server.address, "--per-minute", "0"]
    command = [sys.executable, "-m", "bayesgrade_xl", "email", folder, *account, "--send", "--yes"]
    return subprocess.Popen([*command, *more], stdout=subprocess.DEVNULL)


def assert_nobody_has_anothers_report(server, folder):
    for address, data in server.arrived:
        (report,) = parsed(data).iter_attachments()
        own = folder / f"reports/{ADDRESSES.index(address)}.html"
        assert report.get_payload(decode=True) == own.read_bytes()


def test_kills_at_random_moments_mail_nobody_twice_and_lose_nobody(folder, server):
    random_ = random.Random(4)
    arrival = threading.Event()
    server.on_arrival = arrival.set
    kills = 8
    for kill in range(kills):
        arrival.clear()
        sender = start(folder, server)
        if kill % 4:  # in the thick of sending; otherwise on the way there
            while not arrival.wait(0.05) and sender.poll() is None:
                pass
        time.sleep(random_.uniform(0, 0.008 if kill % 4 else 0.5))
        sender.kill()
        sender.wait()
        server.settle()
    assert start(folder, server).wait() == 0

    statuses = {each.address: each.status for each in prepare_email(folder).recipients}
    copies = Counter(server.recipients)
    assert set(copies.values()) == {1}
    assert set(statuses.values()) <= {"sent", "unknown"}
    assert all(copies[address] for address in ADDRESSES if statuses[address] == "sent")
    assert list(statuses.values()).count("unknown") <= kills
    assert_nobody_has_anothers_report(server, folder)


def test_two_senders_started_together_mail_everyone_once(folder, server):
    senders = [start(folder, server, "--per-minute", "6000") for _ in range(2)]
    assert [sender.wait() for sender in senders] == [0, 0]
    assert server.recipients == ADDRESSES
    assert_nobody_has_anothers_report(server, folder)


def test_two_runs_asked_to_resend_at_once_resend_once(server):
    account = {"sender": TEACHER, "smtp": server.address}
    prepare_email(written(), **account).send()
    server.take()
    both = [prepare_email("grades-bayes", resend="sent", only="001") for _ in range(2)]
    assert [len(each.send().sent) for each in both] == [1, 0]
    assert server.take() == ["ana@example.edu"]
