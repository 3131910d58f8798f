"""The server, which answers only its own computer, and only requests to read."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from kessler_agent.errors import InputError
from kessler_tuner.report.dashboard.entries import Studies
from kessler_tuner.report.dashboard.routes import Endpoints
from kessler_tuner.report.dashboard.status import Replayer

LOOPBACK = "127.0.0.1"
NOT_LOCAL = f"This dashboard answers only on its own computer, as {LOOPBACK} or localhost."
READ_ONLY = "Nothing was changed: this dashboard only shows studies. To rename or delete one, do that to its folder."


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers take one port.


class QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The page polls, so a line for each request would bury the address."""


def open_server(folders: Sequence[str | Path], port: int, replayer: Replayer) -> Server:
    if not folders:
        raise InputError("Give a folder of studies, such as runs.")
    if not 0 <= port <= 65_535:
        raise InputError(f"{port} is not a port. Give a number from 0 to 65535.", "--port")
    routes = Endpoints(Studies(list(map(Path, folders)), replayer))
    routes.front_page()  # Its templates are then compiled before anyone waits for them.
    try:
        server = Server((LOOPBACK, port), QuietHandler)
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Give another, or 0.", "--port") from None
    server.set_app(local_and_read_only(routes))
    return server


def local_and_read_only(app: Endpoints) -> Any:
    def answer(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        # Under any other name, it is a web site that has pointed its own name at this computer.
        local = request.get("HTTP_HOST", "").partition(":")[0] in (LOOPBACK, "localhost")
        if local and request["REQUEST_METHOD"] in ("GET", "HEAD"):
            return app(request, respond)
        respond("403 Forbidden", [("Content-Type", "application/json")])
        return [json.dumps({"reason": READ_ONLY if local else NOT_LOCAL}).encode()]

    return answer
