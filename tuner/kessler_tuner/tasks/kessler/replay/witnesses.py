"""Watches a game in kesslergame through its controllers, and changes nothing in it.

The game's graphics hook would be the natural place, but its compiled Windows wheel does not let that be subclassed.
"""

import gc
import math
import traceback
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from kessler_agent.agent import Agent
from kessler_agent.errors import InputError
from kessler_agent.explanation import keeps_target, ranking_stage, target_of
from kessler_agent.game.world import asteroid_at
from kessler_tuner.runtime.user_code import seeded, supervised
from kessler_tuner.tasks.kessler.controllers.user_controller import UserController
from kessler_tuner.tasks.kessler.engines.deaths import LIVES, Watched, deaths_in
from kessler_tuner.tasks.kessler.engines.real import controller_for
from kessler_tuner.tasks.kessler.players import Player
from kessler_tuner.tasks.kessler.replay.reasons import PolicyReasons, Ranks, RuleBaseReasons
from kessler_tuner.tasks.kessler.replay.recording import MAX_FRAMES, Noted, Recording, brief
from kessler_tuner.tasks.kessler.scenarios.real_game import run_game
from kessler_tuner.tasks.kessler.scenarios.scenario import Scenario

MAX_HELD = 30_000_000  # Numbers of the rankings that are held in memory while the game is played.
BODIES = ("ships", "asteroids", "bullets", "mines")


class Witness(Watched):
    """Every ship has one, so the picture goes on while any lives. Of a rival, nothing is explained."""

    agent: Agent | None = None  # Whose systems are shown.

    def __init__(self, player: Player, controller: Any = None) -> None:
        super().__init__(controller or controller_for(player, compiled=not isinstance(player, Agent)))
        self.name, self.stranger, self.frame = player.name, not isinstance(player, Agent), 0

    def sit(self, table: "Witnesses", ship: int) -> None:
        self.table, self.recording, self.ship = table, table.recording, ship

    def actions(self, ship_state: Any, game_state: Any) -> Any:
        game, row = game_state.compact, ship_state.compact
        shown, self.frame, self.table.asking = game["frame"] < MAX_FRAMES, game["frame"], self
        if shown:
            self.table.see(game["frame"], game)
            self.recording.see_ship(self.ship, row, row[LIVES])  # Only its own row is up to date with the last crash.
        if self.stranger:  # It gets a copy, as in a competition, while we keep the lists that will show the ending.
            copies = {kind: [each[:] for each in game[kind]] for kind in BODIES}
            game_state = type(game_state)(**game | copies | {"competition_safe_mode": True})
        actions = super().actions(ship_state, game_state)
        self.table.asking = None
        if shown and (state := self.recording.ships[-1][self.ship]):
            self.recording.ships[-1][self.ship] = state._replace(actions=[round(value) for value in actions])
            if noted := self.explain(game["frame"]):
                self.recording.decisions.append(noted)
        return actions

    def explain(self, frame: int) -> Noted | None:
        return None


class AgentWitness(Witness):
    """Reads a FuzzyController's working from the buffer on which it has just decided."""

    def __init__(self, agent: Agent, log: TextIO | None) -> None:
        from kessler_agent.controller import FuzzyController  # It imports kesslergame, which may be missing.

        super().__init__(agent, FuzzyController(agent))
        self.agent, self.controller.log, self.reasons = agent, log, PolicyReasons(self.controller.wiring)

    def explain(self, frame: int) -> Noted | None:
        controller, recording = self.controller, self.recording
        if not controller.thought:
            return None
        decision, tracks = controller.decision, recording.asteroids.present

        def named(i: int) -> Any:
            """An asteroid's track, or a fragment's motion."""
            return tracks[i] if i < len(tracks) else brief(asteroid_at(decision.asteroids, i)[1:], 5)

        noted = Noted(frame, self.reasons.clauses(decision), controller.verdicts())
        noted.more = {"mode": decision.mode}
        if keeps_target(decision):
            return noted
        noted.more["target"] = named(target_of(decision) or 0)
        if (stage := ranking_stage(decision)) is None:
            return noted
        systems = list(controller.wiring.layouts[stage])
        recording.ranking_systems = recording.ranking_systems or systems
        if systems == recording.ranking_systems:
            ranks = Ranks(controller.wiring, decision, stage)
            noted.more |= {"zone": ranks.zone, "ranked": len(ranks.order), "fragments": len(ranks.order) - len(tracks)}
            if len(ranks.order) > 1:
                noted.more["runnerUp"] = named(ranks.order[1])
            scenario, ranking = recording.scenario, self.ranking(stage, ranks.order)
            frames = min(MAX_FRAMES, scenario.arguments["time_limit"] * scenario.frequency + 2)
            decisions = frames * (len(recording.decisions) + 1) / (frame + 1)
            noted.ranking = ranking[: math.ceil(MAX_HELD / decisions / ranking.shape[1])].copy()
        return noted

    def ranking(self, stage: int, order: list[int]) -> NDArray[np.float32]:
        """The columns are the track, the place among asteroids and fragments, the senses and the rank."""
        controller, tracks = self.controller, self.recording.asteroids.present
        layouts, buffer = controller.wiring.layouts[stage].values(), controller.decision.buffer
        rows = [
            *(row for layout in layouts for row in layout.inputs.values()),
            controller.decision.systems[stage].output,
        ]
        places = np.argsort(order)[: len(tracks)]
        table = np.array([tracks, places, *(buffer[row][: len(tracks)] for row in rows)]).T
        ranking: NDArray[np.float32] = table[np.argsort(places)].astype(np.float32)
        return ranking


class RuleBaseWitness(Witness):
    """Of a user's own controller, shows the last case that it put to each of its systems in a frame."""

    def __init__(self, player: UserController) -> None:
        from kessler_tuner.runtime.inference import CompiledRuleBase
        from kessler_tuner.tasks.kessler.replay.watching import Watcher  # Numba takes a second to import.

        self.watcher = Watcher(player)
        super().__init__(player, self.watcher.controller)
        self.agent = self.watcher.agent
        self.reasons = RuleBaseReasons(self.agent or Agent(player.name, ()), CompiledRuleBase)

    def explain(self, frame: int) -> Noted | None:
        working = self.watcher.verdicts()
        return Noted(frame, self.reasons.clauses(working), working) if working else None


class Witnesses:
    """The witnesses of one game, and what they share."""

    def __init__(self, scenario: Scenario, witnesses: Sequence[Witness]) -> None:
        self.recording, self.witnesses = Recording(scenario), witnesses
        self.asking: Witness | None = None
        self.scorers: list[Any] = []
        for ship, witness in enumerate(witnesses):
            witness.sit(self, ship)

    def see(self, frame: int, game: dict[str, Any]) -> None:
        if frame == 0:  # The game shows controllers no score. It is in its ships, which hold their controllers.
            ships = (each for each in gc.get_referrers(*self.witnesses) if hasattr(each, "asteroids_hit"))
            self.scorers = self.scorers or sorted(ships, key=lambda ship: ship.id)
        if frame == len(self.recording.ships):
            self.game = game
            self.recording.see(frame, game, [ship.asteroids_hit for ship in self.scorers])

    def play(self) -> None:
        recording, witnesses = self.recording, self.witnesses
        try:
            strangers, game = any(each.stranger for each in witnesses), partial(run_game, recording.scenario, witnesses)
            recording.score = result = supervised(game) if strangers else game()
        except Exception as error:
            if self.asking is None:
                raise
            problem = str(error) if isinstance(error, InputError) else traceback.format_exc(limit=-2).strip()
            recording.failed, recording.failure = (
                self.asking.name,
                f"It failed in frame {self.asking.frame}:\n{problem}",
            )
            lives = [each.row[LIVES] if hasattr(each, "row") else 0 for each in witnesses]
            result = SimpleNamespace(teams=[SimpleNamespace(lives_remaining=each) for each in lives])
        recording.deaths = [each for each in deaths_in(witnesses, result) if each.frame < len(recording.ships)]
        if recording.score and 0 < len(recording.ships) < MAX_FRAMES:
            before = recording.ships[-1]
            self.see(len(recording.ships), self.game)
            for ship, team in enumerate(result.teams):
                if before[ship] and team.lives_remaining:
                    recording.see_ship(ship, witnesses[ship].row, team.lives_remaining)
        owners = {(round(x, 2), round(y, 2)): each.ship for each in witnesses for x, y in each.mines}
        recording.mine_owners = [owners.get((x, y)) for _, _, x, y, *_ in recording.mines.tracks]


def record(
    player: Player, scenario: Scenario, rival: Player | None, side: int, log: TextIO | None = None
) -> tuple[Recording, Agent | None]:
    """The game, and the agent whose systems it shows."""
    with seeded(scenario.arguments["seed"]):
        witnesses = [
            Witness(rival or player) if ship != side else
            AgentWitness(player, log) if isinstance(player, Agent) else RuleBaseWitness(player)
            for ship in range(scenario.ships)
        ]  # fmt: skip
        table = Witnesses(scenario, witnesses)
        table.play()
    return table.recording, witnesses[side].agent
