"""The files that a user's controller needs, found by playing it."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from kessler_agent.files.access import note_read
from kessler_tuner.runtime.dependencies import needed_files, opened_by
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.survey import SURVEY_SECONDS, Survey
from kessler_tuner.tasks.kessler.controllers.user_controller import Guarded, Idle, UserController
from kessler_tuner.tasks.kessler.scenarios.families import FAMILIES
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game

PATIENCE = 20.0  # s, after which a slow controller's duel is cut short.


def controller_files(player: UserController, seconds: float = SURVEY_SECONDS) -> list[Path]:
    """Its own file comes first. It is watched for a moment alone, and for `seconds` of a duel."""
    opened = opened_by(partial(play_for, player, seconds))
    return needed_files(player.file, opened, [*player.rule_files, *player.listed])


def play_for(player: UserController, seconds: float) -> None:
    if sprite := sprite_of(player, Survey(player, traced=False)):
        note_read(sprite)
    with seeded(0):
        ships = [Hurried(player.build()), Idle()]
        supervised(lambda: run_game(FAMILIES["field-duel"](0).lasting(seconds), ships, safe_mode=True))


def sprite_of(player: UserController, survey: Survey) -> Path | None:
    """The picture that a controller names, if it lies beside its file."""
    named = survey.guarded.call(lambda: getattr(survey.guarded.controller, "custom_sprite_path", None), PATIENCE)
    return path if named and (path := player.file.path.parent / named).is_file() else None


class Hurried:
    """Ends the game once the controller has had its time."""

    ship_id = 0

    def __init__(self, controller: Guarded) -> None:
        self.controller, self.deadline = controller, time.monotonic() + PATIENCE

    def actions(self, ship_state: Any, game_state: Any) -> tuple[float, float, bool, bool]:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        self.controller.ship_id = self.ship_id
        return self.controller.actions(ship_state, game_state)
