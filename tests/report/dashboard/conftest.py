import http.client
import json
import threading
from functools import partial
from types import SimpleNamespace

import pytest

from kessler_tuner.report import study_report
from kessler_tuner.report.dashboard.server import open_server
from kessler_tuner.tasks.kessler.replay.worst_games import page_maker


def ask(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request(method, path, headers=headers)
    answer = connection.getresponse()
    text, is_json = answer.read().decode(), "json" in answer.headers.get("Content-Type", "")
    connection.close()
    assert answer.status != 500
    return SimpleNamespace(status=answer.status, headers=answer.headers, text=text, json=is_json and json.loads(text))


@pytest.fixture(autouse=True)
def no_saved_reports(monkeypatch):
    """The dashboard makes its own, and they take most of a small study's time."""
    monkeypatch.setattr(study_report, "report", lambda folder: None)


@pytest.fixture
def serve():
    """Starts a dashboard, whose `ask` sends it a request."""
    servers = []

    def start(*folders):
        servers.append(server := open_server(folders, 0, page_maker))
        server.ask = partial(ask, server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
