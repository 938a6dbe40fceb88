"""What the ways of sending have in common."""

import ipaddress
from collections.abc import Callable
from typing import NamedTuple, Protocol

from bayesgrade_xl.mail.record import Outcome

TIMEOUT_SECONDS = 60
LAST_ANSWER_SECONDS = 600
"""Once the server has the message, giving up leaves its fate unknown. RFC 5321, 4.5.3.2.6."""
RETRY_SECONDS = (1.0, 4.0, 15.0)


class Reply(NamedTuple):
    """What became of one attempt."""

    outcome: Outcome
    detail: str = ""
    wait: float | None = None
    """Seconds for which the service asks to be sent nothing."""
    stop: str = ""
    """What the instructor must do, if no other message would fare better."""
    blames_address: bool = False
    """The refusal says that the recipient's mailbox is at fault."""


class Transport(Protocol):
    """A way of sending."""

    name: str

    def open(self) -> None:
        """Connect and sign in, or raise MailError."""

    def deliver(self, address: str, message: bytes, handing_over: Callable[[], None]) -> Reply:
        """Try once. `handing_over` is called before the service can have the message."""

    def close(self) -> None:
        """Disconnect."""


class ByHand:
    """Sends nothing, for messages that the instructor sent as drafts or by mail merge."""

    name = "your own mail program"

    def open(self) -> None:
        """There is nothing to connect to."""

    def deliver(self, address: str, message: bytes, handing_over: Callable[[], None]) -> Reply:
        """Take the message as sent."""
        return Reply("sent", "marked as sent by hand")

    def close(self) -> None:
        """There is nothing to disconnect from."""


def is_loopback(host: str) -> bool:
    """Say whether the host is this computer, the only one that may be spoken to without TLS."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
