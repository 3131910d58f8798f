"""Games in kesslergame itself."""

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.user_controller import IDLE, Actions, Guarded
from kessler_tuner.tasks.kessler.engines.deaths import Watched, deaths_in
from kessler_tuner.tasks.kessler.engines.matches import SCORE, Engine, Match, Scores, failure_of
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.scenarios.real_game import require_kesslergame, run_game
from kessler_tuner.tasks.kessler.standalone import controller_class, standalone_source


class Timed:
    """Times a controller, and drops any action that comes after the budget."""

    def __init__(self, controller: Any, budget: float | None = None) -> None:
        self.controller = controller
        self.budget = math.inf if budget is None else budget
        self.seconds: list[float] = []

    def actions(self, ship_state: Any, game_state: Any) -> Actions:
        began = time.perf_counter()
        actions: Actions = self.controller.actions(ship_state, game_state)
        took = time.perf_counter() - began
        self.seconds.append(self.controller.seconds if isinstance(self.controller, Guarded) else took)
        return actions if self.seconds[-1] <= self.budget else IDLE


def play_real(players: Sequence[Player], matches: Sequence[Match], engine: Engine) -> Scores:
    require_kesslergame()
    scores = Scores(np.zeros((len(players), len(matches)), SCORE), {})
    for row, player in enumerate(players):
        for column, match in enumerate(matches):
            score = scores.table[row, column]
            score["possible_hits"] = match.scenario.possible_hits
            try:
                play_match(player, match, engine, score)
            except InputError:
                raise
            except Exception:
                score["failed"] = True
                scores.errors[row, column] = failure_of(player)
    return scores


def play_match(player: Player, match: Match, engine: Engine, score: np.void) -> None:
    scenario = match.scenario
    pilots = [player if n == match.side else match.rival or player for n in range(scenario.ships)]
    with seeded(scenario.arguments["seed"]):
        controllers = [Timed(controller_for(pilot, engine.compiled), engine.frame_budget) for pilot in pilots]
        ships = list(map(Watched, controllers))
        # Only a user's controller might change the state that it is shown, and needs its own copy.
        if all(isinstance(pilot, Agent) for pilot in pilots):
            result = run_game(scenario, ships)
        else:
            result = supervised(lambda: run_game(scenario, ships, safe_mode=True))
    team, own = result.teams[match.side], controllers[match.side]
    score["hits"], score["bullets_hit"], score["shots"] = team.asteroids_hit, team.bullets_hit, team.shots_fired
    score["deaths"], score["lives"] = team.deaths, team.lives_remaining
    best = max((x for x in result.teams if x is not team), key=lambda other: other.asteroids_hit, default=None)
    score["rival_hits"], score["rival_deaths"] = (best.asteroids_hit, best.deaths) if best else (0, 0)
    for death in deaths_in(ships, result):
        if death.ship == match.side:
            score[f"deaths_by_{death.cause}"] += 1
    score["mines_laid"] = len(ships[match.side].mines)
    score["seconds"], score["frames"] = result.sim_time, round(result.sim_time * scenario.frequency)
    score["cleared"] = result.stop_reason.name == "no_asteroids"
    score["frames_alive"], score["decide_seconds"] = len(own.seconds), sum(own.seconds)
    score["work"] = own.controller.work if isinstance(player, Agent) else 0


def controller_for(player: Player, compiled: bool) -> Any:
    """A fresh kesslergame controller. Unless `compiled`, it runs as its export would."""
    if not isinstance(player, Agent):
        if not compiled:
            return player.build(answering=False)
        from kessler_tuner.runtime.inference import CompiledRuleBase
        from kessler_tuner.tasks.kessler.engines.fast import compile_inference

        compile_inference(player)
        return player.build(CompiledRuleBase)
    if compiled:
        from kessler_tuner.tasks.kessler.sim.machine import CompiledController  # Numba takes a second to import.

        return CompiledController(player)
    return controller_class(standalone_source(player))()
