"""What the ways of sending have in common."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from bayesgrade_xl.errors import Place
from bayesgrade_xl.mail.record import Outcome

TIMEOUT_SECONDS = 60
LAST_ANSWER_SECONDS = 600
"""The long wait that RFC 5321 (4.5.3.2.6) asks for, as giving up leaves the outcome unknown."""
RETRY_SECONDS = (1.0, 4.0, 15.0)
TRY_LATER = "Try again later, to send what is still owed."


class Reply(NamedTuple):
    """What became of one attempt."""

    outcome: Outcome
    detail: str = ""
    wait: float | None = None
    """If the whole service is busy, the seconds that it asks for, or 0 if it does not say."""
    stop: str = ""
    """What the instructor must do, if no other message would fare better."""
    blames_address: bool = False
    """The refusal says that the recipient's mailbox is at fault."""


class Transport(Protocol):
    """A way of sending."""

    name: Place
    """What the service is called, and the argument that chose it."""

    def open(self) -> None:
        """Connect and sign in, or raise MailError."""

    def deliver(self, address: str, message: bytes, handing_over: Callable[[], None]) -> Reply:
        """Try once. `handing_over` is called before the service can have the message."""

    def close(self) -> None:
        """Disconnect."""


class ByHand:
    """Sends nothing, for messages that the instructor sent as drafts or by mail merge."""

    name = Place("your own mail program")

    def open(self) -> None:
        """There is nothing to connect to."""

    def deliver(self, address: str, message: bytes, handing_over: Callable[[], None]) -> Reply:
        """Take the message as sent."""
        return Reply("sent", "marked as sent by hand")

    def close(self) -> None:
        """There is nothing to disconnect from."""
