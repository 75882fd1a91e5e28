"""The model proxy's HTTP, towards its client."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from ..schema.errors import Refused

MAX_REQUEST = 32 << 20


class Exchange(BaseHTTPRequestHandler):
    """HTTP with one client. Making one serves the connection to its end."""

    protocol_version = "HTTP/1.1"

    def __init__(self, connection: io.RawIOBase, respond: Callable[["Exchange"], None]) -> None:
        self.rfile = io.BufferedReader(connection, 1 << 20)
        self.wfile = io.BufferedWriter(connection)
        self._respond = respond
        self.begun = False
        """Whether the client has been sent a part of the reply to its latest request."""
        self.handle()

    def do_POST(self) -> None:
        self.begun = False
        self._respond(self)

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_POST

    def handle_expect_100(self) -> bool:
        super().handle_expect_100()
        self.wfile.flush()
        return True

    def header(self, name: str) -> str:
        value = ",".join(self.headers.get_all(name, []))
        return value if value.isascii() and value.isprintable() else ""

    def read_json(self) -> dict[str, Any]:
        length = self.header("content-length")
        if not (length.isdecimal() and len(length) < 10 and int(length) <= MAX_REQUEST):
            raise Refused(f"a request needs a Content-Length of at most {MAX_REQUEST >> 20} MB")
        with suppress(ValueError, RecursionError):
            request = json.loads(self.rfile.read(int(length)))
            if isinstance(request, dict):
                return request
        raise Refused("the request is not a JSON object")

    def refuse(self, status: int, reason: str) -> None:
        self.close_connection = True
        if not self.begun:
            error = {"type": "invalid_request_error", "code": status, "message": f"archeval's model proxy: {reason}"}
            self.begin(status, "application/json")
            self.send(json.dumps({"type": "error", "error": error}).encode(), last=True)

    def begin(self, status: int, kind: str) -> None:
        self.begun = True
        self.send_response_only(status)
        self.send_header("content-type", kind)
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close" if self.close_connection else "keep-alive")
        with suppress(OSError):
            self.end_headers()

    def send(self, data: bytes, last: bool = False) -> None:
        """A client that hangs up still pays for the whole reply, so this never fails."""
        chunk = b"%x\r\n%s\r\n" % (len(data), data) if data else b""
        if last:
            chunk += b"0\r\n\r\n"
        with suppress(OSError):
            self.wfile.write(chunk)
            self.wfile.flush()

    def log_message(self, *_: Any) -> None:
        pass
