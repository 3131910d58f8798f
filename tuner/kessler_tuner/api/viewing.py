"""`dashboard`. It stands above the pages, which know nothing of the game."""

import logging
from pathlib import Path

from kessler_tuner.report.dashboard.server import LOOPBACK, open_server
from kessler_tuner.tasks.kessler.replay.worst_games import page_maker

log = logging.getLogger(__name__)


def dashboard(*folders: str | Path, port: int = 8080) -> None:
    """Serve the studies in and below these folders, until interrupted. Port 0 takes any free port."""
    with open_server(folders, port, page_maker) as server:
        log.warning("The dashboard is at http://%s:%d/ until you press Ctrl+C.", LOOPBACK, server.server_port)
        server.serve_forever()
