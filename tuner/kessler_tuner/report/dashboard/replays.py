"""Replays of a winner's test games, where playing them runs no code but ours."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_tuner.study.file_names import BEST
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.summary import WorstGame
from kessler_tuner.tasks.kessler.scenarios.files import is_family

RUNS_CODE = "This game would run Python code of the study's, which the dashboard never does. Use its replay command."


class ReplayRequest(NamedTuple):
    """All that is played, as data."""

    scenario: str
    rival: Agent | None


def worst_games(study: StudyResult) -> list[WorstGame]:
    families = study.summary.outcome.test.families if study.summary.outcome else []
    return [game for family in families for game in family.worst]


def without_code(study: StudyResult, game: WorstGame) -> ReplayRequest:
    """Raises an InputError if the game cannot be played so."""
    source = study.kept(game.source)
    scenarios, _, number = source.rpartition(":")
    is_data = is_family(scenarios) or Path(scenarios).suffix.lower() in (".json", ".toml")
    if not (is_data and number.isdecimal() and is_plain(study.best)):
        raise InputError(RUNS_CODE)
    rival = read_rival(study.kept(game.rival)) if game.rival else None
    if rival and not is_plain(rival):
        raise InputError(RUNS_CODE)
    return ReplayRequest(source, rival)


def can_be_played(study: StudyResult, game: WorstGame) -> bool:
    try:
        without_code(study, game)
    except InputError:
        return False
    return True


def is_plain(agent: Agent) -> bool:
    """With no policy, it is the rule base of a Python controller."""
    return bool(agent.policy) and agent.code is None


def read_rival(spec: str) -> Agent:
    path = BUILT_IN_AGENTS.get(spec.lower()) or Path(spec)
    return read_agent(path / BEST if path.is_dir() else path, run=False)


def replay_page(study: StudyResult, game: WorstGame) -> bytes:
    from kessler_tuner.tasks.kessler.replay import (
        replay,  # It imports kesslergame, which the front page need not wait for.
    )

    scenario, rival = without_code(study, game)
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "replay.html")
        return replay(
            study.best, out, scenarios=scenario, rival=rival, seed=study.summary.seed, side=game.side
        ).read_bytes()
