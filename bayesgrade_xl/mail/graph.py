"""Sends through Microsoft Graph's sendMail, with a sign-in by MSAL."""

import base64
import json
import re
import urllib.error
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from bayesgrade_xl.errors import MailError, Place
from bayesgrade_xl.mail import sending
from bayesgrade_xl.mail.addresses import one_line
from bayesgrade_xl.mail.sending import TIMEOUT_SECONDS, TRY_LATER, Reply, Transport
from bayesgrade_xl.progress import Notify

SEND_MAIL = "https://graph.microsoft.com/v1.0/me/sendMail"
AUTHORITY = "https://login.microsoftonline.com"
SCOPES = ["Mail.Send"]

_SIGN_IN_SECONDS = 300
_CLIENT_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ASK_IT = "Check `graph`, `tenant` and `sender`; your IT office may have to allow Mail.Send."


def check_registration(client_id: str | None, tenant: str | None) -> None:
    """Refuse what cannot be an app registration's id or a tenant."""
    if client_id is not None and not _CLIENT_ID.fullmatch(client_id):
        fix = "Give the 'Application (client) ID' from your IT office, and never a secret."
        raise MailError.at(Place.of_argument("graph"), "This is not a client id.", fix)
    if tenant and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", tenant):
        fix = "Give the 'Directory (tenant) ID', or your school's domain."
        raise MailError.at(Place.of_argument("tenant"), f"'{tenant}' is not a tenant.", fix)


class Graph(Transport):
    """Sends as the person who signs in. Their tokens stay in memory."""

    name = Place("Microsoft Graph", argument="graph")

    def __init__(self, client_id: str, tenant: str | None, sender: str, notify: Notify) -> None:
        self._client_id, self._sender, self._notify = client_id, sender, notify
        self._tenant = tenant or sender.rpartition("@")[2]
        self._app: Any = None
        self._token = ""

    def open(self) -> None:
        """Sign in, in the browser."""
        try:
            import msal  # type: ignore[import-untyped]
        except ImportError:
            fix = 'Install it with: pip install "bayesgrade-xl[graph]"'
            problem = "Microsoft's sign-in library is missing."
            raise MailError.at(Place.of_argument("graph"), problem, fix) from None
        self._notify(f"Sign in as {self._sender} in the browser window that opens.")
        try:
            self._app = msal.PublicClientApplication(
                self._client_id, authority=f"{AUTHORITY}/{self._tenant}", timeout=TIMEOUT_SECONDS
            )
            answer = self._app.acquire_token_interactive(
                SCOPES, login_hint=self._sender, timeout=_SIGN_IN_SECONDS
            )
        except msal.exceptions.MsalError as error:
            raise MailError.at(self.name, f"{_sign_in_failure(error)}.", TRY_LATER) from None
        except (OSError, ValueError, RuntimeError) as error:
            answer = {"error_description": str(error)}
        if "access_token" not in answer:
            said = one_line(answer.get("error_description") or answer.get("error", ""))[:400]
            raise MailError.at(self.name, f"The sign-in failed: {said.rstrip('.')}.", _ASK_IT)
        self._token = answer["access_token"]

    def deliver(self, address: str, message: bytes, handing_over: Callable[[], None]) -> Reply:
        """Try once, and once more if the token has expired. The To header names the recipient."""
        handing_over()
        status, said, wait = self._post(message)
        if status == 401:
            from msal.exceptions import MsalError  # type: ignore[import-untyped]

            try:
                account = next(iter(self._app.get_accounts()), None)
                answer = self._app.acquire_token_silent(SCOPES, account, force_refresh=True) or {}
            except (MsalError, OSError, ValueError, RuntimeError) as error:
                return Reply("deferred", _sign_in_failure(error), stop=TRY_LATER)
            self._token = answer.get("access_token", "")
            if self._token:
                status, said, wait = self._post(message)
        if status == 202:
            return Reply("sent", said)
        if status in (0, 429, 503, 509):
            return Reply("deferred", said, wait)
        if status in (400, 413):
            return Reply("refused", said, blames_address="ErrorInvalidRecipients" in said)
        if status is not None and 400 <= status < 500:
            return Reply("deferred", said, stop=_ASK_IT)
        return Reply("unknown", said)  # a gateway can fail after the mailbox has the message

    def close(self) -> None:
        """Forget the sign-in."""
        self._app, self._token = None, ""

    def _post(self, message: bytes) -> tuple[int | None, str, float]:
        """Return the status (0 if the request never left, None if unanswered), text and wait."""
        body = base64.b64encode(message)
        request = urllib.request.Request(SEND_MAIL, body, {"Content-Type": "text/plain"})
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urllib.request.urlopen(request, timeout=sending.LAST_ANSWER_SECONDS) as response:
                return response.status, f"{response.status} {response.reason}", 0
        except urllib.error.HTTPError as error:
            with error:
                wait = re.fullmatch(r"\d+(\.\d+)?", error.headers.get("Retry-After", "").strip())
                return error.code, _explanation(error), float(wait[0]) if wait else 0
        except urllib.error.URLError as error:
            return 0, f"cannot connect: {error.reason}", 0
        except (OSError, HTTPException) as error:
            return None, one_line(str(error)), 0


def _sign_in_failure(error: Exception) -> str:
    return f"Microsoft's sign-in is not working ({one_line(str(error))[:300].rstrip('.')})"


def _explanation(error: urllib.error.HTTPError) -> str:
    try:
        details = json.loads(error.read())["error"]
        said = f"{details['code']}: {details['message']}"
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        said = error.reason
    return one_line(f"{error.code} {said}")[:300].rstrip(".")
