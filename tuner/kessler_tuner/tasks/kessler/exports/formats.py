"""The formats in which an agent plays the game."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_tuner.runtime.dependencies import listed_files
from kessler_tuner.tasks.kessler.controllers.needs import controller_files
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.exports.controller import controller_source
from kessler_tuner.tasks.kessler.exports.entry.archive import entry_zip
from kessler_tuner.tasks.kessler.exports.hand_in.agents import scikit_fuzzy_source
from kessler_tuner.tasks.kessler.exports.hand_in.own_controller import own_controller_source
from kessler_tuner.tasks.kessler.players import Player, load_player

log = logging.getLogger(__name__)


def as_controller(player: Player) -> str:
    player = load_player(player)  # It refuses a mere rule base.
    return controller_source(player) if isinstance(player, Agent) else as_own_file(player, in_scikit_fuzzy=False)


def as_scikit_fuzzy(player: Player) -> str:
    return scikit_fuzzy_source(player) if isinstance(player, Agent) else as_own_file(player, in_scikit_fuzzy=True)


def as_entry(
    player: Player, out: Path, team: str = "", sprite: str | Path | None = None, files: Sequence[str | Path] = ()
) -> bytes:
    return entry_zip(load_player(player), team, Path(sprite) if sprite else None, listed_files(files), out)


def as_own_file(player: UserController, in_scikit_fuzzy: bool) -> str:
    source = own_controller_source(player, in_scikit_fuzzy)
    needed = [path for path in controller_files(player)[1:] if path not in player.rule_files]
    if others := [os.path.relpath(path, player.file.path.parent) for path in needed if path.name != "__init__.py"]:
        log.info("Like the original, it uses %s, so keep it in the original's folder.", ", ".join(others))
    return source


EXPORTS: dict[str, Callable[..., str | bytes]] = {
    "controller": as_controller,
    "entry": as_entry,
    "scikit-fuzzy": as_scikit_fuzzy,
}
