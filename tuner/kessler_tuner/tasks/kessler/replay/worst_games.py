"""Replays of a winner's test games for the dashboard, where playing them runs no code but ours."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.files.agents import BUILT_IN_AGENTS, read_agent
from kessler_tuner.study.file_names import BEST
from kessler_tuner.study.folder.contents import StudyResult
from kessler_tuner.study.summary import Replay
from kessler_tuner.tasks.kessler.scenarios.files import is_family


def page_maker(study: StudyResult, game: Replay) -> Callable[[], bytes] | None:
    """What plays the game and gives its page; or None, if that would run Python code of the study's."""
    options = {name: study.kept(value) for name, value in game.options.items()}
    scenarios, _, number = options.get("scenarios", "").rpartition(":")
    is_data = is_family(scenarios) or Path(scenarios).suffix.lower() in (".json", ".toml")
    try:
        rival = read_rival(options["rival"]) if "rival" in options else None
    except InputError:
        return None
    side = options.get("side", "0")
    if is_data and number.isdecimal() and side.isdecimal() and all(map(is_plain, filter(None, [study.best, rival]))):
        return partial(page_of, study, options["scenarios"], rival, int(side))
    return None


def is_plain(agent: Agent) -> bool:
    """With no policy, it is the rule base of a Python controller."""
    return bool(agent.policy) and agent.code is None


def read_rival(spec: str) -> Agent:
    path = BUILT_IN_AGENTS.get(spec.lower()) or Path(spec)
    return read_agent(path / BEST if path.is_dir() else path, run=False)


def page_of(study: StudyResult, scenario: str, rival: Agent | None, side: int) -> bytes:
    from kessler_tuner.tasks.kessler.replay.page import replay  # The front page need not wait for kesslergame.

    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "replay.html")
        return replay(study.best, out, scenarios=scenario, rival=rival, seed=study.summary.seed, side=side).read_bytes()
