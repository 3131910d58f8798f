"""The files that a user's controller needs, found by playing it."""

from functools import partial
from pathlib import Path

from kessler_agent.files.access import note_read
from kessler_tuner.runtime.dependencies import needed_files, opened_by
from kessler_tuner.tasks.kessler.controllers.survey import SURVEY_SECONDS, Survey
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController

PATIENCE = 20.0  # s, after which a slow controller's duel is cut short.


def controller_files(player: UserController, seconds: float = SURVEY_SECONDS) -> list[Path]:
    """Its own file comes first. It is watched for a moment alone, and for `seconds` of a duel."""
    opened = opened_by(partial(play_for, player, seconds))
    return needed_files(player.file, opened, [*player.rule_files, *player.listed])


def play_for(player: UserController, seconds: float) -> None:
    if sprite := sprite_of(player):
        note_read(sprite)
    Survey(player).play(seconds, "field-duel", PATIENCE)


def sprite_of(player: UserController) -> Path | None:
    """The picture that a controller names once it has played for a moment, if it lies beside its file."""
    guarded = Survey(player).play().guarded
    named = guarded.call(lambda: getattr(guarded.controller, "custom_sprite_path", None), PATIENCE)
    return path if named and (path := player.file.path.parent / named).is_file() else None
