"""A real SMTP server and a stand-in for Microsoft Graph, both on loopback, with faults to order."""

import asyncio
import base64
import binascii
import email
import email.policy
import json
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "correct horse"
DROP = "drop"


def parsed(data):
    return email.message_from_bytes(data, policy=email.policy.default)


class Mailboxes:
    """What arrived, as (recipient, bytes)."""

    def __init__(self):
        self.arrived = []

    @property
    def recipients(self):
        return sorted(recipient for recipient, _ in self.arrived)

    def take(self):
        """Return who got mail since the last time."""
        recipients, self.arrived = self.recipients, []
        return recipients

    def message_to(self, address):
        (data,) = [data for recipient, data in self.arrived if recipient == address]
        return parsed(data)


class SmtpServer(Mailboxes):
    """`faults[command][address]` lists the replies to give there before accepting."""

    def __init__(self, tls=None, implicit_tls=None, login=False, **options):
        super().__init__()
        self.faults = defaultdict(lambda: defaultdict(list))
        self.logins, self.sessions = [], []
        self.on_arrival = lambda: None
        if login:
            options |= {"authenticator": self._authenticate, "auth_required": True}

        def session():
            self.sessions.append(
                SMTP(
                    self,
                    hostname="localhost",
                    tls_context=tls,
                    require_starttls=bool(tls),
                    loop=self._loop,
                    **options,
                )
            )
            return self.sessions[-1]

        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(
            self._loop.create_server(session, "127.0.0.1", 0, ssl=implicit_tls)
        )
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def settle(self):
        """Wait until all that clients sent before they hung up has been dealt with."""

        async def wait():
            for _ in range(2000):
                await asyncio.sleep(0.005)
                if not any(each.transport for each in self.sessions):
                    return

        asyncio.run_coroutine_threadsafe(wait(), self._loop).result()

    def stop(self):
        if self._loop.is_closed():
            return
        self.settle()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.run_until_complete(asyncio.sleep(0))
        self._loop.close()

    def _authenticate(self, server, session, envelope, mechanism, data):
        self.logins.append(data.login.decode())
        return AuthResult(success=data.password.decode() == PASSWORD, handled=False)

    def _fault(self, command, address, server):
        waiting = self.faults[command][address]
        reply = waiting.pop(0) if waiting else None
        if reply == DROP:
            server.transport.abort()
            return "250 never heard"
        return reply

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self._fault("MAIL", address, server):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self._fault("RCPT", address, server):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        reply = self._fault("DATA", envelope.rcpt_tos[0], server) or "250 Queued"
        if reply.startswith("250"):
            self.arrived += [(each, envelope.original_content) for each in envelope.rcpt_tos]
            self.on_arrival()
        return reply


class GraphServer(Mailboxes):
    """Follows Microsoft's pages 'user: sendMail', 'throttling guidance' and 'error responses'.

    `faults` lists (status, error code, Retry-After), or DROP, to give before accepting.
    """

    def __init__(self):
        super().__init__()
        self.faults, self.tokens = [], {"token-1"}
        graph = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                answer = graph._answer(self.path, self.headers, body)
                if answer == DROP:
                    self.connection.shutdown(socket.SHUT_RDWR)
                    return
                status, code, retry_after = answer
                error = {"error": {"code": code, "message": "As ordered.", "innerError": {}}}
                content = json.dumps(error).encode() if code else b""
                self.send_response(status)
                if retry_after:
                    self.send_header("Retry-After", retry_after)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1.0/me/sendMail"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, headers, body):
        if path != "/v1.0/me/sendMail":
            return 404, "itemNotFound", None
        if headers["Authorization"] not in {f"Bearer {token}" for token in self.tokens}:
            return 401, "unauthenticated", None
        if headers["Content-Type"] != "text/plain":
            return 415, "invalidRequest", None
        try:
            data = base64.b64decode(body, validate=True)
        except binascii.Error:
            return 400, "ErrorMimeContentInvalidBase64String", None
        fault = self.faults.pop(0) if self.faults else None
        if fault in (None, DROP):
            self.arrived += [(each.addr_spec, data) for each in parsed(data)["To"].addresses]
        return fault or (202, None, None)
