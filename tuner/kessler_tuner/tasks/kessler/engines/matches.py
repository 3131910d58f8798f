"""What is played, on which engine, and how it is scored."""

import traceback
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_tuner.runtime.compiler.records import dtype_of
from kessler_tuner.tasks.kessler.controllers.user_controller import Guarded
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario
from kessler_tuner.tasks.kessler.sim.state import Score

SCORE = dtype_of(Score)


class Match(NamedTuple):
    scenario: Scenario
    rival: Player | None = None  # Flies the other ships. Without one, copies of the player do.
    side: int = 0  # The player's ship.


class Engine(NamedTuple):
    name: Literal["fast", "kessler"] = "fast"
    compiled: bool = True  # Otherwise agents play in plain Python, as they do once exported.
    frame_budget: float | None = None  # s. As in XFC 2022, an action that takes longer is ignored.


class Scores(NamedTuple):
    table: NDArray[np.void]  # Of SCORE, by player and match.
    errors: dict[tuple[int, int], str]  # The traceback of each failed game.


class Failure(str):
    """The traceback of a game that a controller's own code is known to have ended."""

    by_rival: bool


def failure_of(player: object) -> str:
    """For the exception that is being handled, which ended one of this player's games."""
    culprit, Guarded.unanswered = Guarded.unanswered, None
    if culprit is None:
        return traceback.format_exc()
    failure = Failure(traceback.format_exc())
    failure.by_rival = culprit is not player
    return failure


def at_fault(error: str, player: Player, match: Match) -> Literal["player", "rival", "unknown"]:
    """A process that dies leaves no trace of who ended it, but an agent with no code of its own cannot have."""
    if isinstance(error, Failure):
        return "rival" if error.by_rival else "player"
    ours, theirs = (
        each is not None and not (isinstance(each, Agent) and each.code is None) for each in (player, match.rival)
    )
    return "player" if not theirs else "unknown" if ours else "rival"


def matches_for(scenarios: Iterable[Scenario], rival: Player | None) -> list[Match]:
    """Against a rival, a scenario with more than one ship is played from both sides."""
    return [
        Match(scenario, rival if scenario.ships > 1 else None, side)
        for scenario in scenarios
        for side in range(2 if rival is not None and scenario.ships > 1 else 1)
    ]
