"""`dashboard`: studies in optuna-dashboard, which is shown a copy in memory and never the folders themselves."""

import logging
import sys
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import optuna_dashboard
from optuna.storages import JournalStorage

from kessler_agent.errors import InputError
from kessler_tuner.report.mirror import MemoryJournal, Mirror

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"


def dashboard(*folders: str | Path, port: int = 8080) -> None:
    """Serve these studies on this computer only, until interrupted. Port 0 takes any free port."""
    with open_server(folders, port) as server:
        log.warning("The dashboard is at http://%s:%d/ until you press Ctrl+C.", LOOPBACK, server.server_port)
        server.serve_forever()


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers take one port.


class QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        """The page polls, so a line for each request would bury the address."""


def open_server(folders: Sequence[str | Path], port: int) -> Server:
    if not folders:
        raise InputError("Give the folder of at least one study.")
    if not 0 <= port <= 65_535:
        raise InputError(f"{port} is not a port. Give a number from 0 to 65535.", "--port")
    app = ReadOnlyDashboard({Path(folder).resolve(): Path(folder) for folder in folders}.values())
    try:
        server = Server((LOOPBACK, port), QuietHandler)
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Give another, or 0.", "--port") from None
    server.set_app(app)
    return server


class ReadOnlyDashboard:
    def __init__(self, folders: Iterable[Path]) -> None:
        journal = MemoryJournal()
        storage = JournalStorage(journal)
        self.mirrors = [Mirror(folder, journal, storage) for folder in folders]
        self.app: WSGIApplication = optuna_dashboard.wsgi(storage)
        self.lock = threading.Lock()

    def __call__(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        # Under any other name, it is a web site that has pointed its own name at this computer.
        local = request.get("HTTP_HOST", "").partition(":")[0] in (LOOPBACK, "localhost")
        if not local or request["REQUEST_METHOD"] not in ("GET", "HEAD"):
            respond("403 Forbidden", [("Content-Type", "application/json")])
            return [b'{"reason": "This dashboard only shows studies, and only on its own computer."}']
        if request["PATH_INFO"].startswith("/api/studies"):
            with self.lock:
                for mirror in self.mirrors:
                    mirror.catch_up()
        return self.app(request, respond)
